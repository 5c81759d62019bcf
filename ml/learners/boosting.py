from typing import Any

import xgboost

from ml.working import stop_if_unwanted


def boost(parameters: dict[str, Any], data: xgboost.DMatrix, rounds: int) -> xgboost.Booster:
    """The trees that `xgboost.train` grows, with a chance to stop after each."""
    booster = xgboost.Booster(parameters, [data])
    for number in range(rounds):
        stop_if_unwanted()
        booster.update(data, number)
    return booster.reset()
