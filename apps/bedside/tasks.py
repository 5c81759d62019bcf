"""No task takes arguments: each finds its work in the database, so a lost or doubled message is harmless."""

from celery import shared_task

from apps.bedside import rates, scoring


@shared_task(name="bedside.score")
def score() -> None:
    scoring.ward_score()


@shared_task(name="bedside.tick")
def tick() -> None:
    if rates.rates_are_due():
        update_rates.apply_async(queue="jobs")
    scoring.ward_score()


@shared_task(name="bedside.update_rates")
def update_rates() -> None:
    if rates.rates_are_due():
        rates.rates_update()
