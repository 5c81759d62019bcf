"""A site that other computers can reach does not start with unsafe settings."""

from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.core import checks

from ml.errors import InputError

_IN_OUR_WORDS = {
    "security.W009": "ICUWEB_SECRET_KEY must be 50 or more random characters.",
    "security.W018": "ICUWEB_DEBUG must be off, since its pages show patients' data to anyone.",
}


@checks.register(checks.Tags.security, deploy=True)
def broker_has_a_password(**_: Any) -> list[checks.CheckMessage]:
    if settings.BROKER_IS_DATABASE or urlsplit(settings.CELERY_BROKER_URL).password:
        return []
    problem = "ICUWEB_BROKER_URL must have a password, since whoever reaches the broker commands the workers."
    return [checks.Warning(problem, id="icuweb.W001")]


def refuse_unsafe_settings() -> None:
    """The security part of `check --deploy`, with every warning fatal."""
    if not settings.HOST_NAME:
        return
    found = checks.run_checks(tags=[checks.Tags.security], include_deployment_checks=True)
    problems = [
        _IN_OUR_WORDS.get(problem.id or "", str(problem.msg))
        for problem in found
        if problem.is_serious(checks.WARNING) and not problem.is_silenced()
    ]
    if problems:
        raise InputError(f"These settings are unsafe in production. {' '.join(problems)}")
