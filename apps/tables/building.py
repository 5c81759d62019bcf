"""The builder's work on a stored dataset. Only workers import this: it loads the learners."""

from collections.abc import Iterable

from django.db import transaction

from apps.patients.reading import dataset_parts
from apps.registry.models import TrainingRun
from apps.registry.runs import failures_recorded, run_log, run_start, unfinished
from apps.registry.training import run_carry_out
from apps.tables.models import Build, BuildRows, Draft
from ml.learners.method import Settings
from ml.models.training import Trained
from ml.outcomes.registry import find_outcome
from ml.records import Records
from ml.tables.building import Say, explore, finalise


def build_carry_out(*, build: Build) -> None:
    if not run_start(run=build):
        return
    with failures_recorded(build):
        found = explore(
            find_outcome(build.outcome),
            dataset_parts(build.dataset),
            Settings(**build.settings),
            build.variable_set,
            lambda text: run_log(run=build, message=text),
        )
        with transaction.atomic():
            if unfinished(build).update(state=Build.State.FINISHED, findings=found.findings):
                BuildRows.objects.create(build=build, workbench=found.workbench.to_bytes(), split=found.split)


def final_test_carry_out(*, run: TrainingRun) -> None:
    draft, build = run.draft, run.draft.build

    def test(parts: Iterable[Records], say: Say) -> Trained:
        outcome, settings = find_outcome(run.outcome), Settings(**run.settings)
        trained = finalise(draft.table, outcome, parts, settings, build.variable_set, build.rows.split, say)
        trained.model.card["details"]["changes"] = _changes_since_search(draft)
        if looks := _earlier_looks(build):
            trained.report["cautions"].append(
                f"This is table number {looks + 1} to face the final test for this dataset and outcome. "
                "If it was chosen after seeing the others' results, these figures flatter it."
            )
        return trained

    run_carry_out(run=run, make=test)


def _changes_since_search(draft: Draft) -> list[str]:
    return [*_changes_since_search(draft.parent), *draft.changes] if draft.parent else []


def _earlier_looks(build: Build) -> int:
    same_patients = Draft.objects.filter(build__dataset=build.dataset, build__outcome=build.outcome)
    return same_patients.filter(final_test__state=TrainingRun.State.FINISHED).count()
