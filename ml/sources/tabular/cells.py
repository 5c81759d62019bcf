"""One batch of a table, read through its mapping into identifiers, numbers, choices and times."""

from dataclasses import dataclass, replace
from datetime import timedelta
from functools import lru_cache
from typing import Any, Self

import polars as pl

from ml.errors import InputError
from ml.sources.tabular import numbers, times
from ml.sources.tabular.mapping import Condition, DecimalMark, TableMapping
from ml.sources.tabular.roles import ROLES

LEFT_OUT = "Left out by the mapping's row filter"

_MISSING = [
    *("", "na", "n/a", "n.a.", "#n/a", "NaN", "NaT", "null", "(null)", "none", "<na>", "\\n"),
    *("-", "--", "–", "—", ".", "?", "unknown", "missing", "not recorded"),
    *("#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"),
]
_SECONDS = {"seconds": 1, "minutes": 60, "hours": 3600, "days": 86400}
_DOUBTS = {
    "decimal_mark": ("a decimal mark or a thousands mark", '"." or ","'),
    "date_order": ("the day or the month first", '"day_first" or "month_first"'),
}
_CENTURY = 100 * 365 * 86400


class UnclearError(InputError):
    """A cell can be read in two ways, and the mapping's `setting` does not say which."""

    def __init__(self, setting: str, cell: str) -> None:
        doubt, answers = _DOUBTS[setting]
        self.setting, self.question = setting, f"{cell} could have {doubt}."
        self.fix = f"Set {setting} to {answers} in the mapping."
        super().__init__(f"{self.question} {self.fix}")


@lru_cache
def _missing_markers(*own: str) -> list[str]:
    """Listing each marker's spellings is far quicker than folding the case of every cell."""
    words = [*_MISSING, *own, *(f"{word}{zeros}" for word in own for zeros in (".0", ",0", ".00", ",00"))]
    return list(
        {spell(word) for word in words for spell in (str, str.lower, str.upper, str.title, str.capitalize)}
    )


def word_key(text: pl.Series) -> pl.Series:
    """`Yes` and ` yes` are one word, and so are `1` and `1.0`."""
    return text.str.strip_chars().str.to_lowercase().str.replace(r"^(-?\d+)\.0+$", "$1")


def translate(text: pl.Series, meanings: dict[str, Any], otherwise: Any) -> pl.Series:
    keys = word_key(pl.Series(list(meanings), dtype=pl.String))
    known = dict(
        zip(keys, (None if meant is None else str(meant) for meant in meanings.values()), strict=True)
    )
    return word_key(text).replace_strict(known, default=otherwise, return_dtype=pl.String)


