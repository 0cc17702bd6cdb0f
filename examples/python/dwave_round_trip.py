"""Export a model for a D-Wave sampler, and decode the samples that come back.

    python dwave_round_trip.py

It samples with Ocean's annealer. For a quantum computer, use dwave.system's
EmbeddingComposite(DWaveSampler()) instead.
"""

import qog
from dwave.samplers import SimulatedAnnealingSampler

profit = {"map": 9, "rope": 6, "stove": 11, "tent": 5}
size = {"map": 4, "rope": 3, "stove": 7, "tent": 3}

with qog.connect(start="fallback") as server:
    model = server.load(problem="knapsack", profit=profit, size=size, capacity=10)

    # It has the slack bits and the penalty. model.export("knapsack.bqm") writes it as a file.
    bqm = model.to_bqm()
    samples = SimulatedAnnealingSampler().sample(bqm, num_reads=200, seed=1)  # type: ignore[no-untyped-call]

    # Feasibility is judged on the items alone, whatever the sampler made of the slack.
    results = model.decode(samples)
    print(f"{sum(result.feasible for result in results)} of {len(results)} samples are feasible")
    best = model.submit(samples)
    print(f"profit {best.objective}:", *best.chosen("take"))
