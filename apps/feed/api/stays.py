"""Admitting, moving and discharging. Each request is one statement about one stay."""

from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.feed.api.base import FeedView, writes
from apps.feed.api.fields import OPTIONAL, Body, DateOrTime, Flag, Number, Text, Time
from apps.feed.batches import Batch, Row
from apps.feed.deliveries import NoSuchStayError, batch_deliver_whole
from apps.feed.guards import NO_SUCH_STAY
from ml.clinical import vocabulary

FORMAT = "API"


class AboutStay(Body):
    stay_id = Text("Your own identifier for the ICU stay.")


class AdmissionSerializer(AboutStay):
    patient_id = Text("Your own identifier for the patient.")
    admitted_at = Time()
    unit = Text("Needed if the token has several units.", **OPTIONAL)
    hospital = Text("Needed if two of the token's units share a name.", **OPTIONAL)
    bed = Text(**OPTIONAL)
    name = Text(**OPTIONAL)
    age = Number(min_value=0, max_value=125, help_text="In years.", **OPTIONAL)
    sex = serializers.ChoiceField(vocabulary.SEXES, **OPTIONAL)
    admission_type = serializers.ChoiceField(vocabulary.ADMISSION_TYPES, **OPTIONAL)
    admitted_from = serializers.ChoiceField(vocabulary.ORIGINS, **OPTIONAL)
    admission_id = Text("The hospital admission that this stay is part of.", **OPTIONAL)
    hospital_admitted_at = Time(**OPTIONAL)


class TransferSerializer(AboutStay):
    transferred_at = Time("Of two transfers the later one holds, whichever arrives last.", source="placed_at")
    bed = Text()
    unit = Text("Leave out for a move within the unit.", **OPTIONAL)
    hospital = Text("Needed if two of the token's units share a name.", **OPTIONAL)


class DischargeSerializer(AboutStay):
    discharged_at = Time()
    discharged_to = serializers.ChoiceField(vocabulary.DESTINATIONS)
    ready_to_leave_at = Time(**OPTIONAL)


class OutcomeSerializer(AboutStay):
    hospital_discharged_at = Time(**OPTIONAL)
    hospital_death = Flag(**OPTIONAL)
    died_at = DateOrTime(help_text="A date will do.", **OPTIONAL)
    followed_until = DateOrTime(help_text="Any death up to this date would be known to you.", **OPTIONAL)

    def validate(self, attrs: Row) -> Row:
        if all(value is None for name, value in attrs.items() if name != "stay_id"):
            raise serializers.ValidationError("Give at least one outcome.")
        return attrs


class StayReceiptSerializer(serializers.Serializer[Any]):
    stay = serializers.UUIDField(help_text="The stay's identifier in addresses.")
    delivery = serializers.UUIDField()
    changed = serializers.BooleanField(
        help_text="False for a retry, or if it was known or overtaken already."
    )


class StatementView(FeedView):
    def state(self, body: type[Body]) -> Response:
        serializer = body(data=self.request.data)
        serializer.is_valid(raise_exception=True)
        row = {"line": 1, **serializer.validated_data}
        row.setdefault("placed_at", row.get("admitted_at"))
        account = batch_deliver_whole(
            sender=self.sender, batch=Batch(FORMAT, [row]), request=self.fingerprint
        )
        stays = self.token.dataset.stays.filter(source_id=row["stay_id"], unit__in=self.sender.units)
        if not (stay := stays.values_list("uuid", flat=True).first()):
            raise NoSuchStayError(f"{NO_SUCH_STAY}.")
        return Response({"stay": stay, "delivery": account.delivery, "changed": account.stored > 0})


class Admissions(StatementView):
    @writes("admit", AdmissionSerializer, StayReceiptSerializer, 404, tags=["Stays"])
    def post(self, request: Request) -> Response:
        """Send it again to correct or add details. It never undoes a transfer or a discharge."""
        return self.state(AdmissionSerializer)


class Transfers(StatementView):
    @writes("transfer", TransferSerializer, StayReceiptSerializer, 404, tags=["Stays"])
    def post(self, request: Request) -> Response:
        """To another bed or intensive care unit. The stay goes on, with its measurements."""
        return self.state(TransferSerializer)


class Discharges(StatementView):
    @writes("discharge", DischargeSerializer, StayReceiptSerializer, 404, tags=["Stays"])
    def post(self, request: Request) -> Response:
        """The patient has left intensive care, or died there."""
        return self.state(DischargeSerializer)


class Outcomes(StatementView):
    @writes("record_outcome", OutcomeSerializer, StayReceiptSerializer, 404, tags=["Stays"])
    def post(self, request: Request) -> Response:
        """What became of the patient. Models are trained and checked against this."""
        return self.state(OutcomeSerializer)
