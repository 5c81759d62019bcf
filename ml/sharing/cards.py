"""What a shared model's card may say. It describes the cohort as a whole, and no unit or patient."""

from typing import Annotated, Any

from pydantic import AfterValidator, Field

from ml.clinical.catalogue import variable
from ml.sharing.base import MOST_FEATURES, Count, Number, Part, Share, Text

VariableName = Annotated[Text, AfterValidator(lambda name: variable(name).name)]
Digest = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]


class _Settings(Part):
    method: Text
    seed: int
    short_stays: bool = False


class _Alerts(Part):
    caught: Share | None
    episodes: Number
    ppv: Share | None


class _Performance(Part):
    stays: Count
    events: Count
    auroc: Share | None
    auprc: Share | None
    brier: Share | None
    calibration_slope: Number | None
    utility: Number | None = None
    alerts: _Alerts | None = None


class _Distribution(Part):
    measured: Share
    deciles: list[Number] = Field(min_length=9, max_length=9)
    shares: list[Share] = Field(min_length=10, max_length=10)


class _Line(Part):
    slope: Number
    intercept: Number


class Card(Part):
    method: Text
    settings: _Settings
    population: Text
    stays: Count = Field(gt=0)
    events: Count
    inputs: list[VariableName] = Field(max_length=MOST_FEATURES)
    libraries: dict[Text, Text] = Field(max_length=20)
    performance: _Performance | None = None
    too_small: bool = False
    leak_warning: Text = ""
    source: Text = ""
    credit: Text = ""
    limits: list[Text] = Field([], max_length=20)
    profile: dict[VariableName, _Distribution] = Field({}, max_length=MOST_FEATURES)
    recalibration: _Line | None = None
    # Digests of the stored models that it came from, by which its home recognises it.
    lineage: list[Digest] = Field([], max_length=100)


_Figures = dict[Text, Number | Text | list[Text] | list[Number] | None]


class _Alerting(Part):
    threshold: Share
    budget: Number
    curve: list[dict[Text, Number | list[Number] | None]] = Field(min_length=1, max_length=200)
    comparators: list[_Figures] = Field(max_length=20)
    for_bedside: bool
    means: dict[VariableName, Number] | None


_Variance = Annotated[float, Field(ge=0, le=1000)]


class _Uncertainty(Part):
    centre: float = Field(ge=-50, le=50)
    level: _Variance
    slope: _Variance
    refit: _Variance


class _Details(Part):
    terms: Count | None = None
    uncertainty: _Uncertainty | None = None


def checked_details(details: dict[str, Any], *, is_hourly: bool) -> dict[str, Any]:
    """What the bedside reads, such as thresholds. Other details are notes on the fitting, and stay home."""
    if not is_hourly:
        return _Details.model_validate(details).model_dump(exclude_none=True)
    alerting = _Alerting.model_validate(details).model_dump()
    if not all(0 <= point["threshold"] <= 1 and point["episodes"] >= 0 for point in alerting["curve"]):
        raise ValueError("its alert thresholds are not risks")
    return alerting
