"""Evolution, Levenberg-Marquardt and per-sample back-propagation on one core, beside the fastest peers."""

import json
import tempfile
from sys import executable

import psutil
from harness import ONE_THREAD, ROOT, measure, peer_python, publish, table

PEERS = ROOT / "benchmarks" / "peers"

# Heading, our work, the peer's, and how many times faster we aim to be, by number of rows.
COMPARISONS = [
    ("DE against evosax", "de", "evosax", {840: 2, 10_000: 2}),
    ("JADE against evosax's DE", "jade", "evosax", {840: 2, 10_000: 2}),
    ("JADE against mealpy's JADE", "jade", "mealpy", {840: 20}),
    ("Levenberg-Marquardt against torch-levenberg-marquardt", "lm", "torch", {840: 3, 10_000: 3}),
    ("Per-sample back-propagation against scikit-learn", "bp", "sklearn", {42: 500}),
]

METHOD = """\
Each time is the median CPU time of up to 15 seeds, on one core, with code already compiled. The tables are simulated, \
and the same for every side. Evolution runs 50 individuals for 100 generations on a network with 15 tanh units. \
Levenberg-Marquardt takes 50 steps on that network from the same weights. Back-propagation trains 7 sigmoid units for \
2,000 epochs. The final MSE shows that both sides did a like job; their random numbers differ.

evosax runs as one JAX program, mapped over the population in the faster of two ways; it has no JADE. Its trials are \
clipped to the bounds. mealpy is given a float32 NumPy objective. torch-levenberg-marquardt uses its Cholesky solver. \
hvacbench stops scoring a trial once its error has passed its parent's, which selects the same individuals."""

FIRST_FIT = """
import sys, time, numpy, hvacbench
x = numpy.random.default_rng(0).normal(size=(100, 3))
for model in [hvacbench.make_model(name) for name in sys.argv[1:]]:
    start = time.process_time()
    model.fit(x, x[:, 0] ** 2).predict(x)
    print(time.process_time() - start)
"""


def comparison(ours, theirs, targets):
    rows = []
    for size, (seconds, error) in ours.items():
        count, inputs = map(int, size.split())
        (peer_seconds, peer_error), target = theirs[size], targets.get(count)
        ratio = peer_seconds / seconds
        verdict = f"{target}: {'met' if ratio >= target else '**missed**'}" if target else "none"
        rows.append([f"{count:,}", inputs, seconds, peer_seconds, ratio, verdict, error, peer_error])
    return table(["Rows", "Inputs", "Ours, s", "Peer, s", "Times faster", "Target", "Our MSE", "Peer's MSE"], rows)


def first_run():
    names = ["ann", "jade-ann", "bp", "cart"]
    with tempfile.TemporaryDirectory() as cache:
        runs = [measure(executable, "-c", FIRST_FIT, *names, NUMBA_CACHE_DIR=cache, **ONE_THREAD) for _ in range(2)]
    cold, warm = ([float(line) for line in run.output.split()] for run in runs)
    rows = [*zip(names, cold, warm, strict=True), ("all", sum(cold), sum(warm))]
    return table(["Model", "First run ever, s", "Later runs, s"], rows)


def main():
    pythons = {
        "evosax": peer_python("evosax", "evosax", "jax"),
        "hvacbench": executable,
        "scripted": peer_python("scripted", "mealpy", "torch==2.13.0", "torch-levenberg-marquardt", "scikit-learn"),
    }
    if hasattr(process := psutil.Process(), "cpu_affinity"):  # JAX takes every core that it is allowed.
        process.cpu_affinity(process.cpu_affinity()[-1:])
    results, versions = {}, {}
    for side, python in pythons.items():
        reported = json.loads(measure(python, PEERS / f"kernels_{side}.py", **ONE_THREAD).output)
        results, versions = results | reported["results"], versions | reported["versions"]
    publish(
        "kernels",
        "Speed of the training kernels",
        METHOD,
        *(f"## {title}\n\n{comparison(results[a], results[b], targets)}" for title, a, b, targets in COMPARISONS),
        "## Compiling",
        "CPU time of a process's first fit of each model in turn, on 100 rows. The first run after installing compiles "
        "the kernels, once for any number of inputs and hidden units; later runs load them.",
        first_run(),
        f"Peers: {', '.join(f'{name} {number}' for name, number in versions.items())}.",
    )


if __name__ == "__main__":
    main()
