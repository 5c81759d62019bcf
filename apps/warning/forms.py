from django import forms


class AnswerForm(forms.Form):
    """Each button sends one field, so the field that came says which answer it is."""

    hours = forms.IntegerField(required=False)
    reason = forms.CharField(required=False)

    @property
    def answer(self) -> str:
        return "dismissed" if "reason" in self.data else "snoozed" if "hours" in self.data else "acknowledged"


class BudgetForm(forms.Form):
    episodes = forms.FloatField(
        error_messages=dict.fromkeys(("required", "invalid"), "A budget is a number.")
    )


class MeasureForm(forms.Form):
    dataset = forms.UUIDField()
