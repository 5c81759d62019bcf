"""Numbers as people and locales write them."""

import polars as pl

from ml.sources.tabular.mapping import DecimalMark

_SIGN = r"^[<>=≤≥ ]*[-+−]?"
# What follows the number, if anything, is its unit.
_END = r"(\s*[^\d.,\s].*)?$"
# 1,234 and 1.234 could each be a thousand times the other reading.
_UNCLEAR = {mark: rf"{_SIGN}[1-9]\d{{0,2}}[{mark}]\d{{3}}{_END}" for mark in ".,"}
_GROUPED = {
    mark: rf"{_SIGN}[1-9]\d{{0,2}}([{mark}]\d{{3}})+([{other}]\d+)?{_END}" for mark, other in (".,", ",.")
}
_DECIMAL = {mark: rf"{_SIGN}\d*[{mark}]\d+{_END}" for mark in ".,"}


def marks_shown(text: pl.Series) -> set[DecimalMark]:
    """The decimal marks that some value can only be using."""
    marks: tuple[DecimalMark, ...] = (".", ",")
    return {mark for mark in marks if (text.str.contains(_DECIMAL[mark]) & ~is_unclear(text, mark)).any()}


def is_unclear(text: pl.Series, mark: DecimalMark) -> pl.Series:
    return text.str.contains(_UNCLEAR[mark]).fill_null(False)


def plain_numbers(text: pl.Series, mark: DecimalMark | None, *, typed: bool) -> pl.Series:
    """The text with decimal points and no thousands marks. In a `typed` table a point is always decimal."""
    cell = pl.first()
    commas_group = cell.str.contains(_GROUPED[","])
    points_group = cell.str.contains(_GROUPED["."])
    if mark == ",":
        commas_group &= ~cell.str.contains(_UNCLEAR[","])
    if mark != "," or typed:
        points_group &= ~cell.str.contains(_UNCLEAR["."])
    plain = (
        pl.when(commas_group)
        .then(cell.str.replace_all(",", "", literal=True))
        .when(points_group)
        .then(cell.str.replace_all(".", "", literal=True).str.replace(",", ".", literal=True))
        .when(cell.str.contains(_DECIMAL[","]))
        .then(cell.str.replace(",", ".", literal=True))
        .otherwise(cell)
    )
    spaced = cell.str.contains(rf"{_SIGN}\d{{1,3}}([\s'’]\d{{3}})+([.,]\d+)?$")
    closed_up = pl.when(spaced).then(cell.str.replace_all(r"[\s'’]", "")).otherwise(cell)
    return (
        text.str.normalize("NFKC")
        .to_frame()
        .select(closed_up)
        .select(plain.str.replace("−", "-", literal=True))
        .to_series()
    )
