"""Print as CSV which stays an outcome includes, why the others are left out, and each label."""

import argparse

from icuweb.commands._files import add_file_arguments, records_in, write_csv
from icuweb.commands._models import add_short_stays_argument


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("outcome", metavar="OUTCOME")
    add_file_arguments(parser)
    add_short_stays_argument(parser)


def run(arguments: argparse.Namespace) -> None:
    import polars as pl

    from ml.outcomes.registry import find_outcome

    outcome = find_outcome(arguments.outcome).under({"short_stays": arguments.short_stays})
    included = pl.col("reason").is_null().cast(pl.Int8).alias("included")
    cohort = outcome.judge(pl.concat(map(outcome.candidates, records_in(arguments))))
    write_csv([cohort.select("stay_id", included, "reason", "label")])
