from collections.abc import Iterator
from contextlib import contextmanager

from django.contrib import messages
from django.http import HttpRequest

from ml.errors import InputError


@contextmanager
def reported(request: HttpRequest, done: str = "") -> Iterator[None]:
    """Tell the user on the next page that it was done, or why it was refused."""
    try:
        yield
    except InputError as error:
        messages.error(request, str(error))
    else:
        messages.success(request, done)
