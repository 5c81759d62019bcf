"""A site's own columns may hold the answer. None is an input unless it passes here and is confirmed."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from sklearn.metrics import roc_auc_score

from ml.arrays import Floats
from ml.clinical.catalogue import SITE_PREFIX, variable
from ml.evaluation.metrics import rarer_count
from ml.features.asof import AsOf
from ml.features.engine import Feature
from ml.learners.method import Settings
from ml.models.examples import Examples
from ml.records import Records

# Whole severity scores rarely reach this.
IMPLAUSIBLE_ALONE = 0.85
SUSPICIOUS_LIFT = 0.05
UNCONFIRMED = "Nobody has confirmed that it is known at the moment of prediction."
_FEWEST_TO_SCREEN = 20
_COLUMNS_NAMED = 3
_OUTCOME_NAME = re.compile(
    r"death|dead(?! ?space)|mortality|deceased|readmi|outcome|length of stay|discharge"
    r"|\b(died|expired|alive|surviv\w*|(s|icu|hosp)?los|charges|costs?)\b"
)


@dataclass(frozen=True)
class Column:
    name: str
    label: str
    # Its AUROC with nothing else, if there are stays enough to tell.
    alone: float | None
    # Why no confirmation can make it an input; empty if one can.
    barred: str


@dataclass(frozen=True)
class Admitted:
    # Without the features of the columns left out.
    examples: Examples
    columns: list[Column]
    # The `label` and `reason` of each.
    left_out: list[dict[str, str]]


class LeakGuard:
    def __init__(self) -> None:
        self._recorded: Counter[str] = Counter()
        self._blocks: list[pl.DataFrame] = []

    def watch(self, records: Records, view: AsOf) -> None:
        names = [name for name in records.charted if name.startswith(SITE_PREFIX)]
        in_view = records.stays["stay_id"].is_in(view.moments["stay_id"].to_list()).to_numpy()
        for name in names:
            self._recorded[name] += int(in_view[np.unique(records.charted[name].stay)].sum())
        known = [pl.Series(name, Feature(name).values(view), nan_to_null=True) for name in names]
        self._blocks.append(view.moments.select("stay_id").with_columns(known))

    def screen(self, examples: Examples) -> list[Column]:
        """Judge every site column on these stays, which must not include those held out."""
        everyone = pl.concat(self._blocks, how="diagonal_relaxed")
        known = examples.stays.select("stay_id").join(everyone, on="stay_id", maintain_order="left")
        columns = []
        for name, recorded in sorted(self._recorded.items()):
            label, barred = variable(name).label, ""
            alone = _alone(known[name].to_numpy(), examples.labels)
            if _OUTCOME_NAME.search(re.sub(r"[\W_]+", " ", label.casefold())):
                barred = "Its name says that it is an outcome."
            elif recorded and everyone[name].count() < recorded / 2:
                barred = "It is mostly recorded after the moment of prediction."
            elif alone is not None and alone >= IMPLAUSIBLE_ALONE:
                barred = f"Alone it gives an AUROC of {alone:.2f}, too good for something known beforehand."
            columns.append(Column(name, label, alone, barred))
        return columns

    def admit(self, examples: Examples, is_training: np.ndarray, settings: Settings) -> Admitted:
        """Keep the columns that are confirmed and that pass on the training stays."""
        columns = self.screen(examples.rows(is_training))
        refused = {c.name: c for c in columns if c.barred or not settings.allows(c.name)}
        if refused:
            examples = examples.columns([f for f in examples.features if f.variable not in refused])
        left_out = [{"label": c.label, "reason": c.barred or UNCONFIRMED} for c in refused.values()]
        return Admitted(examples, [c for c in columns if c.name not in refused], left_out)


def group_warning(columns: Sequence[Column], with_them: float, without: float) -> str:
    """Given the held-out AUROC with these columns and without them."""
    if with_them - without <= SUSPICIOUS_LIFT:
        return ""
    telling = sorted(columns, key=lambda column: -(column.alone or 0))[:_COLUMNS_NAMED]
    return (
        f"Together the site's own columns lift the AUROC from {without:.3f} to {with_them:.3f}. They may "
        "hold what the standard inputs lack, such as a diagnosis, or some may be filled in later. Check when "
        f"each is recorded, starting with {', '.join(f'“{column.label[:100]}”' for column in telling)}."
    )


def _alone(values: Floats, labels: np.ndarray) -> float | None:
    """In either direction, and with blanks at either end: being filled in at all can give the answer away."""
    if rarer_count(labels) < _FEWEST_TO_SCREEN:
        return None
    ranked = (np.nan_to_num(values, nan=blank) for blank in (-1e35, 1e35))
    return max(0.5 + abs(float(roc_auc_score(labels, each)) - 0.5) for each in ranked)
