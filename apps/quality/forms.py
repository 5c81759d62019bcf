from typing import Any

from django import forms

from apps.quality.reading import Reader
from ml.errors import InputError
from ml.units.months import first_of, month_name, month_of
from ml.units.selection import CASE_MIXES, PEER_GROUPS, Selection

_MONTH = "%Y-%m"


class SelectionForm(forms.Form):
    """The query of every benchmarking page, export and API call."""

    start = forms.DateField(label="From", required=False, input_formats=[_MONTH], widget=forms.Select)
    end = forms.DateField(label="To", required=False, input_formats=[_MONTH], widget=forms.Select)
    patients = forms.ChoiceField(choices={key: mix[0] for key, mix in CASE_MIXES.items()}, required=False)
    peers = forms.ChoiceField(label="Peer group", required=False)
    by = forms.ChoiceField(label="Show", choices={"unit": "Units", "hospital": "Hospitals"}, required=False)

    def __init__(self, data: Any, *, reader: Reader) -> None:
        super().__init__(data)
        self.months = reader.analysis.months
        self.peer_groups = PEER_GROUPS | reader.hospitals
        self.fields["peers"].choices = {**PEER_GROUPS, "One hospital": reader.hospitals}  # type: ignore[attr-defined]
        months = range(self.months[1], self.months[0] - 1, -1) if self.months else []
        choices = [(f"{first_of(month):{_MONTH}}", month_name(month)) for month in months]
        for name, blank in (("start", "Earliest"), ("end", "Latest")):
            self.fields[name].widget.choices = [("", blank), *choices]
            self.fields[name].error_messages["invalid"] = "Write a month like 2026-03."

    def selection(self) -> Selection:
        for name, problems in self.errors.items():
            raise InputError(f"{name}: {problems[0]}")
        chosen = self.cleaned_data
        first, last = (month_of(day) if day else None for day in (chosen["start"], chosen["end"]))
        if (first or last) and not self.months:
            raise InputError("This dataset has no real dates, so leave the period out.")
        if self.months and last and last >= self.months[1]:
            last = None
        if first and last and first > last:
            raise InputError("The period ends before it starts; swap its months.")
        patients, peers = chosen["patients"] or "all", chosen["peers"] or "all"
        return Selection(first, last, patients, peers, by_hospital=chosen["by"] == "hospital")

    def describe(self, selection: Selection) -> str:
        period = "Dates unavailable"
        if self.months:
            first, last = selection.first_month or self.months[0], selection.last_month or self.months[1]
            period = f"Admitted {month_name(first)} to {month_name(last)}"
        return f"{period} · {CASE_MIXES[selection.case_mix][0]} · {self.peer_groups[selection.peers]}"
