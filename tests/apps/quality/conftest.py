import polars as pl
import pytest

from ml.units.simulation import SimulatedUnit
from tests.support.units import simulated

HOSTILE = '=1+1 <b onclick="x">%{y}'


@pytest.fixture
def load(unit):
    """Imports the fixtures' unit, a worse one with an awkward name, and a tiny one."""
    from apps.intake.services import delivery_import
    from apps.patients.models import Dataset
    from icuweb.demo.news import UNIT_OF_MEASURE
    from ml.sources.source import FrameSource

    def load(dataset=None):
        records = simulated(
            SimulatedUnit(unit.hospital.name, unit.name, 260, illness=0.5),
            SimulatedUnit("Elsewhere", HOSTILE, 80, odds=12),
            SimulatedUnit("Elsewhere", "Tiny", 12),
        )
        known = pl.col("patient_id") != "history-1"
        stays = records.stays.with_columns(
            pl.when(known).then(pl.col("hospital_death", "discharged_to", "hospital_discharged_at"))
        )
        readings = records.measurements.with_columns(unit=UNIT_OF_MEASURE)
        dataset = dataset or Dataset.objects.create(name="past")
        delivery_import(dataset=dataset, source=FrameSource("test", stays, [readings]), actor="test")
        return dataset

    return load


@pytest.fixture
def analyse():
    from apps.quality.services import analysis_carry_out, analysis_ensure

    def analyse(dataset):
        analysis_carry_out(analysis=analysis_ensure(dataset=dataset).latest)
        return dataset

    return analyse


@pytest.fixture
def past(load, analyse):
    return analyse(load())


@pytest.fixture
def ward(load, analyse):
    from apps.patients.models import Dataset

    return analyse(load(Dataset.objects.ward()))
