"""The broker, the queues and the clock."""

from icuweb.runtime import broker
from icuweb.settings.database import DATABASES
from icuweb.settings.environment import env

CELERY_BROKER_URL = env.str("ICUWEB_BROKER_URL", "") or broker.IN_DATABASE
CELERY_BROKER_TRANSPORT_OPTIONS = broker.transport_options(CELERY_BROKER_URL, DATABASES["default"])
CELERY_TASK_DEFAULT_QUEUE = "scoring"
CELERY_TASK_ROUTES = {f"{app}.*": {"queue": "jobs"} for app in ("intake", "quality", "registry", "tables")}
# A task's own name wins over a pattern. Fitting can take minutes, and nothing else waits behind it.
CELERY_TASK_ROUTES |= {task: {"queue": "training"} for task in ("registry.train", "monitoring.models")}
# In seconds. `serve` and `demo` send these themselves, starting at once.
CELERY_BEAT_SCHEDULE = {
    "Risks fall due with the clock, as at hour 24": {"task": "bedside.tick", "schedule": 30},
    "Failed webhooks are tried again": {"task": "warning.notify", "schedule": 30},
    "Abandoned uploads are deleted": {"task": "intake.sweep", "schedule": 3600},
    "A quiet or rescaled feed is noticed": {"task": "monitoring.feed", "schedule": 300},
    "Models are checked against outcomes": {"task": "monitoring.models", "schedule": 3600},
}
CELERY_TASK_ACKS_LATE = True
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
