"""Awkward text in every field that people fill in, followed to everything that shows it."""

import csv
import io
import json
import re
import zipfile
from collections import defaultdict
from html.parser import HTMLParser
from urllib.parse import unquote

import pytest
from django.urls import reverse

from apps.accounts.models import User
from apps.bedside.scoring import ward_score
from apps.discharge.models import Decision
from apps.feed.models import Token
from apps.intake.models import SavedMapping
from apps.intake.services import delivery_import
from apps.intake.uploads import jobs, services
from apps.intake.uploads.folder import Entry
from apps.patients.models import Dataset, Stay
from apps.registry import tasks
from apps.registry.approval import comparison_request
from apps.registry.models import CohortCheck, ModelVersion, TrainingRun
from apps.registry.runs import cohort_check_request, run_request
from apps.registry.services import model_activate
from apps.tables.models import Build
from ml.learners.method import Settings
from ml.sources.files import SourceFile
from tests.apps.privacy.planting import import_files
from tests.support import whole_site as site_builder
from tests.support.charts import reading, source
from tests.support.localising import OUTCOME
from tests.support.routes import readable

OF_PATIENTS = {"patient", "stay", "bed", "note", "value", "file"}
FIELDS = OF_PATIENTS | {"unit", "hospital", "dataset", "model", "column", "user", "token", "mapping"}
# Lower case alone, or a random CSRF token could pass for a field.
_FIELD = re.compile(r"\bzq([a-z_]+?)qz\b")


def awkward(field):
    """A formula, an attribute's end, a script's end, a tag, an entity, a Plotly template and an escape."""
    return f"=zq{field}qz\"' on=1></script><zq>&lt;%{{x}}\n@\x1b[1m;,"


def as_csv(*rows):
    csv.writer(text := io.StringIO()).writerows(rows)
    return text.getvalue().encode()


@pytest.fixture
def unit(make_unit, monkeypatch):
    monkeypatch.setattr(site_builder, "SURNAME", awkward("patient"))
    return make_unit(awkward("unit"), awkward("hospital"))


@pytest.fixture
def site(whole_site, send):
    site, column = whole_site, f"site:{awkward('column')}"
    site.shareable = site.model
    died = site.dataset.stays.values_list("source_id", "admission__died")
    telling = [
        reading(column, int(death and int(stay_id) % 3 > 0) + int(stay_id) % 2, 1, stay_id)
        for stay_id, death in died
    ]
    delivery_import(dataset=site.dataset, source=source([], telling), actor=awkward("user"))
    settings = Settings("score-table", terms=4, variables=["lactate", column], confirmed=[column])
    request = {"name": "m", "outcome": OUTCOME, "dataset": site.dataset, "settings": settings}
    site.cohort = cohort_check_request(actor=awkward("user"), **request)
    tasks.check_cohort(site.cohort.pk)
    site.run = run_request(actor=awkward("user"), **request)
    tasks.train(site.run.pk)
    site.model = ModelVersion.objects.get(name="m")
    assert column in site.model.card["inputs"]

    for table in (ModelVersion, TrainingRun, CohortCheck, Build):
        for key in table.objects.exclude(name__startswith="starter:").values_list("pk", flat=True):
            table.objects.filter(pk=key).update(name=f"{awkward('model')}{key}")
    site.model.refresh_from_db()
    site.comparison = comparison_request(version=site.model, dataset=site.dataset, actor=awkward("user"))
    tasks.compare(site.comparison.pk)
    model_activate(version=site.model, unit=site.unit, actor=awkward("user"))
    send([], [reading(column, 1, 1, "fit", site.stay.admitted_at)])
    Stay.objects.occupying_beds().update(bed=awkward("bed"))
    ward_score()

    header = ["stay_id", "time", "variable", "value", "unit"]
    rows = [
        [stay, "2024-03-01T09:00", "ph", value, ""] for stay, value in (("1", 7.3), ("1", awkward("value")))
    ]
    content = as_csv(header, *rows, [awkward("stay"), *rows[0][1:]])
    site.delivery = import_files("past", SourceFile(awkward("file").replace("/", ""), content))
    content = as_csv(
        ["stay_id", "admitted_at", awkward("column")], [awkward("stay"), "2024-03-01", awkward("value")]
    )
    entries = [Entry(awkward("file").replace("/", ""), len(content))]
    site.upload = services.upload_start(
        owner=site.users["data_staff"], entries=entries, dataset_name=awkward("dataset")
    )
    services.upload_receive(upload=site.upload, offset=0, data=content)
    jobs.upload_examine(uuid=str(site.upload.uuid))

    Dataset.objects.filter(name="past").update(name=awkward("dataset"))
    Decision.objects.update(note=awkward("note"), decided_by=awkward("user"))
    Token.objects.update(name=awkward("token"), created_by=awkward("user"))
    named = site.mapping.document | {"name": awkward("mapping")}
    SavedMapping.objects.update(name=awkward("mapping"), document=named)
    for user in User.objects.all():
        User.objects.filter(pk=user.pk).update(username=f"{awkward('user')}{user.pk}")
    return site


