from django import forms
from django.forms.renderers import TemplatesSetting


class Renderer(TemplatesSetting):
    """Gives `{{ form }}` and `{{ field.as_field_group }}` the site's own markup."""

    form_template_name = "components/form.html"
    field_template_name = "components/field.html"


class AuditFilter(forms.Form):
    actor = forms.CharField(label="Who", required=False)
    action = forms.CharField(required=False, widget=forms.TextInput({"placeholder": "such as user."}))
    subject = forms.CharField(label="Record", required=False)
    before = forms.IntegerField(required=False, widget=forms.HiddenInput)
