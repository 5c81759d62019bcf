from urllib.parse import quote

import pytest
from django.urls import reverse

from apps.bedside.pages import beds
from apps.bedside.pages.columns import COLUMNS
from apps.bedside.scoring import ward_score
from tests.support.charts import SICK, reading, stay

BOARD, ROUND, ALERTS = map(reverse, ("bedside:board", "discharge:round", "warning:inbox"))
REFRESH = {"HX-Request": "true"}


def _fresh(name):
    return lambda bed: found.value if (found := bed.readings.get(name)) and not found.is_stale else None


# What each column shows, which its order must agree with.
SHOWN = {
    "bed": lambda bed: int(bed.stay.bed),
    "patient": lambda bed: bed.stay.display_name.lower(),
    "day": lambda bed: -bed.stay.admitted_at.timestamp(),
    "support": lambda bed: len(bed.readings.support),
    "sepsis": lambda bed: bed.sepsis.risk,
    "hospital": lambda bed: bed.hospital_death.risk,
    "year": lambda bed: bed.one_year_death.risk,
    "sofa": lambda bed: bed.totals["sofa"]["total"],
    "news2": lambda bed: bed.totals["news2"]["total"],
    **{name: _fresh(name) for name in ("heart_rate", "mean_bp", "lactate")},
    "data": lambda bed: bed.readings.last_at,
}


def listed(client, headers=None, **query):
    return [bed.stay.source_id for bed in client.get(BOARD, query, headers=headers).context["board"].beds]


@pytest.fixture
def short_pages(monkeypatch):
    monkeypatch.setattr(beds, "_BEDS_A_PAGE", 2)
    monkeypatch.setattr(beds, "_SPARE", 0)


@pytest.fixture
def fill(send):
    def fill(unit, *names):
        place = {"hospital": unit.hospital.name, "unit": unit.name}
        send([stay(name, name=name, bed=str(n), **place) for n, name in enumerate(names, 9)])

    return fill


def test_every_column_sorts_across_pages_by_what_it_shows_with_the_unknown_last(
    admit, send, physician_client, short_pages
):
    admit("new", hours=3, bed="2")
    admit("well", hours=50, bed="9", name="ada")
    admit("silent", hours=70, charted=25, bed="1", name="Zed")
    sick = admit("sick", values=SICK | {"lactate": 6}, bed="10")
    send([], [reading("dialysis", 1, 2, "sick", sick.admitted_at)])
    ward_score()

    def shown(key, sort):
        pages = (physician_client.get(BOARD, {"sort": sort, "page": n}).context["board"] for n in (1, 2))
        return [SHOWN[key](bed) for page in pages for bed in page.beds]

    for key in (column.key for column in COLUMNS):
        rising = shown(key, key)
        known = sorted(value for value in rising if value is not None)
        unknown = [None] * (4 - len(known))
        assert len(set(rising)) > 1, key
        assert (rising, shown(key, f"-{key}")) == (known + unknown, known[::-1] + unknown), key


def test_a_search_covers_every_page_and_own_unit_but_no_other(
    fill, unit, other_unit, make_unit, physician, physician_client, short_pages
):
    physician.units.add(other_unit)
    fill(unit, "a", "b", "Ana Müller")
    fill(other_unit, "Bo Muller")
    fill(make_unit("Elsewhere"), "Cy Muller")

    def found(text):
        return listed(physician_client, REFRESH | {"Bed-Search": quote(text)}, unit=unit.uuid, page=2)

    assert found("MÜLLER") == ["Ana Müller", "Bo Muller"]
    assert found("11 mul") == found(" ") == ["Ana Müller"]
    assert found("\0%") == []


def test_the_chosen_unit_follows_the_physician_but_hides_no_alerts(
    fill, unit, other_unit, physician, physician_client
):
    physician.units.add(other_unit)
    fill(unit, "here"), fill(other_unit, "there")
    physician_client.get(ROUND, {"unit": other_unit.uuid})
    assert listed(physician_client, REFRESH, unit=unit.uuid) == ["here"]
    assert listed(physician_client) == ["there"]
    assert len(physician_client.get(ALERTS).context["inbox"].unwatched) == 2
    assert listed(physician_client, unit="") == listed(physician_client) == ["here", "there"]


def test_a_long_round_comes_back_to_its_page(fill, unit, physician_client, short_pages):
    fill(unit, "a", "b", "c")

    def rows(**query):
        return [row.stay.source_id for row in physician_client.get(ROUND, query).context["round"].rows]

    assert [rows(), rows(page=2), rows(), rows(unit="")] == [["a", "b"], ["c"], ["c"], ["a", "b"]]
    assert "Beds 1–2 of 3" in physician_client.get(ROUND).text
