from collections.abc import Iterator
from typing import Any

from django import forms
from django.core import signing

from apps.discharge.models import Decision
from apps.discharge.sheets import Sheet
from apps.patients.models import Stay
from apps.registry.forms import DatasetField
from ml.discharge.checklist import CHECKS, CRITERIA, Check, Checklist, Weaned
from ml.discharge.recipes import MOST_ROUNDS, STANDARD, Contest
from ml.errors import InputError
from ml.outcomes.readmission import DISCHARGE_OUTCOMES

_LONGEST_NOTE = 2000
_WEEK_HOURS = 168


class DecisionForm(forms.Form):
    """The sheet travels with the form, signed, so that what is stored is what was on the screen."""

    choice = forms.ChoiceField(choices=Decision.Choice.choices)
    note = forms.CharField(required=False, max_length=_LONGEST_NOTE)
    shown = forms.CharField()

    def __init__(self, data: Any, *, stay: Stay) -> None:
        super().__init__(data)
        self._salt = f"discharge review of {stay.uuid}"

    def sign(self, sheet: Sheet) -> str:
        return signing.dumps(sheet, salt=self._salt, compress=True)

    def clean_shown(self) -> Sheet:
        try:
            return signing.loads(self.cleaned_data["shown"], salt=self._salt)
        except signing.BadSignature as error:
            raise forms.ValidationError(
                "That page was not this patient's review; decide again here."
            ) from error


class ChecklistForm(forms.Form):
    support_hours = forms.IntegerField(
        required=False,
        min_value=1,
        max_value=_WEEK_HOURS,
        label="Support must have been charted within (hours)",
        help_text="Left blank, charted support holds until changed, as long as vital signs keep coming.",
    )

    def __init__(self, data: Any, *, checklist: Checklist) -> None:
        super().__init__(data, initial={"support_hours": checklist.support_hours})
        for criterion in CRITERIA:
            if not criterion.is_fixed:
                is_used = criterion.key not in checklist.switched_off
                self.fields[f"use-{criterion.key}"] = forms.BooleanField(required=False, initial=is_used)
        for key in CHECKS:
            for setting, field in _fields(checklist.check(key)):
                field.widget.attrs["aria-label"] = f"{CHECKS[key].about.label}: {setting}"
                self.fields[f"{key}-{setting}"] = field

    @property
    def sections(self) -> Iterator[dict[str, Any]]:
        for criterion in CRITERIA:
            rows = [
                {
                    "usual": check,
                    **{setting: self[f"{check.about.name}-{setting}"] for setting, _ in _fields(check)},
                }
                for check in criterion.checks
            ]
            yield {
                "label": criterion.label,
                "is_used": None if criterion.is_fixed else self[f"use-{criterion.key}"],
                "rows": rows,
            }

    def clean(self) -> None:
        for key in CHECKS:
            low, high = (self.cleaned_data.get(f"{key}-{end}") for end in ("low", "high"))
            if low is not None and high is not None and low > high:
                self.add_error(f"{key}-high", "This is below the lowest value.")

    def checklist(self) -> Checklist:
        chosen = self.cleaned_data
        return Checklist(
            [criterion.key for criterion in CRITERIA if not chosen.get(f"use-{criterion.key}", True)],
            {key: {s: chosen[f"{key}-{s}"] for s, _ in _fields(check)} for key, check in CHECKS.items()},
            chosen["support_hours"],
        )


def _fields(check: Check) -> Iterator[tuple[str, forms.Field]]:
    about = check.about
    if isinstance(check, Weaned):
        yield "low", forms.IntegerField(min_value=0, max_value=_WEEK_HOURS, initial=check.low)
    elif about.holds:
        # A ward never takes the last level, invasive ventilation.
        choices = list(enumerate(about.levels[:-1] or ("must be off", "allowed")))
        yield "high", forms.TypedChoiceField(choices=choices, coerce=int, initial=check.high)
    else:
        lowest, highest = about.limits
        for end in ("low", "high"):
            if (value := getattr(check, end)) is not None:
                yield end, forms.FloatField(min_value=lowest, max_value=highest, initial=value)
        yield "required", forms.BooleanField(required=False, initial=check.required)


class LeaderboardForm(forms.Form):
    dataset = DatasetField()
    outcome = forms.ChoiceField(choices=[(outcome.name, outcome.label) for outcome in DISCHARGE_OUTCOMES])
    repeats = forms.IntegerField(min_value=1, max_value=MOST_ROUNDS, initial=Contest.repeats)
    folds = forms.IntegerField(min_value=2, max_value=MOST_ROUNDS, initial=Contest.folds)
    short_stays = forms.BooleanField(required=False, label="Keep ICU stays under 24 h")
    recipes = forms.CharField(
        widget=forms.Textarea,
        initial="\n".join(STANDARD),
        help_text="One on each line: best, or parts joined by +.",
    )

    def clean_recipes(self) -> tuple[str, ...]:
        recipes = tuple(filter(None, map(str.strip, self.cleaned_data["recipes"].splitlines())))
        try:
            Contest(recipes).check()
        except InputError as error:
            raise forms.ValidationError(str(error)) from error
        return recipes
