"""How large must a penalty be? Too small, and the state with the least energy breaks a constraint.

python penalty_sweep.py
"""

import numpy as np
import qog

flow, distance = np.random.default_rng(1).integers(1, 10, (2, 4, 4))

with qog.connect(start="fallback") as server:
    model = server.load(problem="qap", flow=flow, distance=distance)
    automatic = max(row.weight or 0 for row in model.describe(weigh=True).constraints)
    print(f"the automatic weight is {automatic}")

    # Each weight is a private copy of the model, which shares its tables.
    weights = [round(automatic * share) for share in (0.01, 0.03, 0.1, 0.3, 1)]
    for weight, report in zip(weights, model.sweep("penalty", weights, "exact"), strict=True):
        # A search prefers feasible solutions, so one is `optimal` only if nothing lies below it.
        verdict = "enough" if report.feasible and report.optimal else "too small"
        print(f"weight {weight:5}: {verdict}")
