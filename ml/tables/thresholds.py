"""The candidate terms of a table. A term is 1 for the stays on one side of a cut-point.

The stays × terms matrix is never built. Each value is kept as the one-byte number of its band, and a sum
over every term at once is a histogram of those bands, accumulated.
"""

from collections.abc import Callable, Sequence

import numpy as np

from ml.arrays import Floats
from ml.clinical.bands import Bands, Edge
from ml.features.engine import Matrix
from ml.tables.columns import Column

# A cut-point, and whether the term is 1 above it rather than below.
Side = tuple[float, bool]

_CELLS_AT_ONCE = 1 << 18


def stand_in(values: np.ndarray, column: Column) -> np.float32:
    """What a missing value counts as: a normal one or, without a normal range, the typical patient's."""
    if column.normal:
        return np.float32(sum(column.normal) / 2)
    measured = values[~np.isnan(values)]
    return np.float32(np.quantile(measured, 0.5, method="lower") if len(measured) else 0)


class Thresholds:
    def __init__(
        self,
        matrix: Matrix,
        columns: Sequence[Column],
        propose: Callable[[np.ndarray, Column], Sequence[Side]],
        *,
        inclusive: bool = False,
    ) -> None:
        """`inclusive` puts a value that equals a cut-point below it."""
        self._inclusive = inclusive
        self._bands: np.ndarray = np.empty(matrix.shape, np.uint8)
        self._stand_ins = []
        terms = []
        for index, column in enumerate(columns):
            values = np.ascontiguousarray(matrix[:, index])
            missing = np.isnan(values)
            self._stand_ins.append(usual := stand_in(values, column))
            # One stand-in is enough to cut a flag that is only ever charted when it is on.
            seen = np.append(values[~missing], usual) if missing.any() else values
            sides = propose(seen, column)
            cuts = sorted({cut for cut, _ in sides})
            self._bands[:, index] = self._cut_at(cuts).band(np.where(missing, usual, values))
            terms += [(index, cut, cuts.index(cut), above) for cut, above in sides]

        table = np.array(terms, float).reshape(-1, 4)
        self.column, self.cut = table[:, 0].astype(int), table[:, 1]
        self._last_band_below, self.above = table[:, 2].astype(int), table[:, 3].astype(bool)
        names = [column.variable or f"#{index}" for index, column in enumerate(columns)]
        self.variable = np.unique(names, return_inverse=True)[1][self.column]

    def __len__(self) -> int:
        return len(self.column)

    def indicators(self, terms: Sequence[int]) -> np.ndarray:
        """Stays × these terms."""
        chosen = np.array(terms, int)
        return (self._bands[:, self.column[chosen]] > self._last_band_below[chosen]) == self.above[chosen]

    def sums(self, weights: Floats, within: int | None = None) -> Floats:
        """For every term, the total weight of the stays in which it is 1, and term `within` is 1 too."""
        rows = np.arange(len(weights)) if within is None else np.flatnonzero(self.indicators([within]))
        count, width = self._bands.shape[1], self._last_band_below.max(initial=0) + 2
        offsets, histogram = np.arange(count) * width, np.zeros(count * width)
        for block in np.array_split(rows, len(rows) * count // _CELLS_AT_ONCE + 1):
            cells = (self._bands[block] + offsets).ravel()
            histogram += np.bincount(cells, np.repeat(weights[block], count), minlength=len(histogram))
        below = histogram.reshape(count, width).cumsum(axis=1)[self.column, self._last_band_below]
        return np.where(self.above, weights[rows].sum() - below, below)

    def fold(self, terms: Sequence[int], points: Sequence[int] | np.ndarray) -> dict[int, Bands]:
        """The same score as bands for each column, shifted so that its lowest band scores 0."""
        by_column: dict[int, list[tuple[int, int]]] = {}
        for term, worth in zip(terms, points, strict=True):
            if worth:
                by_column.setdefault(int(self.column[term]), []).append((term, int(worth)))
        table = {}
        for index, scored in sorted(by_column.items()):
            scored.sort(key=lambda pair: self.cut[pair[0]])
            steps = np.cumsum([0, *(worth if self.above[term] else -worth for term, worth in scored)])
            edges = self._cut_at([self.cut[term] for term, _ in scored]).edges
            bands = Bands(edges, tuple((steps - steps.min()).tolist()))
            table[index] = Bands(edges, bands.points, missing=int(bands.score([self._stand_ins[index]])[0]))
        return table

    def _cut_at(self, cuts: Sequence[float]) -> Bands:
        return Bands(tuple(Edge(float(cut), self._inclusive) for cut in cuts), (0,) * (len(cuts) + 1))
