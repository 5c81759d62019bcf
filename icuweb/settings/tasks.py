"""The broker, the queues and the clock."""

import ssl

from django.core.exceptions import ImproperlyConfigured

from icuweb.runtime import broker
from icuweb.settings.database import DATABASES
from icuweb.settings.environment import env

CELERY_BROKER_URL = env.str("ICUWEB_BROKER_URL", "") or broker.IN_DATABASE
BROKER_IS_DATABASE = CELERY_BROKER_URL == broker.IN_DATABASE
if not BROKER_IS_DATABASE and not CELERY_BROKER_URL.startswith(("redis://", "rediss://")):
    raise ImproperlyConfigured("ICUWEB_BROKER_URL must begin with redis:// or rediss://, for Valkey too.")
if CELERY_BROKER_URL.startswith("rediss://"):
    CELERY_BROKER_USE_SSL = {"ssl_cert_reqs": ssl.CERT_REQUIRED}  # Celery's default is to trust anyone.
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_BROKER_TRANSPORT_OPTIONS = broker.transport_options(CELERY_BROKER_URL, DATABASES["default"])

QUEUES = broker.QUEUES
CELERY_TASK_DEFAULT_QUEUE = "scoring"
CELERY_TASK_ROUTES = {f"{app}.*": {"queue": "jobs"} for app in ("intake", "quality", "registry", "tables")}
CELERY_TASK_ROUTES |= {
    task: {"queue": "jobs"}
    for task in ("discharge.leaderboard", "discharge.tally", "monitoring.feed", "warning.measure")
}
# A task's own name wins over a pattern. Fitting can take minutes, and nothing else waits behind it.
CELERY_TASK_ROUTES |= {task: {"queue": "training"} for task in ("registry.train", "monitoring.models")}

# In seconds. Each is first sent when the clock starts.
CELERY_BEAT_SCHEDULE = {
    "Risks fall due with the clock, as at hour 24": {"task": "bedside.tick", "schedule": 10},
    "Jobs that a fault dropped are sent again": {"task": "operations.recover", "schedule": 10},
    "Failed webhooks are tried again": {"task": "warning.notify", "schedule": 30},
    "A feed's small series are merged": {"task": "intake.merge", "schedule": 300},
    "Discharges are tallied against what followed": {"task": "discharge.tally", "schedule": 3600},
    "Expired sessions are cleared": {"task": "accounts.sweep", "schedule": 3600},
    "Abandoned uploads are deleted": {"task": "intake.sweep", "schedule": 3600},
    "A quiet or rescaled feed is noticed": {"task": "monitoring.feed", "schedule": 300},
    "Models are checked against outcomes": {"task": "monitoring.models", "schedule": 3600},
}

CELERY_TASK_ACKS_LATE = True
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
