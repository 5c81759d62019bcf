import numpy as np
import pytest
from scipy.special import expit, logit

from apps.registry.report.transfer import transfer_rows
from ml.errors import InputError
from ml.evaluation.bootstrap import Bootstrap
from ml.evaluation.metrics import calibration_slope
from ml.localising.cases import gather_cases
from ml.localising.comparison import Entrant, compare
from ml.localising.panel import Panel
from ml.localising.recalibration import recalibrated
from ml.localising.ways import CANDIDATE, CURRENT, RECALIBRATED
from ml.models.fingerprints import fingerprints
from ml.models.model import RiskModel
from ml.models.starters import starter_files
from tests.support.charts import records
from tests.support.localising import BLUNT, hospital_rows, lactate_model


@pytest.fixture(scope="module")
def here():
    return records(*hospital_rows(900))


def compared(here, **entrants):
    entrants = {key: e if isinstance(e, Entrant) else Entrant(e) for key, e in entrants.items()}
    result = compare(entrants, [here]).result
    return result, {way["key"]: way for way in result["ways"]}


def test_a_sound_model_is_kept_and_a_worse_one_barred(here):
    result, ways = compared(here, current=lactate_model(), candidate=lactate_model(**BLUNT))
    assert (result["recommended"], ways[CURRENT]["barriers"]) == (CURRENT, [])
    assert "clearly worse" in ways[CANDIDATE]["barriers"][0]


def test_a_clearly_better_model_is_recommended(here):
    assert (
        compared(here, current=lactate_model(**BLUNT), candidate=lactate_model())[0]["recommended"]
        == CANDIDATE
    )


@pytest.mark.parametrize(
    ("slope", "intercept", "fault"),
    [(0.6, -4.2, "too low"), (0.6, -1.5, "too high"), (1.5, -7, "too extreme"), (0.2, -1.4, "too timid")],
)
def test_recalibration_mends_a_miscalibrated_model(here, slope, intercept, fault):
    result, ways = compared(here, current=lactate_model(slope, intercept))
    assert fault in " ".join(ways[CURRENT]["barriers"])
    assert result["recommended"] == RECALIBRATED
    assert ways[RECALIBRATED]["figures"]["auroc"] == ways[CURRENT]["figures"]["auroc"]


def test_the_figures_at_home_stand_beside_those_here_and_a_local_models(here):
    theirs, seen = lactate_model(**BLUNT), fingerprints(here)
    theirs.card["performance"] = {"stays": 1000, "events": 100, "auroc": 0.9}
    ours = Entrant(lactate_model(trained_on=seen), trial=lactate_model(trained_on=seen[:600]))
    result, ways = compared(here, current=theirs, candidate=ours)
    rows = dict(transfer_rows(result["transfer"]))
    assert rows["Stays"] == ["1,000", "300", "300"]
    local = [f"{ways[key]['figures']['auroc']['value']:.3f}" for key in (CURRENT, CANDIDATE)]
    assert rows["AUROC"] == ["0.900", *local]


def test_nobody_is_judged_on_patients_they_learned_from(here):
    seen = fingerprints(here)
    renamed = records(*hospital_rows(900, prefix="again-"))
    refitted = Entrant(lactate_model(trained_on=seen), trial=lactate_model(trained_on=seen[:600]))
    result, ways = compared(renamed, candidate=refitted, current=lactate_model(trained_on=seen[550:700]))
    assert (result["stays"], ways[CANDIDATE]["by_stand_in"]) == (200, True)

    result, ways = compared(renamed, candidate=refitted, current=lactate_model(trained_on=seen))
    assert (list(ways), result["stays"]) == ([CANDIDATE], 300)
    assert "learned from these patients" in result["notes"][0]
    with pytest.raises(InputError, match="trained on all"):
        compared(renamed, current=lactate_model(trained_on=seen))


def test_a_recalibrated_model_remembers_whom_it_was_fitted_to(here):
    found = compare({CURRENT: Entrant(lactate_model(trained_on=["elsewhere"]))}, [here]).recalibration
    assert found.trial.trained_on < found.model.trained_on == {"elsewhere", *fingerprints(here)}


def test_resampling_by_band_agrees_with_resampling_by_stay(here):
    cases = gather_cases([lactate_model()], [here])
    risks = expit(logit(cases.risks(lactate_model())) + np.random.default_rng(0).normal(0, 1, 900))
    draws = Panel(cases, np.ones(900, bool)).draws(risks)
    bootstrap = Bootstrap.of_patients(cases.labels, cases.cohort.patients, 0)
    for figure in ("auroc", "brier"):
        assert draws[figure] == pytest.approx(bootstrap.draws(risks)[figure], abs=1e-3)
    drawn = np.repeat(np.arange(900), bootstrap.counts[1])
    assert draws["calibration_slope"][1] == pytest.approx(
        calibration_slope(cases.labels[drawn], risks[drawn]), abs=0.01
    )


@pytest.mark.parametrize("name", starter_files())
def test_recalibration_is_a_line_in_log_odds_and_explanations_add_up(name):
    model = RiskModel.from_bytes(starter_files()[name].read_bytes())
    moved = recalibrated(model, 0.8, -0.5)
    rows = np.random.default_rng(0).uniform(0, 100, (3, len(model.features))).astype(np.float32)
    expected = 0.8 * model.scorer.log_odds(rows) - 0.5
    assert moved.scorer.log_odds(rows) == pytest.approx(expected, abs=1e-4)
    assert moved.scorer.contributions(rows).sum(axis=1) == pytest.approx(expected, abs=1e-3)
    if model.target.is_hourly:
        before, after = (logit(m.card["details"]["threshold"]) for m in (model, moved))
        assert after == pytest.approx(0.8 * before - 0.5)
