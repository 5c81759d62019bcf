from django.db import models

from apps.accounts.models import Unit
from apps.patients.models import Dataset, Stay
from apps.registry.models import Job


class Analysis(Job):
    """A dataset's risks, summed by a worker. The fields are those of `ml.units.analysis.Findings`."""

    audit_topic = "analysis"

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="analyses")
    # Changes whenever the dataset does.
    stamp = models.CharField(max_length=100)
    # Parquet. The counts are exact, so they leave only through `ml.units.comparison`.
    cube = models.BinaryField(default=bytes)
    places = models.JSONField(default=list)
    months = models.JSONField(null=True, blank=True)
    calibration = models.JSONField(default=dict)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"analysis {self.uuid}"


class Trend(models.Model):
    """A unit's VLAD, CUSUM and EWMA, from `ml.units.monitoring.trend`."""

    analysis = models.ForeignKey(Analysis, models.CASCADE, related_name="trends")
    unit = models.ForeignKey(Unit, models.CASCADE, related_name="+")
    lines = models.JSONField()

    def __str__(self) -> str:
        return f"trend {self.pk}"


class Review(models.Model):
    """A stay for its physicians to look at: an unexpected death, or with no risk an unknown outcome."""

    analysis = models.ForeignKey(Analysis, models.CASCADE, related_name="reviews")
    stay = models.ForeignKey(Stay, models.CASCADE, related_name="+")
    expected = models.FloatField(null=True, blank=True)

    def __str__(self) -> str:
        return f"review {self.pk}"
