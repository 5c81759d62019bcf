"""An authenticator app."""

from base64 import b32decode

from django_otp.oath import totp


def code_for(key, step=0):
    """What the app shows now, or `step` half-minutes on. The key is as the enrolment page prints it."""
    return f"{totp(b32decode(key.replace(' ', '')), drift=step):06}"


def enrol(user):
    """Gives the user an authenticator, and returns its key."""
    from django_otp.plugins.otp_totp.models import TOTPDevice

    key = "A" * 32
    TOTPDevice.objects.create(user=user, key=b32decode(key).hex())
    return key
