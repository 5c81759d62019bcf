"""From a password to a session: a code, a password of one's own and an authenticator, as each is due."""

from base64 import b32encode
from textwrap import wrap
from typing import Any

import segno
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.views import LoginView, redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.debug import sensitive_post_parameters
from django_otp.plugins.otp_totp.models import TOTPDevice, default_key

from apps.accounts import second_factor, services, sessions
from apps.accounts.access import public
from apps.accounts.attempts import Attempt
from apps.accounts.forms import CodeForm, NewPasswordForm, SignInForm
from apps.accounts.models import User
from apps.accounts.submitting import submitted

_FEW_RECOVERY_CODES = 3


@public
class SignIn(LoginView):
    template_name = "accounts/sign_in.html"
    form_class = SignInForm

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(**context, has_sso=bool(settings.OIDC_ISSUER))

    def form_valid(self, form: Any) -> HttpResponse:
        user = form.get_user()
        # Whoever was here before is gone, and the session's key is new.
        sessions.end(self.request)
        return _advance(
            self.request, Attempt(user.pk, user.get_session_auth_hash(), self.get_success_url()), user
        )


@public
@sensitive_post_parameters()
def next_step(request: HttpRequest) -> HttpResponse:
    """One address for every step, so that none can be skipped."""
    if not (found := Attempt.find(request)):
        return redirect_to_login("/")
    step = _step_due(*found) or _advance
    return step(request, *found)


def _step_due(attempt: Attempt, user: User) -> Any:
    is_enrolled = second_factor.is_enrolled(user)
    if is_enrolled and not attempt.gave_code:
        return _ask_for_code
    if user.password_expires_at:
        return _choose_password
    if attempt.new_key or (settings.SECOND_FACTOR_REQUIRED and not is_enrolled):
        return _enrol
    return None


def _advance(request: HttpRequest, attempt: Attempt, user: User) -> HttpResponse:
    if _step_due(attempt, user):
        attempt.save(request)
        return redirect("accounts:next_step")
    _finish(request, attempt, user)
    if attempt.gave_code and (left := user.recovery_codes.count()) <= _FEW_RECOVERY_CODES:
        messages.warning(
            request, f"Recovery codes left: {left}. Make new ones under Second factor, by your name."
        )
    return redirect(attempt.destination)


def _finish(request: HttpRequest, attempt: Attempt, user: User) -> None:
    attempt.close(request)
    sessions.begin(request, user, "password and code" if attempt.gave_code else "password")


def _ask_for_code(request: HttpRequest, attempt: Attempt, user: User) -> HttpResponse:
    form = CodeForm(request.POST or None)
    if submitted(form, lambda: second_factor.code_check(request=request, user=user, **form.cleaned_data)):
        attempt.gave_code = True
        return _advance(request, attempt, user)
    return render(request, "accounts/code.html", {"form": form})


def _choose_password(request: HttpRequest, attempt: Attempt, user: User) -> HttpResponse:
    form = NewPasswordForm(user, request.POST or None)
    if form.is_valid():
        services.user_set_password(actor=user, user=user, password=form.cleaned_data["new_password1"])
        attempt.auth_hash = user.get_session_auth_hash()
        return _advance(request, attempt, user)
    return render(request, "accounts/choose_password.html", {"form": form})


def _enrol(request: HttpRequest, attempt: Attempt, user: User) -> HttpResponse:
    key = attempt.new_key = attempt.new_key or default_key()
    attempt.save(request)
    form = CodeForm(request.POST or None)
    if saved := submitted(
        form, lambda: second_factor.authenticator_enrol(user=user, key=key, **form.cleaned_data)
    ):
        attempt.gave_code = True
        _finish(request, attempt, user)
        context = {"codes": saved.result, "destination": attempt.destination}
        return render(request, "accounts/recovery_codes.html", context)
    device = TOTPDevice(user=user, key=key)
    context = {
        "form": form,
        "picture": segno.make(device.config_url).svg_data_uri(scale=4, light="white"),
        "key": " ".join(wrap(b32encode(device.bin_key).decode(), 4)),
    }
    return render(request, "accounts/enrol.html", context)
