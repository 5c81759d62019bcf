"""Runs FasterRisk for `score_tables.py`, in an environment of its own because it pins old libraries."""

import json
import sys
import time

import numpy as np
from fasterrisk.fasterrisk import RiskScoreOptimizer

problem, terms = np.load(sys.argv[1]), int(sys.argv[2])
indicators, signs = problem["indicators"].astype(float), problem["labels"] * 2.0 - 1
start = time.process_time()
optimizer = RiskScoreOptimizer(indicators, signs, terms)
optimizer.optimize()
_, _, points = optimizer.get_models(0)
print(json.dumps({"seconds": time.process_time() - start, "points": points.tolist()}))
