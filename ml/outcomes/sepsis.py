"""Death within a year among patients with sepsis: the cohort of García-Gallo et al., Medicina Intensiva."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from ml.clinical.catalogue import variable
from ml.clinical.codes.angus import angus_cases
from ml.features.asof import AsOf
from ml.features.engine import Feature
from ml.outcomes.mortality import OneYearDeath
from ml.outcomes.outcome import Exclusion
from ml.records import Records

LABORATORY = (
    "platelets",
    "bilirubin",
    "creatinine",
    "fio2",
    "pf_ratio",
    "wbc",
    "potassium",
    "sodium",
    "bicarbonate",
    "lactate",
    "ph",
    "hematocrit",
    "hemoglobin",
    "bun",
)
CHARTED = (
    "temperature",
    "heart_rate",
    "systolic_bp",
    "diastolic_bp",
    "mean_bp",
    "urine_output",
    "base_excess",
    "glucose",
    "spo2",
)
YOUNGEST = 16
COMPLETE_PERCENT = 70
# In fewer stays than this, a variable's absence may be chance rather than the source's habit.
_ENOUGH_TO_TELL = 50


@dataclass(frozen=True)
class Completeness:
    """The paper's rule that a stay has 70% of some variables, for sources that may not record them all.

    A variable that no stay has says nothing about any one stay, so it is not counted. If that leaves
    under 70% of them, no stay could meet the paper's rule, and it is not applied.
    """

    kind: str
    variables: tuple[str, ...]

    def exclusion(self) -> Exclusion:
        present = pl.sum_horizontal(map(_has, self.variables))
        counted = pl.sum_horizontal(map(_is_counted, self.variables))
        applies = 100 * counted >= COMPLETE_PERCENT * len(self.variables)
        reason = f"Under {COMPLETE_PERCENT}% of the {self.kind} variables present"
        return reason, applies & (100 * present < COMPLETE_PERCENT * counted)

    def note(self, candidates: pl.DataFrame) -> str | None:
        is_counted = candidates.select(map(_is_counted, self.variables)).row(0)
        absent = [
            variable(name).label for name, yes in zip(self.variables, is_counted, strict=True) if not yes
        ]
        if not absent:
            return None
        counted, total = sum(is_counted), len(self.variables)
        consequence = (
            f"The {COMPLETE_PERCENT}% rule counts the other {counted}."
            if 100 * counted >= COMPLETE_PERCENT * total
            else f"No stay could meet the {COMPLETE_PERCENT}% rule, so it was not applied to them."
        )
        return (
            f"The source never records {len(absent)} of the {total} {self.kind} variables in the first day "
            f"({', '.join(absent)}). {consequence}"
        )


def _has(name: str) -> pl.Expr:
    return pl.col(f"has_{name}")


def _is_counted(name: str) -> pl.Expr:
    return _has(name).any() | (pl.len() < _ENOUGH_TO_TELL)


_RULES = (Completeness("laboratory", LABORATORY), Completeness("charted", CHARTED))


class SepsisOneYearDeath(OneYearDeath):
    def candidates(self, records: Records) -> pl.DataFrame:
        stays = super().candidates(records)
        view, rows = AsOf(records, stays), np.arange(stays.height)
        admission = pl.struct("patient_id", pl.coalesce("admission_id", "stay_id"))
        codes = records.diagnoses.join(stays.select("stay_id", admission=admission), on="stay_id")
        flagged = records.measurements.filter(variable="sepsis", value=1)["stay_id"].cast(pl.String)
        return stays.with_columns(
            *(
                pl.Series(f"has_{name}", np.isin(rows, view.window(name, self.hours).known().row))
                for name in LABORATORY + CHARTED
            ),
            sepsis_coded=admission.is_in(angus_cases(codes, per="admission")["admission"].implode()),
            sepsis_flagged=pl.col("stay_id").is_in(flagged.implode()),
        )

    def exclusions(self) -> list[Exclusion]:
        not_reached, *follow_up = super().exclusions()
        left_then = (pl.col("discharged_at") == pl.col("moment")).fill_null(False)
        return [
            (
                "No sepsis by Angus codes or recorded diagnosis",
                ~pl.col("sepsis_coded") & ~pl.col("sepsis_flagged"),
            ),
            (f"Under {YOUNGEST}, or age unknown", (pl.col("age") < YOUNGEST).fill_null(True)),
            (f"ICU stay not over {self.hours} h", not_reached[1] | left_then),
            *(rule.exclusion() for rule in _RULES),
            *follow_up,
        ]

    def concerns(self, view: AsOf) -> np.ndarray:
        return sepsis_recorded(view)

    def notes(self, candidates: pl.DataFrame) -> list[str]:
        coded, flagged = pl.col("sepsis_coded"), pl.col("sepsis_flagged")
        by_codes, by_flag = candidates.select(coded.sum(), (flagged & ~coded).sum()).row(0)
        found = (
            f"Angus codes show sepsis in {by_codes:,} stays, and a recorded diagnosis alone in {by_flag:,}."
        )
        return [found, *filter(None, (rule.note(candidates) for rule in _RULES))]


def sepsis_recorded(view: AsOf) -> np.ndarray:
    """For each row, whether sepsis stands recorded by its moment, as a ticked flag or in timed codes."""
    return Feature("sepsis").values(view) == 1
