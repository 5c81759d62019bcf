"""The fitted part of a shared model, kind by kind."""

from typing import Annotated, Any, Literal

from pydantic import Field

from ml.clinical.bands import Bands
from ml.errors import InputError
from ml.sharing.base import MOST_FEATURES, Count, Number, Part, require
from ml.sharing.boosters import rebuilt_booster

_Points = Annotated[int, Field(ge=0, le=1000)]


class _Calibrated(Part):
    slope: Number
    intercept: Number


class _Trees(_Calibrated):
    booster: str

    def check(self, columns: int) -> None:
        self.booster = rebuilt_booster(self.booster, columns)


class _Term(Part):
    column: Count
    knots: list[Number] = Field(min_length=1, max_length=1000)
    scores: list[Number]
    unmeasured: Number
    monotone: bool
    stand_in: tuple[Count, Number] | None = Field(None, strict=False)


class _Blend(Part):
    terms: list[_Term] = Field(min_length=1, max_length=2 * MOST_FEATURES)
    weights: list[Annotated[list[Number], Field(min_length=5, max_length=5)]]
    means: list[Number]
    trees: _Trees

    def check(self, columns: int) -> None:
        require(len(self.terms) == len(self.weights) == len(self.means), "its curves differ in number")
        for term in self.terms:
            require(max(term.column, (term.stand_in or [0])[0]) < columns, "a curve reads an unknown input")
            is_curve = len(term.knots) == len(term.scores) and term.knots == sorted(term.knots)
            require(is_curve, "a curve is broken")
        self.trees.booster = rebuilt_booster(self.trees.booster, len(self.terms), may_read_fewer=True)


class _TreesMember(Part):
    kind: Literal["trees"]
    data: _Trees


class _BlendMember(Part):
    kind: Literal["blend"]
    data: _Blend


class _Committee(_Calibrated):
    members: list[_TreesMember | _BlendMember] = Field(min_length=1, max_length=100)

    def check(self, columns: int) -> None:
        for member in self.members:
            member.data.check(columns)


class _Edge(Part):
    value: Number
    inclusive: bool


class _Bands(Part):
    edges: list[_Edge] = Field(max_length=100)
    points: list[_Points]
    missing: _Points


class _Table(_Calibrated):
    bands: list[_Bands] = Field(max_length=200)

    def check(self, columns: int) -> None:
        require(len(self.bands) == columns, "its table does not match its inputs")
        for bands in self.bands:
            require(len(bands.points) == len(bands.edges) + 1, "a row of its table is broken")
            Bands.from_json(bands.model_dump())


_KINDS: dict[str, type[_Trees | _Blend | _Committee | _Table]] = {
    "trees": _Trees,
    "blend": _Blend,
    "committee": _Committee,
    "score-table": _Table,
}


def checked_scorer(kind: str, data: dict[str, Any], columns: int) -> dict[str, Any]:
    members = data.get("members", ())
    if kind not in _KINDS or any(member["kind"] not in ("trees", "blend") for member in members):
        raise InputError("Only models made of XGBoost trees, curves or a score table can be shared.")
    scorer = _KINDS[kind].model_validate(data)
    scorer.check(columns)
    return scorer.model_dump()
