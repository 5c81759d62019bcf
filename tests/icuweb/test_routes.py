"""Every route in the product, whichever app adds it."""

import re
from uuid import uuid4

import pytest
from django.urls import URLResolver, get_resolver

_SAMPLES = {"uuid": uuid4(), "int": 1, "str": "x", "slug": "x"}


def routes(patterns=None, prefix=""):
    for entry in get_resolver().url_patterns if patterns is None else patterns:
        path = prefix + str(entry.pattern)
        if isinstance(entry, URLResolver):
            yield from routes(entry.url_patterns, path)
        else:
            yield "/" + re.sub(r"<(?:(\w+):)?\w+>", lambda found: str(_SAMPLES[found[1] or "str"]), path)


@pytest.mark.parametrize("method", ["get", "post"])
def test_only_signing_in_is_open_to_a_stranger(client, db, method):
    def is_refused(path):
        response = getattr(client, method)(path)
        return response.status_code == 401 or response.get("Location", "").startswith("/sign-in/")

    assert {path for path in routes() if not is_refused(path)} - {"/sign-out/"} == {"/sign-in/"}
