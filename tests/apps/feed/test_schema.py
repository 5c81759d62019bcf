"""The API against its OpenAPI schema. FUZZ="--phases coverage,fuzzing --max-examples 100" goes deeper."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.apps.feed.support import admission, hour, reading

QUICK = "--phases examples,fuzzing --max-examples 8"


def test_schemathesis_finds_nothing(live_server, transactional_db, make_api, unit, tmp_path):
    api = make_api(unit, scopes=("write", "read", "aggregates"))
    api.admit()
    command = [
        *(Path(sys.executable).with_name("schemathesis"), "run", f"{live_server.url}/api/v1/openapi.json"),
        *("--url", live_server.url, "--header", f"Authorization: Bearer {api.secret}"),
        # `fuzzing.py` runs these two itself, with their exceptions.
        *("--checks", "all", "--exclude-checks", "positive_data_acceptance,negative_data_rejection"),
        *("--seed", "1", "--no-shrink", "--continue-on-failure", "--suppress-health-check", "all"),
        *("--request-timeout", "60", *os.environ.get("FUZZ", QUICK).split()),
    ]
    hooks = {"SCHEMATHESIS_HOOKS": str(Path(__file__).with_name("fuzzing.py"))}
    run = subprocess.run(
        command, cwd=tmp_path, env=os.environ | hooks, capture_output=True, text=True, check=False
    )
    print(run.stdout, run.stderr)
    assert run.returncode == 0
    assert "Tested: 11" in run.stdout


@pytest.mark.parametrize(
    "fact", [{"age": True}, {"stay_id": 12.0}, {"admitted_at": f"{hour(-24)[:10]}+01:00"}, {"age": "70"}]
)
def test_what_would_be_misread_is_refused(api, fact):
    assert api.post("admissions", admission() | fact, 400)["detail"].startswith(*fact)


def test_a_row_that_would_be_misread_is_set_aside(api, stay):
    code = {"stay_id": "S1", "system": "icd9", "code": 38.9}
    assert "as text" in api.post("diagnoses", {"diagnoses": [code]})["set_aside"][0]["reason"]
    assert "true or false" in api.send(reading(retracted="off"))["set_aside"][0]["reason"]


def test_an_unknown_address_is_answered_in_json(api):
    assert "UUID" in api.get("stays/S1/predictions", 404)["detail"]
