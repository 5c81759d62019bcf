"""A small site with one real example of everything that an address can name."""

from datetime import timedelta
from types import SimpleNamespace

import polars as pl
import pytest
from django.utils import timezone

from ml.learners.method import Settings
from tests.support.charts import reading, source, stay
from tests.support.discharges import FIT
from tests.support.hourly import NORMAL, SHOCKED, course
from tests.support.localising import OUTCOME, hospital_rows, lactate_model

# Only the patients of `unit` have this name.
SURNAME = "Quillfeather"
ACTOR = "test"


@pytest.fixture
def whole_site(settings, tmp_path, unit, other_unit, make_user, admit, send):
    """Everything belongs to `unit` or its users. Those of `other_unit` have names that start with other_."""
    settings.HOME = tmp_path
    site = SimpleNamespace(unit=unit, other_unit=other_unit, users={}, secrets={})
    for role in ("physician", "administrator", "data_staff"):
        site.users[role] = make_user(role, unit)
        site.users[f"other_{role}"] = make_user(role, other_unit, username=f"other_{role}")
    site.users["site_administrator"] = chief = make_user("administrator", username="site_administrator")
    chief.manages_site = True
    chief.save()
    site.colleague = make_user("physician", unit, username="colleague")
    _add_ward(site, admit, send)
    for add in (_add_history, _add_models, _add_tables, _add_upload, _add_tokens):
        add(site)
    return site


def _add_ward(site, admit, send):
    from apps.bedside.scoring import ward_score
    from apps.discharge.services import decision_record
    from apps.discharge.sheets import RELATED, full_sheet_of
    from apps.monitoring.models import Finding
    from apps.patients.models import Stay
    from apps.warning.models import Alert

    site.stay = admit("fit", values=FIT, name=f"Ada {SURNAME}", bed="1")
    admit("elsewhere", values=FIT, to=site.other_unit, name="Cy Other", bed="1")
    admitted = timezone.now() - timedelta(hours=26, minutes=1)
    place = {"hospital": site.unit.hospital.name, "unit": site.unit.name, "bed": "2"}
    site.delivery = send(
        [stay("septic", admitted_at=admitted, name=f"Bo {SURNAME}", **place)],
        [
            *course((NORMAL, 18), (SHOCKED, 8), stay_id="septic", admitted=admitted),
            reading("heart_rate", 9000, 2.5, "septic", admitted),
        ],
    )
    ward_score()
    site.ward, site.alert = site.stay.dataset, Alert.objects.filter(stay__source_id="septic").latest("pk")
    shown = full_sheet_of(Stay.objects.select_related(*RELATED).get(pk=site.stay.pk), timezone.now())
    site.decision = decision_record(stay=site.stay, choice="keep", note="", shown=shown, actor=ACTOR)
    site.finding = Finding.objects.create(
        ward=site.ward.kind, kind=Finding.Kind.SCALE, subject="lactate", text="Lactate has risen ninefold."
    )


def _add_history(site):
    from apps.intake.services import delivery_import
    from apps.patients.models import Dataset
    from apps.quality.services import analysis_carry_out, analysis_ensure
    from icuweb.demo.news import UNIT_OF_MEASURE
    from ml.sources.source import FrameSource
    from ml.units.simulation import SimulatedUnit
    from tests.support.units import simulated

    records = simulated(
        *(SimulatedUnit(one.hospital.name, one.name, 100, illness=1) for one in (site.unit, site.other_unit))
    )
    stays = records.stays.with_columns(name=pl.when(unit=site.unit.name).then(pl.lit(f"Di {SURNAME}")))
    readings = records.measurements.with_columns(unit=UNIT_OF_MEASURE)
    delivery_import(dataset=site.ward, source=FrameSource("test", stays, [readings]), actor=ACTOR)
    site.ward.stays.update(unscored_since=None)
    analysis_carry_out(analysis=analysis_ensure(dataset=site.ward).latest)

    site.dataset = Dataset.objects.create(name="past")
    delivery_import(dataset=site.dataset, source=source(*hospital_rows(300, seed=1)), actor=ACTOR)


def _add_models(site):
    from apps.discharge.services import leaderboard_request
    from apps.registry import tasks
    from apps.registry.approval import comparison_request, proposal_make
    from apps.registry.runs import cohort_check_request, run_request
    from apps.registry.services import model_activate, model_store
    from ml.discharge.recipes import Contest

    request = {"outcome": OUTCOME, "dataset": site.dataset, "actor": ACTOR}
    training = request | {"settings": Settings("score-table", terms=4, variables=["age", "lactate"])}
    site.cohort = cohort_check_request(name="checked", **training)
    tasks.check_cohort(site.cohort.pk)
    site.run = run_request(name="trained", **training)
    tasks.train(site.run.pk)
    site.run.refresh_from_db()
    site.model = site.run.version

    site.unit_model, candidate = (
        model_store(name=name, file=lactate_model().to_bytes(), dataset=None, actor=ACTOR)
        for name in ("in use", "candidate")
    )
    model_activate(version=site.unit_model, actor=ACTOR, unit=site.unit)
    site.comparison = comparison_request(version=candidate, dataset=site.dataset, unit=site.unit, actor=ACTOR)
    tasks.compare(site.comparison.pk)
    site.proposal = proposal_make(comparison=site.comparison, way="candidate", unit=site.unit, actor=ACTOR)
    site.leaderboard = leaderboard_request(**request | {"outcome": "readmission-7d"}, contest=Contest())


def _add_tables(site):
    from apps.tables.building import build_carry_out
    from apps.tables.services import build_request, draft_pick

    settings = Settings("score-table", variables=["age", "lactate"])
    site.build = build_request(
        name="built", outcome=OUTCOME, dataset=site.dataset, settings=settings, variable_set="", actor=ACTOR
    )
    build_carry_out(build=site.build)
    site.build.refresh_from_db()
    site.draft = draft_pick(build=site.build, terms=site.build.suggested_size["terms"], actor=ACTOR)


def _add_upload(site):
    from apps.intake.models import SavedMapping
    from apps.intake.uploads import jobs, services
    from apps.intake.uploads.folder import Entry
    from tests.support.tables import STAYS

    content = STAYS.encode()
    site.upload = services.upload_start(
        owner=site.users["data_staff"], entries=[Entry("stays.csv", len(content))], dataset_name="uploaded"
    )
    services.upload_receive(upload=site.upload, offset=0, data=content)
    jobs.upload_examine(uuid=str(site.upload.uuid))
    site.upload.refresh_from_db()
    site.mapping = SavedMapping.objects.create(name="ours", document=site.upload.mapping, saved_by=ACTOR)


def _add_tokens(site):
    from apps.feed.models import Scope
    from apps.feed.tokens import token_create

    for scope in Scope.values:
        site.token, site.secrets[f"{scope}_token"] = token_create(
            actor=ACTOR, name=scope, scopes=[scope], units=[site.unit], days=1
        )
    _, site.secrets["other_token"] = token_create(
        actor=ACTOR, name="other", scopes=Scope.values, units=[site.other_unit], days=1
    )
