"""Made-up score tables, and a reader of printed cards that shares no code with the product."""

import re
from decimal import Decimal
from operator import ge, gt, le, lt

import numpy as np
from hypothesis import strategies as st

from ml.clinical.bands import Bands, Edge
from ml.features.engine import Feature
from ml.models.model import RiskModel
from ml.models.requirements import Requirements
from ml.tables.scorer import TableScorer
from ml.tables.table import Table

AGE, PH, LACTATE = Feature("age"), Feature("ph", "last", 24), Feature("lactate", "max", 24)
TEMPERATURE, VENTILATED = Feature("temperature", "last", 24), Feature("ventilated", "last", 24)
BASE_EXCESS = Feature("base_excess", "min", 24)

# Most of these cut-points have no exact single-precision form.
ITEMS = {
    AGE: Bands.parse("<60: 0, <80: 2, >=80: 5", missing=2),
    TEMPERATURE: Bands.parse("<=35.9: 3, <=38.1: 0, >38.1: 1"),
    PH: Bands.parse("<7.2: 4, <7.35: 2, <7.55: 0, >=7.55: 2"),
    BASE_EXCESS: Bands.parse("<-5.1: 2, >=-5.1: 0"),
    LACTATE: Bands.parse("<2.2: 0, <4: 3, >=4: 6"),
    VENTILATED: Bands.parse("<1: 0, >=1: 3"),
}
_COMPARISONS = {"<": lt, "≤": le, ">": gt, "≥": ge}


def table_of(items=ITEMS):
    routine = [feature.variable for feature in (TEMPERATURE, PH, LACTATE) if feature in items]
    requirements = Requirements(15 if AGE in items else None, routine, min(2, len(routine)))
    return Table(list(items), TableScorer(list(items.values()), 0.25, -3.5), requirements)


def model_file(items=ITEMS):
    table = table_of(items)
    observed = [{"low": 0, "high": 9, "mean": 4, "stays": 50, "events": 5}]
    details = {"terms": table.scorer.terms, "notes": [], "observed": observed}
    card = {"method": "score-table", "stays": 50, "events": 5, "source": "made-up", "details": details}
    model = RiskModel(
        "hospital-death-24h", table.features, table.scorer, table.requirements, card, frozenset()
    )
    return model.to_bytes()


def as_row(texts):
    """Charted values as the feature engine hands them on."""
    return np.array([[np.nan if text is None else float(text) for text in texts]], np.float32)


def around_edges(bands):
    """Values as they are charted: on each cut-point, just either side of it, and missing."""
    steps = [Decimal(step) for step in ("-0.001", "0", "0.001")]
    return [None, *(str(Decimal(str(edge.value)) + step) for edge in bands.edges for step in steps)]


def label_covers(label, text):
    """Whether a person would put this value in the band with this label."""
    limits = re.findall(r"([<≤>≥]?)(-?[\d.]+)", label.replace("−", "-"))
    return all(
        _COMPARISONS[sign or unsigned](Decimal(text), Decimal(limit))
        for (sign, limit), unsigned in zip(limits, "≥≤", strict=False)
    )


@st.composite
def any_bands(draw):
    """Of any shape, as LogitOMP or an edit may leave them."""
    scale, inclusive = draw(st.sampled_from([1, 10, 100])), draw(st.booleans())
    cuts = sorted(draw(st.sets(st.integers(-900, 900), min_size=1, max_size=4)))
    points = draw(st.lists(st.integers(0, 9), min_size=len(cuts) + 1, max_size=len(cuts) + 1))
    edges = tuple(Edge(cut / scale, inclusive) for cut in cuts)
    return Bands(edges, tuple(worth - min(points) for worth in points), draw(st.integers(0, 9)))
