"""Passwords, sessions, lockout, second factors and single sign-on."""

from datetime import timedelta
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured

from icuweb.settings.environment import env

_host_name = env.str("ICUWEB_HOST_NAME", "")

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 12}},
    {"NAME": "django.contrib.auth.password_validation.UserAttributeSimilarityValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
    {"NAME": "django.contrib.auth.password_validation.NumericPasswordValidator"},
]
LOGIN_URL = "accounts:sign_in"
LOGIN_REDIRECT_URL = "accounts:home"
SESSION_COOKIE_AGE = int(timedelta(hours=12).total_seconds())
SESSION_EXPIRE_AT_BROWSER_CLOSE = True
_idle = env.str("ICUWEB_IDLE_MINUTES", "") or "15"
if not (_idle.isdecimal() and 5 <= int(_idle) <= 720):
    raise ImproperlyConfigured("ICUWEB_IDLE_MINUTES must be a whole number from 5 to 720.")
IDLE_MINUTES = int(_idle)
CSRF_COOKIE_HTTPONLY = True
# Messages can name a patient, so they stay on the server.
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"

AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_LOCKOUT_TEMPLATE = "accounts/locked.html"
AXES_SENSITIVE_PARAMETERS = [
    "username",
    "ip_address",
    "code",
    "old_password",
    "new_password1",
    "new_password2",
]
AXES_DISABLE_ACCESS_LOG = True  # The audit trail has it.
# A ward shares its workstations and its proxy: locking an address would lock out the whole shift.
AXES_LOCKOUT_PARAMETERS = ["username"]
SILENCED_SYSTEM_CHECKS = ["axes.W006"]

_second_factor = env.str("ICUWEB_SECOND_FACTOR", "") or ("required" if _host_name else "optional")
if _second_factor not in ("required", "optional"):
    raise ImproperlyConfigured("ICUWEB_SECOND_FACTOR must be required or optional.")
SECOND_FACTOR_REQUIRED = _second_factor == "required"
OTP_TOTP_ISSUER = f"icuweb {_host_name}".strip()
# Following a phone's drift would let the window of accepted codes wander.
OTP_TOTP_SYNC = False

_oidc = [env.str(f"ICUWEB_OIDC_{name}", "") for name in ("ISSUER", "CLIENT_ID", "CLIENT_SECRET")]
if any(_oidc) and not all(_oidc):
    raise ImproperlyConfigured(
        "Single sign-on needs ICUWEB_OIDC_ISSUER, _CLIENT_ID and _CLIENT_SECRET together."
    )
OIDC_ISSUER, OIDC_CLIENT_ID, OIDC_CLIENT_SECRET = _oidc
_is_trial = not _host_name and urlsplit(OIDC_ISSUER).hostname in ("localhost", "127.0.0.1")
if OIDC_ISSUER and not OIDC_ISSUER.startswith(("https://", "http://") if _is_trial else "https://"):
    raise ImproperlyConfigured("ICUWEB_OIDC_ISSUER must be an https address.")
