import html
import re
import subprocess
import sys
from types import SimpleNamespace
from uuid import uuid4
from xml.etree import ElementTree

import pytest
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from apps.accounts.models import AuditEvent
from apps.registry.models import TrainingRun
from apps.tables.building import build_carry_out, final_test_carry_out
from apps.tables.editor import Editor
from apps.tables.models import Build, Draft
from apps.tables.services import draft_finalise, draft_pick
from ml.clinical.catalogue import variable
from ml.features.engine import Feature
from ml.tables.card import grid
from tests.support.score_tables import (
    BASE_EXCESS,
    ITEMS,
    LACTATE,
    PH,
    any_bands,
    around_edges,
    as_row,
    label_covers,
    table_of,
)


def request_build(client, dataset, **fields):
    usual = {"dataset": dataset.uuid, "outcome": "one-year-death", "method": "score-table", "allowed": "all"}
    return client.post(reverse("tables:new"), usual | fields)


@pytest.fixture
def draft(make_dataset, data_staff_client):
    request_build(data_staff_client, make_dataset(), allowed="chosen", variables=["age", "lactate"])
    build_carry_out(build=Build.objects.get())
    return draft_pick(build=Build.objects.get(), terms=5, actor="test")


def fields_of(draft):
    fields = (field for form in Editor(draft, None).forms for field in form)
    return {field.html_name: "" if field.value() is None else field.value() for field in fields}


@given(st.data())
def test_adding_up_the_printed_card_gives_the_products_score(data):
    table = table_of({feature: data.draw(any_bands()) for feature in (PH, LACTATE, BASE_EXCESS)})
    texts = [data.draw(st.sampled_from(around_edges(bands))) for bands in table.scorer.bands]
    charted = {variable(f.variable).label: text for f, text in zip(table.features, texts, strict=True)}

    card = ElementTree.fromstring(render_to_string("tables/grid.html", {"grid": grid(table)}))
    headings = [int(cell.text) for cell in card.findall("thead/tr[2]/th")]
    earned = []
    for name, *cells, if_missing in card.find("tbody"):
        if (text := charted[name.text.strip()]) is None:
            earned.append(int(if_missing.text))
        else:
            columns = zip(headings, cells, strict=True)
            earned += [points for points, cell in columns for band in cell if label_covers(band.text, text)]

    assert len(earned) == 3
    assert sum(earned) == table.scorer.totals(as_row(texts))[0]


def test_every_role_reads_a_table_and_its_names_stay_text(store_table, administrator_client):
    version = store_table(ITEMS | {Feature("site:<b>x", "max", 24): ITEMS[LACTATE]}, name='<b>"ours"')
    for route in ("table", "card", "calculator"):
        page = administrator_client.get(reverse(f"tables:{route}", args=[version.uuid])).text
        assert "Not validated at this site" in page
        assert "&lt;b&gt;x" in page
        assert not re.search('<b>[x"]', page)
    assert html.escape(str(version)) in administrator_client.get(reverse("tables:list")).text

    download = administrator_client.get(reverse("tables:json", args=[version.uuid]))
    assert download["Content-Disposition"] == 'attachment; filename="bours-v1.json"'
    assert download.json()["risk_by_total"][14] == 0.5
    assert "14,0.5\n" in administrator_client.get(reverse("tables:risks", args=[version.uuid])).text
    assert "Lactate" in administrator_client.get(reverse("tables:bands", args=[version.uuid])).text


def test_administrators_do_not_build_and_strangers_do_not_read(administrator_client, client):
    for route, more in (("edit", []), ("finalise", []), ("pick", [5])):
        assert administrator_client.post(reverse(f"tables:{route}", args=[uuid4(), *more])).status_code == 403
    assert administrator_client.get(reverse("tables:new")).status_code == 403
    assert administrator_client.get(reverse("tables:table", args=[uuid4()])).status_code == 404
    assert client.get(reverse("tables:list")).status_code == 302


