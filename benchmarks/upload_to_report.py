"""From files to a stored model and its report, for Challenge 2012's 8,000 stays and for ten times as many.

It calls the services that the upload and training workers call, on a scratch database, with the default
method. The larger input is the open data with every patient copied under new identifiers, so it says
nothing about accuracy. The comparison with the model in use follows the report and is timed apart.

    uv run python benchmarks/upload_to_report.py [--data DIR] [--sizes 1 10]
"""

import argparse
import os
import resource
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from import_speed import OPEN_DATA, copy_challenge

from icuweb.runtime import database

OUTCOME = "hospital-death-48h"


@contextmanager
def timed(step: str) -> Iterator[None]:
    clock, cpu = time.perf_counter(), time.process_time()
    yield
    print(
        f"  {step}: {time.perf_counter() - clock:.1f} s ({time.process_time() - cpu:.1f} s of CPU)",
        flush=True,
    )


def upload_to_report(name: str, paths: list[Path]) -> None:
    from apps.intake.services import files_import
    from apps.patients.models import Dataset
    from apps.registry import tasks
    from apps.registry.models import Comparison
    from apps.registry.runs import run_request
    from ml.learners.method import Settings
    from ml.sources.files import open_files

    with timed("upload to report"):
        with timed("import"), open_files(paths) as files:
            files_import(dataset_name=name, files=files, mapping=None, actor="benchmark")
        dataset = Dataset.objects.named(name)
        with timed("training and report"):
            run = run_request(
                name=name, outcome=OUTCOME, dataset=dataset, settings=Settings(), actor="benchmark"
            )
            tasks.train(run.pk)
    with timed("comparison"):
        tasks.compare(Comparison.objects.get(version__run=run).pk)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    print(f"  {dataset.stays.count():,} stays; peak memory {peak:,} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=OPEN_DATA)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1, 10])
    arguments = parser.parse_args()
    folder = arguments.data / "physionet2012"
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch).chmod(0o711)
        os.environ.update(ICUWEB_HOME=f"{scratch}/home", DATABASE_URL="")
        with database():
            from apps.registry.services import starters_install

            starters_install()
            for size in arguments.sizes:
                paths = sorted(folder.iterdir())
                if size > 1:
                    paths = [Path(scratch, str(size))]
                    paths[0].mkdir()
                    # Set A is half of the 8,000.
                    copy_challenge(folder, paths[0], 2 * size)
                print(f"{size} × 8,000 stays")
                upload_to_report(f"size {size}", paths)


if __name__ == "__main__":
    main()
