"""A made-up hospital where lactate alone decides who dies, and models of it that are right or wrong."""

import numpy as np

from ml.clinical.bands import Bands, Edge
from ml.features.engine import Feature
from ml.models.model import RiskModel
from ml.models.requirements import Requirements
from ml.tables.scorer import TableScorer
from tests.support.charts import at, reading, stay

OUTCOME = "hospital-death-24h"
SLOPE, INTERCEPT = 0.6, -3


def hospital_rows(count, seed=0, prefix="", extra=lambda died, random: {}, **facts):
    """`extra` gives a stay's further readings as `{name: (value, hour)}`."""
    random = np.random.default_rng(seed)
    stays, readings = [], []
    for number in range(count):
        stay_id, lactate = f"{prefix}{number}", random.uniform(0.5, 8)
        died = bool(random.logistic() < INTERCEPT + SLOPE * int(lactate))
        known = {"age": random.uniform(30, 89), "discharged_at": at(72), "hospital_death": died}
        stays.append(stay(stay_id, **known | facts))
        values = {"lactate": (lactate, 1), "heart_rate": (random.uniform(60, 130), 1), **extra(died, random)}
        readings += [reading(name, value, hour, stay_id) for name, (value, hour) in values.items()]
    return stays, readings


def lactate_model(slope=SLOPE, intercept=INTERCEPT, points=range(8), trained_on=()):
    """A score table with a band for each whole lactate. As it comes, it is the truth."""
    bands = Bands(tuple(Edge(float(edge), True) for edge in range(1, 8)), tuple(points), 0)
    card = {
        "method": "score-table",
        "settings": {"method": "score-table", "seed": 0},
        "population": "all ICU patients",
        "stays": 1000,
        "events": 300,
        "inputs": ["lactate"],
        "details": {},
        "libraries": {},
    }
    scorer, needs = TableScorer([bands], slope, intercept), Requirements(None, ["lactate"], 1)
    return RiskModel(OUTCOME, [Feature("lactate", "max", 24)], scorer, needs, card, frozenset(trained_on))


# Right on average, but blind to all except the highest lactates.
BLUNT = {"points": [0] * 7 + [1], "slope": 1.9, "intercept": -0.9}
