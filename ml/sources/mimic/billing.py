"""Billing codes. They are written after discharge, so none has a time, and they belong to the admission."""

from collections.abc import Iterator

import polars as pl

from ml.errors import InputError
from ml.records import conform
from ml.sources.databases.tables import Tables
from ml.sources.source import DIAGNOSIS_ROWS

TABLES = ("diagnosis_codes", "procedure_codes", "icd9_codes")


def read_billing(tables: Tables, stays: pl.DataFrame) -> pl.DataFrame:
    """A row for each ICU stay of a code's admission, or a blank one if it had none."""
    admissions = stays.select("stay_id", hadm_id="admission_id")
    tables_of_codes = [DIAGNOSIS_ROWS.to_frame()]
    for rows in _codes(tables):
        placed = rows.join(admissions, on="hadm_id", how="left")
        kept = placed.filter(pl.col("stay_id").is_not_null() | pl.col("problem").is_not_null())
        # Blank rows made this way take no memory, and most of the hospital's millions of codes become one.
        blanks = DIAGNOSIS_ROWS.to_frame().clear(placed.height - kept.height)
        tables_of_codes += [conform(kept, DIAGNOSIS_ROWS), blanks]
    return pl.concat(tables_of_codes)


def _codes(tables: Tables) -> Iterator[pl.DataFrame]:
    for table, suffix in (("diagnosis_codes", ""), ("procedure_codes", "_procedure")):
        for rows in tables.batches(table):
            yield rows.with_columns(code="icd_code", system="icd" + pl.col("icd_version") + suffix)
    for rows in tables.batches("icd9_codes"):
        yield rows.with_columns(code="icd9_code", system=pl.lit(_third_edition_system(rows)))


def _third_edition_system(rows: pl.DataFrame) -> str:
    """MIMIC-III's diagnoses and procedures share a header, but only diagnoses have letters or five digits."""
    name = rows["file"][0].rpartition("/")[2].lower()
    if rows["icd9_code"].str.contains(r"^[EV]|^\d{5}").any() or "diag" in name:
        return "icd9"
    if "proc" in name or rows.height >= 100:
        return "icd9_procedure"
    raise InputError(
        f"{rows['file'][0]} could hold diagnoses or procedures; name it DIAGNOSES_ICD or PROCEDURES_ICD."
    )
