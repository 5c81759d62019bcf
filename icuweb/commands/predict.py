"""Print each stay's risk as CSV. A risk that cannot be known is left blank."""

import argparse

from icuweb.commands._files import add_file_arguments, records_in, write_csv
from icuweb.commands._models import model_named


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a trained model's name, or starter:OUTCOME")
    add_file_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    write_csv(map(model_named(arguments.model).predict, records_in(arguments)))
