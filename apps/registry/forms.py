from typing import Any

from django import forms

from apps.patients.models import Dataset
from apps.registry.services import check_model_name
from ml.errors import InputError
from ml.learners.registry import ALL_METHODS
from ml.outcomes.registry import OUTCOMES


class DatasetField(forms.ModelChoiceField):
    def __init__(self) -> None:
        super().__init__(Dataset.objects.all(), to_field_name="uuid", empty_label=None)

    def label_from_instance(self, dataset: Any) -> str:
        return f"{dataset.name} (demo patients)" if dataset.is_demo else dataset.name


class StudyForm(forms.Form):
    prefix = "study"

    dataset = DatasetField()


class TrainingForm(forms.Form):
    dataset = DatasetField()
    outcome = forms.ChoiceField(choices=[(name, outcome.label) for name, outcome in OUTCOMES.items()])
    method = forms.ChoiceField(choices=[(name, method.label) for name, method in ALL_METHODS.items()])
    short_stays = forms.BooleanField(
        required=False,
        label="Keep ICU stays under 24 h",
        help_text="For the readmission outcomes. Only a model trained with such stays gives them a risk.",
    )
    name = forms.CharField(
        required=False,
        help_text="Left blank, it is named after the outcome. A name used before adds a version.",
    )

    def clean_name(self) -> str:
        name: str = self.cleaned_data["name"]
        if name:
            try:
                check_model_name(name)
            except InputError as error:
                raise forms.ValidationError(str(error)) from error
        return name
