"""A comparison as plain records, for the API, and as files."""

from collections.abc import Sequence
from io import BytesIO
from typing import Any

import polars as pl
import xlsxwriter

from apps.quality.reading import Entry
from ml.spreadsheets import inert
from ml.units.comparison import ESTIMATES
from ml.units.disclosure import SMALLEST, STEP, Withheld
from ml.units.measures import MEASURES

MEANINGS = {measure.key: measure.meaning for measure in MEASURES} | ESTIMATES
DISCLOSURE = (
    f"Counts under {SMALLEST} are hidden, with the figures that rest on them. Other counts are rounded to "
    f"the nearest {STEP}, and ratios are worked out from those. Verdicts use the exact counts."
)


def records(entries: Sequence[Entry]) -> list[dict[str, Any]]:
    """A withheld figure is None, and named under `hidden` or `unavailable`."""
    return [
        {
            "name": name,
            "hospital": hospital,
            "verdict": row.verdict,
            "verdict_classic": row.verdict_classic,
            **{key: row.number(key) for key in MEANINGS},
            **{why.value: [key for key in MEANINGS if row.values[key] is why] for why in Withheld},
        }
        for row, name, hospital, _ in entries
    ]


def _table(entries: Sequence[Entry]) -> pl.DataFrame:
    schema = pl.Schema(
        {
            **dict.fromkeys(("name", "hospital", "verdict", "verdict_classic"), pl.String()),
            **dict.fromkeys(MEANINGS, pl.Float64()),
            **{why.value: pl.List(pl.String) for why in Withheld},
        }
    )
    return pl.DataFrame(records(entries), schema).with_columns(pl.col(pl.List(pl.String)).list.join(" "))


def as_csv(entries: Sequence[Entry], description: str) -> bytes:
    table = inert(_table(entries).with_columns(selection=pl.lit(description)))
    return table.write_csv(include_bom=True).encode()


def as_workbook(entries: Sequence[Entry], description: str) -> bytes:
    notes = {"selection": description, "small counts": DISCLOSURE, **MEANINGS}
    table = _table(entries)
    with xlsxwriter.Workbook(file := BytesIO(), {"in_memory": True}) as workbook:
        bold = workbook.add_format({"bold": True})
        for title, rows in (
            ("Units", [table.columns, *table.rows()]),
            ("Notes", [("about", "meaning"), *notes.items()]),
        ):
            sheet = workbook.add_worksheet(title)
            # Otherwise a name could become a formula or a link.
            sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row, None if number else bold)
            sheet.freeze_panes(1, 1)
            sheet.autofit()
    return file.getvalue()


FORMATS = {
    "csv": (as_csv, "text/csv; charset=utf-8"),
    "xlsx": (as_workbook, "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"),
}
