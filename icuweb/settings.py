"""Django and Celery settings. docs/running.md lists the environment variables."""

import pkgutil
from datetime import timedelta
from importlib.metadata import distribution
from pathlib import Path
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import environ
from django.core.exceptions import ImproperlyConfigured

from apps.feed import settings as feed
from icuweb.home import home_folder, secret_key
from icuweb.runtime import broker, postgres

env = environ.Env()

# templates/ and static/ sit beside the packages, in the checkout and in the wheel alike.
BASE_DIR = Path(__file__).resolve().parent.parent
HOME = home_folder()

SECRET_KEY = env.str("ICUWEB_SECRET_KEY", "") or secret_key(HOME)
DEBUG = env.bool("ICUWEB_DEBUG", False)
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]"]

# Which dataset feeds the ward board.
WARD = env.str("ICUWEB_WARD", "live")
if WARD not in ("live", "synthetic", "replay"):
    raise ImproperlyConfigured("ICUWEB_WARD must be live, synthetic or replay.")

# Told of each new sepsis alert, if set.
WEBHOOK_URL, WEBHOOK_SECRET = env.str("ICUWEB_WEBHOOK_URL", ""), env.str("ICUWEB_WEBHOOK_SECRET", "")
if WEBHOOK_URL and not (WEBHOOK_URL.startswith(("https://", "http://")) and len(WEBHOOK_SECRET) >= 32):
    raise ImproperlyConfigured(
        "ICUWEB_WEBHOOK_URL must be an http(s) address, with ICUWEB_WEBHOOK_SECRET of 32 characters or more."
    )

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.postgres",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "axes",
    "django_htmx",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "rest_framework",
    *(app.name for app in pkgutil.iter_modules([str(BASE_DIR / "apps")], prefix="apps.")),
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "icuweb.middleware.protective_headers",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    # Ahead of the CSRF check, which reads the body: a refused upload is not parsed.
    "apps.accounts.access.AccessMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
]

ROOT_URLCONF = "icuweb.urls"

# Database

if env.str("DATABASE_URL", ""):
    _database = env.db()
else:
    _database = {
        "ENGINE": "django.db.backends.postgresql",
        "HOST": str(postgres.socket_folder(HOME)),
        "PORT": postgres.PORT,
        "NAME": postgres.DATABASE,
        "USER": postgres.ROLE,
    }
DATABASES = {"default": {**_database, "CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

# Tasks

CELERY_BROKER_URL = env.str("ICUWEB_BROKER_URL", "") or broker.IN_DATABASE
CELERY_BROKER_TRANSPORT_OPTIONS = broker.transport_options(CELERY_BROKER_URL, _database)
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

# Signing in

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 12}},
    {"NAME": "django.contrib.auth.password_validation.UserAttributeSimilarityValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
    {"NAME": "django.contrib.auth.password_validation.NumericPasswordValidator"},
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "accounts:sign_in"
LOGIN_REDIRECT_URL = "accounts:home"
SESSION_COOKIE_AGE = int(timedelta(hours=12).total_seconds())
SESSION_EXPIRE_AT_BROWSER_CLOSE = True
CSRF_COOKIE_HTTPONLY = True
# Messages can name a patient, so they stay on the server.
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"

AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_LOCKOUT_TEMPLATE = "accounts/locked.html"
AXES_DISABLE_ACCESS_LOG = True  # The audit trail has it.
# A ward shares its workstations and its proxy: locking an address would lock out the whole shift.
AXES_LOCKOUT_PARAMETERS = ["username"]
SILENCED_SYSTEM_CHECKS = ["axes.W006"]

# A host name means a TLS proxy in front, since the site itself listens on loopback.
if _host_name := env.str("ICUWEB_HOST_NAME", ""):
    ALLOWED_HOSTS.append(_host_name)
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True

# API

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["rest_framework.authentication.SessionAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["apps.accounts.access.DenyAll"],
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.JSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    **feed.REST_FRAMEWORK,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "icuweb",
    "VERSION": "1",
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_PERMISSIONS": ["rest_framework.permissions.IsAuthenticated"],
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "REDOC_DIST": "SIDECAR",
    **feed.SPECTACULAR_SETTINGS,
}

# Pages

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [BASE_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
            "builtins": ["apps.accounts.templatetags.components"],
        },
    }
]
FORM_RENDERER = "apps.accounts.forms.Renderer"

_plotly = distribution("plotly")
_plotly_folder = f"plotly-{_plotly.version}"
PLOTLY_SCRIPT = f"{_plotly_folder}/plotly.min.js"
STATIC_URL = "/static/"
STATICFILES_DIRS = [
    BASE_DIR / "static",
    (_plotly_folder, str(_plotly.locate_file("plotly/package_data"))),
]
WHITENOISE_USE_FINDERS = True
WHITENOISE_IMMUTABLE_FILE_TEST = rf"^{STATIC_URL}{_plotly_folder}/"

LANGUAGE_CODE = "en-gb"
USE_I18N = False
TIME_ZONE = env.str("ICUWEB_TIME_ZONE", "UTC")
try:
    ZoneInfo(TIME_ZONE)
except (ZoneInfoNotFoundError, ValueError, OSError):
    raise ImproperlyConfigured("ICUWEB_TIME_ZONE must name a time zone, such as Europe/Madrid.") from None
FORMAT_MODULE_PATH = "icuweb.formats"

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "{asctime} {levelname} {name}: {message}", "style": "{"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"django": {"handlers": [], "level": "ERROR"}, "axes": {"level": "ERROR"}},
}
