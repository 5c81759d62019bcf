from typing import Any

from django import forms
from django.contrib.auth import authenticate
from django.contrib.auth.forms import AuthenticationForm, SetPasswordForm
from django.forms.renderers import TemplatesSetting
from django.http import HttpRequest
from django.utils import timezone

from apps.accounts.models import User


class Renderer(TemplatesSetting):
    """Gives `{{ form }}` and `{{ field.as_field_group }}` the site's own markup."""

    form_template_name = "components/form.html"
    field_template_name = "components/field.html"


class SignInForm(AuthenticationForm):
    def confirm_login_allowed(self, user: Any) -> None:
        super().confirm_login_allowed(user)
        if user.password_expires_at and user.password_expires_at < timezone.now():
            raise forms.ValidationError(
                "This one-time password has expired; ask your administrator for another."
            )


def _code_field(**options: Any) -> forms.CharField:
    typing = {"autocomplete": "one-time-code", "autocapitalize": "none", "spellcheck": "false"}
    return forms.CharField(
        max_length=40, widget=forms.TextInput(typing | options.pop("attrs", {})), **options
    )


class CodeForm(forms.Form):
    code = _code_field(attrs={"autofocus": True})


class NewPasswordForm(SetPasswordForm):
    def clean_new_password1(self) -> str:
        if self.user.check_password(password := self.cleaned_data["new_password1"]):
            raise forms.ValidationError("Choose a password that differs from the present one.")
        return password


class PasswordProof(forms.Form):
    """Asks a signed-in user for their password. Guesses count toward the lockout, as they do at sign-in."""

    old_password = forms.CharField(
        label="Present password",
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "current-password"}),
    )
    request: HttpRequest

    def clean_old_password(self) -> None:
        username, password = self.request.user.get_username(), self.cleaned_data["old_password"]
        if not authenticate(self.request, username=username, password=password):
            raise forms.ValidationError("Your present password was entered incorrectly.")


class ChangePasswordForm(PasswordProof, SetPasswordForm):
    field_order = ["old_password"]

    def __init__(self, request: HttpRequest, user: User) -> None:
        self.request = request
        super().__init__(user, request.POST or None)


class ConfirmForm(PasswordProof):
    """A session left open is not enough to change its second factor."""

    code = _code_field(help_text="From your present authenticator, or a recovery code.")

    def __init__(self, request: HttpRequest, *, is_enrolled: bool) -> None:
        self.request = request
        super().__init__(request.POST or None)
        if not is_enrolled:
            del self.fields["code"]
