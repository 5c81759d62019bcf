"""Loaded by schemathesis. It adds the two things that a schema cannot say, and aims at a stay that exists."""

import re

import schemathesis
from schemathesis.specs.openapi.checks import negative_data_rejection, positive_data_acceptance

# Rules about meaning and stated limits, by which a well-formed request can be refused.
RULES = re.compile(
    "The unit must be one of|Dated in the future|Not a possible year|Give a date|Give at least one outcome"
    "|Discharged before being admitted|Numbers must be under|null character|may not be blank"
    "|no such dataset|The period ends before it starts|Comparing units needs"
)


@schemathesis.hook
def map_case(context, case):
    """Half of the well-formed rows are about the test's stay, so that they get as far as being stored."""
    if isinstance(case.body, dict) and case.meta.generation.mode.is_positive:
        for row in case.body.get("measurements") or case.body.get("diagnoses") or [case.body]:
            if "stay_id" in row and len(str(row["stay_id"])) % 2:
                row["stay_id"] = "S1"
                if "value" in row:
                    row |= {"variable": "heart_rate", "unit": None}
    return case


@schemathesis.check
def refused_only_by_a_rule(context, response, case):
    if response.status_code != 400 or not RULES.search(response.json()["detail"]):
        positive_data_acceptance(context, response, case)


@schemathesis.check
def malformed_is_refused_or_set_aside(context, response, case):
    answer = response.json() if response.status_code == 200 and response.content else {}
    if not (isinstance(answer, dict) and answer.get("set_aside")):
        negative_data_rejection(context, response, case)
