"""Print the classic scores of each stay's first 24 hours as CSV. A missing item earns no points."""

import argparse

from icuweb.commands._files import add_file_arguments, records_in, write_csv


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_file_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    from ml.clinical.scores.first_day import first_day_totals

    write_csv(map(first_day_totals, records_in(arguments)))
