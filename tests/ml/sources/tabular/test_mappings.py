"""Other people's tables: what is suggested, what is asked, and what a mapping can say."""

import json
from datetime import timedelta
from pathlib import Path

import polars as pl
import pytest

from ml.errors import InputError
from ml.outcomes.registry import OUTCOMES
from ml.records import Records
from ml.sources import delimited
from ml.sources.reading import read_records
from ml.sources.source import EPOCH
from ml.sources.tabular import tables
from ml.sources.tabular.mapping import parse_mapping, read_mapping_file
from ml.sources.tabular.recognition import suggest_mapping
from tests.support.tables import ONE_STAY, as_files, long_table, mapping_of, read, utc, workbook

HOUR = timedelta(hours=1)
MAPPINGS = Path(__file__).parents[4] / "docs" / "mappings"


def suggested(*contents):
    return suggest_mapping(as_files(*contents)).mapping.document()


def already_known(stays):
    return read(stays).records.stays.with_columns(delivery=1)


def test_an_hourly_table_stands_alone():
    hourly = "patient,hour,age,HR,Creatinine (µmol/L),lactate_mmol_l,BP,NGAL\n"
    hourly += "7,0,61,80,88.4,2,120/80,5\n7,1,,NA,,,,6\n"
    result = read(hourly)
    assert result.records.stays.select("stay_id", "age", "present_until").rows() == [
        ("7", 61, EPOCH + 2 * HOUR)
    ]
    assert result.values("heart_rate", "time") == [EPOCH + HOUR]
    names = ("creatinine", "lactate", "systolic_bp", "diastolic_bp")
    assert [result.values(name) for name in names] == [[1], [2], [120], [80]]
    assert result.ledger.unmapped == {"NGAL": 2}


def test_offsets_count_from_the_admission_that_the_dataset_knows():
    result = read("stay_id,minutes,age,hr\n1,90,70,80\n", earlier=already_known(ONE_STAY))
    assert result.stays("admitted_at") == [utc(2024, 3, 1, 8)]
    assert result.values("heart_rate", "time") == [utc(2024, 3, 1, 9, 30)]


def test_a_patients_number_is_not_taken_for_another_patients_stay():
    known = already_known("stay_id,patient_id,admitted_at\n1,2,2024-03-01\n2,1,2024-03-01\n")
    with pytest.raises(InputError, match="'patient_id' may not be this dataset's stay identifier"):
        read("patient_id,hour,hr\n1,0,80\n", earlier=known)


def test_a_sheet_that_is_not_understood_is_reported():
    book = workbook([["stay_id", "admitted_at"], [1, "2024-03-01"]], [["Fall", "Wert"], [1, 80], [1, 90]])
    assert read(book).ledger.unmapped == {"Sheet Sheet2": 2}


@pytest.mark.parametrize(
    ("columns", "cells", "expected"),
    [
        ("date,time", "2024-03-01,0910", utc(2024, 3, 1, 9, 10)),
        ("hours", "36:10", utc(2024, 3, 2, 20, 10)),
        ("offset_min", "28800", utc(2024, 3, 21, 8)),
        ("time,*,^a$,line", "2024-03-01 09:10\0,a,b,c", utc(2024, 3, 1, 9, 10)),
    ],
)
def test_ways_of_saying_when(columns, cells, expected):
    assert read(ONE_STAY, f"stay_id,hr,{columns}\n1,80,{cells}\n").values("heart_rate", "time") == [expected]


def test_later_outcomes_amend_known_stays_and_invent_none():
    result = read("stay_id,hospital_death,days_to_death\n1,1,10\n2,0,\n", earlier=already_known(ONE_STAY))
    assert result.stays("died_at") == [utc(2024, 3, 11, 8)]
    assert result.reasons == [(3, "No admission time")]


def test_one_row_per_stay_is_known_at_hour_24():
    result = read("id,age,sex,map,ca\n1,70,F,65,metastatic\n2,50,M,80,no\n")
    assert (
        result.values("mean_bp", "available_at") == result.stays("present_until") == [EPOCH + 24 * HOUR] * 2
    )
    assert result.ledger.unmapped == {"ca": 2}


def test_a_stays_column_that_may_sum_up_the_stay_is_not_an_input():
    result = read("stay_id,admitted_at,dialysis\n1,2024-03-01 08:00,1\n", long_table("hr,80,"))
    assert result.ledger.unmapped == {"dialysis": 1}


def test_two_tables_may_each_give_some_facts():
    assert read(ONE_STAY, "stay_id,hospital_death\n1,Yes\n").stays("hospital_death") == [True]


