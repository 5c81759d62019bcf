"""File-to-database import against Django's `bulk_create`, and how time and memory grow with size.

Each import runs in a fresh process on a scratch database. Its time covers unpacking, parsing, checking,
storing, the quality report and the commit. `bulk_create` is timed on values already parsed and checked,
one indexed row each. Larger inputs are the open data with every patient copied under new identifiers.

    uv run python benchmarks/import_speed.py [--data DIR] [--sizes 1 10] [--sources NAME...]
"""

import argparse
import gzip
import io
import os
import resource
import shutil
import sys
import tarfile
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from multiprocessing import get_context
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from icuweb.runtime import database

OPEN_DATA = Path(os.environ.get("ICUWEB_OPEN_DATA", Path(__file__).resolve().parents[2] / "shared" / "data"))
BASELINE_ROWS = 200_000
TITLES = ("rows read", "stored", "peak MB", "seconds", "CPU seconds", "speed-up")
IDENTIFIERS = "^(?i)(subject_id|hadm_id|(icu)?stay_id|patient(unit|healthsystem)stayid|uniquepid)$"


class Run(NamedTuple):
    read: int
    stored: int
    seconds: float
    cpu_seconds: float
    peak_megabytes: float


def copy_challenge(folder: Path, target: Path, copies: int) -> None:
    with tarfile.open(folder / "set-a.tar.gz") as archive:
        records = {m.name: stream.read() for m in archive if (stream := archive.extractfile(m))}
    header, *outcomes = (folder / "Outcomes-a.txt").read_text().splitlines()
    prefixes = [str(copy + 1) for copy in range(copies)]
    (target / "Outcomes.txt").write_text(
        "\n".join([header, *(p + row for p in prefixes for row in outcomes)])
    )
    with tarfile.open(target / "set.tar.gz", "w:gz", compresslevel=1) as archive:
        for prefix in prefixes:
            for name, record in records.items():
                copied = record.replace(b"RecordID,", f"RecordID,{prefix}".encode())
                member = tarfile.TarInfo(f"{prefix}/{name}")
                member.size = len(copied)
                archive.addfile(member, io.BytesIO(copied))


def copy_tables(folder: Path, target: Path, copies: int) -> None:
    import polars as pl

    from ml.sources.files import open_files
    from ml.sources.reading import recognise

    with open_files([folder]) as files:
        for file in recognise(files).files:
            table = pl.read_csv(file.read(), infer_schema=False)
            with gzip.open(target / file.basename, "wb", compresslevel=1) as stream:
                for copy in range(copies if table.select(IDENTIFIERS).width else 1):
                    copied = table.with_columns(pl.col(IDENTIFIERS) + f"{copy:03}")
                    stream.write(copied.write_csv(include_header=copy == 0).encode())


SOURCES = {
    "physionet2012": copy_challenge,
    "mimic-iv-demo": copy_tables,
    "mimic-iii-demo": copy_tables,
    "eicu-demo": copy_tables,
}


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def import_files(folder: Path) -> Run:
    with database():
        from apps.accounts import audit
        from apps.intake.services import files_import
        from ml.sources.files import open_files

        start, cpu = time.perf_counter(), time.process_time()
        with open_files([folder]) as files:
            receipt = files_import(
                dataset_name=folder.name, files=files, mapping=None, actor=audit.COMMAND_LINE
            )
        seconds, cpu = time.perf_counter() - start, time.process_time() - cpu
    tally = receipt.delivery.report["tallies"]["measurements"]
    return Run(tally["read"], tally["stored"], seconds, cpu, peak_megabytes())


def bulk_create(folder: Path) -> Run:
    """Only the first values are stored, and a small index flatters it."""
    import polars as pl

    from ml.sources.reading import read_records

    values = next(read_records([folder])).measurements.head(BASELINE_ROWS)
    rows = values.with_columns(pl.col("stay_id").to_physical()).to_dicts()
    with database():
        from django.db import connection, models, transaction

        class Row(models.Model):  # noqa: DJ008
            stay_id = models.BigIntegerField()
            variable = models.TextField()
            time = models.DateTimeField()
            available_at = models.DateTimeField()
            value = models.FloatField()
            objects: ClassVar[models.Manager["Row"]]

            class Meta:
                app_label = "benchmark"
                indexes = [models.Index(fields=["stay_id", "variable", "time"], name="benchmark_row_lookup")]

        with connection.schema_editor() as editor:
            editor.create_model(Row)
        start, cpu = time.perf_counter(), time.process_time()
        with transaction.atomic():
            Row.objects.bulk_create((Row(**row) for row in rows), batch_size=5000)
        return Run(
            len(rows), len(rows), time.perf_counter() - start, time.process_time() - cpu, peak_megabytes()
        )


def in_fresh_process(function: Callable[..., Any], *arguments: object) -> Any:
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def show(name: str, run: Run, baseline: Run) -> None:
    """The speed-up counts only values stored, though most rows that MIMIC gives to read are unmapped."""
    speed_up = (run.stored / run.seconds) / (baseline.stored / baseline.seconds)
    counts = (f"{count:>12,.0f}" for count in (run.read, run.stored, run.peak_megabytes))
    print(
        f"{name:<20}", *counts, *(f"{x:>12.1f}" for x in (run.seconds, run.cpu_seconds, speed_up)), flush=True
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, default=OPEN_DATA)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1, 10])
    parser.add_argument("--sources", nargs="+", choices=SOURCES, default=list(SOURCES))
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        # The server may run as another user, who must be able to reach its folder.
        Path(scratch).chmod(0o711)
        os.environ.update(ICUWEB_HOME=f"{scratch}/home", DATABASE_URL="")
        with database():
            baseline = in_fresh_process(bulk_create, arguments.data / "physionet2012")
            print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}. CPU time leaves out PostgreSQL's.")
            print(f"{'':<20}", *(f"{title:>12}" for title in TITLES))
            show("bulk_create", baseline, baseline)
            for source, size in product(arguments.sources, arguments.sizes):
                folder = Path(scratch, f"{source}-{size}")
                folder.mkdir()
                in_fresh_process(SOURCES[source], arguments.data / source, folder, size)
                show(f"{source} ×{size}", in_fresh_process(import_files, folder), baseline)
                shutil.rmtree(folder)


if __name__ == "__main__":
    main()
