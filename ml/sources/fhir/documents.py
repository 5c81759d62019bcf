"""Bundles and NDJSON, opened into single resources that remember where they came from."""

import codecs
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import orjson
from pydantic import ValidationError

from ml.clinical.vocabulary import MAX_TEXT
from ml.errors import InputError
from ml.sources.fhir.resources import RESOURCES, Resource, url_key
from ml.sources.files import SourceFile

# A bundle is parsed whole, and takes several times its size in memory. NDJSON files can be of any size.
MAX_BUNDLE_BYTES = 128 << 20
MAX_BUNDLE_NESTING = 4

_OPENING = re.compile(rb'(?:\xef\xbb\xbf)?\s*\{.*"resourceType"\s*:', re.DOTALL)


class Entry(NamedTuple):
    """`line` is the line of an NDJSON file, or the place in a bundle's entries, counted from 1."""

    file: str
    line: int
    content: Any
    full_url: str = ""

    @property
    def type(self) -> str | None:
        name = self.content.get("resourceType") if isinstance(self.content, dict) else None
        return name if name and isinstance(name, str) else None

    def parse(self) -> Resource | str:
        """The resource with an `id` from wherever it has one, or else why it cannot be read."""
        if self.type is None:
            return "Not a FHIR resource in JSON"
        try:
            resource = RESOURCES[self.type].model_validate(self.content)
        except ValidationError as error:
            first = error.errors(include_input=False)[0]
            element = ".".join(part for part in first["loc"] if isinstance(part, str))
            return f"{self.type}.{element}: {first['msg'].removeprefix('Value error, ')}"
        if not resource.id:
            identifiers = (identifier.value for identifier in resource.identifier)
            resource.id = next(filter(None, identifiers), url_key(self.full_url.strip()))
        if len(resource.id) > MAX_TEXT or not resource.id.isprintable():
            return f"{self.type}.id: over {MAX_TEXT} characters, or not plain text"
        return resource


def is_fhir(file: SourceFile) -> bool:
    return bool(_OPENING.match(file.head))


def unbundle(entry: Entry, *, numbered: bool = True, depth: int = 0) -> Iterator[Entry]:
    """The entry itself or, if it is a bundle, those inside it."""
    if entry.type != "Bundle":
        yield entry
        return
    if depth == MAX_BUNDLE_NESTING:
        raise InputError(f"{entry.file} has bundles nested over {MAX_BUNDLE_NESTING} deep; flatten them.")
    members = entry.content.get("entry", [])
    if not isinstance(members, list):
        raise InputError(f"A bundle in {entry.file} has an `entry` that is not a list; export it again.")
    for place, member in enumerate(members, start=1):
        fields = member if isinstance(member, dict) else {}
        line = place if numbered else entry.line
        inner = Entry(entry.file, line, fields.get("resource"), str(fields.get("fullUrl", "")))
        yield from unbundle(inner, numbered=False, depth=depth + 1)


def read_entries(file: SourceFile, wanted: re.Pattern[bytes] | None = None) -> Iterator[Entry]:
    """A file's resources. Text in which `wanted` is not found is passed over without being parsed."""
    for line, text in _texts(file):
        if wanted and not wanted.search(text):
            continue
        try:
            content = orjson.loads(text.removeprefix(codecs.BOM_UTF8))
        except orjson.JSONDecodeError as error:
            if not line:
                raise InputError(
                    f"{file.name} is not valid JSON (line {error.lineno}: {error.msg}); export it again."
                ) from error
            content = None
        yield from unbundle(Entry(file.name, line or 1, content), numbered=not line)


def _texts(file: SourceFile) -> Iterator[tuple[int, bytes]]:
    """The numbered lines of NDJSON, or a whole JSON document as line 0."""
    with file.open() as stream:
        is_ndjson = re.search(rb"\}\s*\n\{", file.head) or ".ndjson" in file.basename.lower()
        read = stream.readline if is_ndjson else stream.read
        for line, text in enumerate(iter(lambda: read(MAX_BUNDLE_BYTES + 1), b""), start=1):
            if len(text) > MAX_BUNDLE_BYTES:
                raise InputError(
                    f"{file.name} has a bundle of over {MAX_BUNDLE_BYTES >> 20} MB; "
                    "split it, or export NDJSON with one resource on each line."
                )
            if not text.isspace():
                yield line if is_ndjson else 0, text
