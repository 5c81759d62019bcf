import pytest


@pytest.fixture
def make_api(db):
    from apps.feed.tokens import token_create
    from tests.apps.feed.support import Api

    def make(*units, scopes=("write", "read")):
        return Api(*token_create(actor="test", name="Monitors", scopes=scopes, units=units, days=30))

    return make


@pytest.fixture
def api(make_api, unit, other_unit):
    """Reaches both units."""
    return make_api(unit, other_unit)


@pytest.fixture
def stay(api):
    """S1, in bed 1 of the medical unit for the last 30 hours."""
    return api.admit()
