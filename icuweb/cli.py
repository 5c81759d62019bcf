"""The `icuweb` command. Each module in icuweb/commands is one subcommand."""

import argparse
import importlib
import os
import pkgutil
import signal
import sys
from collections.abc import Sequence

from icuweb import commands
from icuweb.terminal import PlainText
from ml.errors import InputError


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="icuweb", description="Explained risk scores for intensive care units."
    )
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for found in pkgutil.iter_modules(commands.__path__):
        if found.name.startswith("_"):
            continue
        command = importlib.import_module(f"{commands.__name__}.{found.name}")
        description = command.__doc__ or ""
        subparser = subparsers.add_parser(
            found.name.removesuffix("_"),
            help=description.partition("\n")[0].replace("%", "%%"),
            description=description,
        )
        command.add_arguments(subparser)
        subparser.set_defaults(run=command.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = build_parser().parse_args(argv)
    from django.core.exceptions import ImproperlyConfigured

    sys.stdout, sys.stderr = PlainText(sys.stdout), PlainText(sys.stderr)
    # These unwind like Ctrl-C, so that the database and any children are stopped.
    signal.signal(signal.SIGINT, signal.default_int_handler)  # Shells have background jobs ignore it.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # Unless run under nohup.
        signal.signal(signal.SIGHUP, signal.default_int_handler)
    try:
        arguments.run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader has left, as `head` does. Python would complain when it flushes again on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except (InputError, ImproperlyConfigured, OSError) as error:
        print("icuweb:", *str(error).split(), file=sys.stderr)
        return 1
    return 0
