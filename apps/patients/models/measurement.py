from django.contrib.postgres.fields import ArrayField, BigIntegerRangeField
from django.contrib.postgres.indexes import GistIndex
from django.db import models
from django.db.models.functions import Length
from django.db.models.lookups import Exact, GreaterThan

from apps.patients.models.dataset import Delivery
from apps.patients.models.stay import Stay
from ml.clinical import vocabulary


class MeasurementSeries(models.Model):
    """The values that one delivery brought for one variable of one stay, or several deliveries once merged.

    `apps.patients.measurements` is the only code that knows how they are packed.
    """

    pk = models.CompositePrimaryKey("stay_id", "variable", "delivery_id")
    stay = models.ForeignKey(Stay, models.CASCADE, related_name="series", db_index=False)
    variable = models.TextField()
    delivery = models.ForeignKey(Delivery, models.CASCADE, related_name="series")
    times = models.BinaryField()
    values = models.BinaryField()
    # Null when each value was available at its own time, or when none has an identifier.
    available_times = models.BinaryField(null=True)
    measurement_ids = ArrayField(models.TextField(null=True), null=True)
    # Only in a merged row, whose `delivery` is the latest of these: each value's own, and their range.
    deliveries = models.BinaryField(null=True)
    delivery_span = BigIntegerRangeField(null=True)

    class Meta:
        indexes = [
            GistIndex(
                name="series_merged",
                fields=["delivery_span"],
                condition=models.Q(delivery_span__isnull=False),
            )
        ]
        constraints = [
            models.CheckConstraint(
                name="series_has_a_delivery_per_value",
                condition=Exact(Length("deliveries"), Length("values")),
            ),
            models.CheckConstraint(name="series_has_values", condition=GreaterThan(Length("values"), 0)),
            models.CheckConstraint(
                name="series_has_a_time_per_value", condition=Exact(Length("times"), Length("values"))
            ),
            models.CheckConstraint(
                name="series_has_an_availability_per_value",
                condition=Exact(Length("available_times"), Length("values")),
            ),
        ]

    def __str__(self) -> str:
        return f"{self.variable} of stay {self.stay_id}"


class Diagnosis(models.Model):
    stay = models.ForeignKey(Stay, models.CASCADE, related_name="diagnoses")
    delivery = models.ForeignKey(Delivery, models.CASCADE, related_name="diagnoses")
    system = models.CharField(max_length=20)
    code = models.CharField(max_length=20)
    # Null for a code that is known only after discharge.
    recorded_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        constraints = [
            models.CheckConstraint(
                name="diagnosis_system_is_known", condition=models.Q(system__in=vocabulary.CODE_SYSTEMS)
            )
        ]

    def __str__(self) -> str:
        return f"diagnosis {self.pk}"
