from django import forms
from pydantic import BaseModel, Field, ValidationError

from apps.intake.uploads.folder import Entry
from ml.errors import InputError


class _Announced(BaseModel):
    name: str = Field(min_length=1, max_length=500, pattern=r"^[^\x00-\x1f]+$")
    size: int = Field(ge=0)


class Announcement(BaseModel):
    """What the browser says it is about to send."""

    files: list[_Announced]
    dataset: str = Field("", max_length=100, pattern=r"^[^\x00]*$")

    @classmethod
    def read(cls, body: bytes) -> "Announcement":
        try:
            return cls.model_validate_json(body)
        except ValidationError as error:
            raise InputError(
                "These files are too many or too oddly named; send them in one archive."
            ) from error

    @property
    def entries(self) -> list[Entry]:
        return [Entry(file.name, file.size) for file in self.files]


class ChangeForm(forms.Form):
    table = forms.IntegerField(min_value=0)
    setting = forms.CharField()
    value = forms.CharField(required=False)
    subject = forms.CharField(required=False, strip=False)
    word = forms.CharField(required=False, strip=False)


class ConfirmForm(forms.Form):
    dataset_name = forms.CharField(
        label="Dataset",
        max_length=100,
        help_text="A new name, or a dataset to add to. Patients in “live” appear on the ward board.",
        widget=forms.TextInput({"list": "dataset-names", "autocomplete": "off", "hx-preserve": "true"}),
    )
    mapping_name = forms.CharField(
        label="Save this mapping as",
        max_length=100,
        required=False,
        help_text="Used again for files with the same columns. Leave blank to use it only once.",
        widget=forms.TextInput({"autocomplete": "off"}),
    )
