from typing import Any

from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.forms import PasswordChangeForm
from django.contrib.auth.views import LoginView, LogoutView
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_safe

from apps.accounts import services
from apps.accounts.access import SignedInRequest, allow, public
from apps.accounts.forms import AuditFilter
from apps.accounts.models import AuditEvent, Role
from apps.accounts.navigation import links_for

AUDIT_PAGE_SIZE = 100

sign_in = public(LoginView.as_view(template_name="accounts/sign_in.html"))
# Public, so that signing out of a session that has already ended does not ask for a password.
sign_out = public(LogoutView.as_view())


@allow(*Role)
def home(request: SignedInRequest) -> HttpResponse:
    return redirect(links_for(request.user)[0].url)


@allow(*Role)
@sensitive_post_parameters()
def change_password(request: SignedInRequest) -> HttpResponse:
    form = PasswordChangeForm(request.user, request.POST or None)
    if form.is_valid():
        password = form.cleaned_data["new_password1"]
        services.user_set_password(actor=request.user, user=request.user, password=password)
        update_session_auth_hash(request, request.user)
        messages.success(request, "Your password has been changed.")
        return redirect("accounts:home")
    return render(request, "accounts/change_password.html", {"form": form})


@allow(Role.ADMINISTRATOR)
@require_safe
def audit_trail(request: SignedInRequest) -> HttpResponse:
    form = AuditFilter(request.GET)
    events: list[AuditEvent] = []
    if form.is_valid():
        lookups = {"actor": "actor", "action": "action__startswith", "subject": "subject", "before": "id__lt"}
        wanted: dict[str, Any] = {lookups[name]: value for name, value in form.cleaned_data.items() if value}
        # Paged by id, not by count and offset, which slow down as the trail grows.
        events = list(AuditEvent.objects.filter(**wanted).order_by("-id")[: AUDIT_PAGE_SIZE + 1])
    page, more = events[:AUDIT_PAGE_SIZE], events[AUDIT_PAGE_SIZE:]
    context = {"form": form, "events": page, "older_than": page[-1].pk if more else None}
    return render(request, "accounts/audit_trail.html", context)
