from datetime import timedelta

import pytest

from ml.errors import InputError
from ml.learners.method import Settings
from ml.localising.drift import Profiler
from ml.localising.preview import preview
from ml.localising.scales import rescaled
from ml.models.training import checked_holdout, examples_for, train
from ml.outcomes.registry import find_outcome
from ml.tables.building import explore, finalise
from ml.tables.table import Table
from tests.support.charts import at, reading, records, stay
from tests.support.localising import OUTCOME, hospital_rows

DEATH = find_outcome(OUTCOME)
HINTS = [f"site:hint {number}" for number in range(3)]


def own_columns(died, random):
    return {
        "site:ICU_LOS": (random.random(), 1),
        "site:Dead space": (random.random(), 1),
        "site:Final score": (random.random(), 60),
        "site:Flag": (died + random.normal(0, 0.2), 1),
        **({"site:Form 7": (1, 1)} if died else {}),
        **{name: (died + random.normal(), 1) for name in HINTS},
    }


@pytest.fixture(scope="module")
def leaky():
    return [records(*hospital_rows(500, extra=own_columns))]


def trained(parts, **settings):
    return train(DEATH, parts, Settings("score-table", terms=10, **settings))


def test_leaks_are_named(leaky):
    barred = {c["label"]: c["barred"] for c in preview(DEATH, leaky, Settings())["columns"] if c["barred"]}
    why = {"ICU_LOS": "an outcome", "Final score": "after the moment", "Flag": "Alone", "Form 7": "Alone"}
    assert barred.keys() == why.keys()
    assert all(why[label] in reason for label, reason in barred.items())


def test_no_own_column_is_read_unless_confirmed_and_a_run_repeats_exactly(leaky):
    found = trained(leaky)
    assert not [name for name in found.model.card["inputs"] if name.startswith("site:")]
    assert (len(found.report["left_out"]), found.model.card["leak_warning"]) == (8, "")
    assert trained(leaky).model.to_bytes() == found.model.to_bytes()


def test_confirming_cannot_let_a_leak_in_and_a_telling_group_is_flagged(leaky):
    found = trained(leaky, confirmed=[*HINTS, "site:Flag"])
    assert {name for name in found.model.card["inputs"] if name.startswith("site:")} == set(HINTS)
    assert "lift the AUROC" in found.report["cautions"][-1]


def test_the_table_builder_screens_columns_that_are_picked_by_name(leaky):
    settings = Settings("score-table", terms=10, variables=["age", "lactate", "site:Flag", *HINTS])
    found = explore(DEATH, leaky, settings, "", print)
    assert {feature.variable for feature in found.workbench.features} <= {"age", "lactate", *HINTS}
    assert any(note.startswith("“Flag” was left out. Alone") for note in found.findings["notes"])
    assert "lift the AUROC" in found.findings["cautions"][-1]
    table = Table.from_json(found.findings["sizes"][-1]["table"])
    card = finalise(table, DEATH, leaky, settings, "", found.split, print).model.card
    assert "“hint" in card["leak_warning"]
    with pytest.raises(InputError, match="“Flag” was left out"):
        explore(DEATH, leaky, Settings("score-table", variables=["site:Flag"]), "", print)


def test_the_latest_patients_or_whole_hospitals_can_be_held_out():
    stays, readings = hospital_rows(100)
    one_day = examples_for(DEATH, [records(stays, readings)], Settings())
    for split in ("time", "hospital"):
        with pytest.raises(InputError, match="split by patient"):
            checked_holdout(one_day, Settings(split=split))
    for number, row in enumerate(stays):
        row.update(admitted_at=row["admitted_at"] - timedelta(days=number), hospital=f"H{number % 4}")
    examples = examples_for(DEATH, [records(stays, readings)], Settings())
    latest, away = (checked_holdout(examples, Settings(split=split)) for split in ("time", "hospital"))
    assert set(examples.stays.filter(latest)["stay_id"]) == set(map(str, range(30)))
    assert (away.sum(), examples.stays.filter(away)["hospital"].n_unique()) == (25, 1)


def test_drift_is_a_shift_in_values_or_in_measuring():
    def profiled(seed, sodium, share):
        def extra(_, random):
            return {"sodium": (random.normal(sodium, 3), 1)} | (
                {"bun": (20, 1)} if random.random() < share else {}
            )

        profiler = Profiler()
        profiler.add(records(*hospital_rows(300, seed, extra=extra)))
        return profiler

    card = {"profile": profiled(0, 140, 0.9).profile(["age", "lactate", "sodium", "bun"])}
    for later, drifted in ((profiled(1, 140, 0.9), set()), (profiled(1, 144, 0.5), {"sodium", "bun"})):
        assert {row["variable"] for row in later.drift_from(card) if row["has_drifted"]} == drifted
    assert Profiler().drift_from(card) is None


@pytest.mark.parametrize(
    ("courses", "is_rescaled"),
    [
        ([(1, 1, 9), (2, 2, 14), (3, 1.5, 16), (1, 1, 12)], True),
        ([(1, 1, 1.6), (1, 1, 7), (1, 1, 3), (1, 1, 2.5)], False),
        ([(1, 1, 1, 3, 3.2)] * 4, False),
    ],
    ids=["a new unit", "each worse by their own amount", "worse for hours"],
)
def test_a_change_of_unit_is_told_from_illness(courses, is_rescaled):
    readings = [
        reading("lactate", value, 24 - 2 * back, str(number))
        for number, course in enumerate(courses)
        for back, value in enumerate(reversed(course))
    ]
    unit = records([stay(str(number)) for number in range(4)], readings)
    assert bool(rescaled(unit.measurements, at(24))) == is_rescaled
