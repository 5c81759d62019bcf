from playwright.sync_api import expect

from apps.intake.uploads import services
from apps.intake.uploads.folder import uploads_root
from apps.patients.models import Dataset, Stay
from apps.patients.reading import dataset_parts

PATIENTS = "ICU export\n\nStay No;Sex;Admission date\n1;2;01/03/2024 08:30\n2;2;20/03/2024 09:00\n"
CHART = "Stay No;Time;Pulse;Creatinine;NGAL\n1;01/03/2024 09:00;112;88,4;150\n2;20/03/2024 10:00;800;;\n"
DROP = """([name, text]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([text], name));
  document.dispatchEvent(new DragEvent("drop", { dataTransfer }));
}"""


def choose(page, label, value):
    with page.expect_response("**/change/"):
        page.get_by_label(label, exact=True).select_option(value)
    expect(page.locator(".htmx-request")).to_have_count(0)


def test_from_a_folder_to_a_report_and_back(sign_in, data_staff, worker, tmp_path, monkeypatch):
    monkeypatch.setattr(services, "PIECE_BYTES", 64)
    (tmp_path / "patients.csv").write_text(PATIENTS)
    (tmp_path / "chart.csv").write_text(CHART)
    page = sign_in(data_staff, "/uploads/new/")
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_label("Choose a folder").set_input_files(tmp_path)

    expect(page.get_by_text("2 questions to answer")).to_be_visible()
    expect(page.get_by_role("button", name="Import")).to_be_disabled()
    page.get_by_label("Dataset", exact=True).fill("March")
    choose(page, "Unit", "µmol/L")
    choose(page, "“2” means", "F")
    choose(page, "Use NGAL as", "site")
    expect(page.get_by_text("would become a model input")).to_be_visible()
    choose(page, "First known", "row_time")
    page.get_by_label("Save this mapping as").fill("Our chart")
    page.get_by_role("button", name="Import").click()

    expect(page.get_by_role("heading", name="Quality report")).to_be_visible()
    expect(page.get_by_role("row", name="Measurements").get_by_role("cell")).to_have_text(list("43010"))
    [records] = dataset_parts(Dataset.objects.get(name="March"))
    stored = dict(records.measurements.select("variable", "value").iter_rows())
    assert stored == {"heart_rate": 112, "creatinine": 1, "site:NGAL": 150}
    with page.expect_download() as download:
        page.get_by_role("link", name="Download all as CSV").click()
    assert "chart.csv,3,2,heart_rate,800" in download.value.path().read_text()

    page.get_by_role("button", name="Withdraw").click()
    expect(page.get_by_text("The delivery was withdrawn")).to_be_visible()
    assert not Stay.objects.exists()

    page.get_by_role("link", name="Add files").click()
    page.wait_for_load_state()
    page.evaluate(DROP, ["april.csv", PATIENTS])
    expect(page.get_by_role("heading", name="Mapping: Our chart")).to_be_visible()
    expect(page.get_by_label("Dataset", exact=True)).to_have_value("March")
    page.get_by_role("button", name="Discard upload").click()
    expect(page.get_by_text("its files deleted")).to_be_visible()
    assert not any(uploads_root().iterdir())
