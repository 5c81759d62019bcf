import pytest

from ml.features.asof import AsOf
from ml.features.engine import Feature
from ml.models.examples import gather_examples
from ml.outcomes.registry import find_outcome
from ml.outcomes.sepsis import CHARTED, LABORATORY
from tests.support.charts import at, reading, records, view
from tests.support.cohorts import YEAR, code, first_day, followed_stay

SEPSIS = find_outcome("sepsis-one-year-death")


def cohort_of(patients):
    """Each patient is (facts, variables never measured); all have septic shock."""
    return records(
        [followed_stay(name, **facts) for name, (facts, _) in patients.items()],
        [row for name, (_, without) in patients.items() for row in first_day(name, without)],
        [code("785.52", name) for name in patients],
    )


def test_each_rule_at_its_edge():
    expected = {
        "sixteen": ({"age": 16}, (), 0),
        "fifteen": ({"age": 15.9}, (), "Under 16"),
        "ageless": ({"age": None}, (), "Under 16"),
        "a day and a minute": ({"discharged_at": at(24.02)}, (), 0),
        "exactly a day": ({"discharged_at": at(24)}, (), "ICU stay not over"),
        "10 of 14": ({}, LABORATORY[:4], 0),
        "9 of 14": ({}, LABORATORY[:5], "Under 70% of the laboratory"),
        "7 of 9": ({}, CHARTED[:2], 0),
        "6 of 9": ({}, CHARTED[:3], "Under 70% of the charted"),
        "died on the last day": ({"died_at": at(YEAR)}, (), 1),
        "died later": ({"died_at": at(YEAR + 24)}, (), 0),
        "followed briefly": ({"followed_until": at(90 * 24)}, (), "Follow-up"),
        "died while followed briefly": ({"followed_until": at(90 * 24), "died_at": at(240)}, (), "Follow-up"),
    }
    cohort = SEPSIS.cohort(cohort_of({name: case[:2] for name, case in expected.items()}))
    assert cohort.height == len(expected)
    for name, reason, label in cohort.select("stay_id", "reason", "label").iter_rows():
        wanted = expected[name][2]
        assert (reason or "").startswith(wanted) if isinstance(wanted, str) else label == wanted, name


def test_sepsis_is_an_admissions_codes_or_a_recorded_flag():
    admission = {"patient_id": "p", "admission_id": "a"}
    stays = [
        followed_stay("first", **admission),
        followed_stay("second", admitted_at=at(200), discharged_at=at(300), **admission),
        followed_stay(
            "next year", patient_id="p", admission_id="b", admitted_at=at(9000), discharged_at=at(9100)
        ),
        *map(followed_stay, ("flagged", "denied", "infected")),
    ]
    flags = [reading("sepsis", 1, stay_id="flagged"), reading("sepsis", 0, stay_id="denied")]
    codes = [code("486", "first"), code("584.9", "second"), code("038.9", "infected")]
    cohort = SEPSIS.cohort(records(stays, flags, codes))
    septic = {name for name, reason in cohort.select("stay_id", "reason").rows() if "No sepsis" not in reason}
    assert septic == {"first", "second", "flagged"}


def test_completeness_counts_what_the_whole_source_records():
    never, patients = LABORATORY[-2:], {}
    patients |= {f"usual {number}": ({}, never) for number in range(50)}
    patients |= {"9 of 12": ({}, never + LABORATORY[:3]), "8 of 12": ({}, never + LABORATORY[:4])}
    everyone = cohort_of(patients)
    few = ["9 of 12", "8 of 12"]
    parts = [everyone.only(few), everyone.only(set(patients) - set(few))]
    examples = gather_examples(SEPSIS, parts, lambda _: [Feature("age")])
    assert set(patients) - set(examples.stays["stay_id"]) == {"8 of 12"}
    assert "never records 2 of the 14 laboratory" in examples.notes[1]
    assert "counts the other 12" in examples.notes[1]


@pytest.mark.parametrize(("count", "included"), [(50, 50), (49, 0)])
def test_the_rule_is_waived_only_for_a_source_that_plainly_cannot_meet_it(count, included):
    sparse = cohort_of({str(number): ({}, LABORATORY[:7]) for number in range(count)})
    assert SEPSIS.cohort(sparse)["label"].count() == included
    assert any("was not applied" in note for note in SEPSIS.notes(SEPSIS.candidates(sparse))) == bool(
        included
    )


@pytest.mark.parametrize(
    ("flags", "codes", "is_shown"),
    [
        ([(1, 5)], [], True),
        ([(1, 25)], [], False),
        ([], [("038.9", 5)], True),
        ([], [("486", 5), ("584.9", 20)], True),
        ([], [("486", 5), ("584.9", 25)], False),
        ([], [("995.92", None)], False),
        ([(0, 9)], [("995.92", 5)], False),
    ],
)
def test_the_bedside_shows_it_once_sepsis_is_recorded(flags, codes, is_shown):
    known = records(
        [followed_stay()],
        [reading("sepsis", value, hour) for value, hour in flags],
        [code(text, hour=hour) for text, hour in codes],
    )
    assert SEPSIS.concerns(AsOf(known, SEPSIS.candidates(known))).tolist() == [is_shown]


@pytest.mark.parametrize(
    ("organ", "values", "latest"),
    [
        ("renal", [("creatinine", 1.9)], 0),
        ("renal", [("creatinine", 2.0)], 1),
        ("renal", [("dialysis", 1), ("creatinine", 0.9)], 1),
        ("cardiovascular", [("norepinephrine", 0.1), ("mean_bp", 80)], 1),
        ("cardiovascular", [("norepinephrine", 0.1), ("mean_bp", 80), ("norepinephrine", 0)], 0),
        ("cardiovascular", [("mean_bp", 64)], 1),
        ("hematologic", [("platelets", 100)], 0),
        ("hematologic", [("platelets", 99)], 1),
        ("hepatic", [("bilirubin", 2)], 1),
        ("neurological", [("gcs", 12)], 1),
        ("neurological", [("heart_rate", 80)], float("nan")),
    ],
)
def test_organ_dysfunction_from_measurements(organ, values, latest):
    known = view([reading(name, value, hour) for hour, (name, value) in enumerate(values, 1)])
    assert Feature(f"{organ}_dysfunction").values(known)[0] == pytest.approx(latest, nan_ok=True)
