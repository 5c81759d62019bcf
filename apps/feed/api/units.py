"""Unit benchmarking: the same published figures as the Units page."""

from typing import Any

from drf_spectacular.utils import OpenApiResponse, extend_schema, inline_serializer
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from apps.feed.api.base import FeedView, RefusalSerializer, refusals
from apps.feed.models import Scope
from apps.quality.exports import MEANINGS, records
from apps.quality.forms import SelectionForm
from apps.quality.reading import Reader, comparable_datasets
from apps.quality.services import analysis_ensure
from ml.errors import InputError
from ml.units.comparison import VERDICTS
from ml.units.selection import CASE_MIXES, PEER_GROUPS

_MONTH: dict[str, Any] = {
    "regex": r"^[1-9][0-9]{3}-(0[1-9]|1[0-2])$",
    "error_messages": {"invalid": "Write a month like 2026-03."},
    "required": False,
}
_UNIT_FIELDS: dict[str, Any] = {
    "name": serializers.CharField(help_text="On the ward's dataset, only the token's own units are named."),
    "hospital": serializers.CharField(),
    "verdict": serializers.CharField(help_text=f"One of {', '.join(VERDICTS)}."),
    "verdict_classic": serializers.CharField(help_text="With expected deaths from SAPS II."),
    **{key: serializers.FloatField(allow_null=True, help_text=meaning) for key, meaning in MEANINGS.items()},
    "hidden": serializers.ListField(child=serializers.CharField(), help_text="Null as a count is small."),
    "unavailable": serializers.ListField(child=serializers.CharField(), help_text="Null for want of data."),
}


class SelectionSerializer(serializers.Serializer[Any]):
    dataset = serializers.CharField(
        required=False, help_text="An imported one's name. The default is the ward's."
    )
    start = serializers.RegexField(help_text="The first month of admission, like `2026-01`.", **_MONTH)
    end = serializers.RegexField(help_text="The last month.", **_MONTH)
    patients = serializers.ChoiceField(list(CASE_MIXES), required=False)
    peers = serializers.ChoiceField(list(PEER_GROUPS), required=False)
    by = serializers.ChoiceField(["unit", "hospital"], required=False)


class ComparisonSerializer(serializers.Serializer[Any]):
    dataset = serializers.CharField()
    selection = serializers.CharField()
    as_of = serializers.DateTimeField()
    state = serializers.CharField(
        help_text="Of the latest analysis. Unless `finished`, these are older figures."
    )
    units = inline_serializer("UnitFigures", _UNIT_FIELDS, many=True)


class Units(FeedView):
    scope = Scope.AGGREGATES

    @extend_schema(
        operation_id="compare_units",
        summary="Units side by side",
        parameters=[SelectionSerializer],
        responses={
            200: ComparisonSerializer,
            202: OpenApiResponse(RefusalSerializer, "The figures are being worked out; ask again shortly."),
            **refusals(400, 403),
        },
        tags=["Benchmarking"],
    )
    def get(self, request: Request) -> Response:
        """Small counts are hidden and the rest rounded. No patient can be seen."""
        query = SelectionSerializer(data=request.query_params.dict())
        query.is_valid(raise_exception=True)
        name = query.validated_data.get("dataset", self.token.dataset.name)
        if not (dataset := next((one for one in comparable_datasets() if one.name == name), None)):
            raise InputError("There is no such dataset with stays; check its name.")
        found = analysis_ensure(dataset=dataset)
        if not (analysis := found.finished):
            if found.latest.problem:
                raise InputError(found.latest.problem)
            waiting = {"detail": "The figures are being worked out; ask again shortly."}
            return Response(waiting, status.HTTP_202_ACCEPTED, headers={"Retry-After": "5"})
        reader = Reader(dataset, analysis, self.token.units.all())
        form = SelectionForm(request.query_params, reader=reader)
        selection = form.selection()
        comparison = {
            "dataset": dataset.name,
            "selection": form.describe(selection),
            "as_of": analysis.requested_at,
            "state": found.latest.state,
            "units": records(reader.compare(selection)[1]),
        }
        return Response(ComparisonSerializer(comparison).data)
