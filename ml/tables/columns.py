"""What a learner is told about a column, so that the table it finds makes clinical sense."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Column:
    # Columns of one variable count once towards `max_variables`. None is a variable of its own.
    variable: str | None = None
    # Which end may score points: "u" allows both. None is not known, and so allows both too.
    risk: Literal["rising", "falling", "u"] | None = None
    # No cut-point falls inside this range, and the band that holds it scores nothing.
    normal: tuple[float, float] | None = None
    # Cut-points are round numbers with at most this many decimals. None leaves them unrounded.
    decimals: int | None = None

    def may_score_below(self, cut: float) -> bool:
        return self.risk != "rising" and (self.normal is None or cut <= self.normal[0])

    def may_score_from(self, cut: float) -> bool:
        is_abnormal = self.normal is None or (cut >= self.normal[1] and cut > self.normal[0])
        return self.risk != "falling" and is_abnormal
