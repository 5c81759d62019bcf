"""Periods are whole months, numbered from January of year 0."""

from datetime import date

import polars as pl


def month_of(day: date) -> int:
    return day.year * 12 + day.month - 1


def first_of(month: int) -> date:
    return date(month // 12, month % 12 + 1, 1)


def month_name(month: int) -> str:
    return f"{first_of(month):%b %Y}"


def months_of(times: pl.Expr) -> pl.Expr:
    return times.dt.year() * 12 + times.dt.month() - 1
