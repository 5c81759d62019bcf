"""How often simulated units are flagged, through the whole pipeline with the learnt model.

Each run has 100 units of equal quality, and then the same with ten of them replaced by units of 1,000
admissions with doubled odds of death. Ten such units raise the standard that they are held to, so others
are also judged one at a time, by a model learnt from the equal units.

    uv run python benchmarks/unit_flags.py [--runs N]
"""

import argparse
from datetime import UTC, datetime

import numpy as np
import polars as pl

from ml.tables.logistic import sigmoid
from ml.units.admissions import COUNTED, case_mix_model, icu_stays, with_expected
from ml.units.monitoring import ADMISSIONS_PER_FALSE_ALARM, cusum, cusum_limit
from ml.units.ratios import mortality_ratios
from ml.units.simulation import SimulatedUnit, simulate

ILLNESS = np.linspace(-2, 2, 100)


def simulated(units: list[SimulatedUnit], seed: int) -> pl.DataFrame:
    return icu_stays([simulate(units, until=datetime(2025, 1, 1, tzinfo=UTC), days=730, seed=seed)])


def equal_units(seed: int) -> list[SimulatedUnit]:
    sizes = np.random.default_rng(seed).integers(200, 1500, 100)
    return [SimulatedUnit("H", f"equal {n}", sizes[n], ILLNESS[n]) for n in range(100)]


def one_at_a_time() -> None:
    equal = with_expected(simulated(equal_units(0), 0)).filter(COUNTED)
    learner, inputs = case_mix_model(equal)
    log_odds = learner(
        equal.select(inputs).to_numpy(), equal["died"].to_numpy().astype(float), equal["patient"].to_numpy()
    )
    units = [SimulatedUnit("H", f"worse {n:03}", 1000, ILLNESS[n // 3], odds=2) for n in range(300)]
    worse = simulated(units, 100).filter(COUNTED)
    worse = worse.with_columns(expected=sigmoid(log_odds(worse.select(inputs).to_numpy())))
    columns = ("hospital", "unit", "opens", "died", "expected")
    flagged = [
        mortality_ratios(pl.concat([equal.select(columns), unit]))["flag"][-1] == "high"
        for unit in worse.select(columns).sort("unit").partition_by("unit")
    ]
    print(f"Units with doubled odds flagged, one at a time: {sum(flagged)} of {len(flagged)}")
    print(f"  of each 60, from the least ill: {np.reshape(flagged, (5, -1)).sum(axis=1)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    runs = parser.parse_args().runs
    one_at_a_time()
    wrongly = rightly = alarms = admissions = 0
    for seed in range(runs):
        units = equal_units(seed)
        stays = with_expected(simulated(units, seed))
        wrongly += mortality_ratios(stays)["flag"].count()
        for rows in stays.drop_nulls("expected").sort("admitted_at").partition_by("unit"):
            died, risks = rows["died"].to_numpy().astype(float), rows["expected"].to_numpy()
            limit = cusum_limit(risks)
            alarms += (cusum(died, risks, limit) >= limit).sum()
            admissions += len(died)
        units[5::10] = [SimulatedUnit("H", f"worse {n}", 1000, ILLNESS[n], odds=2) for n in range(5, 100, 10)]
        table = mortality_ratios(with_expected(simulated(units, seed)))
        rightly += table.filter(pl.col("unit").str.starts_with("worse"), flag="high").height
        print(f"Run {seed + 1}: so far {wrongly} equal and {rightly} worse units flagged", flush=True)
    print(f"Equal units outside 99.8%: {wrongly} of {100 * runs}")
    print(f"Units with doubled odds flagged, ten at once: {rightly} of {10 * runs}")
    print(f"CUSUM false alarms: {alarms}, against {admissions / ADMISSIONS_PER_FALSE_ALARM:.0f} stated")


if __name__ == "__main__":
    main()
