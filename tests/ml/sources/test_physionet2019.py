import tarfile
from datetime import timedelta

import pytest

from ml.errors import InputError
from ml.sources.files import SourceFile, open_files
from ml.sources.reading import recognise
from ml.sources.source import EPOCH
from tests.support.charts import contents
from tests.support.databases import deliver

RECORD = """HR|O2Sat|Calcium|Age|Gender|Unit1|Unit2|HospAdmTime|ICULOS|SepsisLabel
80|NaN|1.1|100|1|0|1|-2.5|4|0
NaN|NaN|NaN|100|1|0|1|-2.5|5|1
90|97|8.4|100|1|0|1|-2.5|6|1
"""


def record(text=RECORD, name="training_setB/p7.psv"):
    return SourceFile(name, text.encode())


def test_row_n_is_hour_n_whatever_the_clock_column_says():
    delivered = deliver(record())
    assert delivered.facts("stay_id", "hospital", "unit", "age", "sex") == [
        ("p7", "Hospital B", "Surgical ICU", 90, "M")
    ]
    assert delivered.facts("hospital_admitted_at", "present_until") == [
        (EPOCH - timedelta(hours=5.5), EPOCH + timedelta(hours=3))
    ]
    assert delivered.series("heart_rate") == [(1, 80), (3, 90)]
    assert (delivered.series("ionized_calcium"), delivered.series("calcium")) == ([(1, 1.1)], [(3, 8.4)])


def test_sepsis_is_known_only_at_its_onset_six_hours_after_the_first_label():
    assert deliver(record()).series("sepsis", "known", "value") == [(0, 0), (8, 1)]


def test_labelled_and_unlabelled_records_may_be_mixed():
    unlabelled = "\n".join(line.rpartition("|")[0] for line in RECORD.splitlines())
    delivered = deliver(record(), record(unlabelled, "p8.psv"))
    assert delivered.series("sepsis", "stay_id") == [("p7",), ("p7",)]
    assert len(delivered.series("heart_rate")) == 4


@pytest.mark.parametrize(
    "saved", [RECORD.replace("\n", "\r\n\r\n"), "\ufeff" + RECORD.lower(), RECORD.replace("NaN", "").strip()]
)
def test_a_record_reads_the_same_however_it_was_saved(saved):
    assert contents(deliver(record(saved)).records) == contents(deliver(record()).records)


def test_a_short_row_or_an_empty_record_costs_only_itself():
    short, empty = RECORD.replace("NaN|NaN|NaN|", "NaN|"), RECORD.partition("\n")[0]
    with pytest.raises(InputError, match="has a header and no rows"):
        deliver(record(empty))
    delivered = deliver(record(empty, "p6.psv"), record(short))
    assert delivered.series("heart_rate", "stay_id", "hour") == [("p7", 1), ("p7", 3)]
    assert (delivered.ledger.stays.set_aside, delivered.ledger.measurements.set_aside) == (1, 1)


def test_the_open_records_match_their_files(open_data):
    archive = open_data / "physionet2019" / "training_setA.tar.gz"
    with tarfile.open(archive) as tar:
        texts = [tar.extractfile(member).read() for member in tar if member.isfile()]
    with open_files([archive]) as files:
        assert recognise(files).stays().height == len(texts) == 16269
        delivered = deliver(*files[:2500])
    hours = sum((until - EPOCH) / timedelta(hours=1) for (until,) in delivered.facts("present_until"))
    assert hours == sum(text.count(b"\n") - 1 for text in texts[:2500])
    assert sum(value for _, value in delivered.series("sepsis")) == sum(
        t.endswith(b"|1\n") for t in texts[:2500]
    )
