"""Reading one batch of a table through its mapping: text cells into identifiers, numbers, choices and times."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import polars as pl

from ml.errors import InputError
from ml.sources.tabular import numbers, times
from ml.sources.tabular.mapping import Condition, DecimalMark, TableMapping
from ml.sources.tabular.roles import ROLES

LEFT_OUT = "Left out by the mapping's row filter"

_MISSING = [
    *("", "na", "n/a", "n.a.", "#n/a", "nan", "nat", "null", "(null)", "none", "<na>", "\\n"),
    *("-", "--", "–", "—", ".", "?", "unknown", "missing", "not recorded"),
]
_SECONDS = {"seconds": 1, "minutes": 60, "hours": 3600, "days": 86400}
_CENTURY = 100 * 365 * 86400


class UnclearError(InputError):
    """A cell can be read in two ways, and the mapping's `setting` does not say which."""

    def __init__(self, setting: str, question: str, answers: str) -> None:
        self.setting, self.question = setting, question
        self.fix = f"Set {setting} to {answers} in the mapping."
        super().__init__(f"{question} {self.fix}")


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
        return pl.repeat(value, self.rows.height, dtype=pl.String, eager=True)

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
        distinct = text.unique()
        markers = word_key(pl.Series([*_MISSING, *self.mapping.missing]))
        found = distinct.filter(word_key(distinct).is_in(markers.implode()))
        return text.set(text.is_in(found.implode()).fill_null(False), None) if len(found) else text

    def text(self, role: str) -> pl.Series:
        return self.without_missing(self.written(role))

    def meets(self, condition: Condition) -> pl.Series:
        met = pl.repeat(True, self.rows.height, eager=True)
        for column, allowed in condition.items():
            keys = word_key(pl.Series(allowed, dtype=pl.String))
            met &= word_key(self.rows[column]).fill_null("").is_in(keys.implode())
        return met

    def row_problem(self) -> pl.Series:
        """Why a whole row is not read, if it is not."""
        if not self.mapping.keep_rows:
            return self.rows["problem"]
        return self.rows["problem"].fill_null(_where(~self.meets(self.mapping.keep_rows), LEFT_OUT))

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
        """The choice that each cell means: empty if that is none of them, null if it is not understood."""
        text = self.text(role)
        meanings = {word: ROLES[role].choice(word) for word in text.drop_nulls().unique()}
        return text.replace_strict(meanings, default="", return_dtype=pl.String)

    def plain_numbers(self, text: pl.Series) -> pl.Series:
        mark = self.mapping.decimal_mark
        if mark is None:
            # Only files from locales with decimal commas put points between thousands.
            suspects: tuple[DecimalMark, ...] = (",", ".") if self.separator == ";" else (",",)
            for suspect in suspects:
                if (unclear := numbers.is_unclear(text, suspect) & self.row_problem().is_null()).any():
                    question = f"{self._quote(text, unclear)} could have a decimal mark or a thousands mark."
                    raise UnclearError("decimal_mark", question, '"." or ","')
        distinct = text.drop_nulls().unique()
        plain = numbers.plain_numbers(distinct, mark, typed=self.separator is None)
        return text if plain.equals(distinct) else text.replace(distinct, plain)

    def time(self, role: str, admitted_at: pl.Series | None = None) -> pl.DataFrame:
        """For each row the field's `time`, or its `problem`, and whether it is `date_only`."""
        field, text = self.mapping.fields.get(role), self.text(role)
        if field and field.counts:
            count = self.plain_numbers(text).cast(pl.Float64, strict=False)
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
        if self.mapping.date_order is None and text.str.contains(r"^\d\d?\D").any():
            if (unclear := times.is_unclear(text)).any():
                question = f"{self._quote(text, unclear)} could have the day or the month first."
                raise UnclearError("date_order", question, '"day_first" or "month_first"')
        parsed = times.parse_times(text, self.mapping.date_order, self.time_zone)
        if self.separator is None and len(text) > 1 and text.str.ends_with(" 00:00:00").all():
            # A workbook cannot tell a date from its midnight.
            parsed = parsed.with_columns(date_only=pl.col("time").is_not_null())
        return parsed.with_columns(problem=f"{role} " + pl.col("problem"))

    def known_by(self, parsed: pl.DataFrame) -> pl.Series:
        """The times, except that what has only a date is not known until that day is over."""
        time = pl.col("time")
        return parsed.select(pl.when("date_only").then(time + timedelta(days=1)).otherwise(time)).to_series()

    def _quote(self, text: pl.Series, among: pl.Series) -> str:
        row = among.arg_true()[0]
        return f"{self.rows['file'][row]}, line {self.rows['line'][row]}: '{text[row][:40]}'"


def _where(condition: pl.Series, reason: str) -> pl.Series:
    return pl.select(pl.when(condition).then(pl.lit(reason))).to_series()
