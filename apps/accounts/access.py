"""Who may open which view. A view that does not say is refused to everyone."""

from collections.abc import Callable
from typing import Any, TypeVar
from urllib.parse import urlsplit
from uuid import UUID

from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin
from django_htmx.http import HttpResponseClientRedirect
from django_htmx.middleware import HtmxDetails
from rest_framework.permissions import BasePermission

from apps.accounts import audit, sessions
from apps.accounts.models import Role, User

View = TypeVar("View", bound=Callable[..., Any])


class SignedInRequest(HttpRequest):
    """The type of the request that a view marked with `allow` receives."""

    user: User
    htmx: HtmxDetails


def allow(*roles: Role) -> Callable[[View], View]:
    """Open a view function or class to these roles. The view still limits its data to the user's units."""

    def mark(view: View) -> View:
        view.allowed_roles = frozenset(roles)  # type: ignore[attr-defined]
        return view

    return mark


def public(view: View) -> View:
    """Open a view to people who have not signed in."""
    view.is_public = True  # type: ignore[attr-defined]
    return view


class DenyAll(BasePermission):
    """The API's default, so that an endpoint without permission classes of its own is closed."""

    def has_permission(self, request: object, view: object) -> bool:
        return False


class AccessMiddleware(MiddlewareMixin):
    def process_view(self, request: HttpRequest, view: Callable[..., Any], *_: Any) -> HttpResponse | None:
        sessions.keep_or_end(request)
        governed_by_api = hasattr(getattr(view, "cls", None), "permission_classes")
        if governed_by_api or _declared(view, "is_public"):
            return None
        if not isinstance(request.user, User):
            return _to_sign_in(request)
        if request.user.role not in (_declared(view, "allowed_roles") or ()):
            _record_refusal(request, request.user)
            raise PermissionDenied
        return None

    def process_exception(self, request: HttpRequest, exception: Exception) -> None:
        """Another unit's record is answered as if there were none, but asking for it is noted."""
        is_refusal = isinstance(exception, Http404 | PermissionDenied)
        if is_refusal and isinstance(request.user, User) and not sessions.is_background(request):
            _record_refusal(request, request.user)


def _record_refusal(request: HttpRequest, user: User) -> None:
    match = request.resolver_match
    assert match
    named = [value for value in match.kwargs.values() if isinstance(value, UUID)]
    audit.record(
        actor=user, action="access.denied", subjects=named[-1:] or [""], detail={"route": match.view_name}
    )


def _declared(view: Callable[..., Any], mark: str) -> Any:
    return getattr(view, mark, None) or getattr(getattr(view, "view_class", None), mark, None)


def _to_sign_in(request: HttpRequest) -> HttpResponse:
    htmx = HtmxDetails(request)
    if htmx:
        # The whole page must go: a plain redirect would put the sign-in form inside the ward board.
        page = urlsplit(htmx.current_url_abs_path or "/").path
        return HttpResponseClientRedirect(redirect_to_login(page).url)
    return redirect_to_login(request.get_full_path())
