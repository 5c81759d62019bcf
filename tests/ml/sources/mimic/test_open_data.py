"""The two demos against their own tables, and against MIT-LCP's mimic-code as a second opinion."""

import polars as pl
import pytest

from tests.support.databases import open_database

THIRD, FOURTH = "mimic-iii-demo", "mimic-iv-demo"


def reference(open_data, demo, name):
    rows = pl.read_csv(open_data / "cross-checks" / demo / f"{name}.csv", infer_schema_length=None)
    return rows.rename({"icustay_id": "stay_id"}, strict=False).cast({"stay_id": pl.String})


def differing(ours, theirs, column):
    """Stays whose `value` is not the reference's."""
    both = theirs.join(ours, on="stay_id", how="left")
    same = ((pl.col("value") - pl.col(column)).abs() < 0.011).fill_null(
        pl.col("value").eq_missing(pl.col(column))
    )
    return set(both.filter(~same)["stay_id"])


def first_day(delivered, name, opens):
    return delivered.timed().filter(pl.col("hour").is_between(opens, 24), variable=name)


@pytest.mark.parametrize(
    ("demo", "stays", "admissions"),
    [(THIRD, "ICUSTAYS", "ADMISSIONS"), (FOURTH, "icu/icustays", "hosp/admissions")],
)
def test_stays_and_deaths_match_the_tables(open_data, demo, stays, admissions):
    stays, admissions = (pl.read_csv(open_data / demo / f"{name}.csv.gz") for name in (stays, admissions))
    delivered = open_database(open_data / demo)
    assert delivered.records.stays.height == stays.height
    deaths = stays.join(admissions, on="hadm_id")["hospital_expire_flag"].sum()
    assert delivered.records.stays["hospital_death"].sum() == deaths
    assert delivered.ledger.measurements.set_aside < delivered.ledger.measurements.stored / 100


@pytest.mark.parametrize(
    ("demo", "table", "opens", "name", "column", "traced"),
    [
        (FOURTH, "first_day_vitalsign", -6, "heart_rate", "heart_rate", set()),
        (FOURTH, "first_day_vitalsign", -6, "spo2", "spo2", set()),
        (THIRD, "vitals_first_day", 1e-6, "heart_rate", "heartrate", set()),
        (THIRD, "vitals_first_day", 1e-6, "temperature", "tempc", set()),
        # The reference leaves out the second arterial line (item 225309).
        (THIRD, "vitals_first_day", 1e-6, "systolic_bp", "sysbp", {"210989", "276601"}),
        # It keeps mean pressures of 1 and 3 mmHg.
        (THIRD, "vitals_first_day", 1e-6, "mean_bp", "meanbp", {"201006", "217992"}),
    ],
)
def test_first_day_vitals(open_data, demo, table, opens, name, column, traced):
    values = first_day(open_database(open_data / demo), name, opens).group_by("stay_id").agg("value")
    theirs = reference(open_data, demo, table)
    lowest = differing(values.with_columns(pl.col("value").list.min()), theirs, f"{column}_min")
    assert (
        lowest | differing(values.with_columns(pl.col("value").list.max()), theirs, f"{column}_max") == traced
    )


@pytest.mark.parametrize(
    ("demo", "table", "columns"),
    [
        (
            FOURTH,
            "first_day_lab",
            {"bilirubin": "bilirubin_total", "platelets": "platelets", "bun": "bun", "inr": "inr"},
        ),
        (FOURTH, "first_day_bg_art", {"pao2": "po2", "paco2": "pco2", "ph": "ph"}),
        (
            THIRD,
            "labs_first_day",
            {name: name for name in ("creatinine", "sodium", "wbc", "lactate", "hematocrit")},
        ),
    ],
)
def test_first_day_laboratory_results(open_data, demo, table, columns):
    delivered = open_database(open_data / demo)
    # The reference also takes results from after discharge and from the ICU stay before.
    start, end = pl.col("admitted_at"), pl.col("discharged_at")
    apart = ((start - end.shift().over("patient_id")).dt.total_hours() >= 6).fill_null(True)
    whole_days = delivered.records.stays.sort(start).filter(apart, (end - start).dt.total_hours() >= 24)
    theirs = reference(open_data, demo, table).join(whole_days, on="stay_id", how="semi")
    assert theirs.height > 100
    for name, column in columns.items():
        highest = first_day(delivered, name, -6).group_by("stay_id").agg(pl.col("value").max())
        assert differing(highest, theirs, f"{column}_max") == set(), name


@pytest.mark.parametrize(
    ("demo", "table", "traced"),
    # The reference leaves out nephrostomies that were charted as drains.
    [(FOURTH, "first_day_urine_output", set()), (THIRD, "urine_output_first_day", {"203766"})],
)
def test_first_day_urine_net_of_irrigation(open_data, demo, table, traced):
    delivered = open_database(open_data / demo)
    signs = {"urine_output": 1, "irrigant_out": 1, "irrigant_in": -1}
    volumes = pl.concat(
        first_day(delivered, name, 0).with_columns(pl.col("value") * sign) for name, sign in signs.items()
    )
    totals = volumes.group_by("stay_id").agg(pl.col("value").sum())
    assert differing(totals, reference(open_data, demo, table), "urineoutput") == traced


# For MIMIC-IV the reference overlooks intubated patients on a Hamilton ventilator's spontaneous mode.
@pytest.mark.parametrize(
    ("demo", "table", "specificity"), [(FOURTH, "ventilation", 0.92), (THIRD, "ventilation_durations", 0.97)]
)
def test_ventilation_hour_by_hour(open_data, demo, table, specificity):
    delivered = open_database(open_data / demo)
    spells = reference(open_data, demo, table).with_columns(
        pl.col("starttime", "endtime").str.to_datetime(time_zone="UTC")
    )
    if demo == FOURTH:
        spells = spells.filter(ventilation_status="InvasiveVent")
    asof = {"by": "stay_id", "check_sortedness": False}
    hours = (
        delivered.records.stays.select(
            "stay_id", time=pl.datetime_ranges("admitted_at", "discharged_at", "1h")
        )
        .explode("time")
        .join_asof(delivered.timed().filter(variable="ventilated"), on="time", **asof)
        .join_asof(spells.sort("starttime"), left_on="time", right_on="starttime", **asof)
        .select(
            ours=pl.col("value").fill_null(0), theirs=(pl.col("time") <= pl.col("endtime")).fill_null(False)
        )
    )
    assert hours.filter("theirs")["ours"].mean() > 0.98
    assert 1 - hours.filter(~pl.col("theirs"))["ours"].mean() > specificity