def strings_in(value):
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list):
        return [text for item in value for text in strings_in(item)]
    return [value] if isinstance(value, str) else []


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.faults, self.is_script = [], False
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.is_script = tag == "script"
        if tag == "zq" or "on" in dict(attributes):
            self.faults.append("became markup")
        for name, value in attributes:
            is_address = name in ("href", "src", "action", "hx-get", "hx-post")
            if is_address and OF_PATIENTS & set(_FIELD.findall(unquote(value or ""))):
                self.faults.append("is in an address")

    def handle_endtag(self, tag):
        self.is_script = False

    def handle_data(self, text):
        if not self.is_script:
            if "&lt;zq" in text:
                self.faults.append("was escaped twice")
        elif _FIELD.search(text):
            document = json.loads(text)
            is_figure = isinstance(document, dict) and "data" in document
            if is_figure and any(re.search(r"<zq|</script|&lt;%", one) for one in strings_in(document)):
                self.faults.append("is markup in a figure")


def faults_in(kind, content):
    if kind in ("csv", "html"):
        text = content.decode("utf-8-sig")
        if kind == "html":
            return Page(text).faults
        rows = list(csv.reader(io.StringIO(text, newline="")))
        if len({len(row) for row in rows}) > 1:
            return ["broke a row"]
        return ["is a formula" for row in rows for cell in row if cell.startswith(("=", "@"))]
    if kind == "xml":
        return ["is a formula or a link"] if re.search(rb"<f[ >]|<hyperlink|<zq", content) else []
    if kind == "json":
        json.loads(content)
    return []


def parts_of(response):
    """A response as (kind, content): one, or one for each member of an archive."""
    content = response.getvalue()
    if not zipfile.is_zipfile(io.BytesIO(content)):
        return [(response["Content-Type"].partition(";")[0].rpartition("/")[2], content)]
    archive = zipfile.ZipFile(io.BytesIO(content))
    return [(name.rpartition(".")[2], archive.read(name)) for name in archive.namelist()]


def responses(site, client_for):
    for role in ("physician", "administrator", "data_staff"):
        client = client_for(site.users[role])
        yield from ((name, client.get(url, follow=True)) for name, url in readable(site, role))
        if role == "physician":
            yield "workbook", client.get(reverse("quality:export", args=[site.ward.uuid, "xlsx"]))
            for name in ("table", "card", "calculator", "json", "bands"):
                yield f"model's {name}", client.get(reverse(f"tables:{name}", args=[site.model.uuid]))
    yield "search", client.post(reverse("privacy:find"), {"identifier": "fit"})
    yield "search for a refused stay", client.post(reverse("privacy:find"), {"identifier": awkward("stay")})
    yield "record", client.post(reverse("privacy:export", args=[site.stay.uuid]))
    yield "model file", client.post(reverse("registry:export", args=[site.shareable.uuid]))


def test_pages_figures_and_downloads(site, client_for):
    faults, reached = set(), defaultdict(set)
    for name, response in responses(site, client_for):
        assert response.status_code == 200, name
        if any(re.search(r'zq\w+qz["\'%]|[\n\x1b<]', value) for value in response.headers.values()):
            faults.add(f"{name}: text is in a header as it was typed")
        for kind, content in parts_of(response):
            faults.update(f"{name}: text {fault}" for fault in faults_in(kind, content))
            reached[kind].update(_FIELD.findall(content.decode(errors="replace")))
            for figure in re.findall(rb'application/json">(\{"data".*?)</script>', content):
                reached["figure"].update(_FIELD.findall(figure.decode()))
    assert not faults, "\n".join(sorted(faults))
    assert reached["html"] == FIELDS
    assert reached["figure"] >= {"unit", "column"}
    assert reached["csv"] >= {"patient", "stay", "bed", "value", "file", "unit", "hospital", "column"}
    assert reached["xml"] >= {"unit", "hospital"}


def test_commands(run_icuweb, tmp_path):
    header = ["stay_id", "unit", "admitted_at", "discharged_at", "age"]
    row = [awkward("stay"), awkward("unit"), "2024-03-01 08:00", "2024-03-04 08:00", 70]
    (tmp_path / "in").mkdir()
    (tmp_path / "in/stays.csv").write_bytes(as_csv(header, row))
    (tmp_path / "in" / f"{awkward('file').replace('/', '')}.pdf").write_text("%PDF")
    scores = run_icuweb("scores", tmp_path / "in").stdout
    assert not faults_in("csv", scores.encode())
    report = run_icuweb("import", tmp_path / "in", "--dataset", awkward("dataset")).stdout
    refusal = run_icuweb("units", "--dataset", "none", check=False).stderr
    assert set(_FIELD.findall(scores + report + refusal)) == {"stay", "dataset", "file"}
    assert all("\x1b" not in text and "\\u001b[1m" in text for text in (scores, report, refusal))
