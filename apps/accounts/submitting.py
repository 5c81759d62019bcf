from collections.abc import Callable
from typing import Any, NamedTuple

from django import forms

from ml.errors import InputError


class Saved(NamedTuple):
    result: Any


def submitted(form: forms.BaseForm, save: Callable[[], Any]) -> Saved | None:
    """Saves a valid form. A service's refusal is shown on the form like any other error."""
    if form.is_valid():
        try:
            return Saved(save())
        except InputError as error:
            form.add_error(None, str(error))
    return None
