"""Reading: current predictions, and the catalogue."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

import orjson
from django.db.models import Prefetch, QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts import audit
from apps.bedside.models import Prediction
from apps.discharge.sheets import current_assessment
from apps.feed.api.base import FeedView, refusals
from apps.feed.api.warning import SepsisWarningSerializer
from apps.feed.guards import NO_SUCH_STAY
from apps.feed.models import Scope
from apps.patients.models import Stay
from ml.clinical.catalogue import VARIABLES

PAGE = 100


class DriverSerializer(serializers.Serializer[Any]):
    variable = serializers.CharField()
    text = serializers.CharField()
    measured = serializers.BooleanField()
    log_odds = serializers.FloatField()
    points = serializers.FloatField(help_text="Percentage points of risk.")


class ExplanationSerializer(serializers.Serializer[Any]):
    """The drivers, strongest first, lead from the starting risk to the risk. They are not causes."""

    starting_risk = serializers.FloatField()
    starting_log_odds = serializers.FloatField()
    drivers = DriverSerializer(many=True)


@extend_schema_field(ExplanationSerializer(allow_null=True))
class StoredExplanation(serializers.Field[Any, Any, Any, Any]):
    """Passed on as it is stored, since a page of stays has tens of thousands of drivers."""

    def to_representation(self, value: dict[str, Any]) -> dict[str, Any] | None:
        return value or None


class PredictionSerializer(serializers.Serializer[Prediction]):
    outcome = serializers.CharField(source="model.outcome")
    model = serializers.CharField()
    is_score_table = serializers.BooleanField(source="model.is_table")
    validation = serializers.CharField(source="model.validation_status")
    moment = serializers.DateTimeField(help_text="It rests on what was known at this time.")
    computed_at = serializers.DateTimeField()
    risk = serializers.FloatField(allow_null=True, help_text="From 0 to 1, or null when unknown.")
    reason = serializers.SerializerMethodField(help_text="Why the risk is unknown.")
    explanation = StoredExplanation(allow_null=True)

    def get_reason(self, prediction: Prediction) -> str | None:
        return prediction.reason or None


class DischargeRiskSerializer(serializers.Serializer[Any]):
    """The risk within 7 days, were the patient to leave for the ward at `moment`."""

    outcome = serializers.CharField()
    model = serializers.CharField()
    validation = serializers.CharField()
    moment = serializers.DateTimeField()
    risk = serializers.FloatField(allow_null=True, help_text="From 0 to 1, or null when there is none.")
    low = serializers.FloatField(allow_null=True, help_text="With `high`, the risk's 95% interval.")
    high = serializers.FloatField(allow_null=True)
    reason = serializers.CharField(allow_null=True, help_text="Why there is none, such as “Not a candidate”.")
    explanation = StoredExplanation(allow_null=True)


class ScoredStaySerializer(serializers.Serializer[Stay]):
    stay = serializers.UUIDField(source="uuid")
    stay_id = serializers.CharField(source="source_id")
    unit = serializers.CharField()
    bed = serializers.CharField(allow_blank=True)
    up_to_date = serializers.SerializerMethodField(help_text="False until everything sent has been scored.")
    predictions = PredictionSerializer(many=True, source="current_predictions")
    sepsis_warning = SepsisWarningSerializer(source="sepsis_watch", allow_null=True)
    discharge_risks = serializers.SerializerMethodField(help_text="Empty once the patient has left.")

    @extend_schema_field(DischargeRiskSerializer(many=True))
    def get_discharge_risks(self, stay: Stay) -> Any:
        if (found := current_assessment(stay)) is None:
            return []
        risks = [
            answer | found.grounds[outcome] | {"outcome": outcome, "moment": found.computed_at}
            for outcome, answer in found.risks.items()
        ]
        return DischargeRiskSerializer(risks, many=True).data

    def get_up_to_date(self, stay: Stay) -> bool:
        snapshot = getattr(stay, "snapshot", None)
        return bool(snapshot and stay.unscored_since is None and not snapshot.is_out_of_date)


class WardPageSerializer(serializers.Serializer[Any]):
    stays = ScoredStaySerializer(many=True)
    next_after = serializers.UUIDField(
        allow_null=True, help_text="The `after` of the next page, if there is one."
    )


class PageQuerySerializer(serializers.Serializer[Any]):
    after = serializers.UUIDField(required=False)


class LargeJSON(JSONRenderer):
    """A page of stays is some megabytes, over which the standard encoder would hold up other requests."""

    def render(self, data: Any, *_: Any, **__: Any) -> bytes:
        return orjson.dumps(data)


class PredictionsView(FeedView):
    scope = Scope.READ
    renderer_classes = [LargeJSON]

    def read(self, stays: QuerySet[Stay]) -> Sequence[Stay]:
        current = Prediction.objects.filter(is_current=True).prefetch_related("model__dataset")
        current = current.defer("inputs").order_by("model")
        found = list(
            stays.filter(dataset=self.token.dataset, unit__tokens=self.token)
            .select_related("unit", "snapshot", "sepsis_watch__alert", "discharge_assessment")
            .defer("snapshot__observations", "snapshot__scores")
            .prefetch_related(
                Prefetch("predictions", current, to_attr="current_predictions"),
                "sepsis_watch__model__dataset",
            )
            .order_by("uuid")[:PAGE]
        )
        audit.record(actor=self.token, action="predictions.read", subjects=[stay.uuid for stay in found])
        return found


class WardPredictions(PredictionsView):
    @extend_schema(
        operation_id="list_predictions",
        summary="Predictions for every occupied bed",
        parameters=[PageQuerySerializer],
        responses={200: WardPageSerializer, **refusals(400, 403)},
        tags=["Predictions"],
    )
    def get(self, request: Request) -> Response:
        """A hundred stays at a time. Each stay read is written to the audit trail."""
        query = PageQuerySerializer(data=request.query_params.dict())
        query.is_valid(raise_exception=True)
        stays = self.read(
            Stay.objects.occupying_beds().filter(uuid__gt=query.validated_data.get("after", UUID(int=0)))
        )
        page = {"stays": stays, "next_after": stays[-1].uuid if len(stays) == PAGE else None}
        return Response(WardPageSerializer(page).data)


class StayPredictions(PredictionsView):
    @extend_schema(
        operation_id="read_predictions",
        summary="Predictions for one stay",
        responses={200: ScoredStaySerializer, **refusals(403, 404)},
        tags=["Predictions"],
    )
    def get(self, request: Request, stay: UUID) -> Response:
        """Past or present. The read is written to the audit trail."""
        if not (found := self.read(Stay.objects.filter(uuid=stay))):
            raise NotFound(f"{NO_SUCH_STAY}.")
        return Response(ScoredStaySerializer(found[0]).data)


class VariableSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    title = serializers.CharField(source="label")
    group = serializers.CharField()
    kind = serializers.CharField(
        help_text="A reading, an amount since the last one, or a state or flag that holds."
    )
    units = serializers.ListField(child=serializers.CharField(allow_blank=True), source="accepted_units")
    needs_unit = serializers.BooleanField()
    limits = serializers.ListField(child=serializers.FloatField(), help_text="In the first of the units.")
    levels = serializers.ListField(child=serializers.CharField(), help_text="The names of 0, 1, 2…")
    loinc = serializers.ListField(child=serializers.CharField())


class Variables(FeedView):
    scope = None

    @extend_schema(
        operation_id="list_variables",
        summary="The variable catalogue",
        responses={200: VariableSerializer(many=True), **refusals()},
        tags=["Data"],
    )
    def get(self, request: Request) -> Response:
        """Every variable that can be sent, with its units and possible values."""
        return Response(VariableSerializer(VARIABLES.values(), many=True).data)
