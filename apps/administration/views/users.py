from uuid import UUID

from django.contrib import messages
from django.core.exceptions import BadRequest, PermissionDenied
from django.core.paginator import Paginator
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST
from django_otp.plugins.otp_totp.models import TOTPDevice

from apps.accounts import services
from apps.accounts.access import SignedInRequest, allow
from apps.accounts.lockout import locked_usernames
from apps.accounts.models import Role, User
from apps.accounts.submitting import submitted
from apps.administration import users
from apps.administration.forms.users import AccessForm, BorrowForm, NewUserForm, UnitsForm
from apps.administration.trail.reading import Reach

_PAGE_SIZE = 50
_HISTORY_SHOWN = 10


@allow(Role.ADMINISTRATOR)
def index(request: SignedInRequest) -> HttpResponse:
    """The search is posted, so that no name is left in the browser's history."""
    wanted = request.POST.get("search", "").replace("\0", "").strip()
    found = _seen(request).filter(
        Q(username__icontains=wanted) | Q(full_name__icontains=wanted) | Q(uuid__istartswith=wanted)
    )
    # Newcomers, who are waiting, come first.
    found = found.alias(has_role=~Q(role="")).order_by("-is_active", "has_role", "username")
    page = Paginator(found.prefetch_related("units"), _PAGE_SIZE).get_page(request.POST.get("page"))
    context = {"page": page, "search": wanted, "locked": locked_usernames()}
    return render(request, "administration/users.html", context)


@allow(Role.ADMINISTRATOR)
def new(request: SignedInRequest) -> HttpResponse:
    form = NewUserForm(request.POST or None, administrator=request.user)
    if saved := submitted(form, lambda: users.user_add(actor=request.user, **form.cleaned_data)):
        return _show_password(request, *saved.result)
    return render(request, "administration/new_user.html", {"form": form})


@allow(Role.ADMINISTRATOR)
def borrow(request: SignedInRequest) -> HttpResponse:
    form = BorrowForm(request.POST or None, administrator=request.user)
    if saved := submitted(form, lambda: users.physician_borrow(actor=request.user, **form.cleaned_data)):
        return redirect("administration:user", saved.result.uuid)
    return render(request, "administration/borrow.html", {"form": form})


@allow(Role.ADMINISTRATOR)
def detail(request: SignedInRequest, uuid: UUID) -> HttpResponse:
    actor, user = request.user, get_object_or_404(_seen(request).prefetch_related("units"), uuid=uuid)
    is_controlled, may_set_units = users.controls(actor, user), users.may_set_units(actor, user)
    kind, save = (AccessForm, users.user_edit) if is_controlled else (UnitsForm, users.user_share)
    present = {name: getattr(user, name) for name in ("full_name", "role", "manages_site")}
    # An unticked form posts nothing but its token.
    data = request.POST if request.method == "POST" else None
    form = kind(data, administrator=actor, initial=present | {"units": user.units.all()})
    if submitted(form, lambda: save(actor=actor, user=user, **form.cleaned_data)):
        messages.success(request, f"The access of {user.username} is saved.")
        return redirect("administration:users")
    context = {
        "person": user,
        "form": form if may_set_units else None,
        "is_controlled": is_controlled,
        "locked": locked_usernames(),
        "events": Reach(actor).events.filter(subject=user.username)[:_HISTORY_SHOWN],
    }
    return render(request, "administration/user.html", context)


@allow(Role.ADMINISTRATOR)
@require_POST
def act(request: SignedInRequest, uuid: UUID) -> HttpResponse:
    actor, user = request.user, get_object_or_404(_seen(request), uuid=uuid)
    action = request.POST.get("action")
    if action == "unlock":
        if not users.may_set_units(actor, user):
            raise PermissionDenied
        services.user_unlock(actor=actor, user=user)
        return _done(request, user, "can try to sign in again")
    with users.controlled(actor, user) as user:
        match action:
            case "deactivate" | "activate":
                services.user_set_active(actor=actor, user=user, active=action == "activate")
                return _done(request, user, f"is {action}d")
            case "reset_second_factor" if user.is_local:
                services.user_reset_second_factor(actor=actor, user=user)
                return _done(request, user, "is signed out, and can set up a new authenticator")
            case "reset_password" if user.is_local:
                password = services.generate_password()
                services.user_set_password(actor=actor, user=user, password=password, temporary=True)
                return _show_password(request, user, password)
    raise BadRequest


def _seen(request: SignedInRequest) -> QuerySet[User]:
    is_enrolled = Exists(TOTPDevice.objects.filter(user=OuterRef("pk")))
    return users.users_seen_by(request.user).annotate(is_enrolled=is_enrolled)


def _done(request: SignedInRequest, user: User, what: str) -> HttpResponse:
    messages.success(request, f"{user.username} {what}.")
    return redirect("administration:user", user.uuid)


def _show_password(request: SignedInRequest, user: User, password: str) -> HttpResponse:
    # In this response alone: a redirect would have to store it.
    context = {"person": user, "password": password, "address": request.build_absolute_uri("/")}
    return render(request, "administration/password.html", context)
