from datetime import UTC, datetime, timedelta

from django.test import Client

from apps.patients.measurements import measurements_of
from apps.patients.models import Stay

ADMITTED = datetime.now(UTC).replace(second=0, microsecond=0) - timedelta(hours=30)


def hour(hours):
    return (ADMITTED + timedelta(hours=hours)).isoformat()


def admission(stay_id="S1", **more):
    facts = {"stay_id": stay_id, "patient_id": f"P{stay_id}", "admitted_at": hour(0), "age": 70, "sex": "F"}
    return facts | {"unit": "Medical ICU", "bed": "1"} | more


def reading(value=80, at=1, variable="heart_rate", **more):
    return {"stay_id": "S1", "variable": variable, "time": hour(at), "value": value} | more


def values(stay, variable="heart_rate"):
    return sorted(measurements_of({stay.pk: stay.source_id}, [variable])["value"])


class Api:
    def __init__(self, token, secret):
        self.token, self.secret = token, secret
        self.client = Client(headers={"Authorization": f"Bearer {secret}"}, enforce_csrf_checks=True)

    def get(self, path, status=200):
        response = self.client.get(f"/api/v1/{path}")
        assert response.status_code == status, response.content
        return response.json()

    def post(self, path, body, status=200, key=None):
        headers = {"Idempotency-Key": key} if key else {}
        response = self.client.post(f"/api/v1/{path}", body, "application/json", headers=headers)
        assert response.status_code == status, response.content
        answer = response.json()
        if "received" in answer:
            listed = len(answer["set_aside"]) + len(answer["unmapped"])
            assert answer["received"] == answer["stored"] + answer["duplicates"] + listed
        return answer

    def admit(self, stay_id="S1", **more):
        return Stay.objects.get(uuid=self.post("admissions", admission(stay_id, **more))["stay"])

    def send(self, *readings, **options):
        return self.post("measurements", {"measurements": readings}, **options)