def test_a_request_is_checked_and_taken_once_and_its_refusal_is_shown(make_dataset, physician_client):
    dataset = make_dataset(stays=20)
    assert "at least one variable" in request_build(physician_client, dataset, allowed="chosen").text
    assert "not one of the available" in request_build(physician_client, dataset, outcome="sepsis-onset").text
    for _ in range(2):
        request_build(physician_client, dataset, allowed="sofa", max_variables=4)
    build = Build.objects.get()
    assert "platelets" in build.settings["variables"]
    assert "Waiting for a worker" in physician_client.get(build.get_absolute_url()).text

    build_carry_out(build=build)
    assert "splitting them three ways needs" in physician_client.get(build.get_absolute_url()).text
    pick = physician_client.post(reverse("tables:pick", args=[build.uuid, 5]), follow=True)
    assert "no table of that size" in pick.text


def test_an_edit_is_previewed_checked_and_saved_as_a_new_draft(draft, physician_client):
    def post(changed, **headers):
        url = reverse("tables:edit", args=[draft.uuid])
        return physician_client.post(url, fields_of(draft) | changed, headers=headers).text

    assert draft.table.variables == {"age", "lactate"}
    assert "Nothing was changed" in post({})
    assert "Points must be from 0 to 99" in post({"line0-points1": -1})
    assert "must be numbers" in post({"line0-cut1": "nan"})
    assert "Give points for each" in post({"line0-points1": ""})
    assert "at least one measurement" in post({name: "" for name in fields_of(draft) if "cut" in name})
    edit = {"line0-points1": 30, "line0-missing": 30}
    assert "AUROC changes by" in post(edit, hx_request="true")
    assert Draft.objects.count() == 1

    for _ in range(2):
        post(edit)
    first, second = Draft.objects.all()
    assert (first.contents, second.parent) == (draft.contents, draft)
    assert second.table.items[Feature("age")].points[1] == 30
    assert second.validation["auroc"] != draft.validation["auroc"]
    assert AuditEvent.objects.filter(action="table.drafted").count() == 2


def test_the_final_test_is_taken_once_and_later_looks_are_counted(draft):
    for tested in (draft, draft, draft_pick(build=draft.build, terms=3, actor="test")):
        draft_finalise(draft=tested, actor="test")
        final_test_carry_out(run=TrainingRun.objects.get(draft=tested))
    second, first = (run.version.contents for run in TrainingRun.objects.all())

    cohort = first.snapshot["cohort"]
    held_out = [stay for stay, is_held in zip(cohort["stay_id"], cohort["held_out"], strict=True) if is_held]
    assert held_out == draft.build.rows.split["test"]
    assert "table number" not in str(first.report["cautions"])
    assert "table number 2" in second.report["cautions"][-1]


def test_the_patient_panel_sums_the_marked_bands_or_says_why_not(store_table):
    inputs = dict.fromkeys(feature.name for feature in ITEMS) | {"age": 80, LACTATE.name: 2.2, PH.name: 7.1}
    known = {"model": store_table(), "moment": timezone.now(), "inputs": inputs}

    def panel(**answer):
        return render_to_string(
            "tables/patient_panel.html", {"prediction": SimpleNamespace(**known, **answer)}
        )

    scored = panel(risk=0.378)
    assert "12 points: a risk of 38%" in scored
    assert re.findall(r'aria-current="true">.*?<b>(\d+)', scored) == ["5", "0", "4", "0", "3", "0"]
    unscored = panel(risk=None, reason="Too little was measured.")
    assert "Too little was measured." in unscored
    assert "points" not in unscored


def test_the_pages_load_no_learner():
    script = (
        "import sys, icuweb.runtime; icuweb.runtime.set_up_django(); "
        "import apps.tables.urls, apps.tables.templatetags.score_tables; "
        "print(*{'sklearn', 'scipy', 'xgboost'} & set(sys.modules))"
    )
    assert not subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout.strip()
