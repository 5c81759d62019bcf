import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
import shap
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from ml.clinical.catalogue import variable
from ml.evaluation.metrics import summary
from ml.features.engine import Feature
from ml.learners import best, portable
from ml.learners.grades import graded_labels
from ml.learners.logistic import BoundedLogistic
from ml.learners.method import Settings
from ml.learners.shapes import is_lab
from ml.models.blend import Blend
from ml.models.examples import Examples
from ml.models.terms import term_scores
from ml.models.training import examples_for, fit_model
from ml.outcomes.registry import find_outcome
from ml.records import STAYS, conform
from ml.sources.reading import read_records
from tests.support.charts import ADMITTED, SICK, WELL, at, hourly, records, stay

NAMES = ["lactate", "sodium", "bun", "creatinine", "bun_creatinine_ratio", "ventilated", "site:frailty"]
FEATURES = [Feature(name, "last", 24) for name in NAMES]
TYPICAL = dict(zip(NAMES, [1, 140, 15, 1, 15, 0, 0], strict=True))


def cohort(count, seed=0):
    """Lactate is drawn only from the sick, so its absence is the best news of all. Only "yes" is charted."""
    random = np.random.default_rng(seed)
    is_sick, ventilated = random.random((2, count)) < 0.4
    lactate, bun, creatinine = random.lognormal([0.6, 3, 0], 0.6, (count, 3)).T
    sodium, frailty = random.normal([140, 0], [8, 1], (count, 2)).T
    truth = (
        is_sick * (2 + lactate / 3) + abs(sodium - 140) / 8 + np.log(bun / creatinine) + ventilated - frailty
    )
    columns = [
        *(np.where(is_sick, lactate, np.nan), sodium, bun, creatinine, bun / creatinine),
        *(np.where(ventilated, 1, np.nan), frailty),
    ]
    labels = (random.logistic(size=count) < truth - 6.5).astype(np.int8)
    stays = pl.DataFrame({"patient_id": np.arange(count), "label": labels})
    return Examples(find_outcome("one-year-death"), stays, FEATURES, np.float32(columns).T, {})


@pytest.fixture(scope="module")
def blend():
    return portable.fit(cohort(1500), Settings()).scorer


def log_odds(blend, **values):
    return blend.log_odds(np.float32([list((TYPICAL | values).values())]))[0]


def test_it_is_calibrated_on_new_patients(blend):
    new = cohort(20_000, seed=1)
    risks = expit(blend.log_odds(new.matrix))
    assert summary(new.labels, risks)["calibration_slope"] == pytest.approx(1, abs=0.15)
    assert risks.mean() == pytest.approx(new.labels.mean(), abs=0.02)


def test_it_cannot_learn_that_an_unmeasured_lab_is_good_news(blend):
    assert log_odds(blend, lactate=np.nan) >= log_odds(blend, lactate=2) >= log_odds(blend, lactate=0.5)
    assert log_odds(blend, lactate=9) > log_odds(blend, lactate=2)


@pytest.mark.parametrize("column", [0, 1, 4, 6])
def test_hiding_a_lab_does_not_lower_the_mean_risk(blend, column):
    matrix = cohort(1500).matrix
    hidden = np.where(np.arange(len(FEATURES)) == column, np.nan, matrix)
    assert expit(blend.log_odds(hidden)).mean() >= expit(blend.log_odds(matrix)).mean() - 0.01


def test_a_missing_creatinine_does_not_hide_a_high_ratio(blend):
    missing = log_odds(blend, bun=40, creatinine=np.nan, bun_creatinine_ratio=np.nan)
    for normal in (0.6, 0.9, 1.2):
        assert missing >= log_odds(blend, bun=40, creatinine=normal, bun_creatinine_ratio=40 / normal)


def test_risk_rises_on_both_sides_of_a_normal_range_and_is_level_within_it(blend):
    low, *normal, high = (log_odds(blend, sodium=sodium) for sodium in (120, 135, 140, 145, 160))
    assert len(set(normal)) == 1
    assert min(low, high) > normal[0] + 0.5


def test_a_site_variable_takes_the_direction_of_the_data(blend):
    assert log_odds(blend, **{"site:frailty": -2}) > log_odds(blend, **{"site:frailty": 2}) + 2


def test_an_uncharted_treatment_was_not_given(blend):
    assert log_odds(blend, ventilated=np.nan) == log_odds(blend, ventilated=0) < log_odds(blend, ventilated=1)


def test_contributions_add_up_to_the_log_odds(blend):
    matrix = cohort(200, seed=2).matrix
    matrix[np.random.default_rng(0).random(matrix.shape) < 0.3] = np.nan
    assert blend.contributions(matrix).sum(axis=1) == pytest.approx(blend.log_odds(matrix), abs=1e-4)


