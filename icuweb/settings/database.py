"""DATABASE_URL, or else the embedded PostgreSQL."""

from icuweb.home import home_folder
from icuweb.runtime import postgres
from icuweb.settings.environment import env

if env.str("DATABASE_URL", ""):
    _database = env.db()
else:
    _database = {
        "ENGINE": "django.db.backends.postgresql",
        "HOST": str(postgres.socket_folder(home_folder())),
        "PORT": postgres.PORT,
        "NAME": postgres.DATABASE,
        "USER": postgres.ROLE,
    }
DATABASES = {"default": {**_database, "CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
