"""The Celery app. Apps declare tasks with `shared_task` and send them with `current_app`."""

import os

from celery import Celery

os.environ["DJANGO_SETTINGS_MODULE"] = "icuweb.settings"

app = Celery("icuweb")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()
# Otherwise `current_app` is this app only in the thread that imported it.
app.set_default()
