"""The hidden course of a synthetic illness, hour by hour.

One severity drifts down while the patient recovers and up during a setback. Each system of the body follows
it at its own pace, and treatment follows the systems. The numbers are chosen to look plausible to a
clinician; they are fitted to nothing.
"""

from dataclasses import dataclass

import numpy as np

from icuweb.demo.presentations import Organs, Presentation

SHORTEST_HOURS = 30
LONGEST_HOURS = 14 * 24
WELL_ENOUGH_TO_LEAVE = 0.13
FATAL = 1.0
EARLIEST_INFECTION_HOUR = 10
RISE_OF_AN_INFECTION = 0.12
HOURS_TO_FOLLOW = np.array(Organs(circulation=2, lungs=5, kidneys=18, liver=36, brain=4, inflammation=8))


@dataclass(frozen=True)
class Illness:
    """Each array has a value for every hour, from admission to leaving. Failure runs from 0 to about 1."""

    circulation: np.ndarray
    lungs: np.ndarray
    kidneys: np.ndarray
    liver: np.ndarray
    brain: np.ndarray
    inflammation: np.ndarray
    ventilated: np.ndarray
    sedated: np.ndarray
    dialysis: np.ndarray
    destination: str

    @property
    def hours(self) -> int:
        return len(self.lungs) - 1

    @property
    def infected_at(self) -> int | None:
        """The hour at which inflammation, having settled, has risen again enough to be called sepsis."""
        later = self.inflammation[EARLIEST_INFECTION_HOUR:-1]
        risen = np.flatnonzero(later - np.minimum.accumulate(later) > RISE_OF_AN_INFECTION)
        return EARLIEST_INFECTION_HOUR + int(risen[0]) if len(risen) else None

    @property
    def norepinephrine(self) -> np.ndarray:
        """µg/kg/min, titrated in steps."""
        return np.ceil(np.maximum(self.circulation - 0.45, 0) * 20) * 0.04

    @property
    def fio2(self) -> np.ndarray:
        needed = np.round((0.15 + 0.65 * self.lungs**1.5) * 20) / 20
        return np.clip(needed, np.where(self.ventilated, 0.35, 0.21), 1)


def simulate(presentation: Presentation, frailty: float, random: np.random.Generator) -> Illness:
    """`frailty`, from 0 to 1, makes setbacks likelier and recovery slower."""
    severity, destination = _severity(presentation, frailty, random)
    burden = np.array(presentation.burden) * random.lognormal(0, 0.15, len(HOURS_TO_FOLLOW))
    failure = np.empty((len(severity), len(burden)))
    failure[0] = 0.85 * burden * severity[0]
    for hour in range(1, len(severity)):
        # Near death every system fails, whichever was first.
        target = np.clip(burden * severity[hour], 2.5 * (severity[hour] - 0.68), 1.15)
        failure[hour] = failure[hour - 1] + (target - failure[hour - 1]) / HOURS_TO_FOLLOW
    circulation, lungs, kidneys, liver, brain, inflammation = failure.T

    anaesthetised = np.arange(len(severity)) < (random.integers(4, 12) if presentation.from_theatre else 0)
    ventilated = _latched(
        start=anaesthetised | (lungs > 0.58) | (brain > 0.62), stop=(lungs < 0.36) & (brain < 0.4)
    )
    sedated = ventilated & (anaesthetised | (lungs > 0.45))
    dialysis = _latched(start=kidneys > 0.8, stop=kidneys < 0.45)
    return Illness(
        circulation, lungs, kidneys, liver, brain, inflammation, ventilated, sedated, dialysis, destination
    )


def _severity(
    presentation: Presentation, frailty: float, random: np.random.Generator
) -> tuple[np.ndarray, str]:
    severity = [float(np.clip(random.normal(presentation.severity, 0.13), 0.2, 0.85))]
    worsening = random.random() < 0.6 * severity[0]
    for hour in range(1, LONGEST_HOURS + 1):
        now = severity[-1]
        chance_to_turn = 0.07 - 0.035 * frailty if worsening else 0.035 * now * (0.4 + frailty)
        worsening ^= random.random() < chance_to_turn
        drift = 0.011 if worsening else -now / (45 + 45 * frailty)
        severity.append(max(now + drift + random.normal(0, 0.007), 0.05))
        if severity[-1] >= FATAL:
            return np.array(severity), "died"
        if hour >= SHORTEST_HOURS and max(severity[-6:]) < WELL_ENOUGH_TO_LEAVE:
            return np.array(severity), "ward"
    return np.array(severity), "other_hospital"


def _latched(*, start: np.ndarray, stop: np.ndarray) -> np.ndarray:
    """A treatment that, once started, goes on until the patient is well enough to stop it."""
    hours = np.arange(len(start))
    last_start, last_stop = (np.maximum.accumulate(np.where(when, hours, -1)) for when in (start, stop))
    return (last_start >= 0) & (last_start >= last_stop)
