from django.db import models


class Hospital(models.Model):
    name = models.CharField(max_length=200, unique=True)

    class Meta:
        ordering = ["name"]
        constraints = [models.CheckConstraint(name="hospital_has_name", condition=~models.Q(name=""))]

    def __str__(self) -> str:
        return self.name
