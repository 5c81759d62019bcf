"""What goes on the dashboard, a unit's page and its quarterly report."""

from dataclasses import replace
from typing import Any

from django.http import QueryDict
from django.urls import reverse

from apps.patients.models import Dataset
from apps.quality.pages import comparing
from apps.quality.pages.tables import measures_down, units_down, verdict
from apps.quality.pages.trends import trend_figures
from apps.quality.reading import Entry, Reader
from ml.units.comparison import Comparison, Place
from ml.units.months import month_name
from ml.units.selection import Selection

Context = dict[str, Any]


def dashboard(dataset: Dataset, reader: Reader, selection: Selection, query: QueryDict) -> Context:
    comparison, entries = reader.compare(selection)
    if not entries:
        return {}

    def link(entry: Entry) -> str:
        if selection.by_hospital:
            return "?" + _with(query, by="unit", peers=entry.place["hospital_key"])
        return reverse("quality:unit", args=[dataset.uuid, entry.place["uuid"]], query=query)

    rows = [
        (
            {
                "name": entry.name,
                "hospital": entry.hospital if len(reader.hospitals) > 1 else "",
                "url": link(entry) if entry.is_named else "",
                "verdict": verdict(entry.row),
            },
            entry.row.values,
        )
        for entry in entries
    ]
    verdicts = [entry.row.verdict for entry in entries]
    return {
        "tables": units_down([({"name": "Together", "is_total": True}, comparison.together), *rows]),
        "counts": {
            "Hospitals" if selection.by_hospital else "Units": len(entries),
            "Higher mortality than expected": verdicts.count("high"),
            "Lower than expected": verdicts.count("low"),
            "Too few to judge": verdicts.count("too_few"),
        },
        "figures": [
            comparing.funnel(entries, comparison.funnel),
            comparing.shrunken(entries),
            comparing.quadrant(entries),
            comparing.calibration(reader.analysis.calibration),
        ],
    }


def _with(query: QueryDict, **changes: str) -> str:
    changed = query.copy()
    for name, value in changes.items():
        changed[name] = value
    return changed.urlencode()


def _among(
    reader: Reader, place: Place, selection: Selection
) -> tuple[Comparison, list[Entry], Entry | None]:
    comparison, entries = reader.compare(replace(selection, by_hospital=False))
    return comparison, entries, next((e for e in entries if e.place["uuid"] == place["uuid"]), None)


def unit(reader: Reader, place: Place, selection: Selection, until: int | None = None) -> Context:
    comparison, entries, own = _among(reader, place, selection)
    if not own:
        return {}
    return {
        "verdict": verdict(own.row),
        "table": measures_down({"This unit": own.row.values, "Peer group": comparison.together}),
        "figures": [comparing.funnel(entries, comparison.funnel, own), comparing.quadrant(entries, own)],
        "trends": trend_figures(reader.trend(place), until),
    }


def quarter_name(quarter: int) -> str:
    """Quarters are numbered like months, from the start of year 0."""
    return f"{quarter // 4} Q{quarter % 4 + 1}"


def report(reader: Reader, place: Place, selection: Selection, quarter: int) -> Context:
    """The verdict and charts cover the year to the quarter's end, as few units can be judged on less."""
    last = 3 * quarter + 2
    columns = {}
    for title, start, end in (
        (quarter_name(quarter), last - 2, last),
        (quarter_name(quarter - 1), last - 5, last - 3),
        ("12 months", last - 11, last),
    ):
        period = replace(selection, first_month=start, last_month=end)
        comparison, _, own = _among(reader, place, period)
        columns[title] = own.row.values if own else {}
    if not (year := unit(reader, place, period, until=last)):
        return {}
    return year | {
        "table": measures_down(columns | {"Peers, 12 months": comparison.together}),
        "figures": [*year["figures"], comparing.calibration(reader.analysis.calibration)],
        "period": period,
        "last_month": month_name(last),
    }
