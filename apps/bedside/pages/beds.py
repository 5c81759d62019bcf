"""Which beds a list shows: the chosen unit's, in the order they are walked, a page at a time."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from django.core.paginator import Page, Paginator
from django.db.models import QuerySet

from apps.accounts.access import SignedInRequest
from apps.accounts.models import Unit, User
from apps.patients.models import Stay

# Up to 60 beds are one page, so that hardly any single unit is split.
_BEDS_A_PAGE, _SPARE = 40, 20
_MOST_TABS = 6
_CHOSEN_UNIT = "unit"


@dataclass(frozen=True)
class UnitChoice:
    user: User
    units: list[Unit]
    # None for all of them.
    unit: Unit | None

    @classmethod
    def of(cls, user: User, uuid: str | None) -> Self:
        units = list(user.units.all())
        return cls(user, units, next((unit for unit in units if str(unit.uuid) == uuid), None))

    @classmethod
    def remembered(cls, request: SignedInRequest) -> Self:
        """The unit last chosen, since a physician comes back to the list after every patient."""
        choice = cls.of(request.user, request.GET.get("unit", request.session.get(_CHOSEN_UNIT)))
        # A list left refreshing in another window chooses nothing.
        if not request.htmx and choice.key != request.session.get(_CHOSEN_UNIT, ""):
            request.session[_CHOSEN_UNIT] = choice.key
        return choice

    @property
    def key(self) -> str:
        return str(self.unit.uuid) if self.unit else ""

    @property
    def is_several(self) -> bool:
        return self.unit is None and len(self.units) > 1

    @property
    def fits_in_tabs(self) -> bool:
        return len(self.units) <= _MOST_TABS

    @property
    def stays(self) -> QuerySet[Stay]:
        stays = Stay.objects.visible_to(self.user)
        return stays.filter(unit=self.unit) if self.unit else stays

    @property
    def in_beds(self) -> QuerySet[Stay]:
        return self.stays.occupying_beds()  # type: ignore[attr-defined]


def natural(text: str) -> str:
    """A key by which bed 2 comes before bed 10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(12), text.casefold())


def in_bed_order(choice: UnitChoice) -> list[int]:
    """Primary keys alone: a whole hospital's are quick to fetch, and its rows are not."""
    units = {unit.pk: (natural(unit.name), unit.pk) for unit in choice.units}
    places = choice.in_beds.filter(unit__in=units).values_list("unit", "bed", "pk")
    return [pk for *_, pk in sorted((units[unit], natural(bed), pk) for unit, bed, pk in places)]


def matching(stays: QuerySet[Stay], search: str) -> set[int]:
    """Those with every word in their name, numbers or bed, whatever the case and accents."""
    words = _plain(search).split()
    rows = stays.values_list(
        "pk", "admission__patient__name", "admission__patient__source_id", "source_id", "bed"
    )
    texts = ((pk, _plain(" ".join(facts))) for pk, *facts in rows)
    return {pk for pk, text in texts if all(word in text for word in words)}


def _plain(text: str) -> str:
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text)).casefold()


def page_of(keys: Sequence[int], number: str | None) -> Page[int]:
    return Paginator(keys, _BEDS_A_PAGE, orphans=_SPARE).get_page(number)


def stays_on(page: Page[int], stays: QuerySet[Stay]) -> list[Stay]:
    found = stays.in_bulk(list(page))
    return [found[key] for key in page if key in found]
