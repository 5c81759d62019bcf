"""Times as people and systems write them, read as instants."""

from datetime import UTC, datetime

from django.core.exceptions import ValidationError
from django.utils import timezone

EARLIEST_YEAR, LATEST_YEAR = 1900, 2299


def to_instant(written: datetime, *, fold: int | None = None) -> datetime:
    """In UTC. A time without an offset is the site's; `fold` picks one that its clocks showed twice."""
    if not EARLIEST_YEAR <= written.year <= LATEST_YEAR:
        raise ValidationError("Not a possible year.", code="year")
    if written.tzinfo:
        return written.astimezone(UTC)
    zone = timezone.get_current_timezone()
    first, second = (written.replace(tzinfo=zone, fold=n).astimezone(UTC) for n in (0, 1))
    if first > second:
        raise ValidationError(f"The clocks in {zone} skipped {written:%H:%M} that night.", code="skipped")
    if first < second and fold is None:
        raise ValidationError(
            f"The clocks in {zone} showed {written:%H:%M} twice that night; say which one it was.",
            code="ambiguous",
        )
    return second if fold else first
