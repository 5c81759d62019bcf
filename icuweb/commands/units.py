"""Compare units' hospital deaths with those expected from their case mix, as CSV.

The columns are unit,stays,observed,expected,smr,low,high,flag. `low` and `high` are the ratio's exact 95%
interval, and `flag` is high or low outside the 99.8% funnel limits.
"""

import argparse
import sys

from icuweb.commands._files import say, write_csv
from icuweb.runtime import database


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--dataset", metavar="NAME", required=True)
    parser.add_argument("--by", choices=("unit", "hospital"), default="unit")
    parser.add_argument(
        "--risk-model",
        choices=("case-mix", "saps2"),
        default="case-mix",
        help="where expected deaths come from (default: case-mix)",
    )
    parser.add_argument("--unknown", action="store_true", help="list the stays with no outcome instead")


def run(arguments: argparse.Namespace) -> None:
    with database():
        from apps.patients.models import Dataset
        from apps.patients.reading import dataset_parts
        from ml.spreadsheets import inert
        from ml.units.admissions import UNKNOWN, icu_stays, with_expected
        from ml.units.funnel import FEWEST_EXPECTED
        from ml.units.ratios import mortality_ratios

        dataset = Dataset.objects.named(arguments.dataset)
        stays, total = icu_stays(dataset_parts(dataset)), dataset.stays.count()
    unknown = stays.filter(UNKNOWN).select("stay_id", "hospital", "unit")
    if arguments.unknown:
        write_csv([unknown])
        return
    stays = with_expected(stays)
    if arguments.risk_model == "saps2":
        stays = stays.with_columns(expected="expected_classic")
    table = mortality_ratios(stays, by_hospital=arguments.by == "hospital")
    notes = {
        "Stays in step-down units, left out": total - stays.height,
        "Later stays of a hospital admission, left out": (~stays["opens"]).sum(),
        "Admissions with no outcome, left out (--unknown lists them)": unknown.height,
        f"Too few to judge, with under {FEWEST_EXPECTED} expected deaths": (
            table["expected"] < FEWEST_EXPECTED
        ).sum(),
    }
    for note, number in notes.items():
        if number:
            say(f"{note}: {number:,}")
    sys.stdout.write(inert(table).write_csv(float_precision=4))
