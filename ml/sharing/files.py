"""A model as one file for another hospital. Nothing here runs a model, and nothing in the file is trusted."""

import gzip
import io
import json
import math
import zlib
from typing import Annotated, Any, Literal

import numpy as np
import orjson
import polars as pl
from pydantic import Field, ValidationError

from ml.clinical.catalogue import variable
from ml.errors import InputError
from ml.features.engine import Feature
from ml.features.statistics import STATISTICS
from ml.hourly.features import compute_hourly
from ml.hourly.grid import FACTS, Grid
from ml.hourly.signals import MEASURED
from ml.models.model import read_document
from ml.outcomes.registry import find_outcome
from ml.sharing.base import MOST_FEATURES, Count, Number, Part, Share, Text, require
from ml.sharing.cards import Card, VariableName, checked_details
from ml.sharing.scorers import checked_scorer

MOST_BYTES, MOST_EXPANDED = 10 * 2**20, 40 * 2**20
# The cut points of a model of fewer stays come too close to being its patients' values.
FEWEST_STAYS_TO_SHARE = 200

_Hours = Annotated[int | float, Field(ge=0, le=31 * 24)]


class _Feature(Part):
    variable: Text
    statistic: Text
    hours: _Hours | None
    ending: _Hours
    hourly: bool = False


class _Requirements(Part):
    youngest: Number | None
    routine: list[VariableName]
    at_least: Count


class _Document(Part):
    format: Literal[1]
    outcome: Text
    card: Card
    features: list[_Feature] = Field(min_length=1, max_length=MOST_FEATURES)
    requirements: _Requirements
    kind: Text
    check_rows: list[list[Number | None]] = Field(min_length=1, max_length=32)
    check_risks: list[Share]


def exported(stored: bytes, digest: str) -> bytes:
    """Without the training stays' fingerprints: with those, whoever held a record could look it up."""
    document = read_document(stored)
    card, requirements = document["card"], document["requirements"]
    if card["stays"] < FEWEST_STAYS_TO_SHARE:
        raise InputError(
            f"A model of fewer than {FEWEST_STAYS_TO_SHARE} stays could reveal its patients, "
            "so it cannot be exported."
        )
    card["lineage"] = [*card.get("lineage", ()), digest]
    if requirements["youngest"] is not None:
        requirements["youngest"] = math.floor(requirements["youngest"])
    return packed(_checked(document))


def imported(content: bytes) -> dict[str, Any]:
    """The document to store, holding only what passed the checks."""
    if len(content) > MOST_BYTES:
        raise InputError(f"A model file can be at most {MOST_BYTES >> 20} MB.")
    try:
        text = gzip.GzipFile(fileobj=io.BytesIO(content)).read(MOST_EXPANDED + 1)
        if len(text) > MOST_EXPANDED:
            raise InputError(f"This file expands to over {MOST_EXPANDED >> 20} MB, which no model does.")
        document = orjson.loads(text)
    except (OSError, EOFError, zlib.error, orjson.JSONDecodeError) as error:
        raise InputError("This is not a model exported from icuweb, or it is damaged.") from error
    return _checked(document)


def packed(document: dict[str, Any]) -> bytes:
    return gzip.compress(json.dumps(document, allow_nan=False).encode(), compresslevel=6, mtime=0)


def _checked(raw: Any) -> dict[str, Any]:
    try:
        document = _Document.model_validate(raw)
        outcome, columns = find_outcome(document.outcome), len(document.features)
        _check_inputs(document, is_hourly=outcome.is_hourly)
        is_table = len(document.check_rows) == len(document.check_risks)
        require(is_table and {*map(len, document.check_rows)} == {columns}, "its test rows are broken")
        checked = document.model_dump()
        checked["card"]["details"] = checked_details(raw["card"]["details"], is_hourly=outcome.is_hourly)
        return checked | {"scorer": checked_scorer(document.kind, raw["scorer"], columns), "trained_on": []}
    except InputError:
        raise
    except ValidationError as error:
        fault = f"'{next(iter(error.errors()[0]['loc']), 'format')}' is missing or not as it should be"
    except (LookupError, TypeError, AttributeError, OverflowError):
        fault = "a part is missing, or it reads something that this icuweb does not know"
    except ValueError as error:
        fault = str(error)[:100]
    raise InputError(f"This model file cannot be used: {fault}.")


def _check_inputs(document: _Document, *, is_hourly: bool) -> None:
    features = [Feature(**feature.model_dump()) for feature in document.features]
    if is_hourly:
        require(document.kind == "committee", "it is not an hourly model")
        blank = {name: np.full(2, np.nan, np.float32) for name in (*FACTS, *MEASURED)}
        compute_hourly(Grid(pl.DataFrame({"stay_id": [""], "hours": [2]}), blank), features)
        return
    read = {variable(feature.variable).name for feature in features}
    require(all(f.statistic in STATISTICS for f in features), "it uses a summary that is unknown here")
    needs = document.requirements
    has_age = needs.youngest is None or Feature("age") in features
    require(has_age and read >= {*needs.routine}, "it requires inputs that it does not read")
    require(read == {*document.card.inputs}, "its card does not name what it reads")
