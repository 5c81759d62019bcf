"""The Celery app. Apps declare tasks with `shared_task` and send them with `current_app`."""

import os

from icuweb.runtime.sending import ForgivingCelery

os.environ["DJANGO_SETTINGS_MODULE"] = "icuweb.settings"

app = ForgivingCelery("icuweb", task_cls="apps.operations.claims:ClaimingTask")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()
# Otherwise `current_app` is this app only in the thread that imported it.
app.set_default()
