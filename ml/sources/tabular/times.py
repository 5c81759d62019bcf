"""Dates and times as people and programs write them."""

from datetime import datetime

import polars as pl

from ml.records import TIME
from ml.sources.tabular.mapping import DateOrder

NOT_A_TIME = "is not a date and time"
_REPEATED = "happened twice when the clocks went back; add its UTC offset"
_SKIPPED = "was skipped when the clocks went forward; check it or add its UTC offset"
# Hours and minutes since some start, as in 36:10.
ELAPSED = r"^(-?)(\d+):([0-5]\d)$"

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_CLOCK = (
    r"(?P<hour>\d{1,2})(?:[:.h]?(?P<minute>\d\d)(?:[:.]?(?P<second>\d\d)(?P<fraction>[.,]\d+)?)?)?"
    r"\s*(?P<half>[ap])?(?:\.?m\.?)?"
)
_ZONE = r"(?P<utc>z|utc|gmt)?\s*(?:(?P<sign>[+-])(?P<zone_hour>\d\d?):?(?P<zone_minute>\d\d)?)?"
_WRITTEN = (
    r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*[.,]*\s+)?"
    r"(?P<a>\d{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?[-/.\s]+(?P<b>\d{1,2}|[a-z]{3,9})(?:st|nd|rd|th)?[-/.,\s]+"
    rf"(?P<c>\d{{4}}|\d{{1,2}})(?:(?:t|[,:\s]+(?:at )?){_CLOCK}\s*{_ZONE})?$"
)
_NUMERIC_DATE = r"^(\d{1,2})[-/.\s]+(\d{1,2})[-/.\s]+\d{2,4}\b"
_ISO_FORMATS = [
    f"%Y-%m-%d{gap}%H:%M{seconds}{zone}"
    for gap in "T "
    for seconds in (":%S", "", ":%S%.f")
    for zone in ("", "%#z")
]
_EXCEL_EPOCH = datetime(1899, 12, 30)  # noqa: DTZ001
# Excel's day numbers for 1968 to 2119.
EXCEL_DAYS = (25_000, 80_000)


def _day_and_month(text: pl.Series) -> tuple[pl.Series, pl.Series]:
    first, second = text.str.extract_groups(_NUMERIC_DATE).struct.unnest().cast(pl.Int32, strict=False)
    return first, second


def orders_shown(text: pl.Series, *, sure: bool = False) -> set[DateOrder]:
    """The orders of day and month that some date can only be in."""
    if text.is_empty():
        return set()
    first, second = _day_and_month(text)
    shown: set[DateOrder] = set()
    if (first.is_between(13, 31) & (second <= 12)).any():
        shown.add("day_first")
    if (second.is_between(13, 31) & (first <= 12)).any():
        shown.add("month_first")
    if sure:
        return shown
    # No locale writes the month first with points.
    return shown or ({"day_first"} if text.str.contains(r"^\d\d?\.\s?\d\d?\.\s?\d\d").any() else set())


def is_unclear(text: pl.Series) -> pl.Series:
    first, second = _day_and_month(text)
    return ((first <= 12) & (second <= 12) & (first != second)).fill_null(False)


def is_clock(text: pl.Series) -> pl.Series:
    """A time of day without a date; Excel puts those on the last day of 1899."""
    return text.str.contains(r"(?i)^(1899-12-3[01] )?\d\d?:\d\d(:\d\d(\.\d+)?)?\s*([ap]m)?$")


def elapsed_hours(text: pl.Series) -> pl.Series:
    sign, hours, minutes = text.str.extract_groups(ELAPSED).struct.unnest()
    size = hours.cast(pl.Float64, strict=False) + minutes.cast(pl.Float64, strict=False) / 60
    return size.zip_with(sign != "-", -size)


def with_clock(date: pl.Series, clock: pl.Series) -> pl.Series:
    joined = date.str.replace(r"[ T]00:00:00$", "") + " " + clock.str.replace(r"^1899-12-3[01] ", "")
    return joined.fill_null(date.str.replace(r"[ T]00:00:00$", ""))


def parse_times(text: pl.Series, order: DateOrder | None, time_zone: str) -> pl.DataFrame:
    """For each cell its `time`, or its `problem`, and whether it is `date_only`."""
    local, instant = _parse_iso(text)
    parts = pl.DataFrame({"local": local, "instant": instant}).with_columns(date_only=False)
    rest = text.is_not_null() & local.is_null() & instant.is_null()
    if rest.any():
        spellings = text.filter(rest).unique()
        parsed = _parse_written(spellings, order).with_columns(text=spellings)
        found = text.filter(rest).to_frame("text").join(parsed, on="text", how="left", maintain_order="left")
        parts = pl.DataFrame([column.scatter(rest.arg_true(), found[column.name]) for column in parts])

    def in_zone(ambiguous: str) -> pl.Expr:
        placed = pl.col("local").dt.replace_time_zone(
            time_zone, ambiguous=pl.lit(ambiguous), non_existent="null"
        )
        return placed.dt.convert_time_zone("UTC")

    parts = parts.with_columns(time=pl.coalesce("instant", in_zone("null")), written=text.is_not_null())
    problem = pl.lit(None, pl.String)
    if parts["time"].null_count() > text.null_count():
        problem = (
            pl.when(pl.col("time").is_not_null() | ~pl.col("written"))
            .then(None)
            .when(pl.col("local").is_null())
            .then(pl.lit(NOT_A_TIME))
            .when(in_zone("earliest").is_null())
            .then(pl.lit(_SKIPPED))
            .otherwise(pl.lit(_REPEATED))
        )
    return parts.select("time", "date_only", problem=problem)


