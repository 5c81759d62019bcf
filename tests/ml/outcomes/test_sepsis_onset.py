import polars as pl
import pytest

from ml.hourly.sepsis3 import sepsis3_so_far
from ml.outcomes.registry import find_outcome
from ml.outcomes.sepsis_onset import UNLABELLED
from ml.sources.reading import read_records
from tests.support.charts import at, reading, records, stay

OUTCOME = find_outcome("sepsis-onset")


def judged(readings, others=()):
    stays = [stay(name, discharged_at=at(200)) for name in ("s", "other")]
    cohort = OUTCOME.cohort(records(stays, [*readings, *(row | {"stay_id": "other"} for row in others)]))
    return cohort.filter(stay_id="s").select("label", "onset", "reason").row(0)


def test_a_recorded_onset_is_the_label():
    assert judged([reading("sepsis", 0, 0), reading("sepsis", 1, 30.5)]) == (1, 30.5, None)
    assert judged([reading("sepsis", 1, 0)]) == (None, 0, "Septic by hour 4")


def test_no_record_means_no_sepsis_only_where_onsets_are_recorded():
    pulse = [reading("heart_rate", 80)]
    assert judged(pulse) == (None, None, UNLABELLED)
    assert judged(pulse, others=[reading("sepsis", 1, 30)]) == (0, None, None)


@pytest.mark.parametrize(
    ("culture", "antibiotics", "low_platelets", "onset"),
    [
        (80, 152, 70, 80),
        (80, 153, 70, None),
        (104, 80, 70, 80),
        (105, 80, 70, None),
        (80, 81, 33, 80),
        (80, 81, 31, None),
        (80, 81, 103.5, 104),
        (80, 81, 105, None),
    ],
)
def test_sepsis_3_at_the_edges_of_its_windows(culture, antibiotics, low_platelets, onset):
    chart = [reading("culture_taken", 1, culture), reading("antibiotics", 1, antibiotics)]
    assert judged([*chart, reading("platelets", 60, low_platelets)]) == (int(bool(onset)), onset, None)


@pytest.mark.parametrize(
    ("antibiotics_known", "low_platelets", "known_from", "onset"),
    [(12, 5, 12, 10), (20, 5, 20, 10), (12, 15.5, 16, 16)],
)
def test_the_bedside_finds_the_labels_onset_but_only_once_it_is_known(
    antibiotics_known, low_platelets, known_from, onset
):
    chart = [reading("culture_taken", 1, 10), reading("platelets", 60, low_platelets)]
    chart += [reading("antibiotics", 1, 12, available_at=at(antibiotics_known))]
    known = records([stay()], chart)
    assert judged(chart)[1] == onset
    for hour, onsets in ((known_from - 0.1, []), (known_from, [at(onset)])):
        moments = known.stays.select("stay_id", moment=at(hour))
        assert sepsis3_so_far(known, moments)["onset_at"].to_list() == onsets


def test_sepsis_3_mostly_agrees_with_mimic_code(open_data):
    ours = pl.concat(map(OUTCOME.candidates, read_records([open_data / "mimic-iv-demo"])))
    theirs = pl.read_csv(open_data / "cross-checks/mimic-iv-demo/sepsis3.csv")["stay_id"].cast(pl.String)
    assert (ours["onset"].is_not_null() == ours["stay_id"].is_in(theirs.to_list())).mean() > 0.85
