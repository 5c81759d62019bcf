"""Made-up tables of the research databases, and the open ones read once."""

import csv
import io
from functools import cache
from typing import NamedTuple

import polars as pl

from ml.records import Records
from ml.sources.extract import Earlier, extract
from ml.sources.files import SourceFile, open_files
from ml.sources.ledger import Ledger
from ml.sources.reading import recognise


def table(header, *rows, name="table.csv", **shared):
    """A file with every column of `header`; each row gives only the cells that matter."""
    text = io.StringIO()
    writer = csv.DictWriter(text, header.split(), lineterminator="\n")
    writer.writeheader()
    writer.writerows(shared | row for row in rows)
    return SourceFile(name, text.getvalue().encode())


class Delivered(NamedTuple):
    records: Records
    ledger: Ledger
    statements: pl.DataFrame

    @property
    def reasons(self):
        return {reason for _, reason in self.ledger.reasons}

    def facts(self, *names):
        return self.records.stays.sort("stay_id").select(names).rows()

    def timed(self):
        """Measurements with their `hour`, and the hour they were `known`, from their stay's admission."""
        rows = self.records.measurements.cast({pl.Categorical: pl.String})
        hour, known = (
            (pl.col(t) - pl.col("admitted_at")).dt.total_seconds() / 3600 for t in ("time", "available_at")
        )
        return (
            rows.join(self.records.stays, on="stay_id")
            .with_columns(hour=hour, known=known)
            .sort("time", "value")
        )

    def series(self, name, *columns):
        return self.timed().filter(variable=name).select(columns or ("hour", "value")).rows()


def deliver(*files, after=None):
    earlier = (
        Earlier.stated(after.statements.with_columns(delivery=pl.lit(1, pl.Int64))) if after else Earlier()
    )
    with extract(recognise(files), earlier) as contents:
        records, ledger = Records.concat(contents.records()), contents.ledger
    assert ledger.stays.balances
    assert ledger.measurements.balances
    assert ledger.diagnoses.balances
    return Delivered(records, ledger, contents.statements)


@cache
def open_database(*paths):
    with open_files(paths) as files:
        return deliver(*files)
