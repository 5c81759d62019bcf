"""Points by band: the one engine behind the published scores and the learned tables."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

# The band of a value that was not measured.
MISSING = -1

_BAND = re.compile(r"\s*([<>]=?)\s*(\S+):\s*(\d+)\s*")


@dataclass(frozen=True, order=True)
class Edge:
    """Where one band ends and the next begins: `x ≤ value` if inclusive, otherwise `x < value`."""

    value: float
    inclusive: bool = False

    @property
    def text(self) -> str:
        return np.format_float_positional(self.value, trim="-").replace("-", "−")

    @property
    def below(self) -> str:
        return ("≤" if self.inclusive else "<") + self.text

    @property
    def above(self) -> str:
        return (">" if self.inclusive else "≥") + self.text


@dataclass(frozen=True)
class Bands:
    """Rising edges cut the number line into bands, so every number falls in exactly one."""

    edges: tuple[Edge, ...]
    points: tuple[int, ...]
    missing: int = 0

    def __post_init__(self) -> None:
        if len(self.points) != len(self.edges) + 1:
            raise ValueError("Bands need points for each side of every edge.")
        if not all(math.isfinite(edge.value) for edge in self.edges):
            raise ValueError("Band edges must be finite numbers.")
        if any(low >= high for low, high in pairwise(self.edges)):
            raise ValueError("Band edges must rise.")

    @classmethod
    def parse(cls, text: str, missing: int = 0) -> Self:
        """From `"<36: 1, <=38: 0, >38: 1"`: each band's upper limit and points, then what lies above."""
        matches = [_BAND.fullmatch(band) for band in text.split(",")]
        bands = [match.groups() for match in matches if match]
        if len(bands) < max(2, len(matches)):
            raise ValueError(f"Cannot read the bands {text!r}.")
        *limited, (top_sign, top_value, _) = bands
        edges = tuple(Edge(float(value), sign == "<=") for sign, value, _ in limited)
        closes = top_sign[0] == ">" and edges[-1] == Edge(float(top_value), top_sign == ">")
        if not closes or any(sign[0] == ">" for sign, _, _ in limited):
            raise ValueError(f"The bands {text!r} overlap or leave a gap.")
        return cls(edges, tuple(int(points) for _, _, points in bands), missing)

    @classmethod
    def of_levels(cls, points: Sequence[int], missing: int = 0) -> Self:
        """One band for each of the values 0, 1, 2... of a flag or a choice."""
        return cls(tuple(Edge(level) for level in range(1, len(points))), tuple(points), missing)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        edges = tuple(Edge(float(edge["value"]), bool(edge["inclusive"])) for edge in data["edges"])
        return cls(edges, tuple(data["points"]), data["missing"])

    def to_json(self) -> dict[str, Any]:
        return {
            "edges": [{"value": float(edge.value), "inclusive": bool(edge.inclusive)} for edge in self.edges],
            "points": [int(points) for points in self.points],
            "missing": int(self.missing),
        }

    @property
    def maximum(self) -> int:
        return max(*self.points, self.missing)

    @property
    def labels(self) -> list[str]:
        """One per band, low to high: `<36`, `36 to 38`, `>38 to <41`, `≥41`."""
        if not self.edges:
            return ["any"]
        return [
            self.edges[0].below,
            *(_between(*pair) for pair in pairwise(self.edges)),
            self.edges[-1].above,
        ]

    def band(self, values: ArrayLike) -> NDArray[np.int64]:
        """Each value's band, counted from the lowest; `MISSING` for NaN."""
        values = np.asarray(values)
        # In the values' own precision, so that 38.1 in single precision is on the edge 38.1, not beside it.
        edges = np.array([edge.value for edge in self.edges], np.promote_types(values.dtype, np.float32))
        band = np.zeros(values.shape, np.int16)
        for edge, value in zip(self.edges, edges, strict=True):
            band += values > value if edge.inclusive else values >= value
        return np.where(np.isnan(values), MISSING, band).astype(np.int64)

    def points_of(self, band: NDArray[np.int64]) -> NDArray[np.int64]:
        return np.array([*self.points, self.missing])[band]

    def score(self, values: ArrayLike) -> NDArray[np.int64]:
        """Each value's points."""
        return self.points_of(self.band(values))


def _between(low: Edge, high: Edge) -> str:
    if low.value == high.value:
        return low.text
    return f"{low.above if low.inclusive else low.text} to {high.text if high.inclusive else high.below}"
