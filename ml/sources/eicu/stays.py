"""Unit stays, each hospital admission laid out on one timeline so that order and gaps survive."""

import polars as pl

from ml.clinical.vocabulary import OLDEST_AGE
from ml.sources.databases.tables import Tables, number
from ml.sources.eicu.timeline import minutes
from ml.sources.source import EPOCH

# The source gives neither the order of a patient's hospital admissions nor the time between them.
_DAYS_BETWEEN_ADMISSIONS = 365

_PLACES = {
    "emergency": ("Emergency Department", "Chest Pain Center"),
    "ward": ("Floor", "Acute Care/Floor", "Telemetry", "Observation"),
    "step_down": ("Step-Down Unit (SDU)",),
    "theatre": ("Operating Room", "Recovery Room", "PACU"),
    "icu": ("ICU", "Other ICU", "Other ICU (CABG)", "ICU to SDU"),
    "other_hospital": ("Other Hospital",),
    "home": ("Home", "Direct Admit", "Skilled Nursing Facility", "Nursing Home", "Rehabilitation"),
}
_FROM_THEATRE = "Was the patient admitted from the O.R."


def read_stays(tables: Tables) -> pl.DataFrame:
    stays = tables.whole("patient").join(_answers(tables), on="stay_id", how="left", maintain_order="left")
    died = pl.col("hospitaldischargestatus").replace_strict({"Alive": False, "Expired": True}, default=None)
    died_in_unit = (pl.col("unitdischargestatus") == "Expired") | (pl.col("unitdischargelocation") == "Death")
    # A few patients die in the unit and then leave hospital alive; neither statement can be trusted.
    consistent = ~(died_in_unit & ~died).any().over("patienthealthsystemstayid")
    stays = stays.with_columns(
        admission_id="patienthealthsystemstayid",
        hospital_death=pl.when(consistent).then(died),
        died_in_unit=died_in_unit & consistent,
    )

    fatal_last = pl.struct(
        pl.col("hospital_death").any().over("admission_id"), number("admission_id"), id="admission_id"
    )
    earlier = pl.col("order").rank("dense").over("uniquepid").cast(pl.Int64) - 1
    clock = pl.col("hospitaladmittime24").str.to_time("%H:%M:%S", strict=False).cast(pl.Duration("us"))
    arrived = pl.lit(EPOCH) + pl.duration(days=earlier * _DAYS_BETWEEN_ADMISSIONS) + clock
    admitted = pl.col("hospital_admitted_at") - minutes("hospitaladmitoffset")
    masked = pl.col("age").str.starts_with(">")
    went_to = _place("unitdischargelocation").replace(["theatre", "emergency"], None)
    return (
        stays.with_columns(order=fatal_last)
        .with_columns(hospital_admitted_at=arrived)
        .select(
            "stay_id",
            "admission_id",
            "hospital_admitted_at",
            "hospital_death",
            "file",
            "line",
            "problem",
            patient_id="uniquepid",
            hospital="Hospital " + pl.col("hospitalid"),
            unit=_unit(),
            age=pl.when(masked).then(OLDEST_AGE).otherwise(number("age")),
            sex=pl.col("gender").replace_strict({"Female": "F", "Male": "M"}, default=None),
            admission_type=_admission_type(),
            admitted_from=_place("unitadmitsource"),
            admitted_at=admitted,
            discharged_at=admitted + minutes("unitdischargeoffset"),
            discharged_to=pl.when("died_in_unit").then(pl.lit("died")).otherwise(went_to),
            hospital_discharged_at=admitted + minutes("hospitaldischargeoffset"),
        )
    )


def _place(column: str) -> pl.Expr:
    places = {name: place for place, names in _PLACES.items() for name in names}
    return pl.col(column).replace_strict(places, default=None)


def _unit() -> pl.Expr:
    """A ward's step-down patients are a unit of their own: they are not ICU stays."""
    kind = pl.col("unitstaytype")
    stepped_down = (kind == "stepdown/other") | (
        (pl.col("unitadmitsource") == "ICU to SDU") & (kind != "readmit")
    )
    step_down = pl.when(stepped_down).then(pl.lit("(step-down)"))
    return pl.concat_str("Ward " + pl.col("wardid"), "unittype", step_down, separator=" ", ignore_nulls=True)


def _answers(tables: Tables) -> pl.DataFrame:
    label = pl.col("label")

    def answer(question: str) -> pl.Expr:
        return label.filter(label.str.contains(question, literal=True)).str.ends_with("|Yes").max()

    rows = tables.whole("admissionDx", label.str.contains(r"\|(Yes|No)$"))
    return rows.group_by("stay_id").agg(operated=answer(_FROM_THEATRE), elective=answer("|Elective|"))


def _admission_type() -> pl.Expr:
    operated = pl.coalesce("operated", _place("unitadmitsource") == "theatre")
    return (
        pl.when(~operated)
        .then(pl.lit("medical"))
        .when(operated & pl.col("elective"))
        .then(pl.lit("scheduled_surgical"))
        .when(operated & ~pl.col("elective"))
        .then(pl.lit("unscheduled_surgical"))
    )
