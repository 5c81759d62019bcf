"""ICU episodes, and what followed each. An episode is one run of intensive care, through any transfers."""

from datetime import UTC, datetime, timedelta

import polars as pl

from ml.records import Records

TO_A_WARD = pl.col("discharged_to").is_in(["ward", "step_down"]).fill_null(False)
IN_STEP_DOWN = (
    pl.col("unit").str.contains(r"(?i)step.?down|intermediate|high.dependency|\b(HDU|SDU)\b").fill_null(False)
)

_MOVE = timedelta(hours=1)
# A patient sent to another ICU may pass through theatre or imaging on the way.
_TRANSFER = timedelta(hours=12)
_IN_HOSPITAL = pl.col("hospital_discharged_at").is_null() & pl.col("hospital_death").is_null()
_FROM_FIRST_STAY = ("admitted_at", "admitted_from", "admission_type")


def with_episodes(stays: pl.DataFrame) -> pl.DataFrame:
    """The stays in their own order, given every stay of each patient, with these columns added.

    `episode` is the `stay_id` of the episode's last stay, and null for a stay in a step-down unit.
    `first_stay_id` and `episode_started_at` are where it began.
    `readmitted_at` is when the next episode of the same hospital admission began.
    """
    admitted, left = pl.col("admitted_at"), pl.col("discharged_at")
    allowed = pl.when(pl.col("discharged_to").shift() == "icu").then(_TRANSFER).otherwise(_MOVE)
    continues = _same_admission() & (admitted - left.shift() <= allowed).fill_null(~TO_A_WARD.shift())
    # Stays can overlap, so the last to start is not always the last to end.
    ended = pl.coalesce(left, pl.when(continues.shift(-1)).then(admitted))
    last = pl.col("stay_id").sort_by("ended", nulls_last=True, maintain_order=True).last()
    linked = (
        stays.filter(~IN_STEP_DOWN)
        .sort("patient_id", admitted, left, "stay_id", nulls_last=True)
        .with_columns(
            number=(~continues.fill_null(False)).cum_sum(),
            ended=ended,
            next_began=pl.when(_same_admission()).then(admitted).shift(-1),
        )
        .select(
            "stay_id",
            episode=last.over("number"),
            first_stay_id=pl.col("stay_id").first().over("number"),
            episode_started_at=admitted.first().over("number"),
            readmitted_at=pl.col("next_began").last().over("number"),
        )
    )
    return stays.join(linked, on="stay_id", how="left", maintain_order="left")


def _same_admission() -> pl.Expr:
    """Whether each stay is in the hospital admission of the row before."""
    # A source that names no admissions gives each stay its own, so the times must tell.
    stated = pl.when(pl.col("admission_id") != pl.col("stay_id")).then("admission_id")
    return (pl.col("patient_id") == pl.col("patient_id").shift()) & pl.coalesce(
        pl.when(pl.col("admission_id") == pl.col("admission_id").shift()).then(True),
        stated == stated.shift(),
        pl.col("admitted_at") <= pl.col("hospital_discharged_at").shift(),
        pl.when(pl.col("hospital_admitted_at") > pl.col("discharged_at").shift()).then(False),
        ~pl.col("discharged_to").shift().is_in(["home", "other_hospital"]),
        True,
    )


def episodes(stays: pl.DataFrame) -> pl.DataFrame:
    """One row per episode: its last stay, with the columns of `with_episodes`."""
    return with_episodes(stays).filter(pl.col("episode") == pl.col("stay_id"))


def merged(records: Records) -> Records:
    """The records with each episode's last stay extended back over the whole episode."""
    stays = with_episodes(records.stays)
    earlier = stays.filter(pl.col("episode") != pl.col("stay_id")).select("stay_id", "episode")
    if earlier.is_empty():
        return records
    firsts = records.stays.select(*_FROM_FIRST_STAY, first_stay_id="stay_id")
    whole = stays.join(firsts, on="first_stay_id", how="left", suffix="_first", maintain_order="left")
    whole = whole.with_columns(pl.coalesce(f"{name}_first", name).alias(name) for name in _FROM_FIRST_STAY)

    def extended(rows: pl.DataFrame) -> pl.DataFrame:
        moved = rows.join(earlier.cast({"stay_id": rows["stay_id"].dtype}), on="stay_id")
        moved = moved.with_columns(stay_id=pl.col("episode").cast(rows["stay_id"].dtype))
        return pl.concat([rows, moved.drop("episode")])

    return Records(
        whole.select(records.stays.columns), extended(records.measurements), extended(records.diagnoses)
    )


def readmitted_within(horizon: timedelta) -> pl.Expr:
    """On rows of `with_episodes`. It means something only where the discharge is not `too_recent`."""
    return (pl.col("readmitted_at") <= pl.col("discharged_at") + horizon).fill_null(False)


def died_within(horizon: timedelta) -> pl.Expr:
    """On a whole dataset's rows: whether the patient died that soon after the ICU; null if unknown."""
    ends, left_hospital = pl.col("discharged_at") + horizon, pl.col("hospital_discharged_at")
    died_at = pl.coalesce("died_at", pl.when("hospital_death").then(left_hospital))
    seen_alive = (
        ~pl.col("hospital_death")
        | (pl.max_horizontal(left_hospital, "readmitted_at") > ends)
        | (pl.col("hospital_death").is_null() & (pl.col("followed_until") >= ends))
        # A source that reports how admissions end would have reported this one's.
        | (_IN_HOSPITAL & pl.col("hospital_death").is_not_null().any())
    )
    return pl.coalesce(died_at <= ends, pl.when(seen_alive).then(False))


def too_recent(horizon: timedelta, now: datetime | None = None) -> pl.Expr:
    """On a whole dataset's rows: whether the records stop before `horizon` after the discharge.

    The latest discharges count even if their outcome is known, since events show before quiet weeks do.
    """
    left, ends = pl.col("discharged_at"), pl.col("discharged_at") + horizon
    present = pl.lit(now or datetime.now(UTC))
    # An export from the past does not say when it was made, so its latest entry stands in.
    last_entry = pl.max_horizontal("admitted_at", left, "hospital_discharged_at").max()
    unresolved = ~readmitted_within(horizon) & pl.col("died_at").is_null() & (last_entry < ends)
    cut_short = _IN_HOSPITAL & pl.coalesce(pl.col("followed_until") < ends, unresolved)
    return (((left <= present) & (present < ends)) | cut_short).fill_null(False)
