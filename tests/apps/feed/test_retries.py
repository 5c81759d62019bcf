from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from apps.feed.models import Receipt
from apps.intake.services import delivery_withdraw
from apps.patients.models import Delivery, Stay
from tests.apps.feed.support import Api, admission, hour, reading, values


def move(bed, at):
    return {"stay_id": "S1", "transferred_at": hour(at), "bed": bed}


@pytest.mark.parametrize("keys", [(None, None), ("k1", "k2")])
def test_a_retry_does_not_undo_a_correction(api, stay, keys):
    first = api.send(reading(80), key=keys[0])
    api.send(reading(90), key=keys[1])
    again = api.send(reading(80), key=keys[0])
    assert (again["repeated"], again["duplicates"], again["delivery"]) == (True, 1, first["delivery"])
    assert values(stay) == [90]


def test_a_retry_under_a_new_token_is_still_a_retry(api, make_api, unit, stay):
    api.send(reading(80))
    assert make_api(unit).send(reading(80))["repeated"]


@pytest.mark.parametrize(("row", "key"), [(reading(80), "new"), (reading(80, revised_at=hour(5)), None)])
def test_a_deliberate_change_back(api, stay, row, key):
    api.send(reading(80))
    api.send(reading(90))
    api.send(row, key=key)
    assert values(stay) == [80]


def test_a_key_cannot_be_reused_for_something_else(api, stay):
    api.send(reading(80), key="k")
    api.send(reading(90), key="k", status=409)
    assert values(stay) == [80]


def test_a_retry_offers_again_only_what_was_set_aside(api, stay):
    batch = reading(80), reading(70, stay_id="S2")
    assert api.send(*batch)["stored"] == 1
    api.send(reading(90))
    late = api.admit("S2")
    assert api.send(*batch)["stored"] == 1
    assert (values(stay), values(late)) == ([90], [70])


def test_a_dated_correction_beats_an_original_that_arrives_after_it(api, stay):
    api.send(reading(90, measurement_id="a", revised_at=hour(3)))
    account = api.send(reading(80, measurement_id="a"), reading(85, measurement_id="a", revised_at=hour(2)))
    assert len(account["set_aside"]) == 2
    assert values(stay) == [90]


def test_a_refused_or_withdrawn_correction_blocks_nothing(api, stay):
    api.send(reading(900, revised_at=hour(3)))
    withdrawn = api.send(reading(90, revised_at=hour(3)))["delivery"]
    delivery_withdraw(delivery=Delivery.objects.get(uuid=withdrawn), actor="test")
    api.send(reading(80))
    assert values(stay) == [80]


def test_no_admission_undoes_a_transfer_or_a_discharge(api, stay):
    api.post("transfers", move("7", 2) | {"unit": "Surgical ICU"})
    api.post("discharges", {"stay_id": "S1", "discharged_at": hour(9), "discharged_to": "ward"})
    assert not api.post("admissions", admission())["changed"]
    assert api.post("admissions", admission(age=71), key="new")["changed"]
    stay.refresh_from_db()
    assert (stay.unit.name, stay.bed, stay.age, stay.has_left) == ("Surgical ICU", "7", 71, True)


def test_transfers_out_of_order(api, stay):
    api.post("transfers", move("1", 5))
    assert not api.post("transfers", move("2", 3))["changed"]
    assert Stay.objects.get().bed == "1"


def test_concurrent_requests(transactional_db, api):
    def at_once(calls):
        def call(path, body):
            try:
                return Api(api.token, api.secret).post(path, body)
            finally:
                connection.close()

        with ThreadPoolExecutor(6) as pool:
            return list(pool.map(call, *zip(*calls, strict=True)))

    admitted = at_once([("admissions", admission())] * 5 + [("admissions", admission("S2"))])
    assert sum(answer["changed"] for answer in admitted) == 2
    versions = [
        [reading(80 + n, revised_at=hour(n), stay_id=name) for name in ("S1", "S2")[:: (-1) ** n]]
        for n in range(6)
    ]
    at_once(
        [("measurements", {"measurements": rows}) for rows in versions * 2] + [("transfers", move("2", 3))]
    )
    assert [values(stay) for stay in Stay.objects.all()] == [[85], [85]]
    assert Receipt.objects.count() == 2 + 6 + 1
