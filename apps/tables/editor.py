"""Editing a draft: a small form for each of its lines."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from django import forms
from django.http import QueryDict

from apps.tables.models import Draft
from ml.clinical.bands import Bands, Edge
from ml.errors import InputError
from ml.tables.card import Line, lines
from ml.tables.editing import edited_bands
from ml.tables.inputs import reads_a_measurement
from ml.tables.table import Table
from ml.tables.workbench import Workbench


class LineForm(forms.Form):
    """The lowest band's points, then each cut-point with the points above it, and one to spare."""

    def __init__(self, data: QueryDict | None, line: Line, workbench: Workbench, prefix: str) -> None:
        super().__init__(data, prefix=prefix)
        self.line, self._workbench = line, workbench
        self.bands: Bands | None = None
        edges, points = line.bands.edges, line.bands.points
        # A table's edges are all of one kind.
        self.is_inclusive = edges[0].inclusive
        self._add(forms.IntegerField, "lowest", "points for the lowest values", points[0], required=True)
        self._add(forms.IntegerField, "missing", "points if missing", line.bands.missing, required=True)
        steps = [(f"{edge.value:.15g}", worth) for edge, worth in zip(edges, points[1:], strict=True)]
        self._numbers = range(1, len(steps) + 2)
        for number, (cut, worth) in zip(self._numbers, [*steps, (None, None)], strict=True):
            self._add(forms.FloatField, f"cut{number}", f"cut-point {number}", cut)
            self._add(forms.IntegerField, f"points{number}", f"points above cut-point {number}", worth)

    def steps(self) -> Iterator[tuple[forms.BoundField, forms.BoundField]]:
        return ((self[f"cut{number}"], self[f"points{number}"]) for number in self._numbers)

    def clean(self) -> dict[str, Any]:
        values = self.cleaned_data
        if self.errors:
            raise forms.ValidationError("Cut-points must be numbers, and points whole numbers.")
        steps = [(values[f"cut{n}"], values[f"points{n}"]) for n in self._numbers]
        steps = [(cut, worth) for cut, worth in steps if cut is not None]
        if any(worth is None for _, worth in steps):
            raise forms.ValidationError("Give points for each cut-point, or clear it.")
        if steps:
            feature = self.line.feature
            edges = [Edge(cut, self.is_inclusive) for cut, _ in steps]
            points = [values["lowest"], *(worth for _, worth in steps)]
            try:
                usual = self._workbench.stand_in(feature)
                self.bands = edited_bands(feature, edges, points, values["missing"], usual)
            except InputError as error:
                raise forms.ValidationError(str(error)) from error
        return values

    def _add(
        self, kind: type[forms.Field], name: str, label: str, initial: Any, required: bool = False
    ) -> None:
        self.fields[name] = kind(initial=initial, required=required)
        self.fields[name].widget.attrs["aria-label"] = f"{self.line.title}: {label}"


class Editor:
    def __init__(self, draft: Draft, data: QueryDict | None) -> None:
        self._draft = draft
        self.forms = [
            LineForm(data, line, draft.build.workbench, f"line{number}")
            for number, line in enumerate(lines(draft.table))
        ]

    @cached_property
    def problems(self) -> list[str]:
        found = [f"{form.line.title}: {error}" for form in self.forms for error in form.non_field_errors()]
        is_measured = reads_a_measurement(form.line.feature for form in self.forms if form.bands)
        if not found and self.forms[0].is_bound and not is_measured:
            return ["A table needs at least one measurement; keep a cut-point on one."]
        return found

    @cached_property
    def table(self) -> Table | None:
        """The draft as edited, unless the edits break a rule."""
        if not self.forms[0].is_bound:
            return self._draft.table
        if self.problems:
            return None
        items = {form.line.feature: form.bands for form in self.forms if form.bands}
        return self._draft.build.workbench.table(items, self._draft.table.shrinkage)
