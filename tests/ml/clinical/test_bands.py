import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ml.clinical.bands import MISSING, Bands, Edge

FEVER = Bands.parse("<36: 1, <=38.1: 0, <41: 2, >=41: 4", missing=3)


def test_an_edge_belongs_to_the_side_it_names():
    values = [35.99, 36, 38.1, 38.11, 40.99, 41, np.nan]
    assert FEVER.band(values).tolist() == [0, 1, 1, 2, 2, 3, MISSING]
    assert FEVER.score(values).tolist() == [1, 0, 0, 2, 2, 4, 3]


@pytest.mark.parametrize("edge", [0.1, 1.2, 7.33, 38.1])
def test_single_precision_values_sit_on_their_edges(edge):
    value = np.array([edge], np.float32)
    assert Bands((Edge(edge, inclusive=True),), (0, 1)).score(value) == 0
    assert Bands((Edge(edge),), (0, 1)).score(value) == 1


def test_labels_say_which_ends_are_included():
    assert FEVER.labels == ["<36", "36 to 38.1", ">38.1 to <41", "≥41"]
    assert Bands.parse("<-2: 1, <=-2: 0, >-2: 1").labels == ["<−2", "−2", ">−2"]
    assert Bands((), (0,)).labels == ["any"]


@pytest.mark.parametrize(
    "text",
    [
        "<1: 0, >1: 1",
        "<=1: 0, >=1: 1",
        "<1: 0, >=2: 1",
        "<2: 0, <1: 1, >=1: 2",
        "<1: 0, <1: 1, >=1: 2",
        ">1: 0, >=1: 1",
        "<inf: 0, >=inf: 1",
        "<1: 0",
        "<1: 0, high, >=1: 1",
    ],
)
def test_gaps_overlaps_and_nonsense_are_refused(text):
    with pytest.raises(ValueError, match=r"[Bb]and"):
        Bands.parse(text)


def test_points_must_match_the_edges():
    with pytest.raises(ValueError, match="each side"):
        Bands((Edge(1),), (0,))


tenths = st.integers(-30, 30).map(lambda number: number / 10)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.sets(st.builds(Edge, tenths, st.booleans()), max_size=6), tenths)
def test_a_value_is_in_the_first_band_whose_limit_it_meets_even_after_storage(edges, value):
    edges = sorted(edges)
    bands = Bands(tuple(edges), tuple(range(len(edges) + 1)))
    stored = Bands.from_json(json.loads(json.dumps(bands.to_json())))
    met = [value <= edge.value if edge.inclusive else value < edge.value for edge in edges]
    assert stored == bands
    assert stored.score(value) == [*met, True].index(True)
