"""Lists that grow without end are paged by key, since counting and skipping slow down as they grow."""

from collections.abc import Iterator
from typing import Generic, TypeVar

from django.db.models import Model, QuerySet
from django.http import HttpRequest

Row = TypeVar("Row", bound=Model)


class NewestFirst(Generic[Row]):
    """One page of rows, from where the request says. `components/older.html` links to the next."""

    def __init__(self, request: HttpRequest, rows: QuerySet[Row], size: int = 50) -> None:
        before = request.GET.get("before", "")
        self.is_first = not (before.isdecimal() and len(before) < 19)
        found = list((rows if self.is_first else rows.filter(pk__lt=int(before))).order_by("-pk")[: size + 1])
        self._rows = found[:size]
        self.older_than = self._rows[-1].pk if found[size:] else None

    def __iter__(self) -> Iterator[Row]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._rows)
