from celery import shared_task
from django.contrib.sessions.backends.db import SessionStore

from apps.accounts.lockout import forget_old_attempts


@shared_task(name="accounts.sweep")
def sweep() -> None:
    SessionStore.clear_expired()
    forget_old_attempts()
