import argparse
from typing import TYPE_CHECKING

from icuweb.runtime import database
from ml.errors import InputError
from ml.models.starters import PREFIX, starter_files

if TYPE_CHECKING:
    from ml.models.model import RiskModel


def model_named(name: str) -> "RiskModel":
    """A stored model's latest version, or a starter, which needs no database."""
    from ml.models.model import RiskModel

    if name.startswith(PREFIX):
        starters = starter_files()
        if name not in starters:
            raise InputError(f"There is no {name}; the starters are {', '.join(starters)}.")
        return RiskModel.from_bytes(starters[name].read_bytes())
    with database():
        from apps.registry.models import ModelVersion
        from apps.registry.services import load_model

        return load_model(ModelVersion.objects.named(name))


def add_short_stays_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--short-stays", action="store_true", help="for the readmission outcomes: keep ICU stays under 24 h"
    )
