"""Compare ways of learning a readmission outcome, by cross-validation and on a test split."""

import argparse
import json
from pathlib import Path
from typing import Any

from icuweb.commands._files import records_in, say
from icuweb.commands._models import add_short_stays_argument
from icuweb.runtime import database
from ml.discharge.recipes import BEST, PARTS, STANDARD, Contest
from ml.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("outcome", metavar="OUTCOME")
    parser.add_argument("paths", metavar="PATH", nargs="*", type=Path, help="files, in place of --dataset")
    parser.add_argument("--mapping", metavar="FILE", type=Path, help="how to read tables in another layout")
    parser.add_argument("--dataset", metavar="NAME")
    parts = "; ".join(", ".join(names) for names in PARTS.values())
    parser.add_argument(
        "--recipe",
        metavar="R",
        action="append",
        help=f"{BEST}, or parts joined by + ({parts}). May be repeated; default: a set that uses every part",
    )
    parser.add_argument("--repeats", metavar="N", type=int, default=Contest.repeats)
    parser.add_argument("--folds", metavar="K", type=int, default=Contest.folds)
    add_short_stays_argument(parser)
    parser.add_argument("--json", action="store_true", help="print JSON with every interval, not a table")


def run(arguments: argparse.Namespace) -> None:
    from ml.discharge.leaderboard import leaderboard
    from ml.outcomes.registry import find_outcome

    if bool(arguments.paths) == bool(arguments.dataset):
        raise InputError("Give either files or --dataset.")
    outcome, recipes = find_outcome(arguments.outcome), tuple(arguments.recipe or STANDARD)
    contest = Contest(recipes, arguments.repeats, arguments.folds, arguments.short_stays)
    if arguments.paths:
        result = leaderboard(outcome, records_in(arguments), contest, say)
    else:
        with database():
            from apps.patients.models import Dataset
            from apps.patients.reading import dataset_parts

            result = leaderboard(
                outcome, dataset_parts(Dataset.objects.named(arguments.dataset)), contest, say
            )
    print(json.dumps(result) if arguments.json else _as_text(result))


def _as_text(result: dict[str, Any]) -> str:
    from ml.evaluation.wording import interval, number

    training, test = result["training"], result["test"]
    lines = [
        ("Recipe", "AUROC", "95% interval", "No limits", "AUPRC", "Brier", "Mean risk", "Test AUROC")
    ] + [
        (
            row["recipe"],
            number(row["auroc"]["value"]),
            interval(row["auroc"]),
            *(number(row[key]) for key in ("auroc_without_limits", "auprc", "brier", "mean_risk")),
            number(row["test_auroc"]["value"]),
        )
        for row in result["rows"]
    ]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    heading = (
        f"{result['repeats']} × {result['folds']} folds of {training['stays']:,} stays with "
        f"{training['events']:,} events (rate {result['rate']:.3f}); tested on {test['stays']:,} more with "
        f"{test['events']:,}.\n"
    )
    return "\n".join([heading, *("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)])
