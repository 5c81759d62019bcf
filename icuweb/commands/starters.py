"""Retrain the starter models that ship in the package, on PhysioNet Challenge 2012 sets A and B."""

import argparse
from pathlib import Path

from icuweb.commands._files import say
from ml.errors import InputError
from ml.models.starters import FOLDER

_OUTCOMES = ("hospital-death-24h", "hospital-death-48h", "one-year-death")
NAMES = [outcome + kind for kind in ("", "-table") for outcome in _OUTCOMES]
_FILES = ("set-a.tar.gz", "set-b.tar.gz", "Outcomes-a.txt", "Outcomes-b.txt")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder",
        metavar="DATA_FOLDER",
        type=Path,
        help=f"holds {', '.join(_FILES)}, or has them in physionet2012/",
    )
    parser.add_argument(
        "--only", metavar="NAME", nargs="+", choices=NAMES, default=NAMES, help=f"some of {', '.join(NAMES)}"
    )
    parser.add_argument(
        "--output", metavar="DIR", type=Path, default=FOLDER, help="default: the package itself"
    )


def run(arguments: argparse.Namespace) -> None:
    from ml.models.starter_training import save_starter, train_starter
    from ml.sources.reading import read_records

    nested = arguments.folder / "physionet2012"
    paths = [(nested if nested.is_dir() else arguments.folder) / name for name in _FILES]
    if absent := [path.name for path in paths if not path.is_file()]:
        raise InputError(
            f"{arguments.folder} lacks {', '.join(absent)}; get them from PhysioNet Challenge 2012."
        )
    arguments.output.mkdir(parents=True, exist_ok=True)
    parts = list(read_records(paths))
    for name in arguments.only:
        say(f"Training starter:{name}.")
        trained = train_starter(name, parts)
        path = save_starter(name, trained, arguments.output)
        print(f"{path}: AUROC {trained.model.card['performance']['auroc']:.3f} on the patients held out")
