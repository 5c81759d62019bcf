import pytest

from ml.errors import InputError
from ml.outcomes.registry import OUTCOMES
from ml.records import Records
from ml.sources.extract import extract
from ml.sources.files import SourceFile
from ml.sources.reading import read_records, recognise
from ml.sources.source import EPOCH
from tests.support.charts import at, contents

RECORD = """Time,Parameter,Value
00:00,RecordID,7
00:00,Age,54
00:00,Gender,1
00:00,Height,-1
00:00,ICUType,3
00:30,HR,73
00:30,pH,735
02:00,MechVent,1
06:00,MechVent,1
47:59,NISysABP,147
"""
OUTCOMES_FILE = "RecordID,SAPS-I,SOFA,Length_of_stay,Survival,In-hospital_death\n7,6,1,5,{},0\n"


def read(record=RECORD, survival=-1):
    files = [
        SourceFile("7.txt", record.encode()),
        SourceFile("o.txt", OUTCOMES_FILE.format(survival).encode()),
    ]
    with extract(recognise(files)) as delivery:
        return Records.concat(delivery.records()), list(delivery.set_aside())


def test_a_record_becomes_a_stay_with_its_series():
    records, (set_aside,) = read()
    assert records.stays.select("stay_id", "age", "sex", "unit").row(0) == ("7", 54, "M", "Medical ICU")
    assert [(name, time, value) for _, name, time, _, value in contents(records)[1]] == [
        ("heart_rate", at(0.5, EPOCH), 73),
        ("systolic_bp", at(47 + 59 / 60, EPOCH), 147),
        ("ventilated", at(2, EPOCH), 1),
        ("ventilated", at(6, EPOCH), 1),
        ("ventilated", at(14, EPOCH), 0),
    ]
    assert set_aside.select("file", "line", "name").rows() == [("7.txt", 8, "ph")]


@pytest.mark.parametrize(
    "saved",
    [RECORD.replace("\n", "\r\n"), "\ufeff" + RECORD, RECORD.rstrip(), RECORD.replace("73\n", "73\n\n")],
)
def test_a_record_saved_another_way_reads_the_same(saved):
    assert contents(read(saved)[0]) == contents(read()[0])


def test_a_decimal_comma_is_refused_rather_than_cut_off():
    with pytest.raises(InputError, match=r"7\.txt has a line that is not Time,Parameter,Value"):
        read(RECORD + "47:59,Temp,37,9\n")


@pytest.mark.parametrize(("survival", "label"), [(-1, 0), (-23, 0), (0, 1), (365, 1), (366, 0), (2000, 0)])
def test_survival_days_give_the_one_year_outcome(survival, label):
    assert OUTCOMES["one-year-death"].cohort(read(survival=survival)[0])["label"].to_list() == [label]


def test_set_b_has_its_published_counts(open_data):
    folder = open_data / "physionet2012"
    stays = Records.concat(read_records([folder / "set-b.tar.gz", folder / "Outcomes-b.txt"])).stays
    assert (stays.height, stays["hospital_death"].sum()) == (4000, 568)
