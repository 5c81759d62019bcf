"""Tables with a column for each variable."""

from collections.abc import Sequence

import polars as pl

from ml.sources.databases.code_map import CodeMap

_PLACE = ("stay_id", "time", "file", "line", "problem")


def filled_cells(rows: pl.DataFrame, columns: Sequence[str], codes: CodeMap) -> pl.DataFrame:
    """READINGS, one for each filled cell of `columns`. A malformed row is one reading, to be set aside."""
    rules = {code: rule for code, *rule in codes.rules.select("code", "variable", "unit").rows()}
    table = rows.with_columns(pl.col("stay_id", "file").cast(pl.Categorical)).lazy()
    intact = pl.col("problem").is_null()

    def cells(wanted: pl.Expr, name: str, text: pl.Expr) -> pl.LazyFrame:
        variable, unit = rules.get(name, (None, None))
        labels = {"source_name": name, "variable": variable, "unit": unit}
        value = text.cast(pl.Float64, strict=False)
        return table.filter(wanted).select(
            *_PLACE,
            *(pl.lit(label, pl.Categorical).alias(column) for column, label in labels.items()),
            value=value,
            text=pl.when(value.is_null()).then(text),
        )

    filled = (cells(intact & pl.col(name).is_not_null(), name, pl.col(name)) for name in columns)
    return pl.concat([*filled, cells(~intact, "row", pl.lit(None, pl.String))]).collect()
