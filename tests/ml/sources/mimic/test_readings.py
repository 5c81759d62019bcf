import gzip

import pytest

from ml.sources import delimited
from ml.sources.files import SourceFile
from tests.ml.sources.mimic.made_up import CAREVUE_ICU, ICU, STAY, charted, iii, iv
from tests.support.databases import deliver

NOREPINEPHRINE, PROPOFOL, DEVICE, MODE = 221906, 222168, 226732, 223849


def bag(item, rate, start, end, unit="mcg/kg/min", **cells):
    return {"itemid": item, "rate": rate, "rateuom": unit, "starttime": start, "endtime": end, **cells}


def test_charted_values_are_converted_and_known_when_stored():
    chart = iv("chart", charted(223761, 98.6, storetime=1.5), charted(220048, "Sinus"), charted(7, 1))
    delivered = deliver(ICU, chart, iv("d_items", {"itemid": 220048, "label": "Heart Rhythm"}))
    assert delivered.series("temperature", "hour", "known", "value") == [(1, 1.5, 37)]
    assert delivered.ledger.unmapped == {"Heart Rhythm (220048)": 1, "Item 7": 1}


def test_tables_are_known_by_their_headers_and_may_come_later():
    header, _, rows = iv("chart", charted(220045, 80)).read().partition(b"\n")
    saved = SourceFile("export", gzip.compress(b"\xef\xbb\xbf" + header.upper() + b"\r\n" + rows))
    assert deliver(saved, after=deliver(ICU)).series("heart_rate") == [(1, 80)]


def test_rows_that_the_source_disowns_are_set_aside():
    flagged = deliver(CAREVUE_ICU, iii("chart", charted(211, 80, error=1), charted(211, 90, error=0)))
    assert (flagged.series("heart_rate"), flagged.reasons) == (
        [(1, 90)],
        {"Marked as an error in the source"},
    )
    rewritten = deliver(ICU, iv("inputs", bag(NOREPINEPHRINE, 0.3, 1, 2, statusdescription="Rewritten")))
    assert (rewritten.series("norepinephrine"), rewritten.ledger.measurements.set_aside) == ([], 1)


def test_an_intubated_verbal_score_is_one_and_marked_untestable():
    delivered = deliver(
        ICU, iv("chart", charted(223900, "No Response-ETT"), charted(223900, "Confused", 5, valuenum=4))
    )
    assert delivered.series("gcs_verbal") == [(1, 1), (5, 4)]
    assert delivered.series("gcs_verbal_untestable") == [(1, 1)]


def test_two_drains_with_the_same_volume_both_count_and_a_repeated_row_does_not():
    rows = [
        {"itemid": item, "charttime": 1, "value": 50} for item in (226564, 226565, 226565, 227488, 227489)
    ]
    delivered = deliver(ICU, iv("outputs", *rows))
    assert delivered.series("urine_output") == [(1, 50), (1, 50)]
    assert delivered.series("irrigant_in") == delivered.series("irrigant_out") == [(1, 50)]


def test_overlapping_bags_add_up_and_stop():
    bags = (
        bag(NOREPINEPHRINE, 0.1, 1, 4),
        bag(NOREPINEPHRINE, 16, 3, 6, "mcg/min", patientweight=80, storetime=3.5),
    )
    assert deliver(ICU, iv("inputs", *bags)).series("norepinephrine", "hour", "known", "value") == [
        (1, 1, 0.1),
        (3, 3.5, 0.3),
        (4, 4, 0.2),
        (6, 6, 0),
    ]


def test_sedation_is_an_infusion_and_lasts_until_the_last_one_stops():
    bolus = {"itemid": PROPOFOL, "amount": 50, "starttime": 20, "endtime": 21}
    delivered = deliver(ICU, iv("inputs", bag(PROPOFOL, 30, 1, 4), bag(221668, 2, 3, 6, "mg/hour"), bolus))
    assert delivered.series("sedated") == [(1, 1), (3, 1), (4, 1), (6, 0)]


def test_carevue_rates_use_the_weight_known_by_then_and_end_when_stopped():
    rates = [{"itemid": 30047, "charttime": hour, "rate": 8, "rateuom": "mcgmin"} for hour in (1, 3)]
    inputs = iii("charted_inputs", *rates, {"itemid": 30047, "charttime": 4, "stopped": "Stopped"})
    delivered = deliver(CAREVUE_ICU, inputs, iii("chart", charted(762, 80, 2), charted(763, 100, 30)))
    assert delivered.series("norepinephrine") == [(3, 0.1), (4, 0)]
    assert delivered.series("vasopressor") == [(1, 1), (5, 0)]


