"""Django and Celery settings, one topic a module. docs/running.md lists the environment variables."""

# ruff: noqa: F403
from icuweb.settings.api import *
from icuweb.settings.database import *
from icuweb.settings.installed import *
from icuweb.settings.logs import *
from icuweb.settings.pages import *
from icuweb.settings.signing_in import *
from icuweb.settings.site import *
from icuweb.settings.tasks import *
