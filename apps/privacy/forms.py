from typing import Any

from django import forms

from apps.privacy.subjects import Subject
from ml.clinical.vocabulary import MAX_TEXT

# A shared computer must not offer one patient's identifier to the next person.
_UNREMEMBERED = {"autocomplete": "off", "spellcheck": "false"}


class FindForm(forms.Form):
    identifier = forms.CharField(
        label="Patient, admission or stay identifier",
        max_length=MAX_TEXT,
        help_text="Exactly as your hospital's data has it.",
        widget=forms.TextInput(_UNREMEMBERED | {"autofocus": True}),
    )


class EraseForm(forms.Form):
    also = forms.MultipleChoiceField(required=False)
    identifier = forms.CharField(widget=forms.TextInput(_UNREMEMBERED))

    def __init__(self, data: Any, *, subject: Subject, others: list[Subject]) -> None:
        super().__init__(data)
        self._subject, self._others = subject, {str(other.key): other for other in others}
        self.fields["identifier"].label = f"To confirm, type {subject.identifier}"
        self.fields["also"].choices = [(key, key) for key in self._others]  # type: ignore[attr-defined]

    def clean_identifier(self) -> str:
        if self.cleaned_data["identifier"].split() != self._subject.identifier.split():
            raise forms.ValidationError("That is not the identifier shown above. Nothing was erased.")
        return self._subject.identifier

    def chosen(self) -> list[Subject]:
        return [
            self._subject,
            *(other for key, other in self._others.items() if key in self.cleaned_data["also"]),
        ]
