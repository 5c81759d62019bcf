"""Hospital admissions: each counts once, for the unit that first took the patient."""

from collections.abc import Iterable
from datetime import timedelta

import numpy as np
import polars as pl

from ml.errors import InputError
from ml.outcomes.episodes import with_episodes
from ml.records import Records
from ml.units.casemix import Learner, cross_fitted, logistic, rising_curves
from ml.units.inputs import CONDITIONS, EITHER_WAY, GRADED, first_day_inputs

FEWEST_OUTCOMES = 5
# The rows behind observed and expected deaths.
COUNTED = pl.col("opens") & pl.col("died").is_not_null()
UNKNOWN = pl.col("opens") & pl.col("died").is_null()

# When nothing says which admission a stay belongs to, a return after this long is a new one.
_LONGEST_GAP = timedelta(days=60)


def icu_stays(parts: Iterable[Records]) -> pl.DataFrame:
    """Every ICU stay with its inputs and episode, its `admission`, whether it `opens` that, and `died`."""
    frames = [first_day_inputs(part) for part in parts]
    if not frames:
        raise InputError("This dataset has no stays; import some first.")
    stays = with_episodes(pl.concat(frames)).drop_nulls("episode")
    stays = stays.sort("patient_id", "admitted_at", "discharged_at", "stay_id", nulls_last=True)

    def before(name: str) -> pl.Expr:
        return pl.col(name).shift()

    linked = (pl.col("episode") == before("episode")) | (pl.col("admitted_at") == before("readmitted_at"))
    only_presumed = (pl.col("admission_id") != before("admission_id")).fill_null(True) & before(
        "hospital_discharged_at"
    ).is_null()
    apart = (pl.col("admitted_at") - before("admitted_at") > _LONGEST_GAP) | (
        pl.col("hospital_death") != before("hospital_death")
    )
    continues = (pl.col("patient_id") == before("patient_id")) & linked
    died = pl.coalesce("hospital_death", pl.when(pl.col("discharged_to") == "died").then(True))
    return (
        stays.with_columns(opens=~continues.fill_null(False) | (only_presumed & apart).fill_null(False))
        .with_columns(admission=pl.col("opens").cum_sum(), patient=pl.col("patient_id").rle_id())
        .with_columns(died=died.max().over("admission"))
    )


def with_expected(stays: pl.DataFrame) -> pl.DataFrame:
    """Adds each COUNTED row's risk by the case-mix model, `expected`, and by SAPS II, `expected_classic`."""
    outcomes = stays.filter(COUNTED)["died"]
    deaths, survivors = outcomes.sum(), (~outcomes).sum()
    if min(deaths, survivors) < FEWEST_OUTCOMES:
        raise InputError(
            f"Comparing units needs at least {FEWEST_OUTCOMES} hospital deaths and {FEWEST_OUTCOMES} "
            "survivors; add stays with hospital_death filled in."
        )
    curves, inputs = case_mix_model(stays)
    points = [pl.col("saps2") / 10, pl.col("saps2").log1p().alias("log_saps2")]
    return stays.with_columns(
        expected=risks(stays, COUNTED, curves, list(map(pl.col, inputs)), pl.col("died")),
        expected_classic=risks(stays, COUNTED, logistic, points, pl.col("died")),
    )


def case_mix_model(stays: pl.DataFrame) -> tuple[Learner, list[str]]:
    """The learner and its columns, which are those that these stays have."""
    graded = [name for name in GRADED if stays[name].is_not_nan().any()]
    inputs = [*graded, *(name for name in CONDITIONS if stays[name].sum()), *EITHER_WAY]
    return rising_curves(graded=len(graded), either_way=len(EITHER_WAY)), inputs


def risks(
    stays: pl.DataFrame, among: pl.Expr, learner: Learner, inputs: list[pl.Expr], event: pl.Expr
) -> pl.Series:
    """Cross-fitted risks of the event for some of the stays, and null for the rest."""
    chosen = stays.select(among.fill_null(False)).to_series()
    matrix = stays.select(column.cast(pl.Float32) for column in inputs).filter(chosen).to_numpy()
    labels, patients = stays.select(event.cast(pl.Float64), "patient").filter(chosen)
    found = np.full(stays.height, np.nan)
    found[chosen.to_numpy()] = cross_fitted(learner, matrix, labels.to_numpy(), patients.to_numpy())
    return pl.Series(found, nan_to_null=True)
