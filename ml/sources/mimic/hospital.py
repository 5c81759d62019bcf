"""Laboratory results, cultures and prescriptions: filed by patient, so their stay is found by time."""

from collections.abc import Iterator
from datetime import timedelta

import polars as pl

from ml.sources.databases.antibiotics import is_antibiotic
from ml.sources.databases.code_map import CodeMap, unmapped
from ml.sources.databases.deferral import defer
from ml.sources.databases.tables import Tables, number
from ml.sources.mimic.bedside import item_names
from ml.sources.mimic.times import DAY, moment

TABLES = ("labs", "cultures", "prescriptions")

LABS = CodeMap("mimic/labs.csv")

LEAD_UP = timedelta(days=7)
GASES = ("ph", "pao2", "paco2", "sao2", "base_excess")
# Not a variable: the row that says which vessel a blood gas came from.
SPECIMEN_TYPE = "specimen_type"
_NOT_A_CULTURE = r"(?i)mrsa|staph aureus swab|infection control|serology|immunology|^blood \("


def read_hospital(tables: Tables, stays: pl.DataFrame) -> Iterator[pl.DataFrame]:
    spans = stays.select(
        "stay_id",
        subject_id="patient_id",
        opens=pl.col("admitted_at") - LEAD_UP,
        closes=pl.coalesce("discharged_at", "hospital_discharged_at", pl.col("admitted_at") + 365 * DAY),
    ).sort("closes")
    gases = pl.col("variable").is_in([*GASES, SPECIMEN_TYPE])
    yield from defer(_labs(tables, spans), gases, arterial_only, stays)
    yield from _cultures(tables, spans)
    yield from _antibiotics(tables, spans)


def arterial_only(rows: pl.DataFrame) -> pl.DataFrame:
    """Unmaps the gases whose `specimen` is not on record as arterial."""
    is_type = pl.col("variable") == SPECIMEN_TYPE
    types = pl.when(is_type).then(pl.col("text").str.to_uppercase().str.starts_with("ART"))
    arterial = types.min().over("stay_id", "specimen")
    why = pl.when(is_type).then(pl.lit("")).when(arterial.is_null()).then(pl.lit(", vessel not recorded"))
    return rows.with_columns(
        variable=pl.when(arterial & ~is_type).then("variable"),
        source_name=pl.col("source_name") + why.otherwise(pl.lit(", not arterial")),
    )


def _placed(rows: pl.DataFrame, spans: pl.DataFrame, what: str) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The rows from a week before a stay until its end, and the rest."""
    rows = rows.sort("time").join_asof(
        spans, left_on="time", right_on="closes", by="subject_id", strategy="forward", check_sortedness=False
    )
    inside = (pl.col("time") >= pl.col("opens")).fill_null(False)
    untimed = pl.when(pl.col("time").is_null()).then(pl.lit("No time"))
    outside = rows.filter(~inside).with_columns(pl.coalesce("problem", untimed))
    return rows.filter(inside), unmapped(outside, pl.lit(f"{what} outside the ICU stays"))


def _labs(tables: Tables, spans: pl.DataFrame) -> Iterator[pl.DataFrame]:
    in_blood = pl.col("fluid").str.to_lowercase() == "blood"
    fluid = pl.when(~in_blood).then(pl.col("fluid").str.to_lowercase())
    name = item_names(
        tables.whole("d_labitems"), pl.concat_str("label", fluid, separator=", ", ignore_nulls=True)
    )
    for rows in tables.batches("labs"):
        rows = rows.with_columns(code="itemid", source_name=name)
        yield unmapped(rows.filter(~LABS.knows))
        known = rows.filter(LABS.knows).with_columns(time=moment("charttime"))
        inside, outside = _placed(known, spans, "Laboratory results")
        yield outside
        text = pl.col("value").str.replace("(?i)^greater than ?", ">").str.replace("(?i)^less than ?", "<")
        if "specimen_id" in rows:
            # MIMIC-IV moves results beyond a detection limit into the comments.
            limit = pl.col("comments").str.extract(r"^([<>]\s*\d*\.?\d+)")
            text = pl.coalesce(text.replace("___", None), limit)
            inside = inside.with_columns(specimen="specimen_id", available_at=moment("storetime"))
        else:
            inside = inside.with_columns(specimen="charttime")
        unit = pl.col("valueuom").str.strip_chars().replace("", None)
        yield LABS.label(inside.with_columns(text=text, value=number("valuenum"), unit=unit))


def _cultures(tables: Tables, spans: pl.DataFrame) -> Iterator[pl.DataFrame]:
    screening = pl.col("spec_type_desc").str.contains(_NOT_A_CULTURE).fill_null(False)
    day, time = moment("chartdate"), moment("charttime")
    for rows in tables.batches("cultures"):
        yield unmapped(rows.filter(screening), pl.lit("Screening swabs and serology"))
        taken = rows.filter(~screening).with_columns(
            time=pl.coalesce(time, day), available_at=pl.coalesce(time, day + DAY)
        )
        inside, outside = _placed(taken, spans, "Cultures")
        yield outside
        yield inside.with_columns(variable=pl.lit("culture_taken"), value=1.0)


def _antibiotics(tables: Tables, spans: pl.DataFrame) -> Iterator[pl.DataFrame]:
    wanted = is_antibiotic("drug", "route")
    for rows in tables.batches("prescriptions"):
        yield unmapped(rows.filter(~wanted), pl.lit("Prescriptions of other drugs"))
        if "startdate" in rows:
            # With only dates, an order is known for certain once its first day is over.
            start, known, stop = moment("startdate"), moment("startdate") + DAY, moment("enddate") + DAY
        else:
            start, known, stop = moment("starttime"), moment("starttime"), moment("stoptime")
        orders = rows.filter(wanted).with_columns(
            time=start, available_at=known, until=stop.fill_null(start + DAY)
        )
        inside, outside = _placed(orders, spans, "Antibiotics")
        yield outside
        yield inside.with_columns(variable=pl.lit("antibiotics"), value=1.0)
