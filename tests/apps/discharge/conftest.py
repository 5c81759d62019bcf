import pytest

from tests.support.discharges import FIT


@pytest.fixture
def patient(admit):
    """Admits someone fit to leave, apart from `changes`; None leaves a variable uncharted."""

    def patient(stay_id="s", hours=30, facts=None, charted=None, **changes):
        values = {name: value for name, value in (FIT | changes).items() if value is not None}
        return admit(stay_id, hours, values, charted, **{"name": f"Patient {stay_id}", **(facts or {})})

    return patient
