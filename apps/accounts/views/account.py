"""A signed-in user's own session, password and second factor."""

from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.http import Http404, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.views.decorators.debug import sensitive_post_parameters
from django_otp.plugins.otp_totp.models import default_key

from apps.accounts import second_factor, services, sessions
from apps.accounts.access import SignedInRequest, allow
from apps.accounts.attempts import Attempt
from apps.accounts.forms import ChangePasswordForm, ConfirmForm
from apps.accounts.models import Role, User
from apps.accounts.navigation import links_for
from apps.accounts.submitting import submitted


@allow(*Role)
def home(request: SignedInRequest) -> HttpResponse:
    return redirect(links_for(request.user)[0].url)


@allow(*Role)
def session(request: SignedInRequest) -> HttpResponse:
    """How long the session has left. A page posts here to say that someone is using it."""
    if request.method == "POST":
        sessions.note_activity(request)
    return JsonResponse(sessions.countdown(request))


@allow(*Role)
@sensitive_post_parameters()
def change_password(request: SignedInRequest) -> HttpResponse:
    user = _local_user(request)
    form = ChangePasswordForm(request, user)
    if form.is_valid():
        services.user_set_password(actor=user, user=user, password=form.cleaned_data["new_password1"])
        update_session_auth_hash(request, user)
        messages.success(request, "Your password has been changed.")
        return redirect("accounts:home")
    return render(request, "accounts/change_password.html", {"form": form})


@allow(*Role)
@sensitive_post_parameters()
def own_second_factor(request: SignedInRequest) -> HttpResponse:
    user = _local_user(request)
    is_enrolled = second_factor.is_enrolled(user)
    form = ConfirmForm(request, is_enrolled=is_enrolled)

    def confirm() -> None:
        if is_enrolled:
            second_factor.code_check(request=request, user=user, code=form.cleaned_data["code"])

    if not submitted(form, confirm):
        context = {"form": form, "is_enrolled": is_enrolled, "codes_left": user.recovery_codes.count()}
        return render(request, "accounts/second_factor.html", context)
    if is_enrolled and "recovery_codes" in request.POST:
        context = {"codes": second_factor.recovery_codes_renew(user=user), "destination": request.path}
        return render(request, "accounts/recovery_codes.html", context)
    Attempt(user.pk, user.get_session_auth_hash(), request.path, is_enrolled, default_key()).save(request)
    return redirect("accounts:next_step")


def _local_user(request: SignedInRequest) -> User:
    if not request.user.is_local:
        raise Http404
    return request.user
