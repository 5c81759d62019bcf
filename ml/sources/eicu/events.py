"""Each table's batches as EVENTS. Most name what they hold in words, which the code maps match."""

from collections.abc import Callable, Iterator
from datetime import timedelta
from functools import cache, partial

import polars as pl

from ml.sources.databases.antibiotics import is_antibiotic
from ml.sources.databases.code_map import CODES, CodeMap, PatternMap, unmapped
from ml.sources.databases.tables import number
from ml.sources.databases.wide import filled_cells
from ml.sources.eicu.timeline import minutes

Events = Iterator[pl.DataFrame]

COLUMNS = CodeMap("eicu/columns.csv")

_DEVICE_LABELS = r"(?i)^(o2 admin device|o2 device|oxygen delivery method|respiratory device)"
# Over a third of medication orders have only this code and no name.
_ANTIBIOTIC_CODES = pl.read_csv(CODES / "eicu" / "antibiotic_hicl.csv", infer_schema=False)["hicl"].implode()
# Ionised calcium is labelled mg/dL even where it was left in mmol/L; the two ranges part here.
_IONISED_CALCIUM_DIVIDE = 2

_label, _text = pl.col("label"), pl.col("text")


@cache
def _patterns(name: str) -> PatternMap:
    return PatternMap(f"eicu/{name}.csv")


def _coded(codes: str, rows: pl.DataFrame, *, name: pl.Expr = _label, words: str = "label") -> Events:
    patterns = _patterns(codes)
    rows = rows.with_columns(code=patterns.code_of(rows[words]), source_name=name)
    yield unmapped(rows.filter(pl.col("code").is_null()))
    known = rows.drop_nulls("code")
    if "text" not in known:
        known = known.with_columns(text=_label)
    yield patterns.label(known.with_columns(value=_text.str.strip_chars(" %").cast(pl.Float64, strict=False)))


def _charting(codes: str, rows: pl.DataFrame) -> Events:
    is_device = _label.str.contains(_DEVICE_LABELS).fill_null(False)
    yield from _coded("oxygen_devices", rows.filter(is_device), words="text")
    yield from _coded(codes, rows.filter(~is_device))


def _nurse_charting(rows: pl.DataFrame) -> Events:
    label = pl.concat_str("label", "part", separator=": ", ignore_nulls=True)
    return _charting("nurse_charting", rows.with_columns(label))


def _body_size(rows: pl.DataFrame) -> Events:
    yield filled_cells(
        rows.filter(pl.col("problem").is_null()), ["admissionheight", "admissionweight"], COLUMNS
    )


def _labs(rows: pl.DataFrame) -> Events:
    value = number("labresult")
    in_mmol = (_label == "ionized calcium") & (value < _IONISED_CALCIUM_DIVIDE)
    # Laboratories write a deficit with either sign.
    result = pl.when(_label == "Base Deficit").then((-value.abs()).cast(pl.String)).otherwise("labresult")
    return _coded(
        "labs",
        rows.with_columns(text=pl.coalesce(result, "text"), unit=pl.when(in_mmol).then(pl.lit("mmol/L"))),
    )


def _respiratory_care(rows: pl.DataFrame) -> Events:
    """Its start and end offsets are hours out, so only the status when the row was written is used."""
    running, finished = (number(name) != 0 for name in ("ventstartoffset", "priorventendoffset"))
    status = (
        pl.when(pl.col("airwaytype").str.contains("ETT|Lumen"))
        .then(pl.lit("Intubated"))
        .when(running)
        .then(pl.lit("Ventilator started"))
        .when(finished)
        .then(pl.lit("Ventilator stopped"))
        .otherwise(pl.lit("Ventilator alarm limits"))
    )
    return _coded("respiratory_care", rows.with_columns(label=status))


def _intake_output(rows: pl.DataFrame) -> Events:
    rows = rows.with_columns(_label.str.replace(r"^.*?I&O\|", ""))
    # Two drains can give the same volume at the same minute, and both count.
    drain = pl.concat_str("stay_id", "offset", _label.str.tail(100), separator=" ")
    return _coded(
        "intake_output",
        rows.with_columns(measurement_id=pl.when(_label.str.starts_with("Output")).then(drain)),
    )


def _infusions(rows: pl.DataFrame) -> Events:
    rows = rows.with_columns(
        _text.str.replace(r"(?i)^\s*off\b.*", "0"),
        unit=_label.str.extract(r"\(([^()]+)\)\s*$"),
        weight=number("patientweight"),
    )
    return _coded("infusions", rows)


def _medications(rows: pl.DataFrame) -> Events:
    by_code = pl.col("drughiclseqno").is_in(_ANTIBIOTIC_CODES) & pl.col("drugname").is_null()
    wanted = is_antibiotic("drugname", "routeadmin") | by_code.fill_null(False)
    yield unmapped(rows.filter(~wanted), pl.lit("Prescriptions of other drugs"))
    time, stop = pl.col("time"), pl.col("admitted_at") + minutes("drugstopoffset")
    cancelled = pl.when(drugordercancelled="Yes").then(pl.lit("Cancelled in the source"))
    yield rows.filter(wanted).with_columns(
        pl.coalesce("problem", cancelled),
        variable=pl.lit("antibiotics"),
        value=1.0,
        # An order without an end has the offset 0.
        until=pl.when(stop >= time, number("drugstopoffset") != 0)
        .then(stop)
        .otherwise(time + timedelta(days=1)),
    )


def _cultures(rows: pl.DataFrame) -> Events:
    yield rows.with_columns(variable=pl.lit("culture_taken"), value=1.0)


READERS: dict[str, Callable[[pl.DataFrame], Events]] = {
    "patient": _body_size,
    "lab": _labs,
    "nurseCharting": _nurse_charting,
    "respiratoryCharting": partial(_charting, "respiratory_charting"),
    "respiratoryCare": _respiratory_care,
    "intakeOutput": _intake_output,
    "infusionDrug": _infusions,
    "medication": _medications,
    "microLab": _cultures,
    "physicalExam": partial(_coded, "physical_exam", name=_label.str.replace("^.*Physical Exam/", "")),
    "carePlanGeneral": partial(_coded, "care_plan", name="Care plan: " + _label),
    "treatment": partial(_coded, "treatments", name=pl.lit("Other treatments")),
    "pastHistory": partial(_coded, "past_history", name=pl.lit("Other past history")),
    "admissionDx": partial(_coded, "diagnoses", name=pl.lit("Other admission diagnoses")),
    "diagnosis": partial(_coded, "diagnoses", name=pl.lit("Other diagnoses, kept as codes")),
}
