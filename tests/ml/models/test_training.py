import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from apps.registry.report.page import figures
from ml.clinical.scores.first_day import first_day_totals
from ml.errors import InputError
from ml.evaluation.text import as_text
from ml.learners import sgb
from ml.learners.method import Settings
from ml.models import training
from ml.models.model import RiskModel
from ml.models.training import examples_for, fit_model, train
from ml.outcomes.registry import find_outcome
from ml.records import Records
from ml.sources.files import open_files
from ml.sources.reading import read_records, recognise
from ml.study import tuned_sgb
from ml.study.predictors import all_predictors, preset
from tests.support.charts import at, records
from tests.support.cohorts import followed_stay, sepsis_rows

SEPSIS, ONE_YEAR = find_outcome("sepsis-one-year-death"), find_outcome("one-year-death")
SGB = Settings(method="sgb")


@pytest.fixture(scope="module", autouse=True)
def _short_search():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sgb, "TREES", 30)
        patch.setattr(sgb, "RATE", 0.1)
        patch.setattr(tuned_sgb, "SPLITS", (2,))
        patch.setattr(tuned_sgb, "RATES", (0.3, 0.2))
        yield


@pytest.fixture(scope="module")
def cohort():
    return records(*sepsis_rows(400))


@pytest.fixture(scope="module")
def trained(cohort):
    return train(SEPSIS, [cohort], Settings(method="study-intersection"))


def study_models(trained):
    return {model["key"]: model for model in trained.report["study"]["models"]}


def test_the_predictors_are_the_papers():
    assert len(set(all_predictors(24))) == 23 * 5 + 1 + 5 + 15 + 6
    assert len(set(preset(24)) & set(all_predictors(24))) == 18


def test_the_study_finds_what_decides_death(trained):
    rows, models = trained.report["study"]["predictors"], study_models(trained)
    both = {row["name"].split(".")[0] for row in rows if row["by_lasso"] and row["by_importance"]}
    # The one code states both kinds of cancer, so either may stand for it.
    assert {"age", "lactate"} < both <= {"age", "lactate", "malignancy", "metastatic_cancer"}
    assert list(models) == ["all", "lasso", "importance", "union", "intersection", "preset"]
    sizes = {key: model["predictors"] for key, model in models.items()}
    assert sizes["union"] == sizes["lasso"] + sizes["importance"] - sizes["intersection"]
    assert sum(row["importance"] for row in rows) == pytest.approx(100, abs=0.01)


def test_billing_codes_reach_the_reproduction_but_not_the_stored_model(trained, cohort):
    assert "Reproduction only" in as_text(trained.report)
    assert study_models(trained)["intersection"]["metrics"]["auroc"]["value"] > 0.85
    model = RiskModel.from_bytes(trained.model.to_bytes())
    assert {"age", "lactate"} <= set(model.card["inputs"])
    assert not {"malignancy", "metastatic_cancer"} & set(model.card["inputs"])
    unfinished = Records(
        cohort.stays.with_columns(pl.col("died_at", "followed_until").shift(1000)), cohort.measurements
    )
    assert model.predict(unfinished).equals(model.predict(cohort))
    assert model.predict(unfinished)["risk"].null_count() == 0


def test_the_figures_are_those_of_a_model_that_never_saw_the_held_out_patients(trained, cohort):
    settings, held_out = Settings(method="study-intersection"), trained.cohort.filter("held_out")
    seen = cohort.only(trained.cohort.filter(~pl.col("held_out"))["stay_id"])
    risks = fit_model(examples_for(SEPSIS, [seen], settings), settings).predict(cohort)
    judged = held_out.join(risks, on="stay_id").join(first_day_totals(cohort), on="stay_id")
    assert judged.height == 120
    assert trained.model.card["performance"]["auroc"] == pytest.approx(
        roc_auc_score(judged["label"], judged["risk"])
    )
    saps2, auroc = trained.report["scores"][0], roc_auc_score(judged["label"], judged["saps2"])
    assert saps2["metrics"]["auroc"]["value"] == pytest.approx(auroc, abs=1e-5)
    gap = trained.model.card["performance"]["auroc"] - auroc
    assert saps2["model_minus_score"]["auroc"]["value"] == pytest.approx(gap, abs=1e-5)


def test_held_out_outcomes_change_no_selection_or_tuning(trained, cohort, monkeypatch):
    held_out = pl.col("stay_id").is_in(trained.cohort.filter("held_out")["stay_id"].implode())
    opposite = pl.when(pl.col("died_at").is_null()).then(pl.lit(at(2000)))
    stays = cohort.stays.with_columns(died_at=pl.when(held_out).then(opposite).otherwise("died_at"))
    monkeypatch.setattr(training, "holdout", lambda *_: trained.cohort["held_out"].to_numpy())
    flipped = train(SEPSIS, [replace(cohort, stays=stays)], SGB)
    assert flipped.report["study"]["predictors"] == trained.report["study"]["predictors"]
    for key, model in study_models(flipped).items():
        original = study_models(trained)[key]
        assert model["tuning"] == original["tuning"]
        assert model["metrics"]["auroc"]["value"] == pytest.approx(
            1 - original["metrics"]["auroc"]["value"], abs=1e-5
        )


