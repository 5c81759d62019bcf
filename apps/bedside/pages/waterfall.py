"""An explanation laid out as steps from the starting risk to the risk shown."""

import math
from dataclasses import dataclass
from typing import Any

from apps.bedside.templatetags.bedside import tenths_of_percent

_SHOWN = 10


@dataclass(frozen=True)
class Step:
    text: str
    # In tenths of a percentage point, so that the steps add up exactly as printed.
    tenths: int
    # The bar, in percent of the chart's width.
    left: float
    width: float

    @property
    def change(self) -> str:
        return f"{self.tenths / 10:+.1f}".replace("-", "−") if self.tenths else "0.0"


@dataclass(frozen=True)
class Waterfall:
    start: Step
    steps: list[Step]
    end: Step

    @property
    def starting_risk(self) -> float:
        return self.start.tenths / 1000


def _round_to_total(shares: list[float], total: int) -> list[int]:
    """Whole numbers that add up to the total, each as near its share as that allows."""
    rounded = [round(share) for share in shares]
    while excess := sum(rounded) - total:
        direction = int(math.copysign(1, excess))
        furthest = max(range(len(shares)), key=lambda i: (rounded[i] - shares[i]) * direction)
        rounded[furthest] -= direction
    return rounded


def waterfall(explanation: dict[str, Any], risk: float) -> Waterfall:
    drivers = explanation["drivers"]
    shown, rest = drivers[:_SHOWN], drivers[_SHOWN:]
    parts = [(driver["text"], driver["points"]) for driver in sorted(shown, key=lambda d: -d["points"])]
    if rest:
        parts.append((f"{len(rest)} other variables together", sum(driver["points"] for driver in rest)))

    start, end = tenths_of_percent(explanation["starting_risk"]), tenths_of_percent(risk)
    changes = _round_to_total([points * 10 for _, points in parts], end - start)
    levels = [start + sum(changes[:count]) for count in range(len(changes) + 1)]
    floor = min(0, *levels)
    scale = 100 / (max(levels) - floor)

    def step(text: str, low: int, tenths: int) -> Step:
        left = (min(low, low + tenths) - floor) * scale
        return Step(text, tenths, round(left, 2), round(max(abs(tenths) * scale, 0.3), 2))

    steps = [step(text, low, tenths) for (text, _), low, tenths in zip(parts, levels, changes, strict=False)]
    return Waterfall(step("", 0, start), steps, step("", 0, end))
