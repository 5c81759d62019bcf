"""Load files into a dataset, or add to it, and print the quality report."""

import argparse
from collections.abc import Iterator
from typing import Any

from icuweb.commands._files import add_file_arguments, mapping_in, say
from icuweb.runtime import database

_LISTED = 15


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_file_arguments(parser)
    parser.add_argument("--dataset", metavar="NAME", required=True, help="`live` is the ward's own")


def run(arguments: argparse.Namespace) -> None:
    from ml.sources.files import open_files

    with open_files(arguments.paths) as files, database():
        from apps.accounts import audit
        from apps.intake.services import files_import

        delivery, repeated = files_import(
            dataset_name=arguments.dataset,
            files=files,
            mapping=mapping_in(arguments),
            actor=audit.COMMAND_LINE,
        )
        if repeated:
            say("The dataset already has these files; nothing changed.")
        print(f"Dataset {delivery.dataset.name}: {delivery.format}, {delivery.report['file_count']:,} files")
        print(*_report_lines(delivery.report), sep="\n")


def _report_lines(report: dict[str, Any]) -> Iterator[str]:
    yield (
        f"{report['stays']:,} stays, {report['hospital_deaths']:,} ending in hospital death, "
        f"{report['hospital_outcome_unknown']:,} with that unknown"
    )
    yield f"\n{'Rows':<14}{'read':>13}{'stored':>13}{'duplicates':>13}{'set aside':>13}{'unmapped':>13}"
    for table, tally in report["tallies"].items():
        counts = (tally[name] for name in ("read", "stored", "duplicates", "set_aside", "unmapped"))
        yield f"{table:<14}" + "".join(f"{count:>13,}" for count in counts)

    sections = {
        "Outcomes": [
            f"{o['name']}: {o['events']:,} of {o['stays']:,} eligible stays"
            for o in report["outcomes"]
            if o["stays"]
        ],
        "Set aside": [f"{r['rows']:>11,}  {r['name']}: {r['reason']}" for r in report["reasons"]],
        "Read on the scale their size shows": [
            f"{a['rows']:>11,}  {a['variable']} as {a['unit']}" for a in report["assumed_units"]
        ],
        "Unmapped": [f"{u['rows']:>11,}  {u['name']}" for u in report["unmapped"]],
        "Files not used": report["unused_files"],
    }
    for title, lines in sections.items():
        if lines:
            yield f"\n{title}" + (f" (the first {_LISTED})" if len(lines) > _LISTED else "")
            yield from (f"  {line}" for line in lines[:_LISTED])

    if report["variables"]:
        yield f"\n{'Variable':<32}{'values':>13}{'stays':>8}{'lowest':>10}{'median':>10}{'highest':>10}  unit"
    for v in report["variables"]:
        spread = "".join(f"{v[point]:>10g}" for point in ("min", "median", "max"))
        yield f"{v['name']:<32}{v['values']:>13,}{v['stays'] / report['stays']:>8.0%}{spread}  {v['unit']}"
