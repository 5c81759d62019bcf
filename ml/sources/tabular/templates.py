"""Our own format as files to fill in, each with made-up rows to overwrite."""

import io
import zipfile

import polars as pl
import xlsxwriter

from ml.clinical.catalogue import VARIABLES
from ml.sources.tabular.roles import ROLES

_TABLES: dict[str, dict[str, list[str]]] = {
    "stays": {
        "stay_id": ["EXAMPLE-1"],
        "patient_id": ["EXAMPLE"],
        "unit": ["Example ICU"],
        "admitted_at": ["2025-01-20 08:30"],
        "discharged_at": ["2025-01-23 14:00"],
        "discharged_to": ["ward"],
        "hospital_death": ["0"],
        "age": ["67"],
        "sex": ["F"],
        "admission_type": ["medical"],
        **{name: [""] for name in ("admission_id", "hospital", "bed", "name", "hospital_admitted_at")},
        **{name: [""] for name in ("admitted_from", "ready_to_leave_at", "hospital_discharged_at")},
        **{name: [""] for name in ("died_at", "followed_until")},
    },
    "measurements": {
        "stay_id": ["EXAMPLE-1"] * 2,
        "time": ["2025-01-20 09:00", "2025-01-20 09:15"],
        "variable": ["heart_rate", "creatinine"],
        "value": ["104", "97"],
        "unit": ["/min", "umol/L"],
        "available_at": ["", "2025-01-20 10:20"],
        "measurement_id": ["", ""],
    },
    "diagnoses": {"stay_id": ["EXAMPLE-1"], "system": ["icd10"], "code": ["A41.9"], "recorded_at": [""]},
}
_LAST_ROW = 1_048_575


def csv_templates() -> bytes:
    """A zip file with one CSV file for each table."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, columns in _TABLES.items():
            archive.writestr(f"{name}.csv", pl.DataFrame(columns).write_csv(quote_style="never"))
    return content.getvalue()


def workbook_template() -> bytes:
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as workbook:
        bold = workbook.add_format({"bold": True})
        # Formatted as text, Excel leaves the zeros of 0071 and 038.9 alone.
        text = workbook.add_format({"num_format": "@"})
        for name, columns in _TABLES.items():
            sheet = workbook.add_worksheet(name)
            sheet.freeze_panes(1, 0)
            for position, (column, cells) in enumerate(columns.items()):
                role = ROLES[column]
                sheet.set_column(
                    position, position, 22, text if role.kind == "identifier" or column == "code" else None
                )
                sheet.write(0, position, column, bold)
                sheet.write_column(1, position, cells)
                choices = (
                    ["0", "1"] if column == "hospital_death" else [word for word in role.choices if word]
                )
                if offered := f"=variables!$A$2:$A${len(VARIABLES) + 1}" if column == "variable" else choices:
                    rule = {"validate": "list", "source": offered, "error_type": "warning"}
                    sheet.data_validation(1, position, _LAST_ROW, position, rule)
        sheet = workbook.add_worksheet("variables")
        sheet.set_column(0, 1, 45)
        sheet.write_row(0, 0, ["Write this", "For"], bold)
        for row, entry in enumerate(VARIABLES.values(), 1):
            levels = ("no", "yes") if entry.kind == "flag" else entry.levels
            written = [f"{n} = {level}" for n, level in enumerate(levels)] or [
                unit or "no unit" for unit in entry.accepted_units
            ]
            sheet.write_row(row, 0, [entry.name, f"{entry.label}: {', '.join(written)}"])
    return content.getvalue()
