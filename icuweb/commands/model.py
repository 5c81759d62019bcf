"""Export a model as one file for another hospital, or import one as a candidate."""

import argparse
from pathlib import Path

from icuweb.commands._files import say
from icuweb.runtime import database


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", choices=("export", "import"))
    parser.add_argument("model", metavar="MODEL", help="the model's name here")
    parser.add_argument("file", metavar="FILE", type=Path)


def run(arguments: argparse.Namespace) -> None:
    with database():
        from apps.accounts import audit
        from apps.registry.models import ModelVersion
        from apps.registry.sharing import model_export, model_import
        from ml.sharing.files import MOST_BYTES

        if arguments.action == "export":
            version = ModelVersion.objects.named(arguments.model)
            content = model_export(version=version, actor=audit.COMMAND_LINE)
            with arguments.file.open("xb") as file:
                file.write(content)
            say(f"Exported {version}.")
        else:
            with arguments.file.open("rb") as file:
                content = file.read(MOST_BYTES + 1)
            version = model_import(name=arguments.model, content=content, actor=audit.COMMAND_LINE)
            say(f"Stored {version} as a candidate. Check it on your own patients, under Models.")
