"""The Glasgow Coma Scale as it measures the brain rather than the sedative."""

import numpy as np

from ml.clinical.bands import Bands
from ml.clinical.catalogue import variable
from ml.clinical.scores.items import Criterion, Item, Note, Read
from ml.clinical.scores.period import Mask, Period, positive, shared
from ml.features.series import Series

_FRESH_HOURS = variable("gcs").fresh_hours


def _unsedated(period: Period, readings: Series) -> Series:
    """The period's readings without sedation and, for any sedation in it, the last reading before that."""
    sedation = period.view.series("sedated")
    if not len(sedation):
        return period.taken(readings, _FRESH_HOURS)
    awake = readings[sedation.at(readings) != 1]
    position = awake.with_values(np.arange(len(awake), dtype=np.float64))
    counted = period.taken(position, _FRESH_HOURS).value
    before_sedation = position.at(positive(period.readings("sedated")))
    return awake[np.union1d(counted, before_sedation[~np.isnan(before_sedation)]).astype(np.int64)]


@shared
def _full_scale(period: Period) -> Series:
    """Charts give a verbal score of 1 to a patient whom a tube keeps from speaking."""
    totals = period.view.series("gcs")
    return totals[period.view.series("gcs_verbal_untestable").at(totals, within_hours=0) != 1]


@shared
def gcs(period: Period) -> Series:
    return _unsedated(period, _full_scale(period))


@shared
def motor_without_total(period: Period) -> Series:
    """The motor response at the times when a tube or an injury ruled out the full scale."""
    motor = _unsedated(period, period.view.series("gcs_motor"))
    return motor[np.isnan(_full_scale(period).at(motor, within_hours=0))]


@shared
def acvpu(period: Period) -> Series:
    """Whether the patient is newly confused or not alert: an observation, so it goes stale."""
    return period.taken(period.view.series("confusion"), _FRESH_HOURS)


def _hindered(period: Period) -> Mask:
    untestable = positive(period.taken(period.view.series("gcs_verbal_untestable"), _FRESH_HOURS))
    return period.flagged("sedated") | period.has(untestable) | period.has(motor_without_total(period))


GCS_NOTES = (
    Note(
        "Sedated or intubated: only a full GCS taken without sedation counts.",
        lambda period: _hindered(period) & period.has(gcs(period)),
    ),
    Note(
        "GCS not assessable: sedated or intubated, with no full GCS from before.",
        lambda period: _hindered(period) & ~period.has(gcs(period)),
    ),
)


def coma_scale(bands: str, name: str = "gcs", read: Read = gcs, when: str = "") -> Criterion:
    """Its values are whole numbers, so its bands are named by those they hold: `3–5`."""
    low, high = variable(name).limits
    values = np.arange(int(low), int(high) + 1)
    band = Bands.parse(bands).band(values)
    held = (values[band == index] for index in np.unique(band))
    names = tuple(f"{run[0]}–{run[-1]}" if len(run) > 1 else str(run[0]) for run in held)
    return Criterion(name, bands, read, names=names, when=when)


def gcs_item(bands: str, label: str = "") -> Item:
    return Item(coma_scale(bands), label=label, notes=GCS_NOTES)
