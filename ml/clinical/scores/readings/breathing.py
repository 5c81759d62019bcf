"""Respiratory support, and gases read against the support and FiO2 in force when they were drawn."""

import numpy as np

from ml.arrays import Floats
from ml.clinical.catalogue import Variable, variable
from ml.clinical.scores.items import Criterion, Item, Note, where
from ml.clinical.scores.period import Mask, Period, one_per_instant, positive, shared
from ml.features.derived import fio2_in_force
from ml.features.series import Series

# The levels of `oxygen_support`, and one for a patient of whom we know only that there is no ventilator.
_NOT_INVASIVE, _ROOM_AIR, _LOW_FLOW, _HIGH_FLOW, _NON_INVASIVE, _INVASIVE = -1, 0, 1, 2, 3, 4
_AIR = 0.21
# Sea-level pressure less water vapour, in mmHg.
_DRY_PRESSURE = 760 - 47
_RESPIRATORY_QUOTIENT = 0.8
_SAME_SAMPLE_HOURS = 0.25
# Above this the oximeter is on the flat of the dissociation curve and says nothing of PaO2.
_INFORMATIVE_SPO2 = 98

GRADIENT = Variable("aa_gradient", "A–a gradient", "blood gas", "mmHg")
SF_RATIO = Variable("sf_ratio", "SpO2/FiO2", "respiratory", normal=(450, 480))
VENTILATION = Variable("any_ventilation", "Ventilation or CPAP", "support")
OXYGEN = Variable("on_oxygen", "Supplemental oxygen", "support")


@shared
def _support(period: Period) -> Series:
    """`oxygen_support` and `ventilated` as one state, since sites record either or both."""
    device, ventilated = period.view.series("oxygen_support"), period.view.series("ventilated")
    changes = one_per_instant(Series.merged(device, ventilated))
    level = device.at(changes)
    lesser = np.where(level < _INVASIVE, level, _NOT_INVASIVE)
    return changes.with_values(np.where(ventilated.at(changes) == 1, _INVASIVE, lesser))


def on_ventilation(period: Period, readings: Series) -> Mask:
    """Invasive or not."""
    return _support(period).at(readings) >= _NON_INVASIVE


def on_advanced_support(period: Period, readings: Series) -> Mask:
    return _support(period).at(readings) >= _HIGH_FLOW


def _oxygen_at(period: Period, times: Series) -> Floats:
    level, fio2 = _support(period).at(times), period.view.series("fio2").at(times)
    return np.where(level >= _ROOM_AIR, level > _ROOM_AIR, np.where(np.isnan(fio2), np.nan, fio2 > _AIR))


def on_oxygen(period: Period, readings: Series) -> Mask:
    return _oxygen_at(period, readings) == 1


def supplemental_oxygen(period: Period) -> Series:
    changes = period.in_force(Series.merged(_support(period), period.view.series("fio2")))
    return changes.with_values(_oxygen_at(period, changes)).known()


def _fio2_at(period: Period, readings: Series) -> Floats:
    return fio2_in_force(readings, period.view.series("fio2"), period.view.series("oxygen_support"))


def pf_ratio(period: Period) -> Series:
    return period.readings("pf_ratio")


def pao2_on_little_oxygen(period: Period) -> Series:
    pao2 = period.readings("pao2")
    return pao2[_fio2_at(period, pao2) < 0.5]


def gradient_on_much_oxygen(period: Period) -> Series:
    pao2 = period.readings("pao2")
    fio2, paco2 = _fio2_at(period, pao2), period.view.series("paco2").at(pao2, _SAME_SAMPLE_HOURS)
    gradient = fio2 * _DRY_PRESSURE - paco2 / _RESPIRATORY_QUOTIENT - pao2.value
    return pao2.with_values(gradient.round(9))[fio2 >= 0.5].known()


@shared
def sf_ratio_without_gas(period: Period) -> Series:
    spo2 = period.readings("spo2")
    spo2 = spo2[(spo2.value < _INFORMATIVE_SPO2) & ~period.has(pf_ratio(period))[spo2.row]]
    return spo2.with_values((spo2.value / _fio2_at(period, spo2)).round(9)).known()


@shared
def _ventilation(period: Period) -> Series:
    support = period.in_force(_support(period))
    return support.with_values((support.value >= _NON_INVASIVE).astype(float))


def _never_ventilated(period: Period) -> Series:
    ventilation = _ventilation(period)
    return ventilation[~period.has(positive(ventilation))[ventilation.row]]


ventilated_ratio = where(pf_ratio, on_ventilation)

WITHOUT_FIO2 = Note(
    "A PaO2 was measured, but not the FiO2 in force at the time.",
    lambda period: period.has(period.readings("pao2")) & ~period.has(pf_ratio(period)),
)
_WITHOUT_GAS = Note(
    "Ventilated, but with no blood gas and FiO2 from that time.",
    lambda period: period.has(positive(_ventilation(period))) & ~period.has(ventilated_ratio(period)),
)


def ventilated_ratio_item(bands: str, label: str = variable("pf_ratio").label) -> Item:
    """SAPS II and LODS score oxygenation only under ventilation or CPAP."""
    return Item(
        Criterion("pf_ratio", bands, ventilated_ratio, when="on ventilation or CPAP"),
        Criterion(VENTILATION, {"none": 0}, _never_ventilated, when="if not given", uses=("ventilated",)),
        label=label,
        notes=(_WITHOUT_GAS,),
    )
