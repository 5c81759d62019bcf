import zipfile

from django.urls import reverse
from playwright.sync_api import expect

from apps.accounts.models import AuditEvent
from apps.patients.models import Stay
from tests.apps.privacy.planting import csv, import_files


def test_only_a_patient_wholly_in_the_users_units_is_in_reach(left, other_unit, data_staff_client):
    left("ours", patient_id="both", name="Ann Both")
    both = left("theirs", to=other_unit, patient_id="both")
    stranger = left("far", to=other_unit, name="Bo Far")

    def search(identifier):
        return data_staff_client.post(reverse("privacy:find"), {"identifier": identifier}).text

    assert "units that are not yours" in search("both")
    assert "Ann Both" not in search("ours")
    assert "Nothing in your units" in search("far")
    for subject in (both, stranger):
        for route in ("privacy:export", "privacy:erase"):
            confirmed = {"identifier": subject.identifier}
            assert data_staff_client.post(reverse(route, args=[subject.key]), confirmed).status_code == 404
    own = left("own")
    smuggled = {"identifier": "own", "also": stranger.key}
    assert (
        "Nothing was erased"
        in data_staff_client.post(reverse("privacy:erase", args=[own.key]), smuggled).text
    )
    assert Stay.objects.count() == 4
    assert AuditEvent.objects.filter(action="patient.looked_up", subject="").count() == 1


def test_finding_exporting_and_erasing_in_a_browser(sign_in, left, unit, data_staff):
    left("S-1001", patient_id="MRN-4711", admission_id="A-2002", name="Ann Lee")
    for dataset, name in (("2024", "Ann Lee"), ("study", "Somebody Else")):
        row = f"7,MRN-4711,{name},{unit.hospital.name},{unit.name},2024-03-01 08:00"
        import_files(dataset, csv("stays.csv", f"stay_id,patient_id,name,hospital,unit,admitted_at\n{row}\n"))
    page, addresses = sign_in(data_staff, reverse("privacy:find")), []
    page.on("request", lambda request: addresses.append(request.url))

    page.get_by_label("identifier").fill("A-2002")
    page.get_by_role("button", name="Find").click()
    live = page.locator("section", has_text="in “live”")
    with page.expect_download() as download:
        live.get_by_role("button", name="Export").click()
    assert "Ann Lee" in zipfile.ZipFile(download.value.path()).read("record.html").decode()

    live.get_by_role("link", name="Erase").click()
    page.get_by_label("from “2024”").check()
    for typed, answer in (("MRN-4712", "not the identifier shown"), ("MRN-4711", "erased from “2024”")):
        page.get_by_label("To confirm").fill(typed)
        page.get_by_role("button", name="Erase for good").click()
        expect(page.get_by_text(answer)).to_be_visible()
    assert [stay.dataset.name for stay in Stay.objects.all()] == ["study"]
    assert [url for url in addresses if any(text in url for text in ("MRN", "A-2002", "S-1001", "Ann"))] == []
