"""What each table in the database can hold of a patient, and a search of everything that is stored."""

import gzip
import io
import zipfile
import zlib

import polars as pl
from django.contrib.sessions.backends.db import SessionStore
from django.db import connection

# Rows that belong to a stay and go with it.
OF_A_STAY = {
    "bedside_prediction",
    "bedside_snapshot",
    "discharge_assessment",
    "discharge_decision",
    "feed_revision",
    "patients_diagnosis",
    "patients_measurementseries",
    "patients_staystatement",
    "quality_review",
    "registry_riskchange",
    "warning_alert",
    "warning_watch",
}
# Rows that hold a patient without pointing to a stay. The planted patient must be found in each.
NAMING = {
    "django_session",
    "intake_savedmapping",
    "intake_upload",
    "patients_admission",
    "patients_delivery",
    "patients_patient",
    "patients_setasiderow",
    "patients_stay",
    "registry_comparison",
    "registry_modelcontents",
    "tables_buildrows",
}
# Digests of requests, and sums whose smallest cell can be one patient. They are deleted.
DERIVED = {"feed_receipt", "quality_analysis", "quality_trend"}
# No patient may be found in these at any time: staff, settings, jobs, task queues, figures for whole groups.
IMPERSONAL = {
    *("accounts_auditevent", "accounts_hospital", "accounts_unit", "accounts_user", "accounts_user_units"),
    *("accounts_recoverycode", "otp_totp_totpdevice"),
    *("auth_group", "auth_group_permissions", "auth_permission", "django_content_type", "django_migrations"),
    *("axes_accessattempt", "axes_accessattemptexpiration", "axes_accessfailurelog", "axes_accesslog"),
    *("feed_token", "feed_token_units", "feed_usage", "patients_dataset"),
    *("bedside_unitrate", "discharge_leaderboardrun", "discharge_tally", "discharge_unitchecklist"),
    *("monitoring_checkup", "monitoring_finding", "warning_budget", "warning_tradeoff"),
    *("registry_cohortcheck", "registry_modelversion", "registry_proposal", "registry_trainingrun"),
    *("operations_heartbeat", "tables_build", "tables_draft"),
}


def _unzipped(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return b"".join(map(archive.read, archive.namelist()))


def _parquet(content):
    return content and pl.read_parquet(content).write_json().encode()


# How to open each column that is not plain text. A binary column that is not here fails the search.
_OPENERS = {
    "bedside_prediction.explanation": zlib.decompress,
    "bedside_prediction.inputs": zlib.decompress,
    "bedside_snapshot.scores": zlib.decompress,
    "discharge_assessment.grounds": zlib.decompress,
    "django_session.session_data": lambda text: str(SessionStore().decode(text)).encode(),
    "patients_measurementseries.available_times": bytes,
    "patients_measurementseries.deliveries": bytes,
    "patients_measurementseries.times": bytes,
    "patients_measurementseries.values": bytes,
    "quality_analysis.cube": _parquet,
    "registry_comparison.recalibrated_file": gzip.decompress,
    "registry_comparison.recalibrated_trial_file": gzip.decompress,
    "registry_modelcontents.file": gzip.decompress,
    "registry_modelcontents.trial_file": gzip.decompress,
    "tables_buildrows.workbench": _unzipped,
}


def rows(query, *parameters):
    with connection.cursor() as cursor:
        cursor.execute(query, parameters)
        return cursor.fetchall()


def places_holding(markers):
    """Every `table.column` in which a marker is stored. The task queues count as one table, `pgmq`."""
    columns = rows(
        "SELECT table_schema, table_name, column_name, data_type FROM information_schema.columns "
        "JOIN information_schema.tables USING (table_schema, table_name) "
        "WHERE table_type = 'BASE TABLE' AND table_schema NOT IN ('pg_catalog', 'information_schema')"
    )
    tables = {table for schema, table, *_ in columns if schema != "pgmq"}
    unknown = tables - OF_A_STAY - NAMING - DERIVED - IMPERSONAL
    assert not unknown, f"Say in {__file__} what these hold, and erase it if it is a patient's: {unknown}"

    stored = {"pg_stats.samples": str(rows("SELECT s::text FROM pg_stats s")).encode()}
    for schema, table, column, kind in columns:
        opener = _OPENERS.get(f"{table}.{column}")
        assert opener or kind != "bytea", f"Say in {__file__} how to open {table}.{column}."
        cast = "" if opener else "::text"
        values = rows(f'SELECT "{column}"{cast} FROM {schema}."{table}" WHERE "{column}" IS NOT NULL')
        place = f"pgmq.{table}.{column}" if schema == "pgmq" else f"{table}.{column}"
        stored[place] = b"\n".join((opener or str.encode)(value) for (value,) in values)
    return {place for place, content in stored.items() if _holds(content, markers)}


def files_holding(home, markers):
    return [path for path in home.rglob("*") if path.is_file() and _holds(path.read_bytes(), markers)]


def _holds(content, markers):
    folded = content.lower()
    return any(one.lower().encode() in folded if isinstance(one, str) else one in content for one in markers)
