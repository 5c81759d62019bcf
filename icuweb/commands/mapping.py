"""Suggest a mapping for some tables, as JSON to edit and give to `import --mapping`."""

import argparse
import json
import sys
from pathlib import Path

from ml.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", metavar="PATH", nargs="+", type=Path, help="a file, folder or archive")


def run(arguments: argparse.Namespace) -> None:
    from ml.sources.files import open_files
    from ml.sources.reading import native_source
    from ml.sources.tabular.recognition import suggest_mapping

    with open_files(arguments.paths) as files:
        if native := native_source(files, "UTC"):
            raise InputError(f"These files are {native.format}, which is imported without a mapping.")
        suggestion = suggest_mapping(files)
    print(json.dumps(suggestion.mapping.document(), indent=2, ensure_ascii=False))
    for question in suggestion.questions():
        print("To settle:", question.text, question.fix, file=sys.stderr)
