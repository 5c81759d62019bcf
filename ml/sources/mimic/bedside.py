"""What was charted in the ICU: observations, outputs, infusions and procedures."""

from collections.abc import Iterator

import polars as pl

from ml.sources.databases.code_map import CodeMap, unmapped
from ml.sources.databases.tables import Tables, number, sound
from ml.sources.mimic.times import moment

TABLES = ("chart", "outputs", "inputs", "charted_inputs", "procedures")

CHART, OUTPUTS, INFUSIONS, DOSES, PROCEDURES = (
    CodeMap(f"mimic/{name}.csv") for name in ("chart", "outputs", "infusions", "doses", "procedures")
)

_CAREVUE_UNITS = {
    "mcgkgmin": "mcg/kg/min",
    "mcgmin": "mcg/min",
    "mcgkghr": "mcg/kg/h",
    "Umin": "U/min",
    "Uhr": "U/h",
}
_CHARTED = {"time": moment("charttime"), "available_at": moment("storetime")}
_TIMED = {"time": moment("starttime"), "until": moment("endtime")}


def item_names(dictionary: pl.DataFrame, label: pl.Expr) -> pl.Expr:
    """`Heart Rhythm (220048)` for an `itemid`, or `Item 220048` without the dictionary."""
    names = sound(dictionary).drop_nulls(["itemid", "label"]).unique("itemid")
    known = names.select(pl.format("{} ({})", label, "itemid")).to_series()
    bare = "Item " + pl.col("itemid")
    return pl.col("itemid").replace_strict(names["itemid"], known, default=bare, return_dtype=pl.String)


def read_bedside(tables: Tables) -> Iterator[pl.DataFrame]:
    name = item_names(tables.whole("d_items"), pl.col("label"))

    def coded(rows: pl.DataFrame, codes: CodeMap, **columns: pl.Expr) -> Iterator[pl.DataFrame]:
        rows = rows.with_columns(code="itemid", source_name=name)
        yield unmapped(rows.filter(~codes.knows))
        if (known := rows.filter(codes.knows)).height:
            yield codes.label(known.with_columns(_problem(rows), **columns))

    text = pl.col("value")
    for rows in tables.batches("chart"):
        yield from coded(rows, CHART, **_CHARTED, text=text, value=number("valuenum"))

    # Two drains can give the same volume at the same minute, and both count.
    drain = pl.concat_str("stay_id", "itemid", "charttime", separator=" ")
    for rows in tables.batches("outputs"):
        yield from coded(rows, OUTPUTS, **_CHARTED, text=text, value=number("value"), measurement_id=drain)

    rate = {"text": pl.col("rate"), "value": number("rate"), "unit": pl.col("rateuom")}
    for rows in tables.batches("inputs"):
        runs, timed = pl.col("rate").is_not_null(), {**_TIMED, "available_at": moment("storetime")}
        yield from coded(rows.filter(runs), INFUSIONS, **timed, **rate, weight=number("patientweight"))
        yield from coded(rows.filter(~runs), DOSES, **timed, text=pl.col("amount"))

    for rows in tables.batches("charted_inputs"):
        stopped = pl.col("stopped").is_in(["Stopped", "D/C'd"])
        rows = rows.with_columns(
            pl.col("rateuom").replace(_CAREVUE_UNITS),
            rate=pl.when(stopped).then(pl.lit("0")).otherwise("rate"),
        )
        yield unmapped(rows.filter(pl.col("rate").is_null()), name + ", amount given")
        yield from coded(rows.drop_nulls("rate"), INFUSIONS, **_CHARTED, **rate)

    # A procedure's `storetime` is when it was closed, days after everyone at the bedside knew it had begun.
    for rows in tables.batches("procedures"):
        yield from coded(rows, PROCEDURES, **_TIMED, text=pl.lit("done"))


def _problem(rows: pl.DataFrame) -> pl.Expr:
    marks = {
        "error": ("1", "Marked as an error"),
        "statusdescription": ("Rewritten", "Rewritten or cancelled"),
    }
    marked = (
        pl.when(pl.col(column) == mark).then(pl.lit(f"{reason} in the source"))
        for column, (mark, reason) in marks.items()
        if column in rows
    )
    return pl.coalesce("problem", *marked)
