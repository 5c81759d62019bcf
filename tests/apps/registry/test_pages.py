import pytest
from django.urls import reverse
from playwright.sync_api import expect

from apps.patients.models import Dataset
from apps.registry.models import ModelVersion, TrainingRun
from apps.registry.services import model_activate, starters_install
from apps.registry.training import model_train
from ml.errors import InputError
from ml.learners.method import Settings

MARKUP = "<b>North</b> %{x}"


@pytest.fixture
def train_on(make_dataset):
    def train_on(**dataset):
        return model_train(
            name="mine",
            outcome="one-year-death",
            dataset=make_dataset(30, **dataset),
            settings=Settings("score-table", terms=2),
            actor="test",
            say=print,
        )

    return train_on


def test_only_data_staff_train_and_only_physicians_change_the_ward(
    train_on, physician_client, data_staff_client, administrator_client
):
    version = train_on()
    for route in ("roll_back", "retire"):
        url = reverse(f"registry:{route}", args=[version.uuid])
        assert data_staff_client.post(url).status_code == administrator_client.post(url).status_code == 403
        assert physician_client.get(url).status_code == 405
    for client in (physician_client, administrator_client):
        assert client.get(reverse("registry:train")).status_code == 403
        assert client.post(reverse("registry:study")).status_code == 403
        assert "too small to trust" in client.get(version.get_absolute_url()).text
    assert (
        data_staff_client.get(reverse("registry:report", args=[version.uuid])).json()
        == version.contents.report
    )


def test_starters_say_that_they_are_not_validated_here(
    db, administrator_client, django_assert_max_num_queries
):
    starters_install()
    with django_assert_max_num_queries(5):
        listing = administrator_client.get(reverse("registry:models")).text
    assert listing.count("Not validated at this site") == ModelVersion.objects.count() > 0
    for version in ModelVersion.objects.all():
        assert "Not validated at this site" in administrator_client.get(version.get_absolute_url()).text


def test_a_synthetic_model_makes_no_claim_and_stays_off_a_real_ward(train_on, physician_client):
    version = train_on(name="synthetic", kind=Dataset.Kind.SYNTHETIC)
    assert "no accuracy claim" in physician_client.get(reverse("registry:models")).text
    page = physician_client.post(reverse("registry:shadow", args=[version.uuid]), follow=True).text
    assert "support no claim about accuracy" in page
    assert "cannot be used for real ones" in page
    with pytest.raises(InputError, match="cannot be used for real ones"):
        model_activate(version=version, actor="test")


def test_a_reserved_name_is_refused_on_the_form(make_dataset, data_staff_client):
    form = {
        "dataset": make_dataset(1).uuid,
        "outcome": "one-year-death",
        "method": "best",
        "name": "starter:x",
    }
    assert "kept for the starter models" in data_staff_client.post(reverse("registry:train"), form).text
    assert not TrainingRun.objects.exists()


def test_from_one_button_to_the_studys_report(sign_in, worker, make_dataset, data_staff):
    make_dataset(3, name="few")
    make_dataset(120, name="enough", unit=MARKUP)
    page = sign_in(data_staff, reverse("registry:models"))
    page.get_by_role("link", name="Train a model").click()
    page.get_by_role("form", name="Any outcome").get_by_label("Dataset").select_option(label="few")
    page.get_by_role("button", name="Train", exact=True).click()
    expect(page.get_by_role("alert").filter(has_text="training needs at least 5")).to_be_visible()

    page.get_by_role("link", name="Back to the form").click()
    page.get_by_role("form", name="sepsis study").get_by_label("Dataset").select_option(label="enough")
    page.get_by_role("button", name="Run the sepsis study").click()
    expect(page.locator("#study")).to_contain_text("Reproduction only", timeout=300_000)
    expect(page.get_by_role("list", name="Flow of exclusions")).to_contain_text("120 in the cohort")
    charts = page.locator(".figures > figure").all()
    assert len(charts) > 12
    for chart in charts:
        chart.scroll_into_view_if_needed()
        expect(chart.locator(".main-svg").first).to_be_visible()
        expect(chart.locator("figcaption")).not_to_be_empty()
    expect(page.locator("#groups .ytick").last).to_have_text(f"Unit: {MARKUP}")
    worker.wait()


def test_a_method_that_does_not_fit_the_outcome_is_refused_on_the_form(make_dataset, data_staff_client):
    form = {"dataset": make_dataset(2).uuid, "outcome": "sepsis-onset", "method": "score-table"}
    assert "cannot predict “Sepsis onset”" in data_staff_client.post(reverse("registry:train"), form).text
