from typing import Any
from uuid import uuid4

from django import forms
from django.utils import timezone

from apps.accounts.models import Unit, User
from apps.feed.forms.base import LocalTimeField, TimedForm
from apps.feed.revisions import placed_at
from apps.patients.models import Dataset, Patient, Stay
from ml.clinical.vocabulary import MAX_TEXT

_UNKNOWN = ("", "Not known")


def _choices(field: str) -> list[tuple[str, str]]:
    return list(Stay._meta.get_field(field).choices or [])  # type: ignore[union-attr, arg-type]


class BedForm(TimedForm):
    unit = forms.ModelChoiceField(Unit.objects.none(), to_field_name="uuid", empty_label=None)
    bed = forms.CharField(max_length=MAX_TEXT)

    def offer(self, units: Any) -> None:
        self.fields["unit"].queryset = units.select_related("hospital")  # type: ignore[attr-defined]

    def refuse_taken_bed(self, stay_id: str | None) -> None:
        unit, bed = self.cleaned_data.get("unit"), self.cleaned_data.get("bed")
        others = Stay.objects.occupying_beds().exclude(source_id=stay_id)
        if unit and bed and others.filter(unit=unit, bed__iexact=bed).exists():
            self.add_error("bed", "Another patient is in this bed.")


class Details(forms.Form):
    name = forms.CharField(max_length=MAX_TEXT, required=False)
    age = forms.FloatField(
        min_value=0, max_value=125, required=False, help_text="Without it there are no risks."
    )
    sex = forms.ChoiceField(choices=[_UNKNOWN, ("F", "Female"), ("M", "Male")], required=False)
    admission_type = forms.ChoiceField(choices=[_UNKNOWN, *_choices("admission_type")], required=False)


class DetailsForm(Details):
    def __init__(self, data: Any, *, stay: Stay) -> None:
        known = {"name": stay.patient.name, "sex": stay.patient.sex, "admission_type": stay.admission_type}
        known["age"] = "" if stay.age is None else f"{stay.age:g}"
        super().__init__(data, initial=known)
        for name, field in self.fields.items():
            # A blank changes nothing in the record, so it must not seem to.
            field.required = bool(known[name])


class AdmitForm(Details, BedForm):
    patient_id = forms.CharField(label="Record number", max_length=MAX_TEXT)
    admitted_at = LocalTimeField(label="Admitted to ICU", initial=timezone.localtime)
    hospital_admitted_at = LocalTimeField(label="Admitted to hospital", required=False)
    admitted_from = forms.ChoiceField(choices=[_UNKNOWN, *_choices("admitted_from")], required=False)
    stay_id = forms.CharField(
        label="Stay number",
        max_length=MAX_TEXT,
        required=False,
        help_text="If your hospital's systems have one. Their values will then find this patient.",
    )
    # Stands in for a missing stay number, and makes a second click harmless.
    nonce = forms.UUIDField(initial=uuid4, widget=forms.HiddenInput)

    def __init__(self, data: Any, *, user: User) -> None:
        super().__init__(data)
        self.offer(user.units.all())

    def clean(self) -> dict[str, Any]:
        facts = super().clean()
        ward = Dataset.objects.ward()
        if facts.get("stay_id") and ward.stays.filter(source_id=facts["stay_id"]).exists():
            self.add_error("stay_id", "This stay has been admitted already.")
        elif "nonce" in facts:
            facts["stay_id"] = facts.get("stay_id") or f"form-{facts['nonce'].hex[:12]}"
        if hospital_admitted_at := facts.get("hospital_admitted_at"):
            self.refuse_before("admitted_at", hospital_admitted_at, "the admission to hospital")
        self.refuse_taken_bed(facts.get("stay_id"))
        if patient := ward.patients.filter(source_id=facts.get("patient_id")).first():
            self._check_returning(patient)
        return facts

    def _check_returning(self, patient: Patient) -> None:
        facts = self.cleaned_data
        stays = Stay.objects.filter(admission__patient=patient).exclude(source_id=facts.get("stay_id"))
        name = facts.get("name")
        if name and patient.name and name.casefold() != patient.name.casefold():
            self.add_error(
                "patient_id", "This number is on record under another name; check it, or leave the name out."
            )
        elif stays.occupying_beds().exists():
            self.add_error(
                "patient_id", "This patient is in an ICU bed already, and can be transferred from there."
            )
        elif patient.died_at or patient.admissions.filter(died=True).exists():
            self.add_error("patient_id", "The patient with this number is recorded as having died.")
        elif (last := stays.order_by("-admitted_at").first()) and _continues(last, facts):
            facts["admission_id"] = last.admission.source_id


def _continues(last: Stay, facts: dict[str, Any]) -> bool:
    """Whether the patient has been in hospital ever since an earlier stay, which makes this a readmission."""
    since = facts.get("hospital_admitted_at")
    return bool(since and since <= last.admitted_at and last.admission.discharged_at is None)


class TransferForm(BedForm):
    placed_at = LocalTimeField(label="Moved at", initial=timezone.localtime)

    def __init__(self, data: Any, *, stay: Stay) -> None:
        super().__init__(data, initial={"unit": stay.unit, "bed": stay.bed}, prefix="transfer")
        self.stay = stay
        self.offer(Unit.objects.filter(hospital=stay.unit.hospital_id))

    def clean(self) -> dict[str, Any]:
        facts = super().clean()
        self.refuse_before("placed_at", placed_at(self.stay), "the patient came to their present bed")
        self.refuse_taken_bed(self.stay.source_id)
        return facts


class DischargeForm(TimedForm):
    discharged_to = forms.ChoiceField(
        label="Went to", choices=_choices("discharged_to"), widget=forms.RadioSelect
    )
    discharged_at = LocalTimeField(label="Left at", initial=timezone.localtime)

    def __init__(self, data: Any, *, stay: Stay) -> None:
        super().__init__(data, prefix="discharge")
        self.stay = stay

    def clean(self) -> dict[str, Any]:
        facts = super().clean()
        self.refuse_before("discharged_at", self.stay.admitted_at, "the admission")
        return facts


class OutcomeForm(TimedForm):
    hospital_death = forms.TypedChoiceField(
        label="The patient",
        choices=[("alive", "Left hospital alive"), ("died", "Died in hospital")],
        coerce=lambda answer: answer == "died",
        widget=forms.RadioSelect,
    )
    hospital_discharged_at = LocalTimeField(label="When")

    def __init__(self, data: Any, *, stay: Stay) -> None:
        super().__init__(data)
        self.stay = stay

    def clean(self) -> dict[str, Any]:
        facts = super().clean()
        self.refuse_before(
            "hospital_discharged_at", self.stay.discharged_at or self.stay.admitted_at, "leaving the ICU"
        )
        return facts