@dataclass(frozen=True)
class Cells:
    """`rows` has text columns, and `file`, `line` and `problem`."""

    rows: pl.DataFrame
    mapping: TableMapping
    # None for a workbook or Parquet file.
    separator: str | None
    site_time_zone: str = "UTC"

    @property
    def time_zone(self) -> str:
        return self.mapping.time_zone or self.site_time_zone

    def constant(self, value: str | None) -> pl.Series:
        return pl.Series([value], dtype=pl.String).new_from_index(0, self.rows.height)

    def written(self, role: str) -> pl.Series:
        """A field's cells, trimmed and translated; all null if the mapping has no such field."""
        field = self.mapping.fields.get(role)
        if field is None:
            return self.constant(None)
        text = self.rows[field.column].str.strip_chars() if field.column else self.constant(field.constant)
        if field.values:
            text = translate(text, field.values, text)
        return text.set(~self.meets(field.only_if), None) if field.only_if else text

    def without_missing(self, text: pl.Series) -> pl.Series:
        is_missing = text.is_in(_missing_markers(*self.mapping.missing))
        return text.set(is_missing.fill_null(False), None) if is_missing.any() else text

    def text(self, role: str) -> pl.Series:
        return (
            self.without_missing(self.written(role)) if role in self.mapping.fields else self.constant(None)
        )

    def meets(self, condition: Condition) -> pl.Series:
        met = pl.repeat(True, self.rows.height, eager=True)
        for column, allowed in condition.items():
            keys = word_key(pl.Series(allowed, dtype=pl.String))
            met &= word_key(self.rows[column]).fill_null("").is_in(keys.implode())
        return met

    def filtered(self) -> Self:
        """The same cells, with a `problem` on the rows that the mapping leaves out."""
        if not self.mapping.keep_rows:
            return self
        left_out = _where(~self.meets(self.mapping.keep_rows), LEFT_OUT)
        return replace(self, rows=self.rows.with_columns(pl.col("problem").fill_null(left_out)))

    def label(self, role: str) -> pl.Series:
        """Free text. Spellings that differ only in letter case or form are one, or one ICU would be two."""
        text = self.text(role).str.normalize("NFKC")
        if role == "name":
            return text
        commonest = (
            text.drop_nulls().alias("text").value_counts().sort("count", "text", descending=[True, False])
        )
        spellings = commonest["text"].filter(commonest["text"].str.to_lowercase().is_first_distinct())
        return text.str.to_lowercase().replace(spellings.str.to_lowercase(), spellings)

    def identifier(self, role: str) -> pl.Series:
        text = self.text(role)
        if not text.str.contains(".", literal=True).any():
            return text
        if (rounded := text.str.contains(r"^\d\.\d+[eE]\+\d+$")).any():
            raise InputError(
                f"{self._quote(text, rounded)} is an identifier that a spreadsheet has rounded; "
                "export the column again as text."
            )
        # Spreadsheets and data frames turn the identifier 17 into 17.0.
        return text.str.replace(r"^(\d+)\.0$", "$1")

    def choice(self, role: str) -> pl.Series:
        """The choice that each cell means: empty if it says nothing, null if it is not understood."""
        text = self.text(role)
        meanings = {word: ROLES[role].choice(word) for word in text.drop_nulls().unique()}
        return text.replace_strict(meanings, default="", return_dtype=pl.String)

    def check_decimal_mark(self, text: pl.Series) -> None:
        # Only files from locales with decimal commas put points between thousands.
        suspects: tuple[DecimalMark, ...] = (",", ".") if self.separator == ";" else (",",)
        for mark in () if self.mapping.decimal_mark else suspects:
            self._refuse(text, numbers.is_unclear(text, mark), "decimal_mark")

    def check_date_order(self, text: pl.Series) -> None:
        if self.mapping.date_order is None and text.str.contains(r"^\d\d?\D").any():
            self._refuse(text, times.is_unclear(text), "date_order")

    def plain_numbers(self, text: pl.Series) -> pl.Series:
        if self.mapping.decimal_mark == "." and not text.str.contains(r"[^0-9.<>-]|\..*\.").any():
            return text
        self.check_decimal_mark(text)
        distinct = text.drop_nulls().unique()
        plain = numbers.plain_numbers(distinct, self.mapping.decimal_mark, typed=self.separator is None)
        return text if plain.equals(distinct) else text.replace(distinct, plain)

    def time(self, role: str, admitted_at: pl.Series | None = None) -> pl.DataFrame:
        """For each row the field's `time`, or its `problem`, and whether it is `date_only`."""
        field, text = self.mapping.fields.get(role), self.text(role)
        if field and field.counts:
            count = self.plain_numbers(text).cast(pl.Float64, strict=False)
            if field.counts == "hours" and count.null_count() > text.null_count():
                count = count.fill_null(times.elapsed_hours(text))
            seconds = (count + field.add) * _SECONDS[field.counts] * (-1 if field.before_admission else 1)
            readable = seconds.abs().lt(_CENTURY).fill_null(False)
            return pl.select(
                time=pl.lit(admitted_at) + times.duration(pl.when(readable).then(seconds)),
                date_only=False,
                problem=_where(text.is_not_null() & ~readable, f"{role} is not a number of {field.counts}"),
            )
        if field and field.clock_column:
            text = times.with_clock(
                text, self.without_missing(self.rows[field.clock_column].str.strip_chars())
            )
        self.check_date_order(text)
        parsed = times.parse_times(text, self.mapping.date_order, self.time_zone)
        if self.separator is None and len(text) > 1 and text.str.ends_with(" 00:00:00").all():
            # A workbook cannot tell a date from its midnight.
            parsed = parsed.with_columns(date_only=pl.col("time").is_not_null())
        return parsed.with_columns(problem=f"{role} " + pl.col("problem"))

    def known_by(self, parsed: pl.DataFrame) -> pl.Series:
        """The times, except that what has only a date is not known until that day is over."""
        time = pl.col("time")
        return parsed.select(pl.when("date_only").then(time + timedelta(days=1)).otherwise(time)).to_series()

    def _refuse(self, text: pl.Series, unclear: pl.Series, setting: str) -> None:
        # A row that is set aside anyway raises no question.
        if (unclear := unclear & self.rows["problem"].is_null()).any():
            raise UnclearError(setting, self._quote(text, unclear))

    def _quote(self, text: pl.Series, among: pl.Series) -> str:
        row = among.arg_true()[0]
        return f"{self.rows['file'][row]}, line {self.rows['line'][row]}: '{text[row][:40]}'"


def _where(condition: pl.Series, reason: str) -> pl.Series:
    return pl.select(pl.when(condition).then(pl.lit(reason))).to_series()
