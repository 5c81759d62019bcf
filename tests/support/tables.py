"""Made-up tables as files, and what reading them gives."""

import io
import zipfile
from dataclasses import dataclass
from datetime import UTC, datetime

import polars as pl
import xlsxwriter

from ml.records import Records, conform
from ml.sources.check_stays import STATEMENTS
from ml.sources.checks import SET_ASIDE
from ml.sources.extract import Earlier, extract
from ml.sources.files import SourceFile, open_files
from ml.sources.ledger import Ledger
from ml.sources.reading import recognise

STAYS = """\
stay_id,patient_id,unit,admitted_at,discharged_at,hospital_death,age,sex
101,0071,MICU,2024-03-01T08:30:00,2024-03-14T07:58:00,1,67.5,F
102,0072,SICU,2024-03-02T23:15:00,2024-03-05T10:00:00,0,45,M
"""
MEASUREMENTS = """\
stay_id,time,variable,value,unit
101,2024-03-01T09:00:00,heart_rate,112,/min
101,2024-03-01T09:45:00,creatinine,88.4,µmol/L
101,2024-03-13T13:00:00,urine_output,1250,mL
102,2024-03-03T00:00:00,temperature,38.25,Cel
102,2024-03-03T01:00:00,ph,7.312,
"""
ONE_STAY = "stay_id,admitted_at\n1,2024-03-01 08:00\n"


def utc(*parts):
    return datetime(*parts, tzinfo=UTC)


@dataclass
class Reading:
    records: Records
    ledger: Ledger
    set_aside: pl.DataFrame

    @property
    def contents(self):
        tables = (self.records.stays, self.records.measurements, self.records.diagnoses)
        return [sorted(table.rows(), key=str) for table in tables]

    @property
    def reasons(self):
        return self.set_aside.sort("line").select("line", "reason").rows()

    def stays(self, column):
        return self.records.stays.sort("stay_id")[column].to_list()

    def values(self, variable, column="value"):
        rows = self.records.measurements.filter(variable=variable)
        return rows.sort(pl.col("stay_id").cast(pl.String), "time", "value")[column].to_list()


def as_files(*contents):
    """The files are given names that say nothing, since only contents may count."""
    return [
        SourceFile(f"file{number}", content.encode() if isinstance(content, str) else content)
        for number, content in enumerate(contents, 1)
    ]


def read(*contents, mapping=None, time_zone="UTC", saved=(), earlier=None):
    earlier = Earlier() if earlier is None else Earlier.stated(conform(earlier, STATEMENTS))
    with (
        open_files(as_files(*contents)) as files,
        extract(recognise(files, mapping, time_zone, saved), earlier) as delivery,
    ):
        records = Records.concat(delivery.records())
        ledger = delivery.ledger
        assert all(tally.balances for tally in (ledger.stays, ledger.measurements, ledger.diagnoses))
        return Reading(records, ledger, pl.concat([SET_ASIDE.to_frame(), *delivery.set_aside()]))


def long_table(*cells, time="2024-03-01 09:{:02}"):
    """Measurements of ONE_STAY a minute apart, each given as `variable,value,unit`."""
    rows = (f"1,{time.format(minute)},{cell}\n" for minute, cell in enumerate(cells))
    return "stay_id,time,variable,value,unit\n" + "".join(rows)


def mapping_of(*tables):
    return {"version": 1, "tables": list(tables)}


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


def workbook(*sheets):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"default_date_format": "dd/mm/yy hh:mm"}) as book:
        for rows in sheets:
            sheet = book.add_worksheet()
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return content.getvalue()
