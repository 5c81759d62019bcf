"""Judging a delivery's stays, and folding them into what a dataset already knows."""

from datetime import timedelta

import polars as pl

from ml.errors import InputError
from ml.records import ADMISSION_TYPES, DESTINATIONS, OLDEST_AGE, ORIGINS, SEXES, STAYS, conform
from ml.sources.checks import first_problem
from ml.sources.source import STAY_ROWS

MAX_TEXT = 200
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


def _latest_facts(statements: pl.DataFrame) -> pl.DataFrame:
    return statements.group_by("stay_id", maintain_order=True).agg(pl.col(_FACTS).last(ignore_nulls=True))


def fold_stays(statements: pl.DataFrame) -> pl.DataFrame:
    """One row per stay from statements about it, oldest first: a later fact wins and a blank changes nothing."""
    stays = _latest_facts(statements).with_columns(
        pl.col("patient_id", "admission_id").fill_null(pl.col("stay_id")),
        pl.col("hospital").fill_null(DEFAULT_HOSPITAL),
        pl.col("unit").fill_null(DEFAULT_UNIT),
    )
    admission = ("patient_id", "admission_id")
    died_in_unit = pl.when(pl.col("discharged_to") == "died").then(True)
    # Facts about a patient or a hospital admission hold for each of its stays.
    return stays.with_columns(
        pl.col("name", "sex").last(ignore_nulls=True).over("patient_id"),
        pl.col("died_at", "followed_until").max().over("patient_id"),
        pl.col("hospital_admitted_at").min().over(admission),
        pl.col("hospital_discharged_at").max().over(admission),
        pl.coalesce(died_in_unit, "hospital_death").max().over(admission).alias("hospital_death"),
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
    stops_at_death = followed.is_null() | (followed <= died + timedelta(days=1)).fill_null(False)
    return stays.with_columns(pl.when(is_dead & stops_at_death).then(followed.max()).otherwise(followed))
