"""Vasoactive drugs, which count only once an infusion has run for an hour."""

import numpy as np

from ml.arrays import Floats
from ml.clinical.catalogue import Variable
from ml.clinical.scores.items import Criterion, Note
from ml.clinical.scores.period import Mask, Period, held_until, last_of_row, one_per_instant, positive, shared
from ml.features.series import HOUR, Series

CATECHOLAMINES = ("norepinephrine", "epinephrine")
OTHER_AGENTS = ("dopamine", "dobutamine", "vasopressin", "phenylephrine", "milrinone")

CATECHOLAMINE_DOSE = Variable(
    "catecholamines", "Norepinephrine + epinephrine", "support", "µg/kg/min", decimals=2
)
OTHER_AGENT = Variable("other_agent", "Other vasopressor or inotrope", "support")


@shared
def _sustained(period: Period, drug: str) -> Series:
    """A drug's rate over time, with zero in place of infusions that lasted under an hour."""
    # A bag change is charted as a stop and a start at the same instant.
    rate = one_per_instant(period.view.series(drug))
    if not len(rate):
        return rate
    running = rate.value > 0
    infusion = np.cumsum(~running | np.roll(last_of_row(rate), 1))
    lasted = np.bincount(infusion, running * (np.minimum(held_until(rate), 0) - rate.seconds))
    return rate.with_values(np.where(lasted[infusion] >= HOUR, rate.value, 0))


def _dose(period: Period, drugs: tuple[str, ...], times: Series) -> Floats:
    doses = np.array([_sustained(period, drug).at(times) for drug in drugs])
    return np.nansum(doses, axis=0).round(9)


@shared
def _changes(period: Period) -> Series:
    """The start of every combination of rates that ran in the period."""
    rates = (_sustained(period, drug) for drug in (*CATECHOLAMINES, *OTHER_AGENTS, "vasopressor"))
    return period.in_force(Series.merged(*rates))


@shared
def catecholamine_dose(period: Period) -> Series:
    changes = _changes(period)
    return positive(changes.with_values(_dose(period, CATECHOLAMINES, changes)))


def with_other_agent(period: Period, times: Series) -> Mask:
    return _dose(period, OTHER_AGENTS, times) > 0


def other_agent(period: Period) -> Series:
    changes = _changes(period)
    return positive(changes.with_values(np.sign(_dose(period, (*OTHER_AGENTS, "vasopressor"), changes))))


def dopamine_without_catecholamines(period: Period) -> Series:
    changes = _changes(period)
    alone = changes[_dose(period, CATECHOLAMINES, changes) == 0]
    return positive(alone.with_values(_dose(period, ("dopamine",), alone)))


def infusion(drug: str, bands: str) -> Criterion:
    return Criterion(
        drug, bands, lambda period: positive(period.in_force(_sustained(period, drug))), optional=True
    )


DOSE_NOT_STATED = Note(
    "A vasopressor was running at no stated dose, so this may be too low.",
    lambda period: period.flagged("vasopressor"),
)
