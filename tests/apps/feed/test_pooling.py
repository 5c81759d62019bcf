"""Requests that share a delivery are answered, and stored, as if each had come alone."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from apps.feed import pooling
from apps.intake.services import delivery_import
from apps.patients.models import Dataset, Delivery
from tests.apps.feed.support import Api, reading, values
from tests.support import charts
from tests.support.waiting import wait_until


@pytest.fixture
def together(transactional_db, api, monkeypatch):
    """Sends (rows, options) requests while an earlier one is being delivered, so that they all wait."""
    api.admit("first")
    deliver, release = pooling.offers_deliver, threading.Event()

    def held_up(**arguments):
        assert release.wait(30)
        return deliver(**arguments)

    def send(rows, options):
        try:
            return Api(api.token, api.secret).send(*rows, **options)
        finally:
            connection.close()

    def together(*requests):
        monkeypatch.setattr(pooling, "offers_deliver", held_up)
        pool = pooling._POOLS[api.token.pk, "API"]
        with ThreadPoolExecutor(len(requests) + 1) as threads:
            threads.submit(send, [reading(stay_id="first")], {})
            wait_until(lambda: pool._is_delivering)
            answers = [threads.submit(send, *request) for request in requests]
            wait_until(lambda: len(pool._waiting) == len(requests))
            release.set()
            return [answer.result() for answer in answers]

    return together


def test_each_request_gets_its_own_account(together, api):
    a, b, c = (api.admit(name) for name in "ABC")
    plain, repeats, impossible, unknown = together(
        ([reading(70, stay_id="A")], {}),
        ([reading(80, stay_id="B"), reading(80, stay_id="B"), reading(81, at=2, stay_id="B")], {}),
        ([reading(90, stay_id="C"), reading(900, at=2, stay_id="C")], {}),
        ([reading(60, stay_id="D")], {}),
    )
    answers = plain, repeats, impossible, unknown
    assert len({answer["delivery"] for answer in answers}) == 1
    assert [
        (one["stored"], one["duplicates"], [row["row"] for row in one["set_aside"]]) for one in answers
    ] == [
        (1, 0, []),
        (2, 1, []),
        (1, 0, [2]),
        (0, 0, [1]),
    ]
    assert (values(a), values(b), values(c)) == ([70], [80, 81], [90])

    assert api.send(reading(70, stay_id="A"))["repeated"]
    late = api.admit("D")
    assert api.send(reading(60, stay_id="D"))["stored"] == 1
    assert values(late) == [60]


def test_requests_about_one_stay_still_replace_and_repeat_each_other(together, stay):
    answers = together(([reading(80)], {}), ([reading(80)], {}), ([reading(90)], {}))
    assert sorted(answer["repeated"] for answer in answers) == [False, False, True]
    assert values(stay) in ([80], [90])


def test_only_the_request_at_fault_is_refused(together, api, stay):
    other = api.admit("S2")
    api.send(reading(80), key="used")
    together(([reading(90)], {"key": "used", "status": 409}), ([reading(70, stay_id="S2")], {}))
    assert (values(stay), values(other)) == ([80], [70])


def test_the_feed_does_not_wait_for_an_import_of_other_stays(transactional_db, api, stay):
    def send():
        try:
            return Api(api.token, api.secret).send(reading(80))
        finally:
            connection.close()

    def meanwhile(_):
        assert threads.submit(send).result(timeout=20)["stored"] == 1

    with ThreadPoolExecutor(1) as threads:
        past = charts.source([charts.stay("past")], [charts.reading("heart_rate", 70, stay_id="past")])
        delivery_import(dataset=Dataset.objects.ward(), source=past, actor="test", progress=meanwhile)
    assert (values(stay), Delivery.objects.count()) == ([80], 3)
