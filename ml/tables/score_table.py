"""The `score-table` method: swap search towards a boosted teacher, then a search over whole points."""

from collections.abc import Sequence

import numpy as np
from sklearn.utils import check_random_state

from ml.arrays import Floats
from ml.clinical.bands import Bands
from ml.features.engine import Matrix
from ml.learners.method import Fit, Settings
from ml.models.examples import Examples
from ml.tables.columns import Column
from ml.tables.cuts import round_cuts
from ml.tables.estimator import PointsClassifier
from ml.tables.inputs import features
from ml.tables.limits import DEFAULT_TERMS
from ml.tables.logistic import sigmoid
from ml.tables.method import fit_table
from ml.tables.points import search_points
from ml.tables.search import TermSearch
from ml.tables.teacher import teach
from ml.tables.thresholds import Side, Thresholds

__all__ = ["ScoreTableClassifier", "features", "fit"]


def believable_sides(values: np.ndarray, column: Column) -> list[Side]:
    cuts = round_cuts(values, column.decimals).tolist()
    below = [(cut, False) for cut in cuts if column.may_score_below(cut)]
    return below + [(cut, True) for cut in cuts if column.may_score_from(cut)]


def search_tables(
    thresholds: Thresholds, teacher: Floats, sizes: Sequence[int], max_variables: int | None, max_points: int
) -> list[dict[int, Bands]]:
    """The best table found of each size."""
    search, risks, tables = TermSearch(thresholds, teacher, max_variables), sigmoid(teacher), []
    for terms in map(search.best, sizes):
        points = search_points(thresholds.indicators(terms), search.weights(terms), risks, max_points)
        tables.append(thresholds.fold(terms, points))
    return tables


class ScoreTableClassifier(PointsClassifier):
    """A table of up to `terms` thresholds, each adding from 1 to `max_points` points.

    Every column's points fall, rise or form a U, with a band that scores 0. `columns` adds what is known
    about each: its direction, its normal range and how round its cut-points must be.
    """

    def __init__(
        self,
        terms: int = DEFAULT_TERMS,
        *,
        max_variables: int | None = None,
        max_points: int = 5,
        columns: Sequence[Column] | None = None,
        cv: int | None = 3,
        random_state: int | None = 0,
    ) -> None:
        self.terms = terms
        self.max_variables = max_variables
        self.max_points = max_points
        self.columns = columns
        self.cv = cv
        self.random_state = random_state

    def _learn(
        self, matrix: Matrix, labels: Floats, columns: Sequence[Column], sizes: Sequence[int]
    ) -> list[dict[int, Bands]]:
        teacher = teach(matrix, labels, columns, check_random_state(self.random_state).randint(1 << 30))
        thresholds = Thresholds(matrix, columns, believable_sides)
        return search_tables(thresholds, teacher, sizes, self.max_variables, self.max_points)


def learner(settings: Settings) -> ScoreTableClassifier:
    return ScoreTableClassifier(
        settings.terms or DEFAULT_TERMS, max_variables=settings.max_variables, random_state=settings.seed
    )


def fit(examples: Examples, settings: Settings) -> Fit:
    return fit_table(learner(settings), examples, settings)
