"""What an illness looks like from outside: each variable's value at every hour, in the catalogue's units."""

import numpy as np

from icuweb.demo.illness import Illness

Signs = dict[str, np.ndarray]


class Scatter:
    """Variation around the expected value: the patient's own offset, plus a slow wander."""

    def __init__(self, hours: int, random: np.random.Generator) -> None:
        self.size, self.random = hours + 1, random

    def __call__(self, spread: float) -> np.ndarray:
        wander = np.convolve(self.random.normal(size=self.size + 3), np.full(4, 0.5), mode="valid")
        return spread * (0.75 * self.random.normal() + 0.65 * wander)

    def ratio(self, spread: float) -> np.ndarray:
        return np.exp(self(spread))


def vitals(ill: Illness, scatter: Scatter) -> Signs:
    # Norepinephrine holds the pressure near 65 until the circulation fails altogether.
    mean = 88 - 42 * ill.circulation + 42 * np.minimum(ill.norepinephrine, 0.3) + scatter(5)
    pulse_pressure = 54 - 16 * ill.circulation + scatter(6)
    return {
        "heart_rate": 70 + 34 * ill.circulation + 20 * ill.inflammation + scatter(7),
        "mean_bp": mean,
        "systolic_bp": mean + pulse_pressure * 2 / 3,
        "diastolic_bp": mean - pulse_pressure / 3,
        "respiratory_rate": 14
        + np.where(ill.ventilated, 9, 20) * ill.lungs
        + 4 * ill.circulation
        + scatter(1.6),
        "spo2": 98.5 - 7 * ill.lungs + 1.5 * ill.ventilated + scatter(0.9),
    }


def observations(ill: Illness, scatter: Scatter) -> Signs:
    awake = np.minimum(16.5 - 12 * ill.brain + scatter(0.4), np.where(ill.ventilated, 11, 15))
    return {
        "temperature": 36.6 + 2.3 * ill.inflammation + scatter(0.3),
        "gcs": np.where(ill.sedated, np.minimum(awake, 9 - 5 * ill.lungs), awake),
    }


def urine(ill: Illness, scatter: Scatter) -> Signs:
    working = np.clip(1 - 0.85 * ill.kidneys - 0.25 * ill.circulation, 0.02, 1)
    return {"urine_output": 5 * np.round(24 * working**1.5 * scatter.ratio(0.3))}


def blood_gas(ill: Illness, scatter: Scatter, bicarbonate: np.ndarray) -> Signs:
    # Breathing compensates for acid as far as the lungs allow; pH follows by Henderson–Hasselbalch.
    paco2 = 40 + 0.9 * (bicarbonate - 25) + 16 * ill.lungs**2 + scatter(2.5)
    return {
        "paco2": paco2,
        "ph": 6.1 + np.log10(bicarbonate / (0.03 * paco2)),
        "pao2": np.maximum(ill.fio2 * 460 * np.exp(-1.7 * ill.lungs), 62) * scatter.ratio(0.08),
        "lactate": (0.9 + 5 * ill.circulation**2.5 + 1.5 * ill.liver**2) * scatter.ratio(0.18),
    }


def blood_tests(ill: Illness, scatter: Scatter) -> Signs:
    retained = ill.kidneys * np.where(ill.dialysis, 0.75, 1)
    hemoglobin = 12.2 - 2.2 * ill.inflammation - 1.5 * ill.liver + scatter(0.9)
    return {
        "creatinine": (0.8 + 4 * retained**2) * scatter.ratio(0.12),
        "bun": (13 + 75 * retained**1.7) * scatter.ratio(0.15),
        "sodium": 139 - 4 * ill.liver + scatter(2.5),
        "potassium": 3.9 + 1.3 * retained**2 + scatter(0.25),
        "bicarbonate": 26 - 7 * ill.circulation**2 - 5 * retained + scatter(1.2),
        "glucose": (108 + 70 * ill.inflammation) * scatter.ratio(0.15),
        "wbc": (7 + 15 * ill.inflammation) * scatter.ratio(0.18),
        "platelets": 250 * np.exp(-1.3 * ill.liver - 0.3 * ill.inflammation) * scatter.ratio(0.18),
        "hemoglobin": hemoglobin,
        "hematocrit": 3 * hemoglobin,
    }


def liver_tests(ill: Illness, scatter: Scatter) -> Signs:
    return {
        "bilirubin": (0.5 + 9 * ill.liver**2.5) * scatter.ratio(0.2),
        "albumin": 3.8 - 0.9 * ill.inflammation - 0.8 * ill.liver + scatter(0.2),
        "inr": (1.05 + 1.4 * ill.liver**2) * scatter.ratio(0.05),
    }


def treatments(ill: Illness) -> Signs:
    return {
        "ventilated": ill.ventilated,
        "sedated": ill.sedated,
        "dialysis": ill.dialysis,
        "fio2": ill.fio2,
        "oxygen_support": np.select([ill.ventilated, ill.fio2 >= 0.4, ill.fio2 > 0.21], [4, 2, 1]),
        "norepinephrine": ill.norepinephrine,
    }