@pytest.mark.parametrize(
    ("chart", "levels"),
    [
        (
            [(MODE, "CMV/ASSIST", 1), (DEVICE, "Nasal cannula", 5), (DEVICE, "None", 9)],
            [(1, 4), (5, 1), (9, 0)],
        ),
        ([(MODE, "CMV/ASSIST", 1), (MODE, "Standby", 4)], [(1, 4), (15, 1)]),
        ([(MODE, "CPAP/PSV", 1), (DEVICE, "Bipap mask ", 1), (DEVICE, "None", 3)], [(1, 3), (3, 0)]),
    ],
    ids=["ended by a device", "ended by 14 hours of silence", "a mask is not invasive"],
)
def test_ventilation_and_oxygen_support_agree(chart, levels):
    delivered = deliver(ICU, iv("chart", *(charted(*row) for row in chart)))
    assert delivered.series("oxygen_support", "known", "value") == levels
    assert delivered.series("ventilated") == [(hour, level == 4) for hour, level in levels]


def test_a_procedure_is_known_from_its_start_and_its_end_keeps_the_charted_device():
    ventilation = {"itemid": 225792, "starttime": 1, "endtime": 40, "storetime": 41}
    delivered = deliver(
        ICU, iv("procedures", ventilation), iv("chart", charted(DEVICE, "High flow nasal cannula", 39))
    )
    assert delivered.series("ventilated", "known", "value") == [(1, 1), (39, 0), (40, 0)]
    assert delivered.series("oxygen_support") == [(1, 4), (39, 2)]


def test_only_arterial_gases_count_even_when_the_vessel_is_batches_away(monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 200)
    gases = [charted(50821, value, specimen_id=n) for n, value in enumerate((90, 40, 60))]
    vessels = [charted(52033, name, specimen_id=n) for n, name in enumerate(("ART.", "VEN."))]
    delivered = deliver(ICU, iv("labs", *gases, *vessels))
    assert delivered.series("pao2") == [(1, 90)]
    assert {"Item 50821, not arterial", "Item 50821, vessel not recorded"} < set(delivered.ledger.unmapped)


def test_a_result_goes_to_the_stay_it_was_taken_in_or_led_up_to():
    stays = iv("icustays", STAY, STAY | {"stay_id": 4, "intime": 150, "outtime": 170})
    results = [charted(50912, 1, hour, storetime=hour + 1) for hour in (-500, -3, 99, 120, 171)]
    delivered = deliver(stays, iv("labs", *results))
    assert delivered.series("creatinine", "stay_id", "hour", "known") == [
        ("3", -3, -2),
        ("3", 99, 100),
        ("4", -30, -29),
    ]
    assert delivered.ledger.unmapped == {"Laboratory results outside the ICU stays": 2}


def test_a_result_beyond_a_detection_limit_is_that_limit():
    results = charted(50885, "", comments="<0.2.  Icteric"), charted(51275, "GREATER THAN 150")
    delivered = deliver(ICU, iv("labs", *results))
    assert (delivered.series("bilirubin"), delivered.series("ptt")) == ([(1, 0.2)], [(1, 150)])


def test_antibiotics_are_systemic_and_cultures_are_not_screening():
    orders = [("CefTRIAXone", "IV", 2, 50), ("Erythromycin", "BOTH EYES", 1, 60), ("Vancomycin", "IV", 9, 8)]
    delivered = deliver(
        ICU,
        iv(
            "prescriptions",
            *(dict(zip(("drug", "route", "starttime", "stoptime"), row, strict=True)) for row in orders),
        ),
        iv(
            "cultures",
            {"charttime": 1, "spec_type_desc": "URINE"},
            {"charttime": 3, "spec_type_desc": "MRSA SCREEN"},
        ),
    )
    assert delivered.series("antibiotics") == [(2, 1), (50, 0)]
    assert delivered.series("culture_taken") == [(1, 1)]
    assert delivered.reasons == {"Ends before it starts"}


def test_what_has_only_a_date_is_known_when_that_day_ends():
    order = {"drug": "Meropenem", "startdate": "2150-06-28 00:00:00", "enddate": "2150-06-29 00:00:00"}
    assert deliver(CAREVUE_ICU, iii("prescriptions", order)).series("antibiotics", "known", "value") == [
        (16, 1),
        (40, 0),
    ]
    assert deliver(ICU, iv("cultures", {"chartdate": "2150-06-28"})).series("culture_taken", "known") == [
        (16,)
    ]
