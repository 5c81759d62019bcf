"""A source's own codes, turned into catalogue variables by a data file."""

from pathlib import Path

import polars as pl

from ml.records import TIME, conform
from ml.sources.source import READINGS

# Readings on their way: `states.settle` uses the extra columns up.
EVENTS = pl.Schema(
    {
        **READINGS,
        "code": pl.String(),
        # Evidence in one course replaces earlier evidence in it. By default each code is a course.
        "course": pl.String(),
        # When a treatment stopped, if the row says.
        "until": TIME,
        # Otherwise it is taken to have stopped after this long without being charted again.
        "lapse_hours": pl.Float64(),
        "weight": pl.Float64(),
        "specimen": pl.String(),
    }
)

CODES = Path(__file__).parents[1] / "codes"
_RULES = ("code", "answer", "variable", "value", "unit", "lapse_hours", "course")


class CodeMap:
    """One rule a line; a code with several rules yields several readings.

    A rule with an `answer` applies to that text only, in place of the code's other rules; with no `variable`
    it leaves the answer unmapped. `value` replaces the row's own, and `unit` is for rows without one.
    """

    def __init__(self, path: str) -> None:
        rules = conform(
            pl.read_csv(CODES / path, infer_schema=False), pl.Schema(dict.fromkeys(_RULES, pl.String))
        )
        self.rules = rules.with_columns(
            pl.col("value", "lapse_hours").cast(pl.Float64), _folded(pl.col("answer")).fill_null("")
        )
        self.knows = pl.col("code").is_in(self.rules["code"].unique().implode()).fill_null(False)

    def label(self, rows: pl.DataFrame) -> pl.DataFrame:
        """EVENTS from rows that have a `code` and `text`; those that no rule fits get no variable."""
        rules = self.rules.rename({name: f"rule_{name}" for name in _RULES[2:]}).lazy()
        answered = rules.filter(pl.col("answer") != "").select("code", "answer", exact=True).unique()
        filled = pl.col("text").is_not_null() | pl.col("value").is_not_null()
        labelled = (
            conform(rows, EVENTS)
            .lazy()
            .with_columns(answer=_folded(pl.col("text")))
            .join(answered, on=["code", "answer"], how="left", maintain_order="left")
            .with_columns(answer=pl.when("exact").then("answer").otherwise(pl.lit("")))
            .join(rules, on=["code", "answer"], how="left", maintain_order="left")
            .with_columns(
                variable="rule_variable",
                value=pl.when(filled).then(pl.coalesce("rule_value", "value")),
                unit=pl.when(pl.col("rule_value").is_null()).then(pl.coalesce("unit", "rule_unit")),
                lapse_hours="rule_lapse_hours",
                course=pl.coalesce("rule_course", "code"),
            )
        )
        return labelled.select(EVENTS.names()).collect()


class PatternMap(CodeMap):
    """For sources that use words: each code is a regular expression, and the first to match applies."""

    def code_of(self, words: pl.Series) -> pl.Series:
        distinct = words.drop_nulls().unique()
        patterns = self.rules["code"].unique(maintain_order=True)
        first = pl.coalesce(pl.when(pl.first().str.contains(f"(?i){p}")).then(pl.lit(p)) for p in patterns)
        codes = distinct.to_frame().select(first).to_series()
        return words.replace_strict(distinct, codes, default=None, return_dtype=pl.String)


def unmapped(rows: pl.DataFrame, name: pl.Expr | str = "source_name") -> pl.DataFrame:
    """Rows that are only counted."""
    return rows.select("file", "line", "problem", source_name=name)


def _folded(text: pl.Expr) -> pl.Expr:
    return text.str.strip_chars().str.to_lowercase()