def test_contributions_are_the_shap_librarys(blend):
    """For the trees, TreeExplainer. For the curves, exact Shapley values against the training stays."""
    matrix = cohort(5, seed=2).matrix
    trees = replace(blend, weights=blend.weights * 0, means=blend.means * 0)
    read = blend.terms[: blend.trees.booster.num_features()]
    by_term = shap.TreeExplainer(blend.trees.booster).shap_values(term_scores(read, matrix))
    owner = np.eye(len(FEATURES))[[term.column for term in read]]
    assert trees.contributions(matrix)[:, :-1] == pytest.approx(blend.trees.slope * by_term @ owner, abs=1e-5)

    curves = replace(blend, trees=replace(blend.trees, slope=0))
    background = cohort(1500).matrix
    for column in range(len(FEATURES)):
        # In a sum of one-feature curves, every coalition gives a feature the same marginal effect.
        known = background.copy()
        known[:, column] = matrix[0, column]
        effect = (curves.log_odds(known) - curves.log_odds(background)).mean()
        assert curves.contributions(matrix)[0, column] == pytest.approx(effect, abs=1e-4)


def test_it_is_plain_data(blend):
    matrix = cohort(50, seed=2).matrix
    stored = Blend.from_data(json.loads(json.dumps(blend.to_data(), allow_nan=False)))
    assert (stored.log_odds(matrix) == blend.log_odds(matrix)).all()


def test_a_seed_decides_the_fit():
    first, again, other = (best.fit(cohort(60), Settings(seed=seed)).scorer.to_data() for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize("events", [1, 4, 12])
def test_a_few_events_of_pure_noise_give_modest_risks(events):
    noise = cohort(100)
    noise = replace(
        noise, stays=noise.stays.with_columns(label=(pl.col("patient_id") < events).cast(pl.Int8))
    )
    risks = expit(best.fit(noise, Settings()).scorer.log_odds(cohort(500, seed=3).matrix))
    assert risks.mean() == pytest.approx(events / 100, rel=0.5)
    assert risks.max() < 0.5


def test_identical_patients_get_the_usual_rate():
    same = cohort(50)
    same = replace(same, matrix=np.ones_like(same.matrix))
    risks = expit(best.fit(same, Settings()).scorer.log_odds(same.matrix))
    assert risks == pytest.approx(same.labels.mean(), abs=0.01)


def test_grades_order_the_outcomes_and_need_no_dates():
    days = [(1, 3, 3), (1, None, None), (1, 60, 60), (0, 40, 30), (0, None, 30), (0, None, 3)]
    stays = pl.DataFrame(
        {
            "admitted_at": ADMITTED,
            "died_at": died and at(24 * died),
            "hospital_discharged_at": left and at(24 * left),
        }
        for _, died, left in days
    )
    stays = conform(stays, STAYS).with_columns(label=pl.Series([label for label, *_ in days]))
    examples = Examples(find_outcome("hospital-death-24h"), stays, [], np.empty((len(days), 0)), {})
    grades = graded_labels(examples)
    assert (np.diff(grades) < 0).all()
    assert (np.round(grades) == examples.labels).all()


def test_without_bounds_the_regression_is_scikit_learns():
    some = cohort(300)
    design = np.nan_to_num(some.matrix[:, [0, 3, 5, 6]])
    theirs = LogisticRegression(C=0.1, tol=1e-8).fit(design, some.labels)
    ours = BoundedLogistic(penalty=10).fit(design, some.labels)
    assert [*ours.coef_, ours.intercept_] == pytest.approx([*theirs.coef_[0], *theirs.intercept_], abs=0.01)
    assert BoundedLogistic(lowest=0).fit(design, some.labels).coef_[-1] == 0 > ours.coef_[-1]


def test_a_sites_own_model_shuns_the_breathing_trap_and_sees_sickness_without_labs(open_data):
    files = [open_data / "physionet2012" / name for name in ("set-a.tar.gz", "Outcomes-a.txt")]
    some_of_set_a = list(read_records(files))[:2]
    model = fit_model(examples_for(find_outcome("hospital-death-24h"), some_of_set_a, Settings()), Settings())
    # Set A charts it for no ventilated patient.
    assert "respiratory_rate" not in model.card["inputs"]

    untested = {name: value for name, value in SICK.items() if not is_lab(variable(name))}
    sick, well = (model.predict(records([stay()], hourly(v, 24)))["risk"].item() for v in (untested, WELL))
    assert sick > 2 * model.card["events"] / model.card["stays"] > 5 * well
