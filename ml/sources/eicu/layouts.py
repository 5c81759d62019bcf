"""The tables of the eICU Collaborative Research Database, with their columns under common names."""

from ml.sources.databases.tables import Layout


def _events(has: str, also: str = "", **columns: str) -> Layout:
    renamed = {"patientunitstayid": "stay_id", **{theirs: ours for ours, theirs in columns.items()}}
    return Layout(" ".join([*renamed, also]), has=has, renamed=renamed)


VITALS = {
    "vitalPeriodic": (
        "temperature sao2 heartrate respiration cvp etco2 systemicsystolic systemicdiastolic systemicmean "
        "pasystolic padiastolic pamean st1 st2 st3 icp"
    ),
    "vitalAperiodic": (
        "noninvasivesystolic noninvasivediastolic noninvasivemean paop cardiacoutput cardiacinput "
        "svr svri pvr pvri"
    ),
}

# `offset` is when something was so, and `entered` when it was written down, in minutes from admission.
EICU = {
    "patient": _events(
        "unitvisitnumber",
        "patienthealthsystemstayid uniquepid gender age hospitalid wardid unittype unitstaytype "
        "hospitaladmittime24 hospitaladmitoffset hospitaldischargeoffset hospitaldischargestatus "
        "unitadmitsource unitdischargeoffset unitdischargelocation unitdischargestatus "
        "admissionheight admissionweight",
    ),
    **{name: _events(f"{name.lower()}id", read, offset="observationoffset") for name, read in VITALS.items()},
    "lab": _events(
        "labid",
        "labresult",
        offset="labresultoffset",
        entered="labresultrevisedoffset",
        label="labname",
        text="labresulttext",
    ),
    "nurseCharting": _events(
        "nursingchartid",
        offset="nursingchartoffset",
        entered="nursingchartentryoffset",
        label="nursingchartcelltypevallabel",
        part="nursingchartcelltypevalname",
        text="nursingchartvalue",
    ),
    "respiratoryCharting": _events(
        "respchartid",
        offset="respchartoffset",
        entered="respchartentryoffset",
        label="respchartvaluelabel",
        text="respchartvalue",
    ),
    "respiratoryCare": _events(
        "respcareid", "airwaytype ventstartoffset priorventendoffset", offset="respcarestatusoffset"
    ),
    "intakeOutput": _events(
        "intakeoutputid",
        offset="intakeoutputoffset",
        entered="intakeoutputentryoffset",
        label="cellpath",
        text="cellvaluenumeric",
    ),
    "infusionDrug": _events(
        "infusiondrugid", "patientweight", offset="infusionoffset", label="drugname", text="drugrate"
    ),
    "medication": _events(
        "medicationid",
        "drugname drughiclseqno routeadmin drugordercancelled drugstopoffset",
        offset="drugstartoffset",
        entered="drugorderoffset",
    ),
    "microLab": _events("microlabid", offset="culturetakenoffset"),
    "physicalExam": _events(
        "physicalexamid", offset="physicalexamoffset", label="physicalexampath", text="physicalexamtext"
    ),
    "carePlanGeneral": _events("cplgeneralid", offset="cplitemoffset", label="cplgroup", text="cplitemvalue"),
    "treatment": _events("treatmentid", offset="treatmentoffset", label="treatmentstring"),
    "pastHistory": _events(
        "pasthistoryid",
        offset="pasthistoryoffset",
        entered="pasthistoryenteredoffset",
        label="pasthistorypath",
    ),
    "admissionDx": _events("admissiondxid", offset="admitdxenteredoffset", label="admitdxpath"),
    "diagnosis": _events("diagnosisid", "icd9code", offset="diagnosisoffset", label="diagnosisstring"),
}