def test_the_report_is_plain_json_about_groups_and_adds_up(trained):
    report = trained.report
    text = json.dumps(report, allow_nan=False)
    assert json.loads(text) == report
    assert "stay-" not in text
    assert "patient-" not in text
    assert [(unit["name"], unit["stays"]) for unit in report["cohort"]["units"]] == [
        ("North", 200),
        ("South", 200),
    ]
    for groups in (report["calibration"]["deciles"], *(by["groups"] for by in report["subgroups"])):
        assert sum(group["stays"] for group in groups) == report["performance"]["stays"]
    assert {entry["variable"] for entry in report["attribution"]["importance"][:2]} == {"age", "lactate"}
    assert sum(entry["share"] for entry in report["attribution"]["importance"]) == pytest.approx(
        100, abs=0.01
    )
    assert min(g["stays"] for feature in report["attribution"]["features"] for g in feature["groups"]) >= 5
    assert "Glasgow Coma Scale" in report["scores"][0]["lacking"]


def test_without_billing_codes_the_stored_intersection_is_the_studys(cohort):
    unbilled = Records(cohort.stays[:200], cohort.measurements)
    trained = train(ONE_YEAR, [unbilled], Settings(method="study-intersection"))
    assert study_models(trained)["intersection"]["metrics"] == trained.report["metrics"]
    assert "Reproduction only" not in as_text(trained.report)


def test_how_a_dataset_is_divided_into_parts_changes_nothing(cohort):
    names = cohort.stays["stay_id"]
    brief = records([followed_stay("brief", discharged_at=at(3))])
    whole = train(ONE_YEAR, [Records.concat([cohort, brief])], SGB)
    divided = train(ONE_YEAR, [cohort.only(names[150:]), brief, cohort.only(names[:150])], SGB)
    assert divided.report == whole.report
    assert whole.report["study"] is None
    assert whole.report["cohort"]["flow"][0]["excluded"] == 1


@pytest.mark.parametrize("count", [14, 45])
def test_a_tiny_cohort_is_reported_as_such(count):
    stays, readings, diagnoses = sepsis_rows(count, unit=None, sex=None)
    stays[0]["followed_until"] = at(90 * 24)
    report = train(SEPSIS, [records(stays, readings, diagnoses)], Settings(method="study-preset")).report
    text = " ".join(as_text(report).split())
    assert "too small to trust" in text
    assert f"cannot promise a year of follow-up for 1 of the {count} otherwise eligible" in text
    is_drawn = (
        min(report["performance"]["events"], report["performance"]["stays"] - report["performance"]["events"])
        >= 5
    )
    assert ("curves" in figures(report)) == is_drawn == (report["metrics"]["auroc"]["low"] is not None)


def test_stays_that_the_model_cannot_score_are_counted():
    stays, _, _ = sepsis_rows(40)
    report = train(ONE_YEAR, [records(stays)], SGB).report
    assert report["performance"] | {"stays": 0, "auroc": None} == report["performance"]
    assert "gave no risk for 12 of the 12" in as_text(report)
    assert "curves" not in figures(report)


def test_too_few_events_or_patients_are_refused():
    with pytest.raises(InputError, match="training needs at least 5"):
        train(SEPSIS, [records(*sepsis_rows(8))], SGB)
    some = records(*sepsis_rows(30))
    with pytest.raises(InputError, match="too few patients"):
        train(SEPSIS, [replace(some, stays=some.stays.with_columns(patient_id=pl.lit("one")))], SGB)
    with pytest.raises(InputError, match="No sepsis by Angus codes or recorded diagnosis: 30"):
        train(SEPSIS, [Records(some.stays, some.measurements)], SGB)


@pytest.mark.parametrize("demo", ["mimic-iii-demo", "mimic-iv-demo"])
def test_the_study_runs_on_the_mimic_demos_and_says_they_are_too_small(open_data, demo):
    report = train(SEPSIS, read_records([open_data / demo]), Settings()).report
    assert "too small to trust" in report["cautions"][0]
    assert report["study"]["billed_stays"] == report["cohort"]["all"]["stays"]
    assert not report["study"]["lacking"]


def test_support2_reaches_its_target(open_data):
    paths = [open_data / "support2/support2.csv.gz"]
    with open_files(paths) as files:
        settings = Settings(confirmed=recognise(files).confirmed_columns())
    trained = train(SEPSIS, read_records(paths), settings)
    assert (trained.model.card["stays"], trained.model.card["events"]) == (3492, 1767)
    # With the leaking columns it would be about 0.9.
    assert 0.72 <= trained.report["performance"]["auroc"] < 0.8
    assert np.isclose(trained.report["calibration"]["slope"], 1, atol=0.25)
