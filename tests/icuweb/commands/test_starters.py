import io
import json
import tarfile
from argparse import Namespace

import pytest

from icuweb.commands import starters
from ml.errors import InputError
from ml.models.model import RiskModel


def write_set(folder, letter, numbers):
    """Made-up records in the challenge's layout; those with a low coma score die."""
    outcomes = ["RecordID,SAPS-I,SOFA,Length_of_stay,Survival,In-hospital_death"]
    with tarfile.open(folder / f"set-{letter}.tar.gz", "w:gz") as archive:
        for number in numbers:
            gcs = 3 + number % 13
            values = {"RecordID": number, "Age": 20 + number, "GCS": gcs, "RespRate": 30 - gcs}
            text = "Time,Parameter,Value\n" + "".join(f"00:00,{name},{v}\n" for name, v in values.items())
            member = tarfile.TarInfo(f"set-{letter}/{number}.txt")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
            outcomes.append(f"{number},1,1,9,{'9,1' if gcs < 8 else '-1,0'}")
    (folder / f"Outcomes-{letter}.txt").write_text("\n".join(outcomes))


def test_it_trains_the_chosen_starter_on_both_sets(tmp_path, capsys):
    write_set(tmp_path, "a", range(1, 31))
    write_set(tmp_path, "b", range(31, 61))
    output = tmp_path / "starters"
    starters.run(Namespace(folder=tmp_path, only=["one-year-death"], output=output))

    model_file, report_file = sorted(output.iterdir())
    card = RiskModel.from_bytes(model_file.read_bytes()).card
    assert (card["stays"], card["inputs"]) == (60, ["age", "gcs"])
    assert "counted as alive" in card["limits"][-1]
    assert json.loads(report_file.read_text())["performance"]["stays"] == card["performance"]["stays"]
    assert "one-year-death.json.gz: AUROC" in capsys.readouterr().out


def test_it_names_the_files_it_lacks(tmp_path):
    write_set(tmp_path, "a", [1])
    with pytest.raises(InputError, match=r"lacks set-b\.tar\.gz, Outcomes-b\.txt"):
        starters.run(Namespace(folder=tmp_path, only=starters.NAMES, output=tmp_path))
