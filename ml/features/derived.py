"""Variables worked out from others. They read only through `AsOf`, so they cannot see the future either."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from ml.features.organs import FLAGS, dysfunction
from ml.features.series import Series

_ROOM_AIR, _LOW_FLOW, _INVASIVE = 0, 1, 4
# A device and its FiO2 are charted together, but not always in the same minute or order.
_SAME_CHARTING = 15 * 60
_BUN_PER_UREA = 2.8


@dataclass(frozen=True)
class Derivation:
    """Fills in a variable at the times when it was not recorded itself."""

    inputs: tuple[str, ...]
    compute: Callable[..., Series]
    # How many hours older than a value its inputs can be.
    looks_back: float = np.inf


def _pointwise(
    inputs: tuple[str, ...], formula: Callable[..., np.ndarray], within_hours: float = 0
) -> Derivation:
    def compute(first: Series, *others: Series) -> Series:
        values = formula(first.value, *(other.at(first, within_hours) for other in others))
        return first.with_values(np.round(values, 9)).known()

    return Derivation(inputs, compute, within_hours)


def fio2_in_force(readings: Series, fio2: Series, device: Series) -> np.ndarray:
    """A move to low-flow oxygen ends the ventilator's or room air's FiO2, often with no new one charted."""
    is_change = (np.diff(device.row, prepend=-1) != 0) | (np.diff(device.value, prepend=-1) != 0)
    moves = device[is_change & (device.value == _LOW_FLOW)]
    moved, charted = (some.with_values(some.seconds.astype(float)).at(readings) for some in (moves, fio2))
    return np.where(charted < moved - _SAME_CHARTING, np.nan, fio2.at(readings))


def _oxygen_ratio(pao2: Series, fio2: Series, device: Series) -> Series:
    return pao2.with_values(np.round(pao2.value / fio2_in_force(pao2, fio2, device), 9)).known()


def _urine_during_irrigation(drained: Series, instilled: Series) -> Series:
    """What drained beyond what went in since the last drainage. NaN marks an amount that cannot be known."""
    if not len(instilled):
        return drained
    following = np.searchsorted(drained.key, instilled.key)
    has_drained = np.append(drained.row, -1)[following] == instilled.row
    went_in = np.bincount(following[has_drained], instilled.value[has_drained], minlength=len(drained))
    net = drained.value - went_in
    undrained = instilled[~has_drained & (instilled.value > 0)]
    return Series.merged(
        drained.with_values(np.where(net >= 0, net, np.nan)), undrained.with_values(undrained.value * np.nan)
    )


DERIVATIONS = {
    "gcs": _pointwise(("gcs_motor", "gcs_eye", "gcs_verbal"), lambda m, e, v: m + e + v),
    "mean_bp": _pointwise(("systolic_bp", "diastolic_bp"), lambda s, d: (s + 2 * d) / 3),
    "bun": _pointwise(("urea",), lambda urea: urea * _BUN_PER_UREA),
    "ventilated": _pointwise(("oxygen_support",), lambda level: 1.0 * (level == _INVASIVE)),
    "fio2": _pointwise(("oxygen_support",), lambda level: np.where(level == _ROOM_AIR, 0.21, np.nan)),
    "pf_ratio": Derivation(("pao2", "fio2", "oxygen_support"), _oxygen_ratio),
    "shock_index": _pointwise(("heart_rate", "systolic_bp"), np.divide, within_hours=0.5),
    "bun_creatinine_ratio": _pointwise(("bun", "creatinine"), np.divide, within_hours=1),
    "urine_output": Derivation(("irrigant_out", "irrigant_in"), _urine_during_irrigation),
    **{organ: Derivation(tuple(signs), partial(dysfunction, organ)) for organ, signs in FLAGS.items()},
}
