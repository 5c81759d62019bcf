from collections.abc import Sequence
from itertools import groupby
from typing import Any

from django import forms
from django.contrib.auth.forms import UsernameField

from apps.accounts.models import Unit, User
from apps.administration.users import roles_granted_by


class UnitsField(forms.TypedMultipleChoiceField):
    """The units in an administrator's charge, by hospital where there are several."""

    def __init__(self, administrator: User) -> None:
        listed = administrator.units_in_charge().select_related("hospital").order_by("hospital__name", "name")
        units = {str(unit.uuid): unit for unit in listed}
        groups = [
            (name, [(str(unit.uuid), unit.name) for unit in some])
            for name, some in groupby(units.values(), lambda unit: unit.hospital.name)
        ]
        super().__init__(
            choices=groups[0][1] if len(groups) == 1 else groups,
            coerce=units.__getitem__,
            required=False,
            widget=forms.CheckboxSelectMultiple,
        )

    def prepare_value(self, value: Sequence[Unit | str] | None) -> list[str]:
        return [str(getattr(one, "uuid", one)) for one in value or ()]


class UnitsForm(forms.Form):
    def __init__(self, data: Any, *, administrator: User, **options: Any) -> None:
        super().__init__(data, **options)
        self.fields["units"] = UnitsField(administrator)


class BorrowForm(UnitsForm):
    username = UsernameField(label="Their username", max_length=150, widget=forms.TextInput)

    def __init__(self, data: Any, *, administrator: User) -> None:
        super().__init__(data, administrator=administrator)
        self.fields["units"].required = True


class AccessForm(UnitsForm):
    full_name = forms.CharField(max_length=200, required=False)

    def __init__(self, data: Any, *, administrator: User, **options: Any) -> None:
        super().__init__(data, administrator=administrator, **options)
        roles = [(role.value, role.label) for role in roles_granted_by(administrator)]
        self.fields["role"] = forms.ChoiceField(choices=roles, widget=forms.RadioSelect)
        if administrator.manages_site:
            self.fields["manages_site"] = forms.BooleanField(
                label="Site administrator",
                required=False,
                help_text="An administrator who manages every unit, and reads the whole audit trail.",
            )
        self.order_fields(["username", "full_name", "role", "manages_site"])


class NewUserForm(AccessForm):
    username = UsernameField(
        max_length=150, help_text="Letters, digits and @ . + - _. It cannot be changed later."
    )
