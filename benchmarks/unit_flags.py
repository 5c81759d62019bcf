"""How often simulated units are flagged, through the whole pipeline with the learnt model.

Each run has 100 units of equal quality, and then the same with ten of them replaced by units of 1,000
admissions with doubled odds of death.

    uv run python benchmarks/unit_flags.py [--runs N]
"""

import argparse
from datetime import UTC, datetime

import numpy as np
import polars as pl

from ml.units.admissions import icu_stays, with_expected
from ml.units.monitoring import ADMISSIONS_PER_FALSE_ALARM, cusum, cusum_limit
from ml.units.ratios import mortality_ratios
from ml.units.simulation import SimulatedUnit, simulate


def judged(units: list[SimulatedUnit], seed: int) -> pl.DataFrame:
    records = simulate(units, until=datetime(2025, 1, 1, tzinfo=UTC), days=730, seed=seed)
    return with_expected(icu_stays([records]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    runs = parser.parse_args().runs
    wrongly = rightly = alarms = admissions = 0
    for seed in range(runs):
        sizes, illness = np.random.default_rng(seed).integers(200, 1500, 100), np.linspace(-2, 2, 100)
        units = [SimulatedUnit("H", f"equal {n}", sizes[n], illness[n]) for n in range(100)]
        stays = judged(units, seed)
        wrongly += mortality_ratios(stays)["flag"].count()
        for rows in stays.drop_nulls("expected").sort("admitted_at").partition_by("unit"):
            died, risks = rows["died"].to_numpy().astype(float), rows["expected"].to_numpy()
            limit = cusum_limit(risks)
            alarms += (cusum(died, risks, limit) >= limit).sum()
            admissions += len(died)
        units[5::10] = [SimulatedUnit("H", f"worse {n}", 1000, illness[n], odds=2) for n in range(5, 100, 10)]
        table = mortality_ratios(judged(units, seed))
        rightly += table.filter(pl.col("unit").str.starts_with("worse"), flag="high").height
        print(f"Run {seed + 1}: so far {wrongly} equal and {rightly} worse units flagged", flush=True)
    print(f"Equal units outside 99.8%: {wrongly} of {100 * runs}")
    print(f"Units with doubled odds flagged: {rightly} of {10 * runs}")
    print(f"CUSUM false alarms: {alarms}, against {admissions / ADMISSIONS_PER_FALSE_ALARM:.0f} stated")


if __name__ == "__main__":
    main()
