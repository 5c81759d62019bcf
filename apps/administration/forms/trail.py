from collections.abc import Sequence
from itertools import groupby
from typing import Any
from uuid import UUID

from django import forms

from apps.accounts.models import User

_DAY = {"type": "date"}


class _Identifiers(forms.Field):
    widget = forms.MultipleHiddenInput

    def to_python(self, value: Any) -> list[UUID]:
        return [forms.UUIDField().clean(one) for one in value or ()]


class FilterForm(forms.Form):
    """All that an address may say."""

    actor = forms.CharField(label="Who", required=False, max_length=200)
    action = forms.CharField(required=False)
    subject = forms.CharField(label="Username or identifier", required=False, max_length=150)
    since = forms.DateField(label="From", required=False, widget=forms.DateInput(_DAY, "%Y-%m-%d"))
    until = forms.DateField(label="To", required=False, widget=forms.DateInput(_DAY, "%Y-%m-%d"))
    # One stay of each patient, which stands for all their stays.
    patient = _Identifiers(required=False)
    before = forms.IntegerField(required=False, widget=forms.HiddenInput)

    def __init__(self, data: Any, *, actions: Sequence[str]) -> None:
        super().__init__(data)
        self.actions = actions
        topics = groupby(actions, lambda action: action.partition(".")[0])
        groups = [
            (name, [(f"{name}.", f"{name}: all"), *((one, one) for one in some)]) for name, some in topics
        ]
        self.fields["action"].widget = forms.Select(choices=[("", "Any"), *groups])

    def chosen_actions(self) -> list[str]:
        chosen = self.cleaned_data["action"]
        return [one for one in self.actions if one.startswith(chosen)] if chosen.endswith(".") else [chosen]


class SearchForm(FilterForm):
    """Posted, so that what people type is checked before any of it reaches an address."""

    number = forms.CharField(
        label="Patient or stay number", required=False, widget=forms.TextInput({"autocomplete": "off"})
    )

    def clean_subject(self) -> str:
        subject = self.cleaned_data["subject"]
        if not subject or User.objects.filter(username=subject).exists():
            return subject
        message = "No such user or identifier. A patient's number has its own box."
        return str(forms.UUIDField(error_messages={"invalid": message}).clean(subject))
