"""Find a patient, export their record, or erase it."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING
from uuid import UUID

from icuweb.commands._files import say
from icuweb.runtime import database
from ml.errors import InputError

if TYPE_CHECKING:
    from apps.privacy.subjects import Subject


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(metavar="ACTION", required=True)
    # An argument would be left in the shell's history.
    find = actions.add_parser(
        "find", help="read an identifier from standard input and list its records' keys"
    )
    find.set_defaults(act=_find)

    export = actions.add_parser("export", help="write a record as a zip file")
    export.add_argument("key", metavar="KEY", type=UUID)
    export.add_argument("file", metavar="FILE", type=Path)
    export.set_defaults(act=_export)

    erase = actions.add_parser("erase", help="erase records for good")
    erase.add_argument("keys", metavar="KEY", nargs="+", type=UUID)
    erase.add_argument("--yes", action="store_true", help="do not ask for confirmation")
    erase.set_defaults(act=_erase)

    again = actions.add_parser("erase-again", help="erase the patients that a restore has brought back")
    again.add_argument("file", metavar="FILE", nargs="?", type=Path, help="default: the home's erasures.txt")
    again.set_defaults(act=_erase_again)


def run(arguments: argparse.Namespace) -> None:
    with database():
        arguments.act(arguments)


def _find(_: argparse.Namespace) -> None:
    from apps.accounts import audit
    from apps.privacy.subjects import look_up_record, subjects_known_as

    found = subjects_known_as(_answer("Patient, admission or stay identifier:"))
    look_up_record(subjects=found, actor=audit.COMMAND_LINE)
    if not found:
        raise InputError("No dataset has this identifier.")
    print(*map(_described, found), sep="\n")


def _export(arguments: argparse.Namespace) -> None:
    from apps.accounts import audit
    from apps.privacy.export import subject_export

    [subject] = _subjects([arguments.key])
    arguments.file.touch(mode=0o600, exist_ok=False)
    arguments.file.write_bytes(subject_export(subject=subject, actor=audit.COMMAND_LINE))


def _erase(arguments: argparse.Namespace) -> None:
    from apps.accounts import audit
    from apps.privacy.erasing.services import subject_erase

    subjects = _subjects(arguments.keys)
    if not arguments.yes:
        say("\n".join(map(_described, subjects)))
        if _answer("This cannot be undone, and discards unfinished uploads. Type ERASE to go on:") != "ERASE":
            raise InputError("Nothing was erased.")
    for subject in subjects:
        subject_erase(subject=subject, actor=audit.COMMAND_LINE)
        print(f"Erased {subject.key}.")


def _erase_again(arguments: argparse.Namespace) -> None:
    from apps.accounts import audit
    from apps.privacy.erasing.services import erasures_repeat

    print(f"Erased again: {erasures_repeat(actor=audit.COMMAND_LINE, listed_in=arguments.file)}")


def _subjects(keys: list[UUID]) -> "list[Subject]":
    from apps.privacy.subjects import subjects_with_keys

    found = subjects_with_keys(set(keys))
    for key in set(keys).difference(*(subject.keys for subject in found)):
        raise InputError(f"No record has the key {key}; `icuweb patient find` lists keys.")
    return found


def _described(subject: "Subject") -> str:
    from django.utils.timezone import localtime

    stays = [
        f"  stay {stay.source_id!r} in {stay.unit.name!r}, admitted {localtime(stay.admitted_at):%d %b %Y}"
        for stay in subject.stays
    ]
    who = " ".join(repr(text) for text in (subject.name, subject.identifier) if text)
    lines = stays or ["  no stay; only rows set aside, file names or training lists"]
    return "\n".join([f"{subject.key}  {who} in the dataset {subject.dataset.name!r}", *lines])


def _answer(question: str) -> str:
    say(question)
    return sys.stdin.readline().strip()
