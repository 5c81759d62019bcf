import csv
import io
from unittest.mock import patch

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ml.errors import InputError
from ml.sources import delimited
from ml.sources.delimited import read_delimited
from ml.sources.files import SourceFile


def rows_of(content, columns=None, **options):
    """The rows, which must be the same whether or not the fast parser is tried."""
    results = []
    for small_bytes in (0, len(content) + 1):
        with patch.object(delimited, "_SMALL_BYTES", small_bytes):
            results.append(pl.concat(read_delimited(SourceFile("t.csv", content), columns, **options)).rows())
    assert results[0] == results[1]
    return results[0]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    rows=st.lists(st.lists(st.text('a1é,"\n', max_size=4), min_size=2, max_size=2) | st.just([]), max_size=8),
    block_bytes=st.integers(30, 90),
    ending=st.sampled_from(["\n", "\r\n"]),
)
def test_cells_and_lines_survive_any_block_size(rows, block_bytes, ending):
    text, expected = io.StringIO(), []
    writer = csv.writer(text, lineterminator=ending)
    writer.writerow(["id", "a", "b"])
    for row in [["first", ""], *rows]:
        if row:
            expected.append(("x", *(cell or None for cell in row), text.getvalue().count("\n") + 1, None))
        writer.writerow(["x", *row] if row else [])
    with patch.object(delimited, "BLOCK_BYTES", block_bytes):
        assert rows_of(text.getvalue().encode()) == expected


@pytest.mark.parametrize(
    ("row", "problem"),
    [
        (b"1,2", "The row has 2 cells where the header has 3"),
        (b"1,2,3,4", "The row has 4 cells where the header has 3"),
        (b'1,"2,3', "A quotation mark is out of place"),
        (b'1,"2"x,3', "A quotation mark is out of place"),
        (b'1,5" tube,3', None),
        (b"1,2,3,,", None),
    ],
)
def test_a_malformed_row_costs_only_itself_even_in_an_unread_column(row, problem):
    rows = rows_of(b"a,b,c\n0,0,0\n" + row + b"\n7,8,9\n", ["A"])
    assert rows == [("0", 2, None), ("1", 3, problem), ("7", 4, None)]


def test_lines_are_counted_from_the_top_of_the_file():
    assert rows_of(b"Title\r\ra;b\r;\r1;2", separator=";", skip_lines=2) == [("1", "2", 5, None)]


def test_names_that_clash_are_told_apart():
    batch = next(read_delimited(SourceFile("t.csv", b"a,a,,line\n1,2,3,4\n")))
    assert batch.columns == ["a", "a #2", "column 3", "line #4", "line", "problem"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"b,c\n1,2\n", "no column named a"),
        ("a,b\n1,µ\n".encode("cp1252"), "not UTF-8"),
        (b"a,b\n" + b"x" * (2 << 20), "line 2 is over 1 MB"),
    ],
    ids=["column", "encoding", "row"],
)
def test_refusals(content, message):
    with pytest.raises(InputError, match=message):
        rows_of(content, ["a"])
