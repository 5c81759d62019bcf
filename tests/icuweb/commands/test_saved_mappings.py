from apps.intake.uploads.services import mapping_save

# Read by its header alone, the pulse is the normal one in the column that looks like it.
TABLE = "stay_id,admitted_at,discharged_at,heart_rate,monitor\n1,2024-03-01 08:00,2024-03-04 08:00,80,190\n"


def test_a_file_is_scored_as_it_would_be_imported(run_icuweb, tmp_path):
    (file := tmp_path / "stays.csv").write_text(TABLE)
    table = {
        "layout": "stays",
        "header": TABLE.partition("\n")[0].split(","),
        "fields": {name: name for name in ("stay_id", "admitted_at", "discharged_at")},
        "variables": [{"source": "monitor", "variable": "heart_rate"}],
    }
    mapping_save(document={"version": 1, "name": "ours", "tables": [table]}, actor="test")
    header, row = (line.split(",") for line in run_icuweb("scores", file).stdout.splitlines())
    assert dict(zip(header, row, strict=True))["apache2"] == "4"

    elsewhere = run_icuweb("scores", file, ICUWEB_HOME=tmp_path / "new", check=False)
    assert ",".join(row) not in elsewhere.stdout
    assert not (tmp_path / "new/postgres").exists()
