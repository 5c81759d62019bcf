"""Judging a delivery's stays, and folding them into what a dataset already knows."""

from datetime import timedelta

import polars as pl

from ml.clinical.vocabulary import ADMISSION_TYPES, DESTINATIONS, MAX_TEXT, OLDEST_AGE, ORIGINS, SEXES
from ml.errors import InputError
from ml.records import STAYS, conform
from ml.sources.checks import first_problem
from ml.sources.source import STAY_ROWS

# What deliveries said about stays; a higher `delivery` is a later one.
STATEMENTS = pl.Schema({**STAYS, "delivery": pl.Int64()})

DEFAULT_HOSPITAL = "Our hospital"
DEFAULT_UNIT = "ICU"

_CHOICES = {
    "sex": SEXES,
    "admission_type": ADMISSION_TYPES,
    "admitted_from": ORIGINS,
    "discharged_to": DESTINATIONS,
}
_TEXTS = [name for name, dtype in STAYS.items() if dtype == pl.String]
_FACTS = [name for name in STAYS if name != "stay_id"]


def fold_stays(statements: pl.DataFrame) -> pl.DataFrame:
    """One row per stay from the STATEMENTS about it: a later fact wins, and a blank changes nothing."""

    def identity(name: str) -> pl.Expr:
        return pl.col(name).last(ignore_nulls=True).over("stay_id").fill_null(pl.col("stay_id"))

    def shared(name: str, *owner: str) -> pl.Expr:
        # Within one delivery the greatest wins, so a death is not lost to an earlier stay's "alive".
        return pl.col(name).last(ignore_nulls=True).over(owner, order_by=["delivery", name])

    admission = ("patient_id", "admission_id")
    died_in_unit = pl.col("discharged_to") == "died"
    return (
        statements.lazy()
        .sort("delivery", maintain_order=True)
        .with_columns(identity("patient_id"), identity("admission_id"))
        .with_columns(
            *(shared(name, "patient_id") for name in ("name", "sex", "died_at")),
            # Per admission, or surviving to be readmitted would lengthen the earlier stay's follow-up.
            shared("followed_until", *admission),
            *(shared(f"hospital_{name}", *admission) for name in ("admitted_at", "discharged_at", "death")),
        )
        .group_by("stay_id", maintain_order=True)
        .agg(pl.col(_FACTS).last(ignore_nulls=True))
        .with_columns(
            pl.col("hospital").fill_null(DEFAULT_HOSPITAL),
            pl.col("unit").fill_null(DEFAULT_UNIT),
            hospital_death=pl.when(died_in_unit.any().over(admission)).then(True).otherwise("hospital_death"),
        )
        .collect()
    )


def check_stays(rows: pl.DataFrame, known: pl.DataFrame) -> pl.DataFrame:
    """The distinct rows, each with its `problem` or none."""
    rows = conform(rows, STAY_ROWS).with_columns(pl.col(_TEXTS).str.strip_chars().replace("", None))
    rows = rows.unique([*STAYS, "problem"], keep="first", maintain_order=True)
    _refuse_contradictions(rows.filter(pl.col("problem").is_null(), pl.col("stay_id").is_not_null()))

    before = known.select("stay_id", known_admission="admitted_at", known_discharge="discharged_at")
    admitted = pl.coalesce("admitted_at", "known_admission")
    age = pl.col("age").fill_nan(None)
    problem = first_problem(
        (pl.col("stay_id").is_null(), "No stay identifier"),
        (admitted.is_null(), "No admission time"),
        (pl.coalesce("discharged_at", "known_discharge") < admitted, "Discharged before being admitted"),
        # MIMIC-III writes ages over 89 as about 300.
        (~age.is_between(0, 125) & ~age.is_between(299, 320), pl.format("Impossible age: {}", age)),
        (pl.any_horizontal(pl.col(_TEXTS).str.len_chars() > MAX_TEXT), f"Text over {MAX_TEXT} characters"),
        (pl.any_horizontal(pl.col(_TEXTS).str.contains("\0", literal=True)), "Text with a null character"),
        *(
            (~pl.col(name).is_in(choices), f"{name} must be one of {', '.join(choices)}")
            for name, choices in _CHOICES.items()
        ),
    )
    checked = rows.join(before, on="stay_id", how="left", maintain_order="left")
    return checked.with_columns(problem, age.clip(upper_bound=OLDEST_AGE)).select(STAY_ROWS.names())


def _refuse_contradictions(rows: pl.DataFrame) -> None:
    repeated = rows.filter(pl.col("stay_id").is_duplicated()).sort("stay_id", maintain_order=True)
    if repeated.height:
        first, second = repeated.head(2).to_dicts()
        differing = next(name for name in STAYS if first[name] != second[name])
        raise InputError(
            f"Stay {first['stay_id']} appears twice with a different {differing} ({first['file']} line "
            f"{first['line']} and {second['file']} line {second['line']}); give each stay one row."
        )


def with_possible_follow_up(stays: pl.DataFrame) -> pl.DataFrame:
    """Give the dead the follow-up they would have had alive, where the source stops it at their death.

    That is taken to be the dataset's closing date, so this needs all of a dataset's stays at once.
    """
    followed, died = pl.col("followed_until"), pl.col("died_at")
    is_dead = died.is_not_null() | pl.col("hospital_death").fill_null(False)
    stops_at_death = followed.is_null() | ((followed - died).abs() <= timedelta(days=1)).fill_null(False)
    return stays.with_columns(pl.when(is_dead & stops_at_death).then(followed.max()).otherwise(followed))
