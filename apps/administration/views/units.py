from uuid import UUID

from django.contrib import messages
from django.db.models import Count, Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from apps.accounts.access import SignedInRequest, allow
from apps.accounts.models import Role, Unit
from apps.accounts.submitting import submitted
from apps.administration import units
from apps.administration.forms.units import NameForm, NewUnitForm
from ml.errors import InputError


@allow(Role.ADMINISTRATOR)
def index(request: SignedInRequest) -> HttpResponse:
    counts = {role.value: Count("users", filter=Q(users__role=role, users__is_active=True)) for role in Role}
    # By key, since filtering on the users would leave only the administrator to count.
    in_charge = Unit.objects.filter(pk__in=request.user.units_in_charge()).select_related("hospital")
    listed = in_charge.annotate(**counts).order_by("hospital__name", "name")
    hospitals = list(dict.fromkeys(unit.hospital.name for unit in listed))
    form = NewUnitForm(
        request.POST or None, initial={"hospital": hospitals[0] if len(hospitals) == 1 else ""}
    )
    if saved := submitted(form, lambda: units.unit_add(actor=request.user, **form.cleaned_data)):
        messages.success(request, f"{saved.result} is added, as one of your units.")
        return redirect("administration:units")
    return render(
        request, "administration/units.html", {"units": listed, "hospitals": hospitals, "form": form}
    )


@allow(Role.ADMINISTRATOR)
def detail(request: SignedInRequest, uuid: UUID) -> HttpResponse:
    actor = request.user
    unit = get_object_or_404(actor.units_in_charge().select_related("hospital"), uuid=uuid)
    forms = {
        prefix: NameForm(
            request.POST if f"{prefix}-name" in request.POST else None,
            prefix=prefix,
            initial={"name": named.name},
        )
        for prefix, named in {"unit": unit, "hospital": unit.hospital}.items()
    }
    own, hospitals = forms["unit"], forms["hospital"]
    if submitted(own, lambda: units.unit_rename(actor=actor, unit=unit, **own.cleaned_data)) or submitted(
        hospitals,
        lambda: units.hospital_rename(actor=actor, hospital=unit.hospital, **hospitals.cleaned_data),
    ):
        messages.success(request, "Renamed. Files and feeds may use the old name or the new.")
        return redirect("administration:unit", uuid)
    context = {
        "unit": unit,
        "forms": forms,
        "people": unit.users.filter(is_active=True).order_by("role", "username"),
        "has_stays": unit.stays.exists(),
    }
    return render(request, "administration/unit.html", context)


@allow(Role.ADMINISTRATOR)
@require_POST
def delete(request: SignedInRequest, uuid: UUID) -> HttpResponse:
    unit = get_object_or_404(request.user.units_in_charge(), uuid=uuid)
    try:
        units.unit_delete(actor=request.user, unit=unit)
    except InputError as error:
        messages.error(request, str(error))
        return redirect("administration:unit", uuid)
    messages.success(request, f"{unit} is deleted.")
    return redirect("administration:units")
