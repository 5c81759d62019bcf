from datetime import UTC, datetime, timedelta

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml.sources.reading import read_records
from ml.sources.source import EPOCH
from ml.units.admissions import icu_stays, with_expected
from ml.units.analysis import analyse
from ml.units.comparison import compare
from ml.units.disclosure import Withheld, part
from ml.units.months import month_of
from ml.units.ratios import mortality_ratios
from ml.units.selection import Selection
from tests.support.units import written

START = datetime(2024, 3, 1, 12, tzinfo=UTC)
MARCH = month_of(START)


def spell(day, hours, **facts):
    admitted = START + timedelta(days=day)
    left = admitted + timedelta(hours=hours)
    ends = {
        "discharged_at": left,
        "discharged_to": "ward",
        "hospital_discharged_at": left + timedelta(days=20),
    }
    return {"admitted_at": admitted, **ends, **facts}


def deaths(count, **facts):
    return [spell(0, 24, hospital_death=True, discharged_to="died", **facts)] * count


def values(rows, zone="UTC", **selection):
    found = analyse([written(rows)], zone)
    return [row.values for row in compare(found.cube, found.places, Selection(**selection)).rows]


def test_an_admission_counts_once_for_its_first_unit_and_an_unknown_outcome_not_at_all():
    same = {"patient_id": "p", "admission_id": "a", "hospital_death": True}
    rows = [
        *deaths(10),
        *[spell(0, 24)] * 20,
        spell(0, 24, unit="B", discharged_to="icu", **same),
        spell(1, 24, unit="A", **same),
        spell(5, 24, unit="A", **same),
        spell(300, 24, unit="B", patient_id="s12"),
        spell(0, 24, unit="C", hospital_death=None),
        spell(0, 2, unit="B", hospital_death=None, discharged_to="died"),
        spell(0, 24, unit="Step-down"),
    ]
    table = mortality_ratios(with_expected(icu_stays([written(rows)])))
    assert table.select("unit", "stays", "observed").rows() == [("A", 30, 10), ("B", 3, 2), ("C", 0, 0)]
    assert table.row(2)[4:] == (None, None, None, None)


def test_stays_years_apart_are_separate_admissions_though_nothing_says_so():
    bare = {"patient_id": "p", "hospital_discharged_at": None}
    assert icu_stays([written([spell(day, 24, **bare) for day in (0, 4, 400)])])["opens"].to_list() == [
        True,
        False,
        True,
    ]


def test_units_of_one_name_in_two_hospitals_stay_apart():
    rows = deaths(10) + [spell(0, 24, hospital="G")] * 10
    assert mortality_ratios(with_expected(icu_stays([written(rows)])))["unit"].to_list() == ["G / A", "H / A"]


def test_resource_use_charges_the_days_of_the_dead_to_the_survivors():
    rows = [*deaths(10), *[spell(0, 24)] * 10, *[spell(0, 24, unit="B")] * 10, *deaths(70, unit="C")]
    # All are alike, so there is one band: 100 days for 20 survivors.
    first, second, third = values(rows)
    assert (first["sru"], second["sru"], third["sru"]) == (0.4, 0.2, Withheld.UNAVAILABLE)


def test_discharges_are_judged_by_the_sites_clock_and_readmissions_by_the_gap():
    ready = START + timedelta(hours=8)
    rows = [*deaths(10), *[spell(0, 9.5, ready_to_leave_at=ready)] * 60]
    rows += [spell(0, 20, ready_to_leave_at=ready)] * 20
    for number, day in zip(range(10, 30), [2] * 10 + [5] * 10, strict=True):
        rows.append(spell(day, 1, patient_id=f"s{number}", admission_id=f"s{number}"))
    (unit,) = values(rows, zone="Europe/Madrid")
    assert (unit["admissions"], unit["stays"]) == (90, 110)
    assert (unit["out_of_hours"], unit["delayed"]) == (0.6, 0.25)
    assert (unit["readmitted_48h"], unit["readmitted_7d"]) == (0.1, 0.2)


def test_a_stay_fills_a_bed_in_every_month_that_it_spans():
    rows = [spell(0, 24 * 70, bed=str(n), hospital_death=n < 5) for n in range(10)]
    rows += [spell(40, 24 * 15, bed=str(n)) for n in range(10, 20)]
    (april,) = values(rows, first_month=MARCH + 1, last_month=MARCH + 1)
    assert (april["beds_in_use"], april["occupancy"], april["admissions"]) == (15, 0.75, 10)


def test_the_ratio_is_also_given_without_transfers():
    rows = [
        *deaths(20),
        *deaths(20, admitted_from="other_hospital"),
        *[spell(0, 24, admitted_from="ward")] * 160,
    ]
    (unit,) = values(rows)
    assert (unit["smr"], unit["smr_core"]) == pytest.approx((1, 20 / 36), abs=0.04)
    assert unit["transfers_in"] == 0.111


def test_what_the_data_cannot_support_is_unavailable():
    (unit,) = values([{"admitted_at": EPOCH, "hospital_death": n < 10} for n in range(40)])
    for key in ("mean_days", "sru", "occupancy", "readmitted_7d", "out_of_hours", "delayed", "smr_core"):
        assert unit[key] is Withheld.UNAVAILABLE


def test_a_small_count_is_not_found_by_subtracting_one_selection_from_another():
    def published(in_april):
        april = [spell(35, 24, hospital_death=n < in_april) for n in range(30)]
        rows = [*deaths(20), *[spell(0, 24)] * 70, *april]
        return [
            values(rows, **period)[0] for period in ({}, {"last_month": MARCH}, {"first_month": MARCH + 1})
        ]

    one, two = published(1), published(2)
    for both, march, april in (one, two):
        assert (both["observed"], march["observed"]) == (20, 20)
        assert both["smr"] == round(20 / both["expected"], 2)
        assert {april[key] for key in ("observed", "smr", "smr_low", "shrunken")} == {Withheld.HIDDEN}


@given(st.integers(0, 60), st.integers(0, 60))
def test_a_count_is_shown_only_if_both_it_and_the_rest_are_large(events, spared):
    shown = part(events, events + spared)
    if min(events, spared) < 8:
        assert isinstance(shown, Withheld)
    else:
        assert (shown % 5, abs(shown - events) <= 2) == (0, True)


def test_the_eicu_demos_hospitals_are_all_too_small_to_judge(open_data):
    found = analyse(read_records([open_data / "eicu-demo"]))
    comparison = compare(found.cube, found.places, Selection(by_hospital=True))
    assert [row.verdict for row in comparison.rows] == ["too_few"] * 186
    assert (found.months, found.trends) == (None, {})
    assert comparison.together["out_of_hours"] is Withheld.UNAVAILABLE
    assert found.calibration["expected"]["slope"] == pytest.approx(1, abs=0.15)
    assert found.cube.select(pl.sum("deaths") / pl.sum("expected")).item() == pytest.approx(1, abs=0.04)
