from typing import Self, TypeVar

from django.contrib.postgres.fields import ArrayField
from django.db import models

Record = TypeVar("Record", bound="Named")


class NamedQuerySet(models.QuerySet[Record]):
    def called(self, name: str) -> Self:
        return self.filter(models.Q(name=name) | models.Q(former_names__contains=[name]))


class Named(models.Model):
    """Files, feeds and stored deliveries refer to it by name, so it answers to every name it has had."""

    name: "models.CharField[str, str]"
    former_names = ArrayField(models.CharField(max_length=200), default=list, blank=True)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.name

    @property
    def names(self) -> list[str]:
        return [self.name, *self.former_names]

    def answers_to(self, name: str) -> bool:
        return name.casefold() in map(str.casefold, self.names)
