"""Train a model: judge it on patients held out, then refit it on all of them."""

import argparse
import json

from icuweb.commands._files import say
from icuweb.commands._models import add_short_stays_argument
from icuweb.runtime import database


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("outcome", metavar="OUTCOME")
    parser.add_argument("--dataset", metavar="NAME", required=True)
    parser.add_argument("--name", metavar="MODEL", required=True)
    parser.add_argument("--method", metavar="M", default="best")
    parser.add_argument("--terms", metavar="K", type=int, help="the number of thresholds in a score table")
    parser.add_argument("--max-variables", metavar="N", type=int, help="the most that a score table may read")
    add_short_stays_argument(parser)
    parser.add_argument("--json", action="store_true", help="print the whole report as JSON, not a summary")


def run(arguments: argparse.Namespace) -> None:
    with database():
        from apps.accounts import audit
        from apps.patients.models import Dataset
        from apps.registry.training import model_train
        from ml.evaluation.text import as_text
        from ml.learners.method import Settings

        version = model_train(
            name=arguments.name,
            outcome=arguments.outcome,
            dataset=Dataset.objects.named(arguments.dataset),
            settings=Settings(
                method=arguments.method,
                terms=arguments.terms,
                max_variables=arguments.max_variables,
                short_stays=arguments.short_stays,
            ),
            actor=audit.COMMAND_LINE,
            say=say,
        )
        report, status = version.contents.report, version.validation_status
        if arguments.json:
            print(json.dumps({"model": str(version), "status": status, **report}))
        else:
            print(f"{version}: {version.outcome} by {arguments.method}. {status}.\n\n{as_text(report)}")
        say("Stored as a candidate. The whole report is on the site, under Models.")
