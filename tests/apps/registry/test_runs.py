import pytest

from apps.registry import tasks, training
from apps.registry.models import ModelVersion, TrainingRun
from apps.registry.runs import run_request, run_start
from ml.learners.method import Settings


@pytest.fixture
def request_run(make_dataset):
    dataset = make_dataset(30)
    return lambda: run_request(
        name="mine",
        outcome="one-year-death",
        dataset=dataset,
        settings=Settings("score-table", terms=2),
        actor="test",
    )


def carried_out(run):
    tasks.train(run.pk)
    return TrainingRun.objects.get(pk=run.pk)


def test_a_repeated_request_or_task_makes_one_model(request_run):
    run = request_run()
    assert request_run() == run
    assert carried_out(run).version == carried_out(run).version == ModelVersion.objects.get()
    assert request_run() != run


def test_an_interrupted_run_starts_again(request_run):
    run = request_run()
    run_start(run=run)
    run = carried_out(run)
    assert run.state == TrainingRun.State.FINISHED
    assert "Starting again" in run.log


def test_a_run_interrupted_twice_fails_visibly(request_run):
    run = request_run()
    run_start(run=run)
    run_start(run=run)
    run = carried_out(run)
    assert (run.state, run.version) == (TrainingRun.State.CRASHED, None)
    assert "stopped twice" in run.problem


def test_a_crash_is_shown_without_the_exceptions_text(request_run, monkeypatch):
    def crash(*_):
        raise ValueError("Jane Doe")

    monkeypatch.setattr(training, "train", crash)
    run = request_run()
    with pytest.raises(ValueError, match="Jane"):
        carried_out(run)
    run.refresh_from_db()
    assert run.state == TrainingRun.State.CRASHED
    assert "ValueError" in run.problem
    assert "Jane" not in run.problem + run.log


def test_the_command_prints_a_summary(run_icuweb, make_dataset):
    make_dataset(30)
    command = ["train", "one-year-death", "--dataset", "past", "--name", "mine", "--method", "score-table"]
    summary = run_icuweb(*command).stdout
    assert summary.startswith("mine v1: one-year-death by score-table. Tested on too few patients")
    assert "SAPS II" in summary
