import gzip

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from apps.bedside.models import Prediction
from apps.bedside.scoring import ward_score
from apps.registry.approval import proposal_approve
from apps.registry.models import ModelVersion
from apps.registry.services import (
    digest_of,
    load_model,
    model_roll_back,
    model_shadow,
)
from apps.registry.sharing import model_export, model_import
from ml.errors import InputError
from ml.localising.recalibration import recalibrated
from ml.models.fingerprints import fingerprints
from ml.models.model import RiskModel
from ml.sharing.files import exported
from tests.support.charts import SICK, records
from tests.support.localising import BLUNT, OUTCOME, hospital_rows
from tests.support.registry import compared, in_use, local, proposed, stored

UNVALIDATED = "Not validated at this site"


def shown(stay):
    ward_score()
    return stay.predictions.get(is_current=True, model__outcome=OUTCOME, model__is_table=True).model


def test_a_worse_or_miscalibrated_model_cannot_be_proposed_even_on_fewer_patients(db):
    dataset, few, _ = local(), local(8, "few"), in_use()
    for version, fault in ((stored(**BLUNT), "clearly worse"), (stored(intercept=-4.5), "too low")):
        for comparison in (compared(version, dataset), compared(version, few)):
            with pytest.raises(InputError, match=fault):
                proposed(comparison)


def test_approval_is_refused_once_another_model_has_taken_the_ward(db):
    in_use()
    proposal = proposed(compared(stored(), local()))
    in_use()
    with pytest.raises(InputError, match="compare again"):
        proposal_approve(proposal=proposal, actor="test")
    proposal.refresh_from_db()
    assert not proposal.decision


@pytest.mark.parametrize(("count", "status"), [(500, "Validated at this site, on “past”"), (60, UNVALIDATED)])
def test_only_an_approved_validation_on_enough_patients_lifts_the_label(db, count, status):
    version = in_use()
    proposal = proposed(compared(version, local(count)), "current")
    assert ModelVersion.objects.get().validation_status == UNVALIDATED
    proposal_approve(proposal=proposal, actor="test")
    assert ModelVersion.objects.active().get().validation_status == status
    with pytest.raises(InputError, match="already been decided"):
        proposal_approve(proposal=proposal, actor="test")


def test_a_recalibration_becomes_a_version_when_proposed(physician_client):
    version = in_use(intercept=-4.5)
    proposal = proposed(compared(version, local()), "recalibrated")
    assert (str(proposal.version), proposal.version.validation_status) == (
        "old (recalibrated) v1",
        UNVALIDATED,
    )
    assert load_model(proposal.version).scorer.intercept == pytest.approx(-3, abs=0.6)
    physician_client.post(reverse("registry:approve", args=[proposal.uuid]))
    assert ModelVersion.objects.active().get() == proposal.version
    for route in ("registry:model", "registry:card", "tables:table"):
        page = physician_client.get(reverse(route, args=[proposal.version.uuid]))
        assert "Validated at this site" in page.text


def test_one_unit_takes_a_model_and_rolls_back(
    admit, other_unit, unit, client_for, other_physician, physician_client, data_staff_client
):
    ours, theirs = (
        admit("ours", values=SICK, name="Ann Ours"),
        admit("theirs", to=other_unit, name="Tom Theirs"),
    )
    old, new = in_use(**BLUNT), stored()
    comparison = compared(new, local())
    proposal = proposed(comparison, unit=unit)
    page, approve = comparison.get_absolute_url(), reverse("registry:approve", args=[proposal.uuid])
    outsider = client_for(other_physician)
    assert "Ann Ours" in physician_client.get(page).text
    assert "Tom Theirs" not in physician_client.get(page).text
    assert "Ann Ours" not in data_staff_client.get(page).text + outsider.get(page).text
    assert (data_staff_client.post(approve).status_code, outsider.post(approve).status_code) == (403, 404)
    assert physician_client.post(reverse("registry:propose", args=[comparison.uuid])).status_code == 403
    assert (shown(ours), shown(theirs)) == (old, old)

    physician_client.post(approve)
    assert (shown(ours), shown(theirs)) == (new, old)
    roll_back = reverse("registry:roll_back", args=[new.uuid])
    assert outsider.post(roll_back).status_code == 403
    physician_client.post(roll_back)
    assert (shown(ours), shown(theirs)) == (old, old)
    assert ours.predictions.filter(model=new, is_current=False).exists()


def test_rollbacks_retrace_the_history_and_a_repeated_click_does_nothing(db):
    first, second, third = in_use(), in_use(), in_use()
    for version, previous in ((third, second), (second, first)):
        model_roll_back(version=version, actor="test")
        with pytest.raises(InputError, match="nothing to roll back"):
            model_roll_back(version=version, actor="test")
        assert ModelVersion.objects.active().get() == previous


def test_a_shadow_models_risks_are_shown_only_to_decide_on_it(admit, physician_client):
    stay, old, new = admit(name="Ann Ours", values=SICK), in_use(), stored()
    model_shadow(version=new, actor="test")
    comparison = compared(new, local(100))
    assert shown(stay) == old
    assert not Prediction.objects.filter(model=new).exists()
    assert "Ann Ours" not in physician_client.get(comparison.get_absolute_url()).text
    proposed(comparison)
    assert "Ann Ours" in physician_client.get(comparison.get_absolute_url()).text


def test_a_model_that_comes_home_is_kept_from_its_patients(data_staff_client):
    version = stored(trained_on=["abc"])
    content = data_staff_client.post(reverse("registry:export", args=[version.uuid])).content

    def send(content):
        form = {"name": "theirs", "file": SimpleUploadedFile("model", content)}
        return data_staff_client.post(reverse("registry:import"), form, follow=True).text

    assert "damaged" in send(content[:-20])
    assert UNVALIDATED in send(content)
    arrived = ModelVersion.objects.get(name="theirs")
    assert (arrived.state, load_model(arrived).trained_on) == ("candidate", {"abc"})


def test_a_file_that_was_recalibrated_elsewhere_cannot_be_validated_on_its_own_patients(db):
    seen = fingerprints(records(*hospital_rows(100, seed=1)))
    content = model_export(version=stored(trained_on=seen), actor="test")
    assert not [stay for stay in seen if stay.encode() in gzip.decompress(content)]
    theirs = recalibrated(RiskModel.from_bytes(content), 0.9, 0.1).to_bytes()
    back = model_import(name="back", content=exported(theirs, digest_of(theirs)), actor="test")
    assert "trained on all 100" in compared(back, local(100, "under another name")).problem


def test_the_command_exports_and_imports(run_icuweb, tmp_path):
    stored()
    run_icuweb("model", "export", "new", tmp_path / "file")
    assert "Stored theirs v1" in run_icuweb("model", "import", "theirs", tmp_path / "file").stderr
