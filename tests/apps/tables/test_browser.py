import re

from django.urls import reverse
from playwright.sync_api import expect

from apps.registry.approval import proposal_make
from apps.registry.models import Comparison, ModelVersion
from apps.registry.services import load_model
from apps.tables.models import Draft
from ml.clinical.bands import Bands, Edge
from ml.clinical.catalogue import VARIABLES
from ml.features.engine import Feature
from ml.tables.card import risk_text
from tests.support.score_tables import ITEMS, VENTILATED, around_edges, as_row

ENTER_EACH = """patients => patients.map(values => {
  document.querySelectorAll("#calculator :is(input, select)").forEach((field, place) => {
    field.value = values[place] ?? "";
    field.dispatchEvent(new Event("input", {bubbles: true}));
  });
  return ["total", "risk"].map(id => document.getElementById(id).textContent);
})"""


def test_a_physician_builds_edits_finalises_and_puts_a_table_on_the_ward(
    make_dataset, worker, sign_in, physician
):
    make_dataset()
    page = sign_in(physician, reverse("tables:new"))
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_label("Outcome", exact=False).first.select_option("one-year-death")
    page.get_by_label("Those of SAPS II").check()
    page.get_by_role("button", name="Search for tables").click()

    for rival in ("SAPS II", "Linear logistic", "Kernel logistic", "Ranking SVM"):
        expect(page.get_by_role("cell", name=rival)).to_be_visible()
    page.get_by_role("button", name="Open the table of 5 thresholds").click()
    page.get_by_role("link", name="Edit", exact=True).click()
    page.get_by_label("Age: points if missing").fill("-1")
    expect(page.get_by_role("alert")).to_contain_text("Points must be from 0 to 99")
    page.get_by_label("Age: points if missing").fill("20")
    expect(page.locator("#preview")).to_contain_text("missing → 20")
    page.get_by_role("button", name="Save as a new draft").click()

    expect(page.get_by_role("heading", level=1)).to_contain_text("draft 2")
    page.get_by_role("button", name="Finalise").click()
    expect(page.get_by_text("final test stays")).to_be_visible()
    worker.wait()
    proposal_make(comparison=Comparison.objects.get(), way="candidate", unit=None, actor="data staff")
    page.get_by_role("link", name="Report and approval").click()
    page.get_by_role("link", name="Comparison on").click()
    page.get_by_role("button", name="Approve").click()
    expect(page.get_by_text("is now used on the ward")).to_be_visible()

    on_the_ward = ModelVersion.objects.active().get(outcome="one-year-death", is_table=True)
    model, edited = load_model(on_the_ward), Draft.objects.get(number=2).table
    assert (model.features, model.scorer) == (edited.features, edited.scorer)


def test_the_calculator_agrees_with_the_product_at_every_edge(store_table, sign_in, physician):
    version = store_table()
    page, model = sign_in(physician, reverse("tables:calculator", args=[version.uuid])), load_model(version)
    choices = [[None, "0", "1"] if f == VENTILATED else around_edges(bands) for f, bands in ITEMS.items()]
    patients = [
        [some[(turn + turn // 10 * n) % len(some)] for n, some in enumerate(choices)]
        for turn in range(1, 200)
    ]
    patients = [values for values in patients if any(values)] + [["14", "37", "7.4", "0", "1", "0"]]

    def by_the_product(values):
        risk = model.risks(as_row(values))[0]
        return [str(model.scorer.totals(as_row(values))[0]), risk_text(risk) if risk >= 0 else "–"]

    assert page.evaluate(ENTER_EACH, patients) == [by_the_product(values) for values in patients]

    page.get_by_label("Arterial pH").fill("735")
    expect(page.locator("#remark")).to_contain_text("not a possible value")
    expect(page.locator("#total")).to_have_text("–")
    page.get_by_role("button", name="Clear").click()
    expect(page.locator("#remark")).to_have_text("Enter the age.")


def test_even_the_largest_card_prints_on_one_page(store_table, sign_in, physician):
    names = [name for name, entry in VARIABLES.items() if entry.kind == "reading"][:50]
    largest = {
        Feature(name, "last", 24): Bands((Edge(10), Edge(100)), (place % 9 + 1, 0, place % 11 + 1))
        for place, name in enumerate(names)
    }
    page = sign_in(physician, reverse("tables:card", args=[store_table(largest).uuid]))
    for paper in ("A4", "Letter"):
        assert len(re.findall(rb"/Type /Page\b", page.pdf(format=paper))) == 1
    page.emulate_media(media="print")
    assert (
        page.locator(".points-grid").bounding_box()["width"]
        <= page.locator(".paper").bounding_box()["width"] + 1
    )
