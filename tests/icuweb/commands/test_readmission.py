import polars as pl
import pytest

from icuweb.cli import build_parser
from ml.errors import InputError
from ml.models.model import read_document
from ml.models.starters import starter_files
from tests.support.discharges import discharge_rows, icu


def printed(capsys, *argv):
    arguments = build_parser().parse_args(list(map(str, argv)))
    arguments.run(arguments)
    return capsys.readouterr().out


def test_cohort_reports_an_episode_under_its_last_stay(transactional_db, tmp_path, capsys):
    stays = [icu("a", 0, 20, "icu"), icu("b", 20, 30), icu("c", 90, 100)]
    pl.DataFrame(stays).write_csv(tmp_path / "stays.csv")
    assert printed(capsys, "cohort", "readmission-7d", tmp_path).splitlines()[1:] == [
        "a,0,Transferred to another ICU: reported under the episode's last stay,",
        "b,1,,1",
        "c,0,ICU stay under 24 h,",
    ]
    assert printed(capsys, "cohort", "readmission-7d", tmp_path, "--short-stays").endswith("c,1,,0\n")


def test_leaderboard_reads_files(transactional_db, tmp_path, capsys):
    for name, rows in zip(("stays", "measurements"), discharge_rows(), strict=True):
        pl.DataFrame(rows).write_csv(tmp_path / f"{name}.csv")
    table = printed(capsys, "leaderboard", "readmission-7d", tmp_path, "--recipe", "logistic", "--folds", 2)
    assert {line.split()[0] for line in table.splitlines()[3:]} == {"logistic", "xgboost"}
    with pytest.raises(InputError, match="The leaderboard is for"):
        printed(capsys, "leaderboard", "one-year-death", tmp_path)


@pytest.mark.parametrize("outcome", ["readmission-7d", "readmission-or-death-7d"])
def test_the_starters_say_how_little_they_rest_on(outcome):
    card = read_document(starter_files()[f"starter:{outcome}"].read_bytes())["card"]
    assert f"rests on {card['events']} events" in card["limits"][0]
    assert "retrain" in card["limits"][1]
