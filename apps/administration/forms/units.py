from django import forms
from django.core.exceptions import ValidationError


def _printable(text: str) -> None:
    if not text.isprintable():
        raise ValidationError("Use ordinary characters on one line.")


class NameForm(forms.Form):
    name = forms.CharField(max_length=200, validators=[_printable])


class NewUnitForm(NameForm):
    hospital = forms.CharField(
        max_length=200,
        validators=[_printable],
        widget=forms.TextInput({"list": "hospitals"}),
        help_text="Spell both as your files and feeds do.",
    )
