"""To the identity provider and back. The way there is by links: the CSP lets no form leave the site."""

import logging
from contextlib import suppress

from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_GET, require_POST
from mozilla_django_oidc.views import OIDCAuthenticationRequestView

from apps.accounts import audit, sessions, sso
from apps.accounts.access import public

logger = logging.getLogger(__name__)
_ID_TOKEN = "sso.id_token"


class _Request(OIDCAuthenticationRequestView):
    """Makes the state, the nonce and the PKCE verifier, and keeps them in the session."""

    get_settings = staticmethod(sso.library_setting)


@public
@require_GET
def start(request: HttpRequest) -> HttpResponse:
    if not settings.OIDC_ISSUER:
        raise Http404
    try:
        return _Request.as_view()(request)
    except sso.FAILURES as error:
        return _failed(request, error)


@public
@require_GET
def come_back(request: HttpRequest) -> HttpResponse:
    if not settings.OIDC_ISSUER:
        raise Http404
    asked = request.session.get("oidc_states", {}).pop(request.GET.get("state"), None)
    if not asked:
        return render(request, "accounts/sso_failed.html", status=400)
    request.session.save()
    try:
        exchange = sso.Exchange(asked["added_on"])
        if not (
            user := exchange.authenticate(request, nonce=asked["nonce"], code_verifier=asked["code_verifier"])
        ):
            raise sso.RefusedError("The provider did not sign the person in.")
    except sso.FAILURES as error:
        return _failed(request, error)
    destination = request.session.get("oidc_login_next") or reverse("accounts:home")
    sessions.end(request)
    if not (user.is_active and user.role):
        detail = {"at": "no role" if user.is_active else "deactivated", "from": sessions.address_of(request)}
        audit.record(
            actor=audit.ANONYMOUS, action="user.sign_in_failed", subjects=[user.username], detail=detail
        )
        return render(request, "accounts/no_access.html", {"newcomer": user})
    sessions.begin(request, user, "single sign-on")
    request.session[_ID_TOKEN] = exchange.id_token
    return HttpResponseRedirect(destination)


# Public, so that signing out of a session that has already ended does not ask for a password.
@public
@require_POST
def sign_out(request: HttpRequest) -> HttpResponse:
    id_token = request.session.get(_ID_TOKEN)
    sessions.end(request)
    if id_token and settings.OIDC_ISSUER:
        with suppress(*sso.FAILURES):
            if address := sso.sign_out_address(
                id_token, request.build_absolute_uri(reverse("accounts:sign_in"))
            ):
                response = render(request, "accounts/signed_out.html", {"address": address})
                # A redirect would count as the form's own destination.
                response["Refresh"] = f"0; url={address}"
                return response
    return redirect("accounts:sign_in")


def _failed(request: HttpRequest, error: Exception) -> HttpResponse:
    # Others' messages can quote a token.
    why = str(error) if isinstance(error, sso.RefusedError) else type(error).__name__
    logger.warning("Single sign-on failed: %s", why)
    detail = {"at": "single sign-on", "why": why, "from": sessions.address_of(request)}
    audit.record(actor=audit.ANONYMOUS, action="user.sign_in_failed", detail=detail)
    return render(request, "accounts/sso_failed.html", status=400)
