"""The tables of MIMIC-III and MIMIC-IV, read under MIMIC-IV's names."""

from dataclasses import replace

from ml.sources.databases.tables import Layout

_CHARTED = "itemid charttime storetime value"
_TIMED = "itemid starttime endtime statusdescription"
_INFUSED = f"{_TIMED} storetime rate rateuom amount patientweight"
_ADMITTED = (
    "subject_id hadm_id admittime dischtime deathtime admission_type admission_location discharge_location"
)
_TESTED = "subject_id itemid charttime value valuenum valueuom"

_BOTH = {
    "admissions": Layout(f"{_ADMITTED} hospital_expire_flag"),
    "services": Layout("hadm_id transfertime curr_service", has="subject_id"),
    "d_items": Layout("itemid label", has="linksto"),
    "d_labitems": Layout("itemid label fluid"),
    "cultures": Layout("subject_id chartdate charttime spec_type_desc", has="spec_itemid"),
}

_FOURTH = {
    **_BOTH,
    "icustays": Layout("subject_id hadm_id stay_id first_careunit intime outtime", has="last_careunit los"),
    "patients": Layout("subject_id gender anchor_age anchor_year dod"),
    "transfers": Layout("hadm_id eventtype careunit intime", has="transfer_id"),
    "chart": Layout(f"stay_id {_CHARTED} valuenum", has="subject_id hadm_id warning"),
    "outputs": Layout(f"stay_id {_CHARTED}", has="subject_id hadm_id valueuom", lacks="warning valuenum"),
    "inputs": Layout(f"stay_id {_INFUSED}", has="ordercomponenttypedescription"),
    "procedures": Layout(f"stay_id {_TIMED}", has="locationcategory"),
    "labs": Layout(f"{_TESTED} specimen_id storetime comments", has="labevent_id"),
    "prescriptions": Layout("subject_id starttime stoptime drug route", has="drug_type prod_strength"),
    "procedure_codes": Layout("hadm_id icd_code icd_version", has="subject_id seq_num chartdate"),
    "diagnosis_codes": Layout("hadm_id icd_code icd_version", has="subject_id seq_num"),
}

_STAY = {"icustay_id": "stay_id"}
_THIRD = {
    **_BOTH,
    "icustays": Layout("subject_id hadm_id icustay_id dbsource first_careunit intime outtime", renamed=_STAY),
    "patients": Layout("subject_id gender dob dod", has="expire_flag"),
    "transfers": Layout("hadm_id eventtype curr_careunit intime", renamed={"curr_careunit": "careunit"}),
    "callouts": Layout("hadm_id createtime callout_outcome"),
    "chart": Layout(f"icustay_id {_CHARTED} valuenum error", renamed=_STAY),
    "outputs": Layout(f"icustay_id {_CHARTED} iserror", renamed={**_STAY, "iserror": "error"}),
    "inputs": Layout(f"icustay_id {_INFUSED}", has="ordercomponenttypedescription", renamed=_STAY),
    "charted_inputs": Layout("icustay_id itemid charttime storetime rate rateuom stopped", renamed=_STAY),
    "procedures": Layout(f"icustay_id {_TIMED}", has="locationcategory", renamed=_STAY),
    "labs": Layout(_TESTED, has="flag"),
    "prescriptions": Layout("subject_id startdate enddate drug route", has="drug_type prod_strength"),
    # Diagnoses and procedures share a header; see `billing.py`.
    "icd9_codes": Layout("hadm_id icd9_code", has="subject_id seq_num"),
}

# Every MIMIC-III table has a `row_id`, and no MIMIC-IV table does.
MIMIC_III = {name: replace(layout, has=f"{layout.has} row_id") for name, layout in _THIRD.items()}
MIMIC_IV = {name: replace(layout, lacks=f"{layout.lacks} row_id") for name, layout in _FOURTH.items()}
