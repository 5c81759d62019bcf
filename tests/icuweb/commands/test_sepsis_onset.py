import io
import json
import tarfile
from itertools import islice

import polars as pl

from tests.icuweb.commands.test_readmission import printed


def first_records(archive, count, folder):
    folder.mkdir()
    with tarfile.open(archive, "r|gz") as members:
        for member in islice(members, count):
            members.extract(member, folder, filter="data")
    return folder


def test_train_at_one_hospital_and_use_at_the_other(transactional_db, open_data, tmp_path, capsys):
    for name, count in (("A", 300), ("B", 100)):
        folder = first_records(open_data / f"physionet2019/training_set{name}.tar.gz", count, tmp_path / name)
        printed(capsys, "import", folder, "--dataset", name.lower())
    charts = {file.stem: pl.read_csv(file, separator="|", infer_schema=False) for file in folder.iterdir()}
    septic = {name for name, chart in charts.items() if "1" in chart["SepsisLabel"]}

    assert "SIRS ≥ 2" in printed(capsys, "train", "sepsis-onset", "--dataset", "a", "--name", "own")
    found = json.loads(printed(capsys, "evaluate", "own", "--dataset", "b"))
    assert (found["stays"], found["events"]) == (100, len(septic))

    cohort = pl.read_csv(io.StringIO(printed(capsys, "cohort", "sepsis-onset", folder)))
    assert set(cohort.filter(label=1)["stay_id"]) == septic

    hours = pl.read_csv(io.StringIO(printed(capsys, "predict", "own", folder)))
    assert dict(hours.group_by("stay_id").len().rows()) == {name: len(c) for name, c in charts.items()}
    alerted = set(hours.filter(alert=1)["stay_id"]) - septic
    assert len(alerted) == round(found["alerts"]["others_alerted"] * (100 - len(septic))) > 0
