import polars as pl
import pytest

from ml.clinical.catalogue import VARIABLES
from ml.sources.databases.antibiotics import is_antibiotic
from ml.sources.databases.code_map import CODES, CodeMap
from ml.sources.mimic.hospital import SPECIMEN_TYPE

MAPS = [path.relative_to(CODES).as_posix() for path in sorted(CODES.rglob("*.csv"))]


@pytest.mark.parametrize(
    "path", [p for p in MAPS if p.startswith(("mimic", "eicu", "physionet2019")) and "hicl" not in p]
)
def test_every_rule_fits_the_catalogue(path):
    rules = CodeMap(path).rules.filter(pl.col("variable") != SPECIMEN_TYPE)
    assert not rules.select("code", "answer", "variable").is_duplicated().any()
    for name, value, unit in rules.select("variable", "value", "unit").rows():
        entry = VARIABLES[name]
        assert value is None or entry.limits[0] <= value <= entry.limits[1]
        # Infusions may be per patient, or carry their unit in each row.
        assert entry.scales(unit or "") or ("/" in entry.unit and entry.group == "support"), (name, unit)


@pytest.mark.parametrize(
    ("drug", "route", "expected"),
    [
        ("Piperacillin-Tazobactam", "IV", True),
        ("Cephalexin", None, True),
        ("Vancomycin Oral Liquid", "PO/NG", True),
        ("Tobramycin", "NEB", False),
        ("Ciprofloxacin 0.3% Ophth Soln", None, False),
        ("Penicillamine", "PO", False),
        ("Vancomycin Antibiotic Lock", "IV", False),
        (None, "IV", False),
    ],
)
def test_antibiotics(drug, route, expected):
    rows = pl.DataFrame([(drug, route)], {"drug": pl.String, "route": pl.String}, orient="row")
    assert rows.select(is_antibiotic("drug", "route")).item() is expected
