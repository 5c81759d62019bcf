import re
from datetime import timedelta

from django.urls import reverse
from django.utils import timezone

from apps.accounts.models import AuditEvent
from apps.feed import limits, tokens
from apps.feed.models import Token
from apps.feed.urls import urlpatterns
from tests.apps.feed.support import Api, admission, hour, reading, values


def test_every_endpoint_needs_a_token_and_a_session_will_not_do(client, physician_client, stay):
    paths = [re.sub("<.*>", str(stay.uuid), f"/{url.pattern}") for url in urlpatterns if "api-" in url.name]
    assert len(paths) == 12
    for path in paths:
        for caller in (client, physician_client):
            assert {caller.get(path).status_code, caller.post(path).status_code} == {401}


def test_scopes(make_api, unit, stay):
    writer, reader = make_api(unit, scopes=["write"]), make_api(unit, scopes=["read"])
    writer.get("predictions", 403)
    writer.get(f"stays/{stay.uuid}/predictions", 403)
    reader.send(reading(), status=403)
    assert writer.get("variables") == reader.get("variables")


def test_another_units_stay_is_as_good_as_absent(make_api, other_unit, stay):
    outsider = make_api(other_unit)
    hidden, absent = outsider.send(reading(), reading(stay_id="nobody"))["set_aside"]
    assert hidden["reason"] == absent["reason"]
    outsider.post("admissions", admission(unit="Surgical ICU"), 404)
    outsider.post("admissions", admission(), 404)
    outsider.post("admissions", admission("S2"), 400)
    outsider.post("discharges", {"stay_id": "S1", "discharged_at": hour(2), "discharged_to": "died"}, 404)
    outsider.get(f"stays/{stay.uuid}/predictions", 404)
    assert outsider.get("predictions")["stays"] == []
    stay.refresh_from_db()
    assert (stay.unit.name, stay.has_left, values(stay)) == ("Medical ICU", False, [])


def test_revoked_expired_and_unknown_tokens(api, make_api, unit):
    tokens.token_revoke(actor="test", token=api.token)
    assert "revoked" in api.get("variables", 401)["detail"]
    old = make_api(unit)
    Token.objects.filter(pk=old.token.pk).update(expires_at=timezone.now())
    assert "expired" in old.get("variables", 401)["detail"]
    Api(None, "icuweb_other").get("variables", 401)


def test_a_live_token_cannot_feed_the_demo(api, settings):
    settings.WARD = "synthetic"
    assert "live ward" in api.post("admissions", admission(), 401)["detail"]


def test_rate_limit(api, make_api, unit, monkeypatch):
    assert limits.MAX_REQUESTS_PER_MINUTE > 2000 / 10 * 60
    now = timezone.now().replace(second=45)
    monkeypatch.setattr(timezone, "now", lambda: now)
    monkeypatch.setattr(limits, "MAX_REQUESTS_PER_MINUTE", 1)
    api.get("predictions")
    refused = api.client.get("/api/v1/predictions")
    assert (refused.status_code, refused["Retry-After"]) == (429, "15")
    make_api(unit).get("predictions")
    now += timedelta(seconds=15)
    api.get("predictions")


def test_data_staff_reach_only_their_own_units(data_staff_client, api, other_unit):
    page = reverse("feed:tokens")
    form = {"name": "Lab", "scopes": "read", "days": 9, "units": other_unit.uuid}
    assert "units" in data_staff_client.post(page, form).context["form"].errors
    assert not data_staff_client.get(page).context["tokens"]
    assert data_staff_client.post(reverse("feed:revoke", args=[api.token.uuid])).status_code == 404


def test_command(run_icuweb, unit):
    secret = run_icuweb("token", "add", "Lab", "--unit", unit.name, "--scope", "read").stdout.strip()
    token = Token.objects.get()
    assert secret not in str(list(Token.objects.values())) + str(list(AuditEvent.objects.values()))
    assert AuditEvent.objects.get(action="token.created").detail["scopes"] == ["read"]
    Api(token, secret).get("predictions")
    assert "revoked" in run_icuweb("token", "revoke", token.short_id).stdout
    Api(token, secret).get("predictions", 401)
