import polars as pl

# A plain negative number is no formula, and must stay a number.
_FORMULA = r"^\s*[=+@-]|^[\t\r]"
_NUMBER = r"^[+-]?\d+(\.\d+)?$"


def inert(table: pl.DataFrame) -> pl.DataFrame:
    """The table with an apostrophe before any text that a spreadsheet would run as a formula."""
    texts = [pl.col(name) for name, dtype in table.schema.items() if dtype == pl.String]
    return table.with_columns(
        pl.when(text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER))
        .then("'" + text)
        .otherwise(text)
        .name.keep()
        for text in texts
    )