def _parse_iso(text: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The fast way, for the cells in the ISO 8601 spelling of the first: local times, and instants."""
    local, instant = (
        pl.repeat(None, len(text), dtype=kind, eager=True) for kind in (pl.Datetime("us"), TIME)
    )
    first = text.drop_nulls().head(1)
    for spelling in _ISO_FORMATS if first.str.contains(r"^\d{4}-").any() else ():
        if first.str.to_datetime(spelling, strict=False).is_not_null().all():
            parsed = text.str.to_datetime(spelling, time_unit="us", strict=False)
            parsed = parsed.set(~parsed.dt.year().is_between(1900, 2300).fill_null(True), None)
            return (local, parsed) if spelling.endswith("z") else (parsed, instant)
    return local, instant


def _parse_written(text: pl.Series, order: DateOrder | None) -> pl.DataFrame:
    tidy = (
        text.str.to_lowercase()
        .str.replace(r"^((?:19|2[0-2])\d\d)(\d\d)(\d\d)(?:[t ]?(\d{4}.*))?$", "$1-$2-$3 $4")
        .str.replace(r"^(\d\d?)([a-z]{3})(\d\d)", "$1 $2 $3")
        .str.strip_chars()
    )
    parts = tidy.str.extract_groups(_WRITTEN).struct.unnest()

    def number(name: str) -> pl.Expr:
        return pl.col(name).cast(pl.Int64, strict=False)

    def month_named(name: str) -> pl.Expr:
        return pl.col(name).str.head(3).replace_strict(_MONTHS, range(1, 13), default=None)

    year_first = pl.col("a").str.contains(r"^\d{4}$")
    by_order = number("a") <= 12 if order is None else pl.lit(order == "month_first")
    month_first = month_named("a").is_not_null() | (month_named("b").is_null() & by_order)
    short_year = number("c") + pl.when(number("c") < 69).then(2000).otherwise(1900)
    year = (
        pl.when(year_first).then(number("a")).when(number("c") < 100).then(short_year).otherwise(number("c"))
    )
    month_at_start = pl.when(month_first & ~year_first).then(pl.coalesce(month_named("a"), number("a")))
    month = month_at_start.otherwise(pl.coalesce(month_named("b"), number("b")))
    day = pl.when(year_first).then(number("c")).when(month_first).then(number("b")).otherwise(number("a"))

    hour, minute, second = (number(name).fill_null(0) for name in ("hour", "minute", "second"))
    on_dial = pl.col("half").is_not_null()
    fraction = pl.col("fraction").str.replace(",", ".").cast(pl.Float64, strict=False).fill_null(0)
    hours = pl.when(on_dial).then(hour % 12 + 12 * (pl.col("half") == "p")).otherwise(hour)
    seconds = hours * 3600 + minute * 60 + second + fraction
    possible = (minute < 60) & (second < 60) & (seconds <= 86400) & ~(on_dial & (hour > 12))
    date = pl.format("{}-{}-{}", year, month, day).str.to_datetime("%Y-%m-%d", time_unit="us", strict=False)
    written = pl.when(possible & year.is_between(1900, 2300)).then(date + duration(seconds))

    zone_seconds = number("zone_hour").fill_null(0) * 3600 + number("zone_minute").fill_null(0) * 60
    shift = duration(pl.when(pl.col("sign") == "-").then(-zone_seconds).otherwise(zone_seconds))
    zoned = pl.col("utc").is_not_null() | pl.col("sign").is_not_null()

    count = pl.lit(text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False))
    excel = pl.when(count.is_between(*EXCEL_DAYS)).then(_EXCEL_EPOCH + duration((count * 86400).round()))
    unix_seconds = pl.when(count > 1e11).then(count / 1000).otherwise(count)
    unix = (
        (pl.when(unix_seconds.is_between(5e8, 1.9e9)).then(unix_seconds) * 1e6)
        .round()
        .cast(pl.Int64)
        .cast(pl.Datetime("us"))
    )
    return parts.select(
        local=pl.coalesce(pl.when(~zoned).then(written), excel),
        instant=pl.coalesce(
            pl.when(zoned & (zone_seconds <= 14 * 3600)).then(written - shift), unix
        ).dt.replace_time_zone("UTC"),
        date_only=written.is_not_null() & pl.col("hour").is_null(),
    )


def duration(seconds: pl.Expr) -> pl.Expr:
    return (seconds * 1e6).round().cast(pl.Int64, strict=False).cast(pl.Duration("us"))
