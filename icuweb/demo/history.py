"""Two synthetic years of a regional network, so that every benchmarking chart has something to show.

They are a dataset of their own, which the bedside does not score.
"""

from datetime import datetime

from apps.intake.services import delivery_import
from apps.patients.models import Dataset
from apps.patients.models.dataset import SYNTHETIC_HISTORY
from apps.quality.services import analysis_ensure
from icuweb.demo.course import CARDIAC_SURGERY, CORONARY, HOSPITAL, MEDICAL, SURGICAL
from icuweb.demo.news import UNIT_OF_MEASURE
from icuweb.demo.ward import ACTOR
from ml.sources.source import FrameSource
from ml.units.simulation import SimulatedUnit, simulate

UNITS = (
    SimulatedUnit(HOSPITAL, MEDICAL, 900, illness=0.7),
    SimulatedUnit(HOSPITAL, SURGICAL, 800, illness=0.1, odds=3, odds_from=0.45),
    SimulatedUnit(HOSPITAL, CORONARY, 500, slowness=0.8),
    SimulatedUnit(HOSPITAL, CARDIAC_SURGERY, 600, illness=-0.6),
    SimulatedUnit("Demo North", "North general ICU", 700, illness=0.4, odds=0.55),
    SimulatedUnit("Demo North", "North trauma ICU", 350, illness=0.2, slowness=1.4),
    SimulatedUnit("Demo South", "South general ICU", 500, illness=0.3),
    SimulatedUnit("Demo South", "South neuro ICU", 250, illness=0.9, slowness=1.2),
    SimulatedUnit("Demo East", "East general ICU", 400, illness=-0.2),
    SimulatedUnit("Demo East", "East surgical ICU", 300, illness=-0.4, slowness=0.8),
    SimulatedUnit("Demo West", "West general ICU", 200),
    SimulatedUnit("Demo West", "West burns unit", 20),
)


def history_ensure(now: datetime) -> None:
    dataset, _ = Dataset.objects.get_or_create(name=SYNTHETIC_HISTORY)
    if not dataset.deliveries.exists():
        records = simulate(UNITS, until=now, days=730, seed=0)
        source = FrameSource(
            "Simulator", records.stays, [records.measurements.with_columns(unit=UNIT_OF_MEASURE)]
        )
        delivery_import(dataset=dataset, source=source, actor=ACTOR, key=SYNTHETIC_HISTORY)
    analysis_ensure(dataset=dataset)
