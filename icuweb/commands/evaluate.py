"""Judge a model on a dataset, leaving out the patients it was trained on, and print JSON."""

import argparse
import json

from icuweb.commands._models import model_named
from icuweb.runtime import database


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a trained model's name, or starter:OUTCOME")
    parser.add_argument("--dataset", metavar="NAME", required=True)


def run(arguments: argparse.Namespace) -> None:
    with database():
        from apps.patients.models import Dataset
        from apps.patients.reading import dataset_parts
        from ml.models.validation import validate

        parts = dataset_parts(Dataset.objects.named(arguments.dataset))
        print(json.dumps(validate(model_named(arguments.model), parts), indent=2))
