import polars as pl
import pytest

from ml.clinical.codes.angus import angus_cases
from ml.clinical.codes.history import HISTORY
from ml.clinical.codes.lists import expand
from ml.records import DIAGNOSES
from tests.support.charts import at
from tests.support.cohorts import code


def cases(*codes):
    return angus_cases(pl.DataFrame(list(codes), schema=DIAGNOSES))


def test_ranges_keep_their_letters_and_leading_zeros():
    assert expand("008-010") == ["008", "009", "010"]
    assert expand("T84.5-T84.7") == ["T845", "T846", "T847"]
    assert expand("5A1935Z") == ["5A1935Z"]


@pytest.mark.parametrize(
    ("codes", "is_case"),
    [
        ("icd9:0389 icd9:5849", True),
        ("icd9:0389", False),
        ("icd9:5849", False),
        ("icd9:389 icd9:5849", False),
        ("icd9:99592", True),
        ("icd9:78552", True),
        ("icd9:99591", False),
        ("icd9:486 icd9_procedure:9671", True),
        ("icd9:486 icd9:9670", False),
        ("icd9:49121 icd9:570", True),
        ("icd9:49120 icd9:570", False),
        ("icd10:A419 icd10:N179", True),
        ("icd10:A419", False),
        ("icd10:R6521", True),
        ("icd10:J189 icd10_procedure:5A1945Z", True),
        ("icd10:J189 icd10_procedure:5A09357", False),
        ("other:0389 other:5849", False),
    ],
)
def test_angus(codes, is_case):
    pairs = [pair.split(":") for pair in codes.split()]
    assert cases(*(code(text, system=system) for system, text in pairs)).height == is_case


def test_a_pair_of_codes_is_known_when_its_second_is():
    assert cases(code("486", hour=2), code("5849", hour=9))["recorded_at"].to_list() == [at(9)]
    assert cases(code("486", hour=2), code("5849"))["recorded_at"].to_list() == [None]


def test_snomed_codes_match_whole():
    assert HISTORY.conditions_of("snomed", "91302008") == ["sepsis"]
    assert HISTORY.conditions_of("snomed", "913020081") == []


def billing_codes(folder, name, suffix="", first=1):
    table = pl.read_csv(folder / name, infer_schema=False).filter(pl.col("seq_num").cast(int) >= first)
    if "icd9_code" in table.columns:
        return table.select(
            stay_id="hadm_id", system=pl.lit("icd9" + suffix), code="icd9_code", recorded_at=None
        )
    system = "icd" + pl.col("icd_version") + suffix
    return table.select(
        stay_id="hadm_id", system=system, code=pl.col("icd_code").str.strip_chars(), recorded_at=None
    )


DEMOS = {
    "mimic-iii-demo": ("DIAGNOSES_ICD.csv.gz", "PROCEDURES_ICD.csv.gz"),
    "mimic-iv-demo": ("hosp/diagnoses_icd.csv.gz", "hosp/procedures_icd.csv.gz"),
}


def demo_codes(open_data, demo):
    diagnoses, procedures = DEMOS[demo]
    tables = (
        billing_codes(open_data / demo, diagnoses),
        billing_codes(open_data / demo, procedures, "_procedure"),
    )
    return pl.concat(tables).cast(DIAGNOSES)


def cross_check(open_data, demo, name):
    return pl.read_csv(open_data / "cross-checks" / demo / name, schema_overrides={"hadm_id": pl.String})


@pytest.mark.parametrize(
    ("demo", "name"), [("mimic-iii-demo", "angus.csv"), ("mimic-iv-demo", "angus_icd9_admissions_only.csv")]
)
def test_angus_agrees_with_mimic_code(open_data, demo, name):
    theirs = cross_check(open_data, demo, name)
    ours = set(angus_cases(demo_codes(open_data, demo))["stay_id"]) & set(theirs["hadm_id"])
    assert ours == set(theirs.filter(angus=1)["hadm_id"])
    assert len(ours) > 20


@pytest.mark.parametrize(
    ("demo", "name", "columns"),
    [
        (
            "mimic-iii-demo",
            "elixhauser_quan.csv",
            {
                "heart_failure": "congestive_heart_failure",
                "vascular_disease": "peripheral_vascular",
                "pulmonary_disease": "chronic_pulmonary",
                "collagen_disease": "rheumatoid_arthritis",
                "malnutrition": "weight_loss",
                **{
                    name: name
                    for name in (
                        "hypertension",
                        "metastatic_cancer",
                        "obesity",
                        "alcohol_abuse",
                        "drug_abuse",
                    )
                },
            },
        ),
        (
            "mimic-iv-demo",
            "charlson.csv",
            {
                "heart_failure": "congestive_heart_failure",
                "vascular_disease": "peripheral_vascular_disease",
                "pulmonary_disease": "chronic_pulmonary_disease",
                "metastatic_cancer": "metastatic_solid_tumor",
                "aids": "aids",
            },
        ),
    ],
)
def test_comorbidities_agree_with_mimic_code(open_data, demo, name, columns):
    # Elixhauser leaves out the principal diagnosis.
    first = 2 if "elixhauser" in name else 1
    theirs, found = (
        cross_check(open_data, demo, name),
        HISTORY.find(billing_codes(open_data / demo, DEMOS[demo][0], first=first)),
    )
    ours = {condition: set(found.filter(condition=condition)["stay_id"]) for condition in columns}
    assert ours == {
        condition: set(theirs.filter(pl.col(column) == 1)["hadm_id"]) for condition, column in columns.items()
    }
