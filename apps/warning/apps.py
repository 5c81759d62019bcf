from typing import Any

from django.apps import AppConfig

from apps.bedside.signals import stays_scored


def _watch(records: Any, view: Any, stay_keys: Any, versions: Any, now: Any, **_: Any) -> None:
    # Only a worker gets here, so web processes never load the model's code.
    from apps.warning.watching import watches_update

    watches_update(records=records, view=view, stay_keys=stay_keys, versions=versions, now=now)


class WarningConfig(AppConfig):
    name = "apps.warning"

    def ready(self) -> None:
        stays_scored.connect(_watch)
