"""Retrain the starter models that ship in the package, on open data from PhysioNet."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from icuweb.commands._files import say
from ml.errors import InputError
from ml.models.starters import FOLDER

_OUTCOMES = ("hospital-death-24h", "hospital-death-48h", "one-year-death")
# Each source's folder, with its files and the starters that learn from it.
_SOURCES = {
    "physionet2012": (
        ("set-a.tar.gz", "set-b.tar.gz", "Outcomes-a.txt", "Outcomes-b.txt"),
        [outcome + kind for kind in ("", "-table") for outcome in _OUTCOMES],
    ),
    "physionet2019": (("training_setA.tar.gz", "training_setB.tar.gz"), ["sepsis-onset"]),
    "eicu": (("eicu-demo", "eicu-demo-extra/hourly.csv.gz"), ["readmission-7d", "readmission-or-death-7d"]),
}
NAMES = [name for _, names in _SOURCES.values() for name in names]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder",
        metavar="DATA_FOLDER",
        type=Path,
        help="; ".join(f"{source}/ with {', '.join(files)}" for source, (files, _) in _SOURCES.items()),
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

    wanted = [
        (_paths(arguments.folder, source, files), chosen)
        for source, (files, names) in _SOURCES.items()
        if (chosen := [name for name in names if name in arguments.only])
    ]
    arguments.output.mkdir(parents=True, exist_ok=True)
    for paths, names in wanted:
        parts = list(read_records(paths))
        for name in names:
            say(f"Training starter:{name}.")
            trained = train_starter(name, parts)
            path = save_starter(name, trained, arguments.output)
            print(f"{path}: AUROC {trained.model.card['performance']['auroc']:.3f} on the patients held out")


def _paths(folder: Path, source: str, files: Sequence[str]) -> list[Path]:
    paths = [(folder / source if (folder / source).is_dir() else folder) / name for name in files]
    if absent := [path.name for path in paths if not path.exists()]:
        raise InputError(f"{folder} lacks {', '.join(absent)} of {source}; get them from PhysioNet.")
    return paths
