"""Times on the physician's forms, in the site's zone."""

from datetime import datetime
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.utils import timezone

from apps.feed.guards import CLOCK_TOLERANCE
from apps.feed.times import to_instant

_FORMAT = "%Y-%m-%dT%H:%M"
_WHICH = [("0", "Before the clocks went back"), ("1", "After the clocks went back")]


class LocalTimeField(forms.Field):
    """Cleans to a time without a zone; `TimedForm` gives it one."""

    widget = forms.DateTimeInput({"type": "datetime-local"}, format=_FORMAT)

    def to_python(self, value: Any) -> datetime | None:
        try:
            return datetime.fromisoformat(value) if value else None
        except ValueError:
            raise ValidationError("Enter a date and a time.") from None


class TimedForm(forms.Form):
    """Asks which was meant when the clocks showed a time twice, and refuses the future."""

    def clean(self) -> dict[str, Any]:
        for name, field in list(self.fields.items()):
            if isinstance(field, LocalTimeField) and (written := self.cleaned_data.get(name)):
                try:
                    self.cleaned_data[name] = self._instant(name, written)
                except ValidationError as error:
                    self.add_error(name, error)
        return self.cleaned_data

    def _instant(self, name: str, written: datetime) -> datetime:
        try:
            instant = to_instant(written)
        except ValidationError as error:
            if error.code != "ambiguous":
                raise
            question = f"{name}_fold"
            label = f"{self[name].label}: which {written:%H:%M}?"
            self.fields[question] = forms.ChoiceField(label=label, choices=_WHICH, widget=forms.RadioSelect)
            instant = to_instant(written, fold={"0": 0, "1": 1}.get(self[question].data))
        if instant > timezone.now() + CLOCK_TOLERANCE:
            raise ValidationError("This is in the future.")
        return instant

    def clock_questions(self) -> list[forms.BoundField]:
        return [self[name] for name in self.fields if name.endswith("_fold")]

    def refuse_before(self, name: str, earliest: datetime, what: str) -> None:
        """Forms count in minutes, so a time in the same minute is moved up to it."""
        if (time := self.cleaned_data.get(name)) and time < earliest:
            if time < earliest.replace(second=0, microsecond=0):
                self.add_error(name, f"This is before {what} ({timezone.localtime(earliest):%d %b, %H:%M}).")
            else:
                self.cleaned_data[name] = earliest