def test_facts_repeated_on_each_row_must_agree():
    with pytest.raises(InputError, match="Stay 7 appears twice with a different age"):
        read("stay_id,hour,age,hr\n7,0,61,80\n7,1,16,80\n")


def test_date_and_time_in_two_columns_and_units_in_a_row():
    result = read(ONE_STAY, "stay_id,Date,Time,Weight\n,,,lb\n1,1 Mar 2024,9:05,154\n")
    assert result.values("weight", "time") == [utc(2024, 3, 1, 9, 5)]
    assert result.values("weight") == [pytest.approx(69.85, abs=0.01)]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (
            long_table("hr,80,", time="02/03/2024 09:00"),
            "line 2: '02/03/2024 09:00' could have the day or the month",
        ),
        (long_table('urine,"1,234",mL'), "line 2: '1,234' could have a decimal mark or a thousands mark"),
        (long_table("urine,1.234,mL").replace(",", ";"), "'1.234' could have a decimal mark"),
        (long_table("wbc,12000,", "wbc,9000,", "wbc,800,"), "White cells has no unit"),
        ("stay_id,time,hr\n1,30,80\n", "'time' holds numbers, not dates"),
        ("stay_id,sex\n1,2\n", "'2' under 'sex' is not one of F, M"),
        ("stay_id,age,death\n1,70,1\n", "'death' could mean death in hospital, in the ICU or at any time"),
        ("stay_id,Zeit,hr\n1,2024-03-01 09:00,80\n1,2024-03-09 09:00,30\n", "several rows for one stay"),
        ("stay_id,age,age\n1,70,17\n", "more than one column called 'age'"),
        ("stay_id,code\n1,A41\n", "could be ICD-9, ICD-10"),
        ("mrn,time,hr\n1,2024-03-01 09:00,80\n", "no column is known to be the stay identifier"),
    ],
)
def test_a_guess_that_could_be_wrong_is_a_question(table, message):
    with pytest.raises(InputError, match=message):
        read(ONE_STAY, table)


def test_a_doubt_past_the_sample_still_stops_the_import(monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 100)
    monkeypatch.setattr(tables, "_CELLS_PER_BATCH", 4)
    table = long_table(*["hr,80,"] * 9, 'urine,"1,234",mL', "Odd name,1,")
    with pytest.raises(InputError, match="line 11: '1,234'"):
        read(ONE_STAY, table)
    assert "Odd name" in suggest_mapping(as_files(table)).samples[0].rows["variable"]


def test_a_suggestion_with_its_questions_answered_is_a_mapping():
    table = long_table("crea,88.4,", time="02/03/2024 09:00")
    mapping = suggested(ONE_STAY, table)
    mapping["tables"][1] |= {"date_order": "day_first", "time_zone": "Asia/Tokyo"}
    mapping["tables"][1]["variables"][0]["unit"] = "umol/l"
    for result in (
        read(table, ONE_STAY, mapping=mapping),
        read(table, "Dear all, hello", ONE_STAY, saved=[mapping]),
    ):
        assert (result.values("creatinine"), result.values("creatinine", "time")) == ([1], [utc(2024, 3, 2)])


def test_a_reused_mapping_that_the_dates_contradict_is_refused():
    saved = suggested(ONE_STAY, long_table("hr,80,", time="13/03/2024 09:00"))
    with pytest.raises(InputError, match="contradict the mapping"):
        read(ONE_STAY, long_table(*["hr,80,"] * 5, time="03/1{}/2024 09:00"), saved=[saved])


def test_a_table_that_does_not_fit_the_mapping_is_not_passed_over():
    mapping = suggested("stay_id,admitted_at,age\n1,2024-03-01,70\n", long_table("hr,80,"))
    with pytest.raises(InputError, match="file2 does not fit the mapping: it has no column value"):
        read(
            "stay_id,admitted_at,age\n1,2024-03-01,70\n",
            long_table("hr,80,").replace("value", "x"),
            mapping=mapping,
        )


