"""django-axes counts wrong passwords by username. Wrong codes join the same count."""

from axes.attempts import get_cool_off_threshold
from axes.handlers.proxy import AxesProxyHandler
from axes.models import AccessAttempt
from django.conf import settings
from django.contrib.auth.signals import user_login_failed
from django.db.models import Sum
from django.http import HttpRequest

from apps.accounts.models import User


def is_locked(request: HttpRequest, user: User) -> bool:
    return AxesProxyHandler.is_locked(request, {"username": user.username})


def count_wrong_code(request: HttpRequest, user: User) -> None:
    user_login_failed.send(
        __name__, credentials={"username": user.username, "wrong": "code"}, request=request
    )


def locked_usernames() -> set[str]:
    recent = AccessAttempt.objects.filter(attempt_time__gte=get_cool_off_threshold())
    totals = recent.values("username").annotate(failures=Sum("failures_since_start"))
    return {str(row["username"]) for row in totals.filter(failures__gte=settings.AXES_FAILURE_LIMIT)}


def forget_old_attempts() -> None:
    AccessAttempt.objects.filter(attempt_time__lt=get_cool_off_threshold()).delete()
