"""Tokens and the API's reference, for data staff and administrators."""

from uuid import UUID

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_POST, require_safe
from drf_spectacular.views import SpectacularJSONAPIView
from rest_framework.authentication import SessionAuthentication
from rest_framework.permissions import BasePermission
from rest_framework.request import Request

from apps.accounts.access import SignedInRequest, allow
from apps.accounts.models import Role, User
from apps.accounts.submitting import submitted
from apps.feed.api.access import BearerToken, PerMinute
from apps.feed.forms.tokens import TokenForm
from apps.feed.models import Token
from apps.feed.tokens import token_create, token_revoke

_KEEPERS = (Role.DATA_STAFF, Role.ADMINISTRATOR)


@allow(*_KEEPERS)
@require_http_methods(["GET", "HEAD", "POST"])
def tokens(request: SignedInRequest) -> HttpResponse:
    form = TokenForm(request.POST or None, user=request.user)
    # The secret is in this response alone: a redirect would have to store it.
    created = submitted(form, lambda: token_create(actor=request.user, **form.cleaned_data))
    listed = _tokens_of(request.user).select_related("dataset", "usage").prefetch_related("units")
    context = {
        "form": TokenForm(None, user=request.user) if created else form,
        "created": created and created.result,
        "tokens": listed,
        "address": request.build_absolute_uri("/api/v1"),
    }
    return render(request, "feed/tokens.html", context)


@allow(*_KEEPERS)
@require_POST
def revoke(request: SignedInRequest, token: UUID) -> HttpResponse:
    found = get_object_or_404(_tokens_of(request.user), uuid=token)
    token_revoke(actor=request.user, token=found)
    messages.success(request, f"“{found.name}” no longer works.")
    return redirect("feed:tokens")


@allow(*_KEEPERS)
@require_safe
def docs(request: SignedInRequest) -> HttpResponse:
    return render(request, "feed/docs.html")


def _tokens_of(user: User) -> QuerySet[Token]:
    return Token.objects.all() if user.manages_site else Token.objects.managed_by(user)


class MayReadSchema(BasePermission):
    def has_permission(self, request: Request, view: object) -> bool:
        return isinstance(request.auth, Token) or getattr(request.user, "role", None) in _KEEPERS


class Schema(SpectacularJSONAPIView):
    authentication_classes = [BearerToken, SessionAuthentication]
    permission_classes = [MayReadSchema]
    throttle_classes = [PerMinute]
