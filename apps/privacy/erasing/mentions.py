"""Recognising a patient in free text: file names, notes, cells that slipped into the wrong column."""

import re
from typing import Any

from apps.privacy.subjects import Subject, stem_of

ERASED = "[erased]"

# A shorter identifier, such as 12, is more likely to be somebody else's value.
_SHORTEST = 5
_WORD = re.compile(r"[^\W_]+")
_NEVER = "(?!a)a"


class Mentions:
    def __init__(self, subject: Subject) -> None:
        self._stay_ids = subject.stay_ids
        ids = [one for one in subject.identifiers if len(one) >= _SHORTEST and re.search(r"\d", one)]
        words = _WORD.findall(subject.name)
        # One plain word, such as Unknown, is not a name that singles anyone out.
        is_telling = len(words) > 1 or not "".join(words).isascii()
        names = [words[start:] + words[:start] for start in range(len(words))] if is_telling else []

        exact = [*map(re.escape, sorted(ids, key=len, reverse=True)), *(r"[\W_]{0,3}".join(n) for n in names)]
        self._pattern = re.compile(rf"(?<![a-z0-9])({'|'.join(exact) or _NEVER})(?![a-z0-9])", re.IGNORECASE)
        # For PostgreSQL to narrow the search with. It matches more, and in JSON's escapes too.
        self.rough = "|".join(map(_rough, [*map(_WORD.findall, ids), *names])) or _NEVER

    def occur_in(self, text: str) -> bool:
        return bool(self._pattern.search(text))

    def name_file(self, name: str) -> bool:
        return stem_of(name) in self._stay_ids or self.occur_in(name)

    def cut_from(self, text: str) -> str:
        return self._pattern.sub(ERASED, text)

    def blanked(self, value: Any) -> Any:
        """JSON without any text that has a mention. The whole text goes: beside a name may be a birthday."""
        if isinstance(value, dict):
            return {self.blanked(key): self.blanked(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.blanked(item) for item in value]
        return ERASED if isinstance(value, str) and self.occur_in(value) else value


def _rough(words: list[str]) -> str:
    # Whether PostgreSQL folds the case of other alphabets depends on how it was set up.
    return ".{0,9}".join(
        "".join(c if c.isascii() else f"[{c}{c.swapcase()}]" for c in word) for word in words
    )
