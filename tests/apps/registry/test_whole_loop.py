from django.urls import reverse
from playwright.sync_api import expect

from apps.registry.models import ModelVersion
from apps.registry.services import model_activate, model_store
from ml.learners.method import Settings
from ml.models.training import examples_for, fit_model
from ml.outcomes.registry import find_outcome
from ml.sources.reading import read_records
from tests.support.charts import SICK

OUTCOME = "hospital-death-24h"
FAST = Settings("score-table")


def test_upload_train_compare_approve_rescore_and_roll_back(
    open_data, sign_in, worker, admit, data_staff, physician
):
    def files(name):
        return [open_data / "physionet2012" / file for file in (f"set-{name}.tar.gz", f"Outcomes-{name}.txt")]

    model = fit_model(examples_for(find_outcome(OUTCOME), read_records(files("b")), FAST), FAST)
    set_b = model_store(name="set B", file=model.to_bytes(), dataset=None, actor="test")
    model_activate(version=set_b, actor="test")
    stay = admit(values=SICK, name="Ann Example")

    page = sign_in(data_staff, reverse("intake:new_upload"))
    site = page.url.removesuffix(reverse("intake:new_upload"))
    page.get_by_label("Choose files").set_input_files(files("a"))
    page.get_by_label("Dataset", exact=True).fill("A")
    page.get_by_role("button", name="Import").click()
    expect(page.get_by_role("heading", name="Quality report")).to_be_visible()

    page.goto(site + reverse("registry:train"))
    form = page.get_by_role("form", name="Any outcome")
    for label, choice in {"Dataset": "A", "Outcome": OUTCOME, "Method": FAST.method}.items():
        form.get_by_label(label, exact=True).select_option(choice)
    form.get_by_label("Name").fill("set A")
    page.get_by_role("button", name="Check the cohort first").click()
    expect(page.get_by_text("Enough to judge a model")).to_be_visible()
    page.get_by_role("button", name="Train").click()
    page.get_by_role("link", name="Comparison on “A”").click()
    expect(page.locator("#ways tbody strong")).to_have_text(
        ["Current, as it is", "Recalibrated", "Retrained"]
    )
    page.get_by_role("button", name="Propose retrained").click()
    expect(page.get_by_text("Awaiting a physician")).to_be_visible()

    page.context.clear_cookies()
    page = sign_in(physician, reverse("registry:models"))
    page.get_by_role("link", name="Awaiting approval: set A v1").click()
    expect(page.locator("#changes")).to_contain_text("Ann Example")
    page.get_by_role("button", name="Approve").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("On the ward")

    def expect_the_ward_to_use(name):
        worker.wait()
        page.goto(f"{site}{reverse('bedside:patient', args=[stay.uuid])}?risk={OUTCOME}")
        expect(page.locator("#score-table-link")).to_have_text(name)

    expect_the_ward_to_use("set A v1")
    set_a = ModelVersion.objects.get(name="set A")
    page.goto(site + set_a.get_absolute_url())
    page.get_by_role("button", name="Roll back to set B v1").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("Retired")
    expect_the_ward_to_use("set B v1")
    assert stay.predictions.get(model=set_a).risk > 0
