"""Times dwave-samplers' annealer on a G-set graph, for qog-bench: one anneal on each thread.

Arguments: FILE THREADS SECONDS SEED. It prints the seconds and the sweeps of all the anneals, and
then each one's bits. Only the sampling is timed, without the package's setting up.
"""

import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

try:
    import dimod
    from dwave.samplers import SimulatedAnnealingSampler
except ImportError:
    sys.exit(77)

TRIAL_SWEEPS = 500


def read_graph(path: Path) -> dimod.BinaryQuadraticModel:
    """The Ising model whose ground state is the largest cut."""
    header, *lines = path.read_text().strip().splitlines()
    model = dimod.BinaryQuadraticModel(int(header.split()[0]), dimod.SPIN)
    for first, second, weight in map(str.split, lines):
        model.add_quadratic(int(first) - 1, int(second) - 1, float(weight))
    return model


def anneal(model: dimod.BinaryQuadraticModel, sweeps: int, seed: int) -> tuple[float, str]:
    """One anneal's seconds and bits."""
    sampler = SimulatedAnnealingSampler()  # type: ignore[no-untyped-call]
    samples = sampler.sample(model, num_sweeps=sweeps, seed=seed % 2**31)
    spins = samples.first.sample
    bits = "".join("1" if spins[k] > 0 else "0" for k in range(model.num_variables))
    return samples.info["timing"]["sampling_ns"] / 1e9, bits


def main() -> None:
    """Finds how many sweeps fit the time, then makes them."""
    model = read_graph(Path(sys.argv[1]))
    threads, budget, seed = int(sys.argv[2]), float(sys.argv[3]), int(sys.argv[4])
    seeds = range(seed * threads, (seed + 1) * threads)
    with ThreadPoolExecutor(threads) as pool:
        trial = min(seconds for seconds, _ in pool.map(partial(anneal, model, TRIAL_SWEEPS), seeds))
        sweeps = max(round(TRIAL_SWEEPS * budget / trial), 1)
        anneals = list(pool.map(partial(anneal, model, sweeps), seeds))
    print(sum(seconds for seconds, _ in anneals) / threads, sweeps * threads)
    for _, bits in anneals:
        print(bits)


if __name__ == "__main__":
    main()
