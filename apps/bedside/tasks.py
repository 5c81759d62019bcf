"""No task takes arguments: each finds its work in the database, so a lost or doubled message is harmless."""

import time

from celery import current_app, shared_task

from apps.bedside import rates, scoring

# A busy ward always has more to score, and the other tasks on this queue need their turn.
_TURN_SECONDS = 3


@shared_task(name="bedside.score")
def score() -> None:
    until = time.monotonic() + _TURN_SECONDS
    while time.monotonic() < until and scoring.batch_score():
        # For an idle worker to join in, or for this one to carry on.
        current_app.send_task("bedside.score")


@shared_task(name="bedside.tick")
def tick() -> None:
    if rates.rates_are_due():
        update_rates.apply_async(queue="jobs")
    score()


@shared_task(name="bedside.update_rates")
def update_rates() -> None:
    if rates.rates_are_due():
        rates.rates_update()
