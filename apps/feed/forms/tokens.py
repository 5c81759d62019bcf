from typing import Any

from django import forms

from apps.accounts.models import Role, User
from apps.feed.models import Scope
from apps.feed.tokens import DEFAULT_DAYS, MAX_DAYS, MAX_NAME


class TokenForm(forms.Form):
    name = forms.CharField(max_length=MAX_NAME, help_text="The system that will use it.")
    scopes = forms.MultipleChoiceField(
        label="It may",
        choices=Scope,
        initial=[Scope.WRITE],
        widget=forms.CheckboxSelectMultiple,
        help_text="Reading shows individual patients. Granting it, and each stay read, are audited.",
    )
    days = forms.IntegerField(
        label="Days until it expires", initial=DEFAULT_DAYS, min_value=1, max_value=MAX_DAYS
    )

    def __init__(self, data: Any, *, user: User) -> None:
        super().__init__(data)
        units = user.units_in_charge()
        self.fields["units"] = forms.ModelMultipleChoiceField(
            units,
            to_field_name="uuid",
            initial=units if len(units) == 1 else [],
            widget=forms.CheckboxSelectMultiple,
        )
        if user.role == Role.ADMINISTRATOR:
            # Whoever makes a token sees it, and administrators never see a patient.
            self.fields["scopes"] = forms.MultipleChoiceField(
                label="It may",
                choices=[choice for choice in Scope.choices if choice[0] != Scope.READ],
                initial=[Scope.WRITE],
                widget=forms.CheckboxSelectMultiple,
                help_text="Only data staff make tokens that read individual patients.",
            )
        self.order_fields(["name", "units"])
