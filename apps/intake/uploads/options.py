"""The choices that the preview offers."""

from functools import cache
from itertools import groupby
from typing import NamedTuple

from django.utils.html import escape, format_html, format_html_join
from django.utils.safestring import SafeString, mark_safe

from ml.clinical.catalogue import VARIABLES
from ml.sources.tabular.roles import ROLES, Layout, roles_of

Options = tuple[tuple[str, str], ...]

CHOOSE = ("", "Choose…")
LAYOUTS: Options = (
    ("stays", "One row per stay"),
    ("long", "One row per value"),
    ("wide", "One row per stay and time"),
    ("diagnoses", "One row per diagnosis"),
    ("unused", "Not to be imported"),
)
DATE_ORDERS: Options = (
    ("", "Not needed"),
    ("day_first", "Day first: 31/01"),
    ("month_first", "Month first: 01/31"),
)
DECIMAL_MARKS: Options = (("", "Not needed"), (".", "Point: 1,234.5"), (",", "Comma: 1.234,5"))
COUNTS: Options = (
    ("", "Dates and times"),
    ("minutes", "Minutes after admission"),
    ("hours", "Hours after admission"),
    ("days", "Days after admission"),
    ("seconds", "Seconds after admission"),
    ("hours+", "Hour h covers h to h+1"),
    ("days+", "Day d covers d to d+1"),
)


class Group(NamedTuple):
    label: str
    options: Options


@cache
def uses(layout: Layout, *, roles: bool, variables: bool) -> tuple[Group, ...]:
    """What a column, or a name in a long table, can be used as."""
    groups = [Group("", (("", "Not imported"),))]
    if roles:
        fields = [(f"field:{name}", ROLES[name].label) for name in roles_of(layout)]
        timed = [name for name in roles_of(layout) if name in ("time", "admitted_at", "discharged_at")]
        clocks = [(f"clock:{name}", f"{ROLES[name].label}: time of day only") for name in timed]
        if "died_at" in roles_of(layout):
            fields.append(("survival", "Time of death or last follow-up"))
        groups.append(Group("About the row", (*fields, *clocks)))
    if variables:
        own = [("site", "Our own variable: a number"), ("categories", "Our own variable: categories")]
        groups.append(Group("Outside the catalogue", tuple(own if roles else own[:1])))
        ordered = sorted(
            VARIABLES.values(), key=lambda entry: (entry.group != "vitals", entry.group, entry.label)
        )
        for name, entries in groupby(ordered, key=lambda entry: entry.group):
            pair = [("pair", "Blood pressure as 120/80")] if name == "vitals" else []
            groups.append(
                Group(name.capitalize(), (*pair, *((f"variable:{e.name}", e.label) for e in entries)))
            )
    return tuple(groups)


def options_html(groups: tuple[Group, ...], chosen: str) -> SafeString:
    """A page can hold tens of thousands of options, too many to draw one by one through a template."""
    option = f'<option value="{escape(chosen)}"'
    return mark_safe(_all_options(groups).replace(option, f"{option} selected", 1))


def _all_options(groups: tuple[Group, ...]) -> str:
    # Short lists can hold a file's own words, which must not outlive the upload in a cache.
    return _render_once(groups) if len(groups) > 1 else _render(groups)


def _render(groups: tuple[Group, ...]) -> str:
    parts = []
    for label, options in groups:
        html = format_html_join("", '<option value="{}">{}</option>', options)
        parts.append(format_html('<optgroup label="{}">{}</optgroup>', label, html) if label else html)
    return "".join(parts)


_render_once = cache(_render)
