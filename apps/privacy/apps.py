from typing import Any

from django.apps import AppConfig
from django.conf import settings
from django.db.models.signals import pre_save

from apps.privacy import logs


def _check_cohort(instance: Any, **_: Any) -> None:
    from apps.privacy.erasing.learning import refuse_if_erased

    if cohort := instance.snapshot.get("cohort"):
        refuse_if_erased(instance.version.dataset, cohort["stay_id"])


def _check_split(instance: Any, **_: Any) -> None:
    from apps.privacy.erasing.learning import refuse_if_erased

    refuse_if_erased(instance.build.dataset, [stay for stays in instance.split.values() for stay in stays])


class PrivacyConfig(AppConfig):
    name = "apps.privacy"

    def ready(self) -> None:
        if not settings.DEBUG:
            logs.install()
        # Training can outlast an erasure, and must not bring the patient back.
        pre_save.connect(_check_cohort, "registry.ModelContents")
        pre_save.connect(_check_split, "tables.BuildRows")
