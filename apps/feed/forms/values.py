from datetime import datetime
from itertools import groupby
from typing import Any

from django import forms
from django.utils import timezone

from apps.feed.batches import Row
from apps.feed.charting import ACUTE, HISTORY
from apps.feed.forms.base import LocalTimeField, TimedForm
from ml.clinical.catalogue import VARIABLES, Variable

_YES_NO = [("1", "Yes"), ("0", "No")]


def _by_group() -> list[tuple[str, list[tuple[str, str]]]]:
    groups = list(dict.fromkeys(entry.group for entry in VARIABLES.values()))
    entries = [entry for entry in VARIABLES.values() if entry.name not in HISTORY or entry.name in ACUTE]
    entries.sort(key=lambda entry: groups.index(entry.group))
    return [
        (group.capitalize().replace("History", "New during the stay"), [(e.name, e.label) for e in members])
        for group, members in groupby(entries, lambda entry: entry.group)
    ]


class ValueForm(TimedForm):
    """Its value and unit fields follow the variable."""

    variable = forms.ChoiceField(label="What", choices=_by_group())
    time = LocalTimeField(label="Measured at", initial=timezone.localtime)

    def __init__(self, data: Any, *, entry: Variable) -> None:
        super().__init__(data, initial={"variable": entry.name})
        self.entry = entry
        levels = (
            _YES_NO
            if entry.kind == "flag"
            else [(str(n), name.capitalize()) for n, name in enumerate(entry.levels)]
        )
        if levels:
            self.fields["value"] = forms.TypedChoiceField(choices=[("", "Choose"), *levels], coerce=float)
            return
        self.fields["value"] = forms.FloatField(
            widget=forms.NumberInput({"step": "any", "autocomplete": "off"})
        )
        if entry.accepted_units != [""] and not entry.mixed_scales:
            units = [(unit, "fraction" if unit == "1" else unit) for unit in entry.accepted_units]
            # Where the scales overlap, a preselected unit would be a guess.
            self.fields["unit"] = forms.ChoiceField(
                choices=[("", "Choose"), *units] if entry.needs_unit else units
            )

    def row(self) -> Row:
        return {name: self.cleaned_data.get(name) for name in ("variable", "time", "value", "unit")}


class CorrectionForm(ValueForm):
    """For one stored value, whose variable and time stay as they are."""

    def __init__(self, data: Any, *, entry: Variable, time: datetime, available_at: datetime) -> None:
        super().__init__(data, entry=entry)
        del self.fields["variable"], self.fields["time"]
        self.fields["value"].label = "Right value"
        self.place = {"variable": entry.name, "time": time, "available_at": available_at}

    def row(self) -> Row:
        return super().row() | self.place


class HistoryForm(forms.Form):
    def __init__(self, data: Any, *, history: dict[str, list[tuple[datetime, float]]]) -> None:
        super().__init__(data)
        for name, values in history.items():
            self.fields[name] = forms.ChoiceField(
                label=VARIABLES[name].label,
                choices=[*_YES_NO, ("unknown", "Unknown")],
                initial=f"{values[-1][1]:.0f}" if values else "unknown",
                widget=forms.RadioSelect,
                # Only what this physician changed is saved, whatever has arrived since the page opened.
                show_hidden_initial=True,
            )

    def sections(self) -> list[tuple[str, list[forms.BoundField]]]:
        return [
            ("Present on admission to the ICU", [self[name] for name in HISTORY if name in ACUTE]),
            ("Long-term conditions", [self[name] for name in HISTORY if name not in ACUTE]),
        ]

    def answers(self) -> dict[str, float | None]:
        return {name: {"1": 1.0, "0": 0.0}.get(self.cleaned_data[name]) for name in self.changed_data}
