"""Stays and diagnoses from a mapped table."""

from datetime import timedelta

import polars as pl

from ml.clinical.vocabulary import OLDEST_AGE
from ml.records import TIME
from ml.sources.source import EPOCH
from ml.sources.tabular.cells import Cells
from ml.sources.tabular.roles import ROLES, STAY_ROLES

# Each of these cannot come before those listed ahead of it.
_IN_ORDER = ("admitted_at", "discharged_at", "hospital_discharged_at", "died_at")
_MASKED_AGE = r"(?i)^(>=?|≥|over|above)\s*(89|90)$|^(89|90)\s*(\+|(or|and) (older|over|above))$"


def admission_times(stay_ids: pl.Series, stays: pl.DataFrame) -> pl.Series:
    known = stays.select(pl.col("stay_id").cast(pl.String), "admitted_at")
    return stay_ids.to_frame("stay_id").join(known, on="stay_id", how="left", maintain_order="left")[
        "admitted_at"
    ]


def stay_rows(cells: Cells, known: pl.DataFrame, *, undated: bool) -> pl.DataFrame:
    """STAY_ROWS. Where the source is `undated`, a stay that is not `known` begins at the epoch."""
    stay_ids = cells.identifier("stay_id")
    admission = cells.time("admitted_at")
    admitted_at = admission["time"].fill_null(admission_times(stay_ids, known))
    facts = {"stay_id": stay_ids, "admitted_at": admission["time"]}
    if undated:
        facts["admitted_at"] = admitted_at = admitted_at.fill_null(pl.lit(EPOCH, TIME))
    problems = [cells.rows["problem"], admission["problem"]]
    for name in STAY_ROLES:
        if name in cells.mapping.fields and name != "admitted_at":
            facts[name], problem = _fact(cells, name, admitted_at)
            problems.append(problem)
    rows = pl.DataFrame(facts).with_columns(
        cells.rows["file"], cells.rows["line"], problem=pl.coalesce(problems)
    )
    return _place_dates(rows, cells.time_zone)


def _fact(cells: Cells, name: str, admitted_at: pl.Series) -> tuple[pl.Series, pl.Series]:
    role = ROLES[name]
    if role.kind == "time":
        parsed = cells.time(name, admitted_at)
        return parsed["time"], parsed["problem"]
    if role.kind == "number":
        text = cells.text(name).str.replace(r"(?i)\s*(y|yrs?|years?)$", "")
        age = cells.plain_numbers(text.str.replace(_MASKED_AGE, str(OLDEST_AGE))).cast(
            pl.Float64, strict=False
        )
        return age, cells.constant(f"{name} is not a number").set(age.is_not_null() | text.is_null(), None)
    if role.kind == "choice":
        choice = cells.choice(name)
        problem = cells.constant(f"{name} must be one of {', '.join(filter(None, role.choices))}")
        meant = choice.replace("", None)
        return meant == "yes" if name == "hospital_death" else meant, problem.set(choice.is_not_null(), None)
    return cells.identifier(name) if role.kind == "identifier" else cells.label(name), cells.constant(None)


def _place_dates(rows: pl.DataFrame, time_zone: str) -> pl.DataFrame:
    """A death or discharge given only by its date happened no earlier than that day's other events."""
    present = [name for name in _IN_ORDER if name in rows.columns]
    for position, name in enumerate(present[1:], 1):
        time = pl.col(name)
        is_midnight = time.dt.convert_time_zone(time_zone).dt.time() == pl.time(0)
        that_day = [
            pl.when(is_midnight & (pl.col(other) < time + timedelta(days=1)) & time.is_not_null()).then(other)
            for other in present[:position]
        ]
        rows = rows.with_columns(pl.max_horizontal(time, *that_day))
    return rows


def one_row_per_stay(rows: pl.DataFrame) -> pl.DataFrame:
    """For tables that repeat a stay's facts on each row, or give them on only one. Contradictions remain."""
    facts = [name for name in rows.columns if name in STAY_ROLES]
    filled = pl.col(facts).fill_null(pl.col(facts).first(ignore_nulls=True).over("stay_id", "problem"))
    return rows.with_columns(filled).unique(["stay_id", "problem", *facts], keep="first", maintain_order=True)


def diagnosis_rows(cells: Cells, stays: pl.DataFrame) -> pl.DataFrame:
    """DIAGNOSIS_ROWS, with a cell's several codes still together."""
    stay_ids = cells.identifier("stay_id")
    recorded = cells.time("recorded_at", admission_times(stay_ids, stays))
    rows = cells.rows.select(
        "file",
        "line",
        stay_id=stay_ids,
        system=cells.choice("system"),
        # A spreadsheet takes 038.9 for a number, and writes it as 38.9 or 38,9.
        code=cells.text("code").str.replace(r"^(\d{1,3}),(\d\d?)$", "$1.$2"),
        recorded_at=cells.known_by(recorded),
        problem=cells.rows["problem"].fill_null(recorded["problem"]),
    )
    code = pl.col("code")
    padded = code.str.replace(r"^(\d\.\d+)$", "0$1").str.replace(r"^(\d\d\.\d+)$", "0$1")
    rows = rows.with_columns(code=pl.when(system="icd9").then(padded).otherwise(code))
    if cells.mapping.layout == "diagnoses":
        return rows
    return rows.filter(code.is_not_null() & cells.rows["problem"].is_null())
