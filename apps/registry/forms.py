from typing import Any

from django import forms
from django.db.models import Exists, OuterRef

from apps.accounts.models import Unit
from apps.patients.models import Dataset, Stay
from apps.registry.services import check_model_name
from ml.errors import InputError
from ml.learners.method import SPLITS
from ml.learners.registry import ALL_METHODS, HOURLY_METHODS, METHODS
from ml.outcomes.registry import OUTCOMES


def _valid_name(name: str) -> None:
    try:
        check_model_name(name)
    except InputError as error:
        raise forms.ValidationError(str(error)) from error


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
    split = forms.ChoiceField(
        choices=list(SPLITS.items()),
        required=False,
        label="Hold out",
        help_text="The latest patients, or whole hospitals, are the harder test where the data allow it.",
    )
    name = forms.CharField(
        required=False,
        validators=[_valid_name],
        help_text="Left blank, it is named after the outcome. A name used before adds a version.",
    )

    def clean_method(self) -> str:
        method, outcome = self.cleaned_data["method"], OUTCOMES.get(self.cleaned_data.get("outcome", ""))
        if outcome and method not in (HOURLY_METHODS if outcome.is_hourly else METHODS):
            raise forms.ValidationError(f"This method cannot predict “{outcome.label}”; choose another.")
        return method

    def clean_split(self) -> str:
        return self.cleaned_data["split"] or "patient"


class UnitField(forms.ModelChoiceField):
    def __init__(self, label: str) -> None:
        units = Unit.objects.filter(Exists(Stay.objects.on_ward().filter(unit=OuterRef("pk"))))
        super().__init__(
            units.select_related("hospital"),
            to_field_name="uuid",
            empty_label="Every unit",
            required=False,
            label=label,
        )


class ComparisonForm(forms.Form):
    dataset = DatasetField()
    unit = UnitField("Beside the model used in")


class ProposalForm(forms.Form):
    way = forms.CharField()
    unit = UnitField("For")


class ImportForm(forms.Form):
    file = forms.FileField(label="Model file")
    name = forms.CharField(validators=[_valid_name], help_text="What it will be called here.")
