"""Codes from an authenticator app (TOTP), and the recovery codes that stand in for one."""

import hashlib
import math

from django.db import transaction
from django.http import HttpRequest
from django.utils import timezone
from django_otp.oath import TOTP
from django_otp.plugins.otp_totp.models import TOTPDevice

from apps.accounts import audit, lockout, services
from apps.accounts.models import RecoveryCode, User
from ml.errors import InputError

RECOVERY_CODES = 10


def is_enrolled(user: User) -> bool:
    return TOTPDevice.objects.filter(user=user).exists()


@transaction.atomic
def authenticator_enrol(*, user: User, key: str, code: str) -> list[str]:
    """Replaces any earlier authenticator, ends the user's sessions, and gives new recovery codes."""
    device, code = TOTPDevice(user=user, name="authenticator", key=key), _plain(code)
    clock = TOTP(device.bin_key)
    if not (_is_from_app(code) and clock.verify(int(code), device.tolerance)):
        raise InputError("That code does not match; check the phone's clock and enter the code it shows now.")
    services.sessions_end(user)
    TOTPDevice.objects.filter(user=user).delete()
    device.last_t = clock.t()
    device.save()
    audit.record(actor=user, action="user.second_factor_enrolled", subjects=[user.username])
    return recovery_codes_renew(user=user)


@transaction.atomic
def recovery_codes_renew(*, user: User) -> list[str]:
    codes = [services.generate_password(groups=3) for _ in range(RECOVERY_CODES)]
    user.recovery_codes.all().delete()
    RecoveryCode.objects.bulk_create(RecoveryCode(user=user, digest=_digest(code)) for code in codes)
    audit.record(actor=user, action="user.recovery_codes_made", subjects=[user.username])
    return codes


def code_check(*, request: HttpRequest, user: User, code: str) -> None:
    """Uses the code up, or raises. Each failure doubles the wait and counts toward the lockout."""
    # Raised outside the transaction, which must keep the failure. The row lock makes guesses take turns.
    with transaction.atomic():
        problem = _problem_with(request, TOTPDevice.objects.select_for_update().get(user=user), _plain(code))
    if problem:
        raise InputError(problem)


def _problem_with(request: HttpRequest, device: TOTPDevice, code: str) -> str:
    if lockout.is_locked(request, device.user):
        return "This account is locked for now; wait, or ask your administrator to unlock it."
    may_try, why_not = device.verify_is_allowed()
    if not may_try:
        seconds = math.ceil((why_not["locked_until"] - timezone.now()).total_seconds())
        return f"That was too soon after a wrong code; try again in {seconds} s."
    if device.verify_token(code) if _is_from_app(code) else _use_recovery_code(device, code):
        return ""
    lockout.count_wrong_code(request, device.user)
    return "That code is wrong or has been used; enter the next one that the app shows."


def _use_recovery_code(device: TOTPDevice, code: str) -> bool:
    user = device.user
    used, _ = user.recovery_codes.filter(digest=_digest(code)).delete()
    if used:
        device.throttle_reset()
        audit.record(actor=user, action="user.recovery_code_used", subjects=[user.username])
    else:
        device.throttle_increment()
    return bool(used)


def _is_from_app(code: str) -> bool:
    return len(code) == 6 and code.isdecimal()


def _plain(code: str) -> str:
    return "".join(filter(str.isalnum, code.lower()))


def _digest(code: str) -> str:
    # A code is 74 random bits, so a slow hash would add little.
    return hashlib.sha256(_plain(code).encode()).hexdigest()
