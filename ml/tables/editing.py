"""The rules that a table must still keep after a person has changed it."""

import math
from collections.abc import Sequence

import numpy as np

from ml.clinical.bands import Bands, Edge
from ml.clinical.catalogue import variable
from ml.errors import InputError
from ml.features.engine import Feature
from ml.tables.card import Line, lines, possible_range
from ml.tables.limits import MAX_BAND_POINTS
from ml.tables.table import Table


def edited_bands(
    feature: Feature, edges: Sequence[Edge], points: Sequence[int], missing: int, stand_in: np.float32
) -> Bands:
    """`stand_in` is the value that a missing one counts as."""
    low, high = possible_range(feature)
    for edge in edges:
        leaves_a_band_empty = edge.value == (high if edge.inclusive else low)
        if not (math.isfinite(edge.value) and low <= edge.value <= high) or leaves_a_band_empty:
            raise InputError(f"No possible value lies beyond {edge.text}; choose a cut-point that some do.")
    # Values are compared in single precision, where two close cut-points would be one.
    if (np.diff(np.array([edge.value for edge in edges], np.float32)) <= 0).any():
        raise InputError("Each cut-point must be higher than the one before it.")
    if not all(0 <= worth <= MAX_BAND_POINTS for worth in (*points, missing)):
        raise InputError(f"Points must be from 0 to {MAX_BAND_POINTS}.")
    if min(points) > 0:
        raise InputError("The lowest-risk band must score 0.")
    bands = Bands(tuple(edges), tuple(points), missing)
    if missing < (usual := int(bands.score([stand_in])[0])):
        raise InputError(
            f"A missing value must score at least {usual}, as the usual value "
            f"({variable(feature.variable).format(float(stand_in))}) does; less would reward not measuring."
        )
    return bands


def changes(before: Table, after: Table) -> list[str]:
    """A sentence for each line that differs."""
    now = {line.feature: line for line in lines(after)}
    return [
        f"{line.title}: {_spelled(now[line.feature])} (was {_spelled(line)})."
        if line.feature in now
        else f"{line.title}: removed."
        for line in lines(before)
        if now.get(line.feature) != line
    ]


def _spelled(line: Line) -> str:
    return ", ".join(
        f"{label} → {points}" for label, points in [*line.cells, ("missing", line.bands.missing)]
    )
