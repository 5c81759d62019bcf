"""What one installation chooses: its folder, key, name, ward, clock and webhook."""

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

# A host name means a TLS proxy in front, since the site itself listens on loopback.
if _host_name := env.str("ICUWEB_HOST_NAME", ""):
    ALLOWED_HOSTS.append(_host_name)
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
