"""The hourly sepsis warning, as the prediction routes give it."""

from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from apps.warning.models import Alert, Watch


class HourSerializer(serializers.Serializer[Any]):
    hour = serializers.IntegerField(help_text="Hour 1 ends an hour after admission.")
    risk = serializers.FloatField(allow_null=True)
    alert = serializers.BooleanField(
        help_text="Whether the hour lies in an episode, at the unit's threshold."
    )


class AlertSerializer(serializers.Serializer[Alert]):
    alert = serializers.UUIDField(source="uuid")
    state = serializers.CharField(help_text="open, acknowledged, snoozed or dismissed.")
    raised_at = serializers.DateTimeField()
    risk = serializers.FloatField()
    is_worsening = serializers.BooleanField()
    changes = serializers.JSONField(help_text="What raised the risk.")


class SepsisWarningSerializer(serializers.Serializer[Watch]):
    """The risk of sepsis within six hours."""

    model = serializers.CharField()
    validation = serializers.CharField(source="model.validation_status")
    hour = serializers.IntegerField(source="hours", help_text="The stay's latest whole hour.")
    moment = serializers.DateTimeField(help_text="The end of that hour.")
    risk = serializers.FloatField(allow_null=True, help_text="From 0 to 1, or null when unknown.")
    reason = serializers.SerializerMethodField(help_text="Why the risk is unknown.")
    threshold = serializers.FloatField()
    alert = AlertSerializer(allow_null=True)
    hours = serializers.SerializerMethodField()

    def get_reason(self, watch: Watch) -> str | None:
        return watch.reason or None

    @extend_schema_field(HourSerializer(many=True))
    def get_hours(self, watch: Watch) -> list[dict[str, Any]]:
        course = enumerate(zip(watch.risks, watch.in_episode, strict=True), 1)
        return [{"hour": hour, "risk": risk, "alert": alert} for hour, (risk, alert) in course]
