from django.db import models


class Heartbeat(models.Model):
    """When a worker or the clock last showed that it was running."""

    # A queue's name, or `beat`.
    role = models.CharField(max_length=50)
    # Its host and process number.
    process = models.CharField(max_length=300)
    at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(name="one_heartbeat_a_process", fields=["role", "process"])]

    def __str__(self) -> str:
        return f"{self.role} at {self.process}"
