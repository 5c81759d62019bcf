"""An ICU stay, with what the other tables say about its patient, admission and neighbouring transfers."""

from datetime import timedelta

import polars as pl

from ml.clinical.vocabulary import OLDEST_AGE, SEXES
from ml.sources.databases.tables import Tables, number, sound
from ml.sources.mimic.places import destination, kind_of_unit, origin
from ml.sources.mimic.times import DAY, with_moments

TABLES = ("icustays", "patients", "admissions", "transfers", "services", "callouts")

# Deaths outside hospital are on record for this long after discharge.
_FOLLOW_UP_DAYS = {"carevue": 4 * 365, "metavision": 90, "both": 90, "MIMIC-IV": 365}
_PLANNED = ("ELECTIVE", "SURGICAL SAME DAY ADMISSION")
# The clocks of the transfer log and the ICU's own record differ by a little.
_SLACK = timedelta(minutes=1)

_intime, _outtime = pl.col("intime"), pl.col("outtime")


def read_stays(tables: Tables, hospital: str) -> pl.DataFrame:
    stays = with_moments(tables.whole("icustays"), "intime", "outtime")
    ours = pl.col("hadm_id").is_in(stays["hadm_id"].implode())
    admissions = sound(with_moments(tables.whole("admissions"), "admittime", "dischtime", "deathtime"))
    stays = _with_patients(stays, tables, admissions).join(
        admissions.drop("subject_id").unique("hadm_id"), on="hadm_id", how="left", maintain_order="left"
    )
    stays = _with_service(stays, sound(with_moments(tables.whole("services", ours), "transfertime")))
    stays = _with_transfers(stays, sound(with_moments(tables.whole("transfers", ours), "intime")))
    if "callouts" in tables:
        stays = _with_callout(stays, sound(with_moments(tables.whole("callouts", ours), "createtime")))

    system = pl.col("dbsource") if "dbsource" in stays else pl.lit("MIMIC-IV")
    follow_up = pl.duration(days=system.replace_strict(_FOLLOW_UP_DAYS, default=None))
    died = pl.col("hospital_expire_flag").replace_strict({"0": False, "1": True}, default=None)
    return stays.select(
        "stay_id",
        "file",
        "line",
        "problem",
        "age",
        "died_at",
        pl.col("^ready_to_leave_at$"),
        patient_id="subject_id",
        admission_id="hadm_id",
        hospital=pl.lit(hospital),
        unit="first_careunit",
        sex=pl.when(pl.col("gender").is_in(SEXES)).then("gender"),
        admission_type=_admission_type(),
        admitted_from=_admitted_from(),
        hospital_admitted_at="admittime",
        admitted_at="intime",
        discharged_at="outtime",
        discharged_to=_discharged_to(died),
        hospital_discharged_at="dischtime",
        hospital_death=died,
        # Without the patients table, deaths after discharge are not on record at all.
        followed_until=pl.when("has_patient").then(pl.max_horizontal("dischtime", "intime") + follow_up),
    )


def _with_patients(stays: pl.DataFrame, tables: Tables, admissions: pl.DataFrame) -> pl.DataFrame:
    patients = tables.whole("patients")
    if "dob" in patients:
        patients = with_moments(patients, "dob")
        born = pl.col("dob")
        birthday_to_come = _intime.dt.strftime("%m%d") < born.dt.strftime("%m%d")
        age = _intime.dt.year() - born.dt.year() - birthday_to_come
    else:
        age = number("anchor_age") + _intime.dt.year() - number("anchor_year")
    patients = sound(with_moments(patients, "dod")).unique("subject_id").with_columns(has_patient=True)
    in_hospital = pl.coalesce("deathtime", pl.when(hospital_expire_flag="1").then("dischtime"))
    deaths = admissions.group_by("subject_id").agg(died_in_hospital=in_hospital.min())
    # A death with only a date is put at the end of that day, after anything else that happened on it.
    died_at = pl.coalesce("died_in_hospital", pl.col("dod") + DAY - timedelta(seconds=1))
    return (
        stays.join(patients, on="subject_id", how="left", maintain_order="left")
        .join(deaths, on="subject_id", how="left", maintain_order="left")
        .with_columns(age=age.clip(upper_bound=OLDEST_AGE).cast(pl.Float64), died_at=died_at)
    )


