import csv
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml.clinical.bands import Bands
from ml.features.engine import Feature
from ml.tables.card import Line, risk_ladder, risk_texts, sheet
from ml.tables.exports import bands_csv
from tests.support.score_tables import (
    BASE_EXCESS,
    ITEMS,
    LACTATE,
    PH,
    any_bands,
    around_edges,
    as_row,
    table_of,
)

LIMITS = {"above": float.__gt__, "at_least": float.__ge__, "below": float.__lt__, "at_most": float.__le__}


def inputs_of(table, texts):
    values = as_row(texts)[0].tolist()
    return {f.name: None if np.isnan(v) else v for f, v in zip(table.features, values, strict=True)}


@given(st.data())
def test_the_csv_and_the_patients_sheet_add_up_to_the_products_score(data):
    table = table_of({feature: data.draw(any_bands()) for feature in (PH, BASE_EXCESS)})
    texts = [data.draw(st.sampled_from(around_edges(bands))) for bands in table.scorer.bands]
    charted = {feature.variable: text for feature, text in zip(table.features, texts, strict=True)}

    def applies(row):
        text = charted[row["variable"]]
        if text is None or row["band"] == "missing":
            return text is None and row["band"] == "missing"
        return all(holds(float(text), float(row[name])) for name, holds in LIMITS.items() if row[name])

    rows = [row for row in csv.DictReader(io.StringIO(bands_csv(table))) if applies(row)]
    (total,) = table.scorer.totals(as_row(texts))
    assert len(rows) == 2
    assert sum(int(row["points"]) for row in rows) == total == sheet(table, inputs_of(table, texts))["total"]


def test_the_sheet_marks_each_band_and_what_is_missing():
    table = table_of()
    items = sheet(table, inputs_of(table, [None, "38.1", "7.35", "-6", "2.2", "1"]))["items"]
    marked = {line["label"]: line["bands"][line["band"]] for item in items for line in item["lines"]}
    assert marked == {
        "Age": ("missing", 2),
        "Temperature": (">35.9 to 38.1", 0),
        "Arterial pH": ("7.35 to <7.55", 0),
        "Base excess": ("<−5.1", 2),
        "Lactate": ("2.2 to <4", 3),
        "Mechanical ventilation": ("yes", 3),
    }


@pytest.mark.parametrize(("value", "text"), [(2.2, "2.2"), (2.16, "2.16"), (3.9996, "3.9996"), (3.14, "3.1")])
def test_a_reading_is_never_rounded_into_another_band(value, text):
    assert Line(LACTATE, ITEMS[LACTATE]).reading(np.float32(value)) == text


def test_the_ladder_gives_every_total_its_risk_once():
    table, unrolled = table_of(ITEMS | {PH: Bands.parse("<7.2: 40, >=7.2: 0")}), []
    for totals, risk in risk_ladder(table):
        first, _, last = totals.partition("–")
        unrolled += [(total, risk) for total in range(int(first), int(last or first) + 1)]
    assert unrolled == list(enumerate(risk_texts(table)))
    assert (unrolled[0], unrolled[-1]) == ((0, "3%"), (59, ">95%"))


def test_a_sites_own_variable_cannot_become_a_formula():
    table = table_of({Feature("site:=1+1", "max", 24): ITEMS[LACTATE]})
    assert next(csv.DictReader(io.StringIO(bands_csv(table))))["item"] == "'=1+1, highest in 24 h"
