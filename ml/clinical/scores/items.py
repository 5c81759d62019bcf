"""The parts of a score's table: items, each worth the most points that any of its criteria earns."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from ml.clinical import catalogue
from ml.clinical.bands import Bands
from ml.clinical.catalogue import Variable
from ml.clinical.scores.period import Mask, Period
from ml.features.series import Series

Read = Callable[[Period], Series]


class Criterion:
    """One line of a score's table: which readings count, and the points of each band."""

    def __init__(
        self,
        variable: str | Variable,
        bands: str | dict[str, int],
        read: Read | None = None,
        *,
        when: str = "",
        optional: bool = False,
        expected_after_hours: float = math.inf,
        names: tuple[str, ...] = (),
        uses: tuple[str, ...] = (),
    ) -> None:
        """`bands` is text for `Bands.parse`, or the names and points of the values 0, 1, 2...

        A criterion that applies only `when` something holds, or is `optional`, is not missing without a
        reading until the stay has lasted `expected_after_hours`. `uses` names the catalogue variables behind
        it, if `variable` is not the whole story.
        """
        name = variable if isinstance(variable, str) else None
        self.variable = catalogue.variable(variable) if isinstance(variable, str) else variable
        self.bands = Bands.parse(bands) if isinstance(bands, str) else Bands.of_levels(list(bands.values()))
        self.is_choice = not isinstance(bands, str)
        self.labels = list(names or (bands if self.is_choice else map(_in_words, self.bands.labels)))
        self.read = read or (lambda period: period.readings(self.variable.name))
        self.when, self.optional = when, optional or bool(when)
        self.expected_after_hours = expected_after_hours if self.optional else -math.inf
        self.uses = (name, *uses) if name else uses


def _in_words(label: str) -> str:
    return "none" if label == "≤0" else label


def treatment(name: str, points: int) -> Criterion:
    """Points for being on a treatment. Most charts record only those that are given."""
    return Criterion(name, {"no": 0, "yes": points}, optional=True)


def where(read: Read, holds: Callable[[Period, Series], Mask], wanted: bool = True) -> Read:
    """The readings for which a condition holds, or with `wanted` false, those for which it does not."""

    def chosen(period: Period) -> Series:
        series = read(period)
        return series[holds(period, series) == wanted] if len(series) else series

    return chosen


def readings_of(name: str) -> Read:
    return lambda period: period.readings(name)


@dataclass(frozen=True)
class Note:
    """Something a reader of the table should know, for the rows in which it `applies`."""

    text: str
    applies: Callable[[Period], Mask]


class Item:
    """One addend of a score. With several criteria, such as an organ's, the highest counts."""

    def __init__(self, *criteria: Criterion, label: str = "", notes: tuple[Note, ...] = ()) -> None:
        self.criteria, self.notes = criteria, notes
        self.label = label or criteria[0].variable.label
        self.maximum = max(criterion.bands.maximum for criterion in criteria)


def item(variable: str, bands: str) -> Item:
    return Item(Criterion(variable, bands))
