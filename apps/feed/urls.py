from django.urls import path

from apps.feed.api import predictions, rows, schema, stays, units, unknown  # noqa: F401
from apps.feed.views import charting, tokens

app_name = "feed"
urlpatterns = [
    path("admit/", charting.admit, name="admit"),
    path("patients/<uuid:stay>/move/", charting.discharge, name="discharge"),
    path("patients/<uuid:stay>/values/", charting.enter, name="enter"),
    path("patients/<uuid:stay>/history/", charting.history, name="history"),
    path("feed/", tokens.tokens, name="tokens"),
    path("feed/<uuid:token>/revoke/", tokens.revoke, name="revoke"),
    path("feed/reference/", tokens.docs, name="docs"),
    path("api/v1/openapi.json", tokens.Schema.as_view(), name="schema"),
    path("api/v1/admissions", stays.Admissions.as_view(), name="api-admissions"),
    path("api/v1/transfers", stays.Transfers.as_view(), name="api-transfers"),
    path("api/v1/discharges", stays.Discharges.as_view(), name="api-discharges"),
    path("api/v1/outcomes", stays.Outcomes.as_view(), name="api-outcomes"),
    path("api/v1/measurements", rows.Measurements.as_view(), name="api-measurements"),
    path("api/v1/diagnoses", rows.Diagnoses.as_view(), name="api-diagnoses"),
    path("api/v1/fhir", rows.Fhir.as_view(), name="api-fhir"),
    path("api/v1/variables", predictions.Variables.as_view(), name="api-variables"),
    path("api/v1/predictions", predictions.WardPredictions.as_view(), name="api-predictions"),
    path("api/v1/stays/<uuid:stay>/predictions", predictions.StayPredictions.as_view(), name="api-stay"),
    path("api/v1/units", units.Units.as_view(), name="api-units"),
    path("api/<path:rest>", unknown.Unknown.as_view(), name="api-unknown"),
]
