"""Closing the last gap through which leaving out a test could lower the risk."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from ml.arrays import Floats
from ml.clinical.catalogue import variable
from ml.features.engine import Feature, Matrix
from ml.learners.shapes import is_lab
from ml.models.blend import RAMPS, Blend
from ml.models.requirements import columns_by_variable
from ml.models.terms import Term

_ENOUGH_STAYS = 4000
_WIDEST_SHIFT = 30


def charge_for_unmeasured(blend: Blend, features: Sequence[Feature], matrix: Matrix) -> Blend:
    """Adds to each missing lab just enough that hiding it does not lower the training stays' mean risk.

    A typical result is not enough for that, since a few very bad results raise risk more than many good
    ones lower it.
    """
    matrix = matrix[:: -(-len(matrix) // _ENOUGH_STAYS)]
    log_odds = blend.log_odds(matrix)
    charges = {}
    for name, columns in columns_by_variable(features).items():
        # A variable's fullest feature is empty only when it was not measured at all.
        fullest = min(columns, key=lambda column: np.isnan(matrix[:, column]).sum())
        has_it = ~np.isnan(matrix[:, fullest])
        if is_lab(variable(name)) and has_it.any():
            hidden = matrix[has_it]
            hidden[:, columns] = np.nan
            charges[fullest] = max(_shift(blend.log_odds(hidden), like=log_odds[has_it]), 0)

    amounts = np.array(list(charges.values()))
    return Blend(
        [*blend.terms, *(Term(column, [0, 1], [0, 0], unmeasured=1, monotone=True) for column in charges)],
        np.vstack([blend.weights, np.outer(amounts, np.eye(len(RAMPS))[0])]),
        np.append(blend.means, amounts * np.isnan(matrix[:, list(charges)]).mean(axis=0)),
        blend.trees,
    )


def _shift(log_odds: Floats, like: Floats) -> float:
    """What to add to some log-odds to give them the mean risk of others."""
    wanted = expit(like).mean()
    return brentq(lambda shift: expit(log_odds + shift).mean() - wanted, -_WIDEST_SHIFT, _WIDEST_SHIFT)
