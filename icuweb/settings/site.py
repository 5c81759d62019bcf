"""What one installation chooses: its folder, key, name, ward, clock, webhook and size."""

import os
import re
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from django.core.exceptions import ImproperlyConfigured

from icuweb.home import home_folder, secret_key
from icuweb.settings.environment import env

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

TIME_ZONE = env.str("ICUWEB_TIME_ZONE", "UTC")
try:
    ZoneInfo(TIME_ZONE)
except (ZoneInfoNotFoundError, ValueError, OSError):
    raise ImproperlyConfigured("ICUWEB_TIME_ZONE must name a time zone, such as Europe/Madrid.") from None

# A host name means production, with a TLS proxy in front.
HOST_NAME = env.str("ICUWEB_HOST_NAME", "")
if HOST_NAME:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9.-]*", HOST_NAME):
        raise ImproperlyConfigured("ICUWEB_HOST_NAME must be one plain name, such as icu.example.org.")
    ALLOWED_HOSTS.append(HOST_NAME)
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_REDIRECT_EXEMPT = ["^health/", "^metrics$"]  # Asked for from behind the proxy.
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

METRICS_TOKEN = env.str("ICUWEB_METRICS_TOKEN", "")
if 0 < len(METRICS_TOKEN) < 32:
    raise ImproperlyConfigured("ICUWEB_METRICS_TOKEN must have 32 characters or more.")


def _processes(name: str, cores_each: int) -> int:
    # A demo has one user, and is judged by how soon it starts.
    default = min(max((os.cpu_count() or 1) // cores_each, 1), 4) if WARD == "live" else 1
    chosen = env.str(name, "") or str(default)
    if not (chosen.isdecimal() and 1 <= int(chosen) <= 16):
        raise ImproperlyConfigured(f"{name} must be a whole number from 1 to 16.")
    return int(chosen)


WEB_PROCESSES = _processes("ICUWEB_WEB_PROCESSES", cores_each=1)
SCORING_WORKERS = _processes("ICUWEB_SCORING_WORKERS", cores_each=2)
