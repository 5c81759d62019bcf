"""What keeps a model off the ward. Each rule needs a fault that is both large and beyond chance."""

from collections.abc import Mapping

Estimate = Mapping[str, float | None]

AUROC_MARGIN = 0.01
LOWEST_AUROC = 0.6
OBSERVED_TO_EXPECTED = (0.75, 1.33)
SLOPE = (0.7, 1.4)


def barriers(figures: Mapping[str, Estimate], against_current: Mapping[str, Estimate] | None) -> list[str]:
    said = []
    if against_current and (loss := _clearly_outside(against_current["auroc"], (-AUROC_MARGIN, 1), 0)):
        said.append(f"It ranks patients clearly worse than the model in use: its AUROC is {-loss:.3f} lower.")
    if (high := figures["auroc"]["high"]) is not None and high < LOWEST_AUROC:
        said.append(f"It ranks patients little better than chance: its AUROC is under {LOWEST_AUROC}.")
    if (ratio := _clearly_outside(figures["observed_to_expected"], OBSERVED_TO_EXPECTED, 1)) is not None:
        level = "low" if ratio > 1 else "high"
        said.append(f"Its risks are too {level}: {ratio:.2f} events happened for each one it expected.")
    if (slope := _clearly_outside(figures["calibration_slope"], SLOPE, 1)) is not None:
        spread = "timid" if slope > 1 else "extreme"
        said.append(f"Its risks are too {spread}: the calibration slope is {slope:.2f}, where 1 is right.")
    return said


def is_clearly_better(difference: Mapping[str, Estimate]) -> bool:
    """Better beyond chance in ranking or in Brier score, and not worse beyond chance in the other."""
    auroc = _clearly_outside(difference["auroc"], (-AUROC_MARGIN, AUROC_MARGIN), 0) or 0
    brier = _clearly_outside(difference["brier"], (0, 0), 0) or 0
    return (auroc > 0 or brier < 0) and auroc >= 0 >= brier


def _clearly_outside(estimate: Estimate, tolerated: tuple[float, float], ideal: float) -> float | None:
    value, low, high = estimate["value"], estimate["low"], estimate["high"]
    if value is None or low is None or high is None:
        return None
    return None if tolerated[0] <= value <= tolerated[1] or low <= ideal <= high else value
