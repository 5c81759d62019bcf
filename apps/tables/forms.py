"""The request for a search."""

from typing import Any

from django import forms

from apps.patients.models import Delivery
from apps.registry.forms import TrainingForm
from ml.clinical.catalogue import SITE_PREFIX, STAY_FACTS, VARIABLES, variable
from ml.clinical.scores.registry import SCORES
from ml.learners.method import Settings
from ml.learners.registry import METHODS
from ml.outcomes.registry import OUTCOMES
from ml.tables.inputs import may_use
from ml.tables.limits import SIZES, TABLE_METHODS, VARIABLE_SETS

_ALL, _CHOSEN = "all", "chosen"
_OWN_COLUMNS = "Your own columns: a tick confirms that one is always known at the moment of prediction"


def _variable_choices() -> list[tuple[str, list[tuple[str, str]]]]:
    uploads = Delivery.objects.filter(from_files=True, withdrawn_at=None)
    delivered = {
        v["name"] for found in uploads.values_list("report__variables", flat=True) for v in found or ()
    }
    own = sorted(name for name in delivered if name.startswith(SITE_PREFIX))
    groups: dict[str, list[tuple[str, str]]] = {}
    for entry in map(variable, filter(may_use, [*STAY_FACTS, *VARIABLES, *own])):
        group = _OWN_COLUMNS if entry.name in own else entry.group.capitalize()
        groups.setdefault(group, []).append((entry.name, entry.label))
    return list(groups.items())


class BuildForm(TrainingForm):
    outcome = forms.ChoiceField(choices=[(name, o.label) for name, o in OUTCOMES.items() if not o.is_hourly])
    method = forms.ChoiceField(choices=[(name, METHODS[name].label) for name in TABLE_METHODS])
    allowed = forms.ChoiceField(
        label="Variables it may use",
        choices=[
            (_ALL, "All that the dataset has"),
            *((key, f"Those of {SCORES[key].label}") for key in VARIABLE_SETS),
            (_CHOSEN, "Only those I choose"),
        ],
        initial=_ALL,
        widget=forms.RadioSelect,
    )
    variables = forms.MultipleChoiceField(
        choices=_variable_choices, required=False, widget=forms.CheckboxSelectMultiple
    )
    max_variables = forms.IntegerField(
        label="At most this many variables",
        required=False,
        min_value=1,
        max_value=SIZES[-1],
        help_text="Left blank, only the table's size limits them.",
    )

    def clean(self) -> dict[str, Any]:
        if self.cleaned_data.get("allowed") == _CHOSEN and not self.cleaned_data.get("variables"):
            self.add_error("variables", "Choose at least one variable.")
        return self.cleaned_data

    @property
    def variable_set(self) -> str:
        return self.cleaned_data["allowed"] if self.cleaned_data["allowed"] in VARIABLE_SETS else ""

    @property
    def settings(self) -> Settings:
        chosen = self.cleaned_data
        variables = chosen["variables"] if chosen["allowed"] == _CHOSEN else None
        if self.variable_set:
            variables = list(SCORES[self.variable_set].variables)
        own = [name for name in variables or () if name.startswith(SITE_PREFIX)]
        return Settings(
            chosen["method"], max_variables=chosen["max_variables"], variables=variables, confirmed=own
        )
