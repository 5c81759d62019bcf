import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml.clinical.bands import Bands, Edge
from ml.errors import InputError
from ml.evaluation.bootstrap import Bootstrap
from ml.tables.editing import changes, edited_bands
from ml.tables.judging import auroc_margin, tally, wilson_interval
from ml.tables.workbench import Workbench
from tests.support.score_tables import ITEMS, LACTATE, PH, table_of


def edit(cuts, points, missing=0):
    return edited_bands(LACTATE, [Edge(cut) for cut in cuts], points, missing, np.float32(1.2))


@pytest.mark.parametrize(
    ("cuts", "points", "missing", "complaint"),
    [
        ([2], [0, -1], 0, "from 0 to 99"),
        ([2], [0, 1], -1, "from 0 to 99"),
        ([2], [0, 100], 0, "from 0 to 99"),
        ([2], [1, 2], 1, "must score 0"),
        ([4, 2], [0, 1, 2], 0, "higher than the one before"),
        ([2, 2 + 1e-9], [0, 1, 2], 0, "higher than the one before"),
        ([400], [0, 1], 0, "No possible value"),
        ([1], [0, 3], 2, "at least 3, .* reward not measuring"),
    ],
)
def test_an_edit_that_breaks_a_rule_is_refused(cuts, points, missing, complaint):
    with pytest.raises(InputError, match=complaint):
        edit(cuts, points, missing)


def test_missing_may_be_made_to_cost_points():
    assert edit([2, 4], [0, 1, 3], missing=1) == Bands.parse("<2: 0, <4: 1, >=4: 3", missing=1)


def test_changes_are_spelled_out():
    after = {feature: bands for feature, bands in ITEMS.items() if feature != PH} | {
        LACTATE: edit([3], [0, 4])
    }
    assert changes(table_of(), table_of(after)) == [
        "Arterial pH, latest in 24 h: removed.",
        "Lactate, highest in 24 h: <3 → 0, ≥3 → 4, missing → 0 "
        "(was <2.2 → 0, 2.2 to <4 → 3, ≥4 → 6, missing → 0).",
    ]


def test_risks_come_from_the_fit_rows_and_figures_from_the_validation_rows():
    lactate = np.tile(np.float32([1, 5]), 200)[:, None]
    is_validation = np.arange(400) >= 200
    labels = 1 * ((lactate[:, 0] > 2) ^ is_validation)
    workbench = Workbench.from_bytes(Workbench([LACTATE], lactate, labels, is_validation).to_bytes())
    table = workbench.table({LACTATE: edit([2], [0, 1])}, shrinkage=1)
    assert table.scorer.risk_by_total() == pytest.approx([0, 1], abs=0.02)
    assert workbench.judge(table)["auroc"] == 0


def test_the_margin_agrees_with_the_bootstrap():
    random = np.random.default_rng(0)
    totals = random.integers(20, size=800)
    labels = 1 * (random.random(800) < totals / 40)
    bootstrap = Bootstrap.of_patients(labels, np.arange(800), 0)
    interval = bootstrap.estimate(bootstrap.draws(totals / 40)["auroc"])
    assert auroc_margin(totals, labels) == pytest.approx((interval["high"] - interval["low"]) / 2, rel=0.1)
    assert auroc_margin(totals, labels, against=totals * 2) == 0


def test_wilson_interval():
    assert wilson_interval(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)


@given(st.lists(st.integers(0, 40), min_size=20, max_size=300))
def test_observed_groups_hold_every_stay_once_and_are_never_tiny(totals):
    totals = np.array(totals)
    groups = tally(totals, totals % 2)
    for group in groups:
        members = totals[(group["low"] <= totals) & (totals <= group["high"])]
        assert (group["stays"], group["events"]) == (len(members), (members % 2).sum())
        assert group["stays"] >= 20
    assert sum(group["stays"] for group in groups) == len(totals)