def _join_one(stays: pl.DataFrame, rows: pl.DataFrame, fits: pl.Expr, **picks: pl.Expr) -> pl.DataFrame:
    """Adds `picks` from those rows of the same admission that fit a stay, taken in order of `at`."""
    pairs = stays.select("stay_id", "hadm_id", "intime", "outtime").join(rows, on="hadm_id")
    picked = pairs.filter(fits).sort("at").group_by("stay_id").agg(**picks)
    return stays.join(picked, on="stay_id", how="left", maintain_order="left")


def _with_service(stays: pl.DataFrame, services: pl.DataFrame) -> pl.DataFrame:
    # An admission's first service is sometimes logged minutes after the patient reached the ICU.
    in_charge = (pl.col("at") <= _intime + _SLACK) | (pl.col("at") == pl.col("at").min().over("hadm_id"))
    surgical = pl.col("curr_service").last().str.contains("SURG|ORTHO")
    return _join_one(stays, services.rename({"transfertime": "at"}), in_charge, surgical=surgical)


def _with_transfers(stays: pl.DataFrame, transfers: pl.DataFrame) -> pl.DataFrame:
    left = pl.col("eventtype") == "discharge"
    place = pl.when(left).then(pl.lit("out")).otherwise(kind_of_unit(pl.col("careunit")))
    # The lounge is where patients wait for theatre or for transport; nobody is cared for there.
    cared_for = pl.col("careunit").ne_missing("Discharge Lounge")
    moves = transfers.filter(cared_for).select("hadm_id", at="intime", place=place)
    before = (pl.col("at") < _intime - _SLACK) & (pl.col("place") != "out")
    stays = _join_one(stays, moves, before, came_from=pl.col("place").last())
    after = (pl.col("at") >= _outtime - _SLACK) & (pl.col("at") > _intime)
    return _join_one(stays, moves, after, went_to=pl.col("place").first())


def _with_callout(stays: pl.DataFrame, callouts: pl.DataFrame) -> pl.DataFrame:
    honoured = callouts.filter(callout_outcome="Discharged").rename({"createtime": "at"})
    during = pl.col("at").is_between(_intime, _outtime)
    return _join_one(stays, honoured, during, ready_to_leave_at=pl.col("at").last())


def _admission_type() -> pl.Expr:
    # Coming back to the ICU is never what was planned.
    planned = pl.col("admission_type").is_in(_PLANNED) & (_intime == _intime.min().over("hadm_id"))
    return (
        pl.when(~pl.col("surgical"))
        .then(pl.lit("medical"))
        .when(pl.col("surgical") & planned)
        .then(pl.lit("scheduled_surgical"))
        .when(pl.col("surgical") & ~planned)
        .then(pl.lit("unscheduled_surgical"))
    )


def _admitted_from() -> pl.Expr:
    straight_in = _intime - pl.col("admittime") < DAY
    from_theatre = _admission_type() == "scheduled_surgical"
    outside = pl.when(from_theatre).then(pl.lit("theatre")).otherwise(origin(pl.col("admission_location")))
    return pl.coalesce("came_from", pl.when(straight_in).then(outside))


def _discharged_to(died: pl.Expr) -> pl.Expr:
    went_to = pl.col("went_to")
    left_hospital = (went_to == "out") | (pl.col("dischtime") <= _outtime)
    return (
        pl.when(_outtime.is_null())
        .then(None)
        .when(died & (left_hospital | (pl.col("deathtime") <= _outtime)))
        .then(pl.lit("died"))
        .when(left_hospital)
        .then(destination(pl.col("discharge_location")).replace("died", None))
        .when(went_to.is_in(["icu", "step_down"]))
        .then(went_to)
        .when(pl.col("dischtime").is_not_null())
        .then(pl.lit("ward"))
    )
