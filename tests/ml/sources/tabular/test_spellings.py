"""A file as people really save it reads the same as a clean one."""

import gzip
import io
import re
from datetime import datetime

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ml.errors import InputError
from ml.sources.tabular.numbers import plain_numbers
from ml.sources.tabular.templates import csv_templates, workbook_template
from ml.sources.tabular.times import parse_times
from tests.support.tables import MEASUREMENTS, STAYS, read, utc, workbook, zipped


def dated(spelling):
    iso = r"\d{4}-\d\d-\d\dT[\d:]+"
    return lambda text: re.sub(iso, lambda found: datetime.fromisoformat(found[0]).strftime(spelling), text)


def each_line(change):
    return lambda text: "".join(f"{change(line)}\n" for line in text.splitlines())


def with_header(change):
    return lambda text: change(text.partition("\n")[0]) + "\n" + text.partition("\n")[2]


def typed(text):
    return pl.read_csv(text.encode(), try_parse_dates=True, schema_overrides={"patient_id": pl.String})


def as_parquet(text):
    content = io.BytesIO()
    typed(text).write_parquet(content)
    return content.getvalue()


def as_sheet(text):
    return [["ICU export"], [], typed(text).columns, *typed(text).rows()]


SPELLINGS = {
    "semicolons and decimal commas": lambda t: t.replace(",", ";").replace(".", ",").replace("1250", "1.250"),
    "thousands commas": lambda text: text.replace("1250", '"1,250"'),
    "thousands spaces": lambda text: text.replace("1250", "1\u202f250"),
    "tabs": lambda text: text.replace(",", "\t"),
    "bars": lambda text: text.replace(",", "|"),
    "title rows": lambda text: "ICU export,,\nUnit,Medical\nMade,2024-04-01\n\n" + text,
    "separator line": lambda text: "sep=;\n" + text.replace(",", ";"),
    "header in words": with_header(lambda header: header.replace("_", " ").upper()),
    "spaces": lambda text: text.replace(",", " , "),
    "quotes": each_line(lambda line: '"' + line.replace(",", '","') + '"'),
    "columns reversed": each_line(lambda line: ",".join(reversed(line.split(",")))),
    "trailing separators": each_line(lambda line: line + ","),
    "mark and Windows line ends": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "empty rows": lambda text: text.replace("\n", "\n\n,,\n  \n"),
    "identifiers as floats": lambda text: re.sub(r"(?m)^(\d+),", r"\1.0,", text),
    "letter case": lambda text: text.replace("heart_rate", "Heart Rate").replace(",F", ",female"),
    "units in cells": lambda text: text.replace("88.4,µmol/L", "88.4 umol/l,"),
    "day first": dated("%d/%m/%Y %H:%M"),
    "month first": dated("%m/%d/%y %I:%M %p"),
    "points": dated("%d.%m.%Y %H:%M:%S"),
    "month names": dated("%d-%b-%Y %H:%M"),
    "offsets": dated("%Y-%m-%d %H:%M:%S.000+00"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "Parquet": as_parquet,
    "gzipped Parquet": lambda text: gzip.compress(as_parquet(text)),
    "workbooks": lambda text: workbook(as_sheet(text)),
}


@pytest.fixture(scope="module")
def clean():
    return read(STAYS, MEASUREMENTS)


def test_the_clean_files(clean):
    assert clean.stays("patient_id") == ["0071", "0072"]
    assert clean.stays("admitted_at") == [utc(2024, 3, 1, 8, 30), utc(2024, 3, 2, 23, 15)]
    assert clean.stays("hospital_death") == [True, False]
    assert [clean.values(name) for name in ("creatinine", "urine_output", "ph")] == [[1], [1250], [7.312]]
    assert clean.ledger.measurements.stored == 5


@pytest.mark.parametrize("name", SPELLINGS)
def test_another_spelling_reads_the_same(clean, name):
    respelled = read(SPELLINGS[name](MEASUREMENTS), SPELLINGS[name](STAYS))
    assert respelled.contents == clean.contents
    assert not respelled.reasons


def test_one_workbook_or_archive_holds_every_table(clean):
    assert read(workbook(as_sheet(MEASUREMENTS), [["Notes"]], as_sheet(STAYS))).contents == clean.contents
    assert read(zipped({"a": MEASUREMENTS, "b": STAYS, "README": "Hello, world"})).contents == clean.contents


def test_a_workbook_row_keeps_its_number():
    sheet = [*as_sheet(MEASUREMENTS), [], [101, "2024-03-01 10:00", "ph", 735]]
    assert read(STAYS, workbook(sheet)).set_aside.select("file", "line").rows() == [("file2/Sheet1", 10)]


@pytest.mark.parametrize("build", [csv_templates, workbook_template])
def test_the_templates_import_as_they_are(build):
    ledger = read(build()).ledger
    assert (ledger.stays.stored, ledger.measurements.stored, ledger.diagnoses.stored) == (1, 2, 1)
    assert not ledger.reasons


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (MEASUREMENTS.encode("cp1252"), "file2 is not UTF-8"),
        (MEASUREMENTS.encode("utf-16"), "file2 is not UTF-8"),
        (MEASUREMENTS.replace("101,", "1.01E+11,"), "line 2: '1.01E.11' is an identifier that a spreadsheet"),
        (as_parquet(MEASUREMENTS)[:-20], "damaged or cut short Parquet"),
        (workbook([["a"], *[[]] * 10_000, [None] * 16_000 + ["far"]]), "too large to open as a workbook"),
    ],
    ids=["cp1252", "UTF-16", "rounded", "Parquet", "workbook"],
)
def test_what_cannot_be_mended_is_refused(content, message):
    with pytest.raises(InputError, match=message):
        read(STAYS, content)


