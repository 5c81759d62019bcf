"""Measurements, diagnoses and FHIR bundles. A bad row is set aside with its reason; the rest are stored."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from django.utils import timezone
from drf_spectacular.utils import OpenApiExample
from rest_framework import serializers
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from apps.feed.api.base import FeedView, writes
from apps.feed.api.fields import OPTIONAL, Body, Code, Flag, Text, Time, Value, first_error
from apps.feed.api.parsing import FhirParser, JsonParser, TooLarge
from apps.feed.api.stays import FORMAT, AboutStay
from apps.feed.batches import Batch, Row
from apps.feed.bundles import bundle_batch
from apps.feed.deliveries import Offer
from apps.feed.limits import MAX_ROWS
from apps.feed.pooling import offer_deliver
from ml.clinical.catalogue import SITE_PREFIX, find_variable
from ml.clinical.vocabulary import CODE_SYSTEMS
from ml.sources.fhir.documents import Entry, unbundle


class MeasurementSerializer(AboutStay):
    variable = Text("A name or LOINC code from `/variables`, or your own after `site:`.", **OPTIONAL)
    time = Time("When it was measured, or the sample taken.", **OPTIONAL)
    value = Value(help_text="A number, a limit such as `<0.1`, true or false, or a level's name.", **OPTIONAL)
    unit = Text("UCUM or a common spelling.", **OPTIONAL)
    available_at = Time("When the result was reported, if later.", **OPTIONAL)
    measurement_id = Text("A later row with the same identifier replaces this one.", **OPTIONAL)
    retracted = Flag(
        default=False,
        help_text="Takes back the value with this `measurement_id`, or else this variable and time.",
    )
    revised_at = Time("When it was corrected or retracted. No older version can then replace it.", **OPTIONAL)

    def validate(self, attrs: Row) -> Row:
        if not (attrs["retracted"] and attrs.get("measurement_id")):
            for needed in ("variable", "time"):
                if not attrs.get(needed):
                    raise ValidationError({needed: "This field is required."})
        name = attrs["source_name"] = attrs.get("variable")
        if name and (not name.startswith(SITE_PREFIX) or name == SITE_PREFIX):
            if not (entry := find_variable(name)):
                raise ValidationError({"variable": "Not in the catalogue; see /api/v1/variables."})
            attrs["variable"] = entry.name
        if isinstance(attrs.get("value"), str):
            attrs["text"] = attrs.pop("value")
        return attrs


class DiagnosisSerializer(AboutStay):
    system = serializers.ChoiceField(CODE_SYSTEMS)
    code = Code()
    recorded_at = Time("If left out, now.", **OPTIONAL)

    def validate(self, attrs: Row) -> Row:
        return attrs | {"recorded_at": attrs.get("recorded_at") or timezone.now()}


class MeasurementBatchSerializer(Body):
    measurements = MeasurementSerializer(many=True)


class DiagnosisBatchSerializer(Body):
    diagnoses = DiagnosisSerializer(many=True)


class UnmappedSerializer(serializers.Serializer[Any]):
    row = serializers.IntegerField(source="line", help_text="Its place in the request, counted from 1.")
    name = serializers.CharField()


class SetAsideSerializer(UnmappedSerializer):
    reason = serializers.CharField()


class AccountSerializer(serializers.Serializer[Any]):
    """Every row received is stored, a duplicate, set aside or unmapped."""

    delivery = serializers.UUIDField()
    repeated = serializers.BooleanField(help_text="This request had been taken before.")
    received = serializers.IntegerField()
    stored = serializers.IntegerField()
    duplicates = serializers.IntegerField()
    set_aside = SetAsideSerializer(many=True)
    unmapped = UnmappedSerializer(many=True, help_text="FHIR resources and codes that icuweb has no use for.")


class RowsView(FeedView):
    def rows(self, name: str, row: Body) -> Iterator[Row]:
        sent = self.request.data.get(name)
        if not isinstance(sent, list) or len(self.request.data) > 1:
            raise ValidationError(f"The body must hold one list, `{name}`.")
        if len(sent) > MAX_ROWS:
            raise TooLarge
        for line, item in enumerate(sent, start=1):
            try:
                yield {"line": line, **row.run_validation(item)}
            except ValidationError as error:
                yield {"line": line, "problem": first_error(error).rstrip("."), **_labels(item)}

    def deliver(self, batch: Batch) -> Response:
        offer = Offer(batch, self.fingerprint)
        account = offer_deliver(offer=offer, token=self.token.pk, sender=lambda: self.sender)
        return Response(AccountSerializer(account).data)


def _labels(item: Any) -> Row:
    """What identifies an unreadable row in the list of those set aside."""
    fields = item if isinstance(item, dict) else {}
    columns = {"stay_id": "stay_id", "variable": "source_name", "code": "code"}
    return {column: fields[name] for name, column in columns.items() if isinstance(fields.get(name), str)}


_READING = {
    "stay_id": "S-1001",
    "time": "2026-03-01T14:05:00Z",
    "variable": "lactate",
    "value": 3.1,
    "unit": "mmol/L",
}


class Measurements(RowsView):
    row = MeasurementSerializer()

    @writes(
        "send_measurements",
        MeasurementBatchSerializer,
        AccountSerializer,
        tags=["Data"],
        examples=[OpenApiExample("A result", {"measurements": [_READING]}, request_only=True)],
    )
    def post(self, request: Request) -> Response:
        """New values, corrections and retractions, for any number of stays and in any order."""
        return self.deliver(Batch(FORMAT, readings=list(self.rows("measurements", self.row))))


class Diagnoses(RowsView):
    row = DiagnosisSerializer()

    @writes("send_diagnoses", DiagnosisBatchSerializer, AccountSerializer, tags=["Data"])
    def post(self, request: Request) -> Response:
        """Diagnosis and procedure codes."""
        return self.deliver(Batch(FORMAT, diagnoses=list(self.rows("diagnoses", self.row))))


class ResourceSerializer(serializers.Serializer[Any]):
    """The rest is as FHIR R4 has it."""

    resourceType = serializers.CharField(min_length=1)


class Fhir(RowsView):
    parser_classes = [FhirParser, JsonParser]

    @writes(
        "send_fhir",
        {parser.media_type: ResourceSerializer for parser in parser_classes},
        AccountSerializer,
        tags=["Data"],
    )
    def post(self, request: Request) -> Response:
        """A FHIR R4 Bundle of any type, or one resource. An Encounter's `id` is its `stay_id`."""
        whole = Entry("the request", 1, request.data)
        if whole.type is None:
            raise ValidationError("A FHIR resource has a `resourceType`.")
        entries = list(islice(unbundle(whole), MAX_ROWS + 1))
        if len(entries) > MAX_ROWS:
            raise TooLarge
        return self.deliver(bundle_batch(self.sender, entries))
