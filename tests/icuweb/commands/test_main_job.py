"""Import, train, predict and evaluate, as a user types them."""

import io
import json

import polars as pl
from sklearn.metrics import roc_auc_score

STAYS = """stay_id,patient_id,unit,admitted_at,discharged_at,hospital_death,age
long,1,ICU,2024-03-01T08:00Z,2024-03-04T08:00Z,0,71
=short,2,ICU,2024-03-01T08:00Z,2024-03-01T18:00Z,1,64
"""
VALUES = {
    "heart_rate": "88,/min",
    "gcs": "15,",
    "temperature": "98.6,degF",
    "sodium": "140,mmol/L",
    "ph": "73,",
}


def export(folder):
    (folder / "stays.csv").write_text(STAYS)
    rows = [f"long,2024-03-01T12:00Z,{name},{value}\n" for name, value in VALUES.items()]
    (folder / "measurements.csv").write_text("stay_id,time,variable,value,unit\n" + "".join(rows))
    return folder


def test_a_starter_scores_our_own_format_and_leaves_the_unknown_blank(run_icuweb, tmp_path):
    result = run_icuweb("predict", "starter:hospital-death-24h", export(tmp_path))
    header, scored, blank = result.stdout.splitlines()
    assert (header, blank) == ("stay_id,risk", "'=short,")
    assert 0 < float(scored.removeprefix("long,")) < 0.2
    assert "Set aside 1 × ph" in result.stderr


def test_the_cohort_gives_each_exclusions_reason(run_icuweb, tmp_path):
    assert run_icuweb("cohort", "hospital-death-24h", export(tmp_path)).stdout.splitlines() == [
        "stay_id,included,reason,label",
        "long,1,,0",
        "'=short,0,Not in the ICU at hour 24,",
    ]


def test_training_on_one_class_is_refused_in_one_line(run_icuweb, tmp_path):
    run_icuweb("import", export(tmp_path), "--dataset", "tiny")
    result = run_icuweb("train", "hospital-death-24h", "--dataset", "tiny", "--name", "m", check=False)
    assert (result.returncode, result.stdout, len(result.stderr.splitlines())) == (1, "", 1)
    assert "0 of the 1 eligible stays had the outcome" in result.stderr


def test_set_a_trains_a_model_that_scores_set_b(run_icuweb, open_data):
    folder = open_data / "physionet2012"
    for name in "ab":
        report = run_icuweb(
            "import", folder / f"set-{name}.tar.gz", folder / f"Outcomes-{name}.txt", "--dataset", name
        )
        assert "4,000 stays" in report.stdout
    run_icuweb("train", "hospital-death-48h", "--dataset", "a", "--name", "local")

    risks = pl.read_csv(io.StringIO(run_icuweb("predict", "local", folder / "set-b.tar.gz").stdout))
    outcomes = pl.read_csv(folder / "Outcomes-b.txt")
    scored = risks.drop_nulls().join(outcomes, left_on="stay_id", right_on="RecordID")
    figures = json.loads(run_icuweb("evaluate", "local", "--dataset", "b").stdout)
    assert (risks.height, figures["stays"]) == (4000, scored.height)
    assert abs(figures["auroc"] - roc_auc_score(scored["In-hospital_death"], scored["risk"])) < 1e-4
    # A floor against regressions, with room for other processors; docs/models.md has the figure.
    assert figures["auroc"] >= 0.865
    assert 0.9 <= figures["calibration_slope"] <= 1.1

    refusal = run_icuweb("evaluate", "starter:hospital-death-48h", "--dataset", "b", check=False)
    assert refusal.returncode == 1
    assert "trained on all 4,000 of these stays" in refusal.stderr