TIME_SPELLINGS = [
    ("%Y-%m-%dT%H:%M", None),
    ("%Y/%m/%d %H:%M:%S", None),
    ("%Y%m%d%H%M", None),
    ("%d%b%Y:%H:%M:%S", None),
    ("%A, %B %d, %Y %I:%M %p", None),
    ("%d/%m/%Y %H.%M", "day_first"),
    ("%m-%d-%y %I:%M%p", "month_first"),
]


@settings(derandomize=True, max_examples=6, deadline=None)
@given(st.lists(st.datetimes(datetime(1970, 1, 1), datetime(2060, 1, 1)), min_size=30, max_size=60))  # noqa: DTZ001
def test_any_time_reads_back_in_any_spelling(moments):
    expected = [utc(*moment.timetuple()[:5]) for moment in moments]
    for spelling, order in TIME_SPELLINGS:
        text = pl.Series([moment.strftime(spelling) for moment in expected])
        assert parse_times(text, order, "UTC")["time"].to_list() == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2024-03-01T24:00", utc(2024, 3, 1, 23)),
        ("2024-03-01T09:00:00-05:00", utc(2024, 3, 1, 14)),
        ("2024-03-01 09:00 UTC", utc(2024, 3, 1, 9)),
        ("1 March 2024 09:00 +0530", utc(2024, 3, 1, 3, 30)),
        ("45352.375", utc(2024, 3, 1, 8)),
        ("1709283600", utc(2024, 3, 1, 9)),
        *(
            (bad, None)
            for bad in ("2024-02-30 09:00", "2024-03-01 25:00", "0000-00-00", "09:00", "12", "soon")
        ),
        *((bad, None) for bad in ("2024-03-01 13:00 pm", "2024-03-01 09:00 EST", "9999-12-31 00:00:00")),
    ],
)
def test_single_times_in_paris(text, expected):
    parsed = parse_times(pl.Series([text]), None, "Europe/Paris").row(0, named=True)
    assert (parsed["time"], parsed["problem"] is None) == (expected, expected is not None)


@settings(derandomize=True, max_examples=6, deadline=None)
@given(st.lists(st.integers(-(10**9), 10**9), min_size=30, max_size=60), st.integers(0, 3))
def test_any_number_reads_back_in_either_locale(digits, decimals):
    numbers = [number / 10**decimals for number in digits]
    for mark, table in ((".", {}), (",", str.maketrans(",.", ".,"))):
        text = pl.Series([f"{number:,.{decimals}f}".translate(table) for number in numbers])
        assert plain_numbers(text, mark, typed=False).cast(pl.Float64).to_list() == numbers