def test_filters_translations_and_site_variables():
    table = "No,Group,Sx,Vent,Frailty,Race,Days,Dead\n"
    table += "1,a,2,SIMV,4,x,30,1\n2,a,1,none,-9,y,400,0\n3,b,1,,5,x,9,0\n"
    days = {"column": "Days", "counts": "days"}
    mapping = {
        "layout": "stays",
        "keep_rows": {"group": ["A"]},
        "missing": [-9],
        "fields": {
            "stay_id": "no",
            "sex": {"column": "Sx", "values": {"1": "M", "2": "F"}},
            "died_at": days | {"only_if": {"Dead": [1]}},
        },
        "variables": [
            {"source": "vent", "variable": "ventilated", "values": {"None": 0}, "otherwise": 1},
            {"source": "Frailty", "variable": "site:frailty", "known_at": 0},
            {"source": "Race", "variable": "site:race", "categories": ["x", "y"], "known_at": 48},
        ],
    }
    result = read(table, mapping=mapping_of(mapping))
    assert (result.stays("sex"), result.stays("died_at")) == (["F", "M"], [EPOCH + 720 * HOUR, None])
    assert [result.values(name) for name in ("ventilated", "site:frailty", "site:race=y")] == [
        [1, 0],
        [4],
        [0, 1],
    ]
    assert result.values("site:frailty", "available_at") == [EPOCH]
    assert result.values("site:race=x", "available_at") == [EPOCH + 48 * HOUR] * 2
    assert (result.reasons, result.ledger.unmapped) == ([(4, "Left out by the mapping's row filter")], {})

    del mapping["variables"][1]["known_at"]
    with pytest.raises(InputError, match="'Frailty' would become a model input"):
        read(table, mapping=mapping_of(mapping))


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"layout": "tall"}, r"at tables\[0\].layout: Input should be 'stays'"),
        ({"layout": "wide", "feilds": {}}, "feilds: no such setting"),
        ({"layout": "wide", "fields": {"weight": "w"}}, "a wide table has no field 'weight'"),
        ({"layout": "wide", "fields": {"age": {"column": "a", "counts": "days"}}}, "age cannot be counted"),
        ({"layout": "wide", "time_zone": "Paris"}, "not a time zone"),
        (
            {"layout": "wide", "variables": [{"source": "a", "variable": "pulsation"}]},
            "not a catalogue variable",
        ),
        ({"layout": "wide", "variables": [{"source": "a", "variable": "sodium", "unit": "kg"}]}, "not 'kg'"),
    ],
)
def test_a_wrong_mapping_says_where_and_why(table, message):
    with pytest.raises(InputError, match=message):
        parse_mapping(mapping_of(table))


def test_the_command_prints_a_mapping_that_import_takes(run_icuweb, tmp_path):
    table = tmp_path / "first day.csv"
    table.write_text("id,age,creatinine\n1,70,88.4\n")
    printed = run_icuweb("mapping", table)
    assert "Creatinine has no unit" in printed.stderr
    mapping = json.loads(printed.stdout)
    mapping["tables"][0]["variables"][0]["unit"] = "µmol/L"
    assert read(table.read_text(), mapping=mapping).values("creatinine") == [1]


def test_support2_needs_no_mapping(open_data):
    path = open_data / "support2" / "support2.csv.gz"
    stays, source = (
        Records.concat(read_records([path])).stays,
        pl.read_csv(path, infer_schema=False).cast({"death": pl.Int8, "hospdead": pl.Int8}),
    )
    assert stays.height == source.height == 9105
    assert (stays["hospital_death"].sum(), stays["died_at"].count()) == (
        source["hospdead"].sum(),
        source["death"].sum(),
    )


def test_support2_sepsis_group(open_data):
    mapping = read_mapping_file(MAPPINGS / "support2-sepsis.json")
    records = Records.concat(read_records([open_data / "support2"], mapping))
    labels = OUTCOMES["sepsis-one-year-death"].cohort(records)["label"]
    assert (len(labels), labels.count(), labels.sum()) == (3515, 3492, 1767)


@pytest.mark.parametrize("name", ["support2.json", "support2-sepsis.json"])
def test_no_support2_input_tells_the_future(name):
    later = "death d.time hospdead slos sfdm2 charges totcst totmcst avtisst dnr dnrday"
    opinions = "aps sps surv2m surv6m prg2m prg6m"
    inputs = {rule["source"] for rule in read_mapping_file(MAPPINGS / name)["tables"][0]["variables"]}
    assert inputs.isdisjoint(f"{later} {opinions}".split())


def test_the_eicu_hourly_table_adds_to_the_eicu_stays(open_data):
    path = open_data / "eicu-demo-extra" / "hourly.csv.gz"
    stays = Records.concat(read_records([open_data / "eicu-demo" / "patient.csv.gz"])).stays
    result = read(path.read_bytes(), earlier=stays.with_columns(delivery=1))
    source = pl.read_csv(path, infer_schema=False).drop("patientunitstayid", "hour")
    assert result.ledger.stays.read == 0
    assert result.ledger.measurements.read == source.count().sum_horizontal().item()
    assert result.ledger.measurements.set_aside < 0.002 * result.ledger.measurements.stored
    first = result.records.only(["141765"])
    taken, value = (
        first.measurements.filter(variable="heart_rate").sort("time").select("time", "value").row(0)
    )
    assert (taken - first.stays["admitted_at"][0], value) == (HOUR, 83)
