"""MIMIC's published headers, and one patient who reaches the ICU at hour 0."""

from datetime import datetime, timedelta

from tests.support.databases import table

_MV = "amount amountuom rate rateuom orderid ordercomponenttypedescription patientweight statusdescription"
_ADMISSIONS = (
    "subject_id hadm_id admittime dischtime deathtime admission_type admission_location discharge_location "
    "hospital_expire_flag"
)
FOURTH = {
    "icustays": "subject_id hadm_id stay_id first_careunit last_careunit intime outtime los",
    "patients": "subject_id gender anchor_age anchor_year anchor_year_group dod",
    "admissions": _ADMISSIONS,
    "transfers": "subject_id hadm_id transfer_id eventtype careunit intime outtime",
    "services": "subject_id hadm_id transfertime prev_service curr_service",
    "d_items": "itemid label linksto",
    "chart": "subject_id hadm_id stay_id charttime storetime itemid value valuenum valueuom warning",
    "outputs": "subject_id hadm_id stay_id charttime storetime itemid value valueuom",
    "inputs": f"subject_id hadm_id stay_id starttime endtime storetime itemid {_MV}",
    "procedures": "subject_id stay_id starttime endtime storetime itemid locationcategory statusdescription",
    "labs": "labevent_id subject_id specimen_id itemid charttime storetime value valuenum valueuom comments",
    "cultures": "microevent_id subject_id hadm_id chartdate charttime spec_itemid spec_type_desc",
    "prescriptions": "subject_id hadm_id starttime stoptime drug_type drug prod_strength route",
    "diagnoses": "subject_id hadm_id seq_num icd_code icd_version",
    "procedure_codes": "subject_id hadm_id seq_num chartdate icd_code icd_version",
}
THIRD = {
    "icustays": "subject_id hadm_id icustay_id dbsource first_careunit last_careunit intime outtime los",
    "patients": "subject_id gender dob dod dod_hosp dod_ssn expire_flag",
    "admissions": _ADMISSIONS,
    "callouts": "subject_id hadm_id callout_outcome createtime",
    "chart": "subject_id hadm_id icustay_id itemid charttime storetime value valuenum valueuom error stopped",
    "charted_inputs": "subject_id hadm_id icustay_id charttime itemid amount rate rateuom storetime stopped",
    "prescriptions": "subject_id hadm_id icustay_id startdate enddate drug_type drug prod_strength route",
    "codes": "subject_id hadm_id seq_num icd9_code",
}
_IDS = {"subject_id": 1, "hadm_id": 2, "stay_id": 3, "icustay_id": 3}


def clock(hour):
    return str(datetime.fromisoformat("2150-06-28 08:00") + timedelta(hours=hour))


def _made_up(header, rows, name):
    """Numbers in time columns are hours from the ICU admission."""
    timed = [
        {k: clock(v) if k.endswith("time") and not isinstance(v, str) else v for k, v in row.items()}
        for row in rows
    ]
    return table(header, *timed, name=name, **{k: v for k, v in _IDS.items() if k in header.split()})


def iv(kind, *rows):
    return _made_up(FOURTH[kind], rows, f"{kind}.csv")


def iii(kind, *rows, name=None):
    return _made_up(f"row_id {THIRD[kind]}", rows, name or f"{kind}.csv")


STAY = {"first_careunit": "MICU", "intime": 0, "outtime": 100}
ADMISSION = {"admittime": -5, "dischtime": 200, "hospital_expire_flag": 0, "admission_type": "URGENT"}
ICU = iv("icustays", STAY)
CAREVUE_ICU = iii("icustays", STAY | {"dbsource": "carevue"})


def charted(item, value, hour=1, **cells):
    number = {} if isinstance(value, str) else {"valuenum": value}
    return {"itemid": item, "value": value, "charttime": hour, **number, **cells}
