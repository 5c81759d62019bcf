"""DATABASE_URL, or else the embedded PostgreSQL."""

from typing import Any

from icuweb.home import home_folder
from icuweb.runtime import postgres
from icuweb.settings.environment import env

if env.str("DATABASE_URL", ""):
    _database: dict[str, Any] = env.db()
    # A server that vanishes without closing its connections is given up in seconds, not a quarter hour.
    _patience = {"connect_timeout": 5, "keepalives_idle": 15, "keepalives_interval": 5, "keepalives_count": 3}
    _database["OPTIONS"] = _patience | {"tcp_user_timeout": 30_000} | _database.get("OPTIONS", {})
else:
    _database = {
        "ENGINE": "django.db.backends.postgresql",
        "HOST": str(postgres.socket_folder(home_folder())),
        "PORT": postgres.PORT,
        "NAME": postgres.DATABASE,
        "USER": postgres.ROLE,
    }
_database.setdefault("OPTIONS", {}).setdefault("application_name", "icuweb")
DATABASES = {"default": {**_database, "CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
