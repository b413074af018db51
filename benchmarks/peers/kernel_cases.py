"""The work that benchmarks/kernels.py gives to hvacbench and to each peer. It needs only NumPy."""

import json
import time
from importlib.metadata import version

import numpy as np

INPUTS = (3, 7, 30)
SIZES = [(rows, inputs) for rows in (840, 10_000) for inputs in INPUTS]
HIDDEN, POPULATION, GENERATIONS, STEPS = 15, 50, 100, 50
BP_SIZES = [(42, inputs) for inputs in INPUTS]
BP_HIDDEN, BP_EPOCHS, BP_RATE = 7, 2000, 0.01


def simulated(rows, inputs):
    """Correlated inputs and a smooth, noisy target, all scaled to [-1, 1]."""
    rng = np.random.default_rng([rows, inputs])
    x = rng.normal(size=(rows, inputs)) + rng.normal(size=(rows, 2)) @ rng.normal(size=(2, inputs))
    a, b, c = rng.normal(size=(3, inputs)) @ x.T / np.sqrt(3 * inputs)
    columns = np.column_stack([x, a + np.sin(2 * b) + 0.3 * a * c + 0.1 * rng.normal(size=rows)])
    columns = 2 * (columns - columns.min(axis=0)) / np.ptp(columns, axis=0) - 1
    return columns[:, :-1], columns[:, -1]


def weight_count(inputs, hidden=HIDDEN):
    return hidden * (inputs + 2) + 1


def split(vector):
    """Input weights (a row per hidden unit), hidden biases, output weights and output bias."""
    units = vector[: -HIDDEN - 1].reshape(HIDDEN, -1)
    return units[:, :-1], units[:, -1], vector[-HIDDEN - 1 : -1], vector[-1]


def starting_weights(inputs, seed, hidden=HIDDEN):
    return np.random.default_rng(seed).uniform(-1, 1, weight_count(inputs, hidden))


def timed(prepare, sizes, budget=1.0):
    """Median CPU seconds and final MSE of `prepare(x, y)(seed)` at each size, over as many seeds as `budget` allows."""
    results = {}
    for rows, inputs in sizes:
        run, seconds, errors = prepare(*simulated(rows, inputs)), [], []
        while sum(seconds) < budget and len(seconds) < 15:
            start = time.process_time()
            errors.append(float(run(len(seconds))))
            seconds.append(time.process_time() - start)
        results[f"{rows} {inputs}"] = [float(np.median(seconds)), float(np.median(errors))]
    return results


def report(*packages, **variants_by_work):
    """Print, for each kind of work and each size, the result of its fastest variant."""
    fastest = {
        work: {size: min(variant[size] for variant in variants) for size in variants[0]}
        for work, variants in variants_by_work.items()
    }
    print(json.dumps({"results": fastest, "versions": {name: version(name) for name in packages}}))
