import pytest


@pytest.fixture(autouse=True)
def own_home(settings, tmp_path):
    settings.HOME = tmp_path / "home"
    settings.HOME.mkdir()


@pytest.fixture
def left(send, unit):
    """Adds a finished stay to the ward, and gives its patient as a subject."""
    from apps.patients.models import Stay
    from apps.privacy.subjects import Subject
    from tests.support.charts import at, reading, stay

    def left(stay_id="s", to=unit, **facts):
        place = {"hospital": to.hospital.name, "unit": to.name, "discharged_at": at(30)}
        send([stay(stay_id, **place | facts)], [reading("heart_rate", 80, stay_id=stay_id)])
        return Subject.of(Stay.objects.on_ward().get(source_id=stay_id).patient)

    return left
