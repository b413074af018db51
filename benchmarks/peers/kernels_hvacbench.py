"""hvacbench's side of benchmarks/kernels.py. Packing the rows for the kernels is part of each timing."""

from functools import partial

import kernel_cases as cases
import numpy as np

from hvacbench.evolution import BatchObjective, differential_evolution, jade
from hvacbench.network import Layout, Problem, Schedule, train


def evolution(optimiser, x, y):
    layout, budget = (
        Layout(x.shape[1], cases.HIDDEN),
        {"population": cases.POPULATION, "generations": cases.GENERATIONS},
    )
    bound = np.ones(layout.size)

    def run(seed):
        objective = BatchObjective(Problem.hardest_first(layout, x, y).losses)
        return optimiser(objective, -bound, bound, seed, **budget).fitness

    return run


def training(hidden, activation, schedule, x, y):
    layout = Layout(x.shape[1], hidden, activation)

    def run(seed):
        trained = train(Problem(layout, x, y), cases.starting_weights(layout.inputs, seed, hidden), schedule, seed=seed)
        if len(trained.training) != schedule.epochs + 1:
            raise RuntimeError("training stopped early, so it did less work than its peer")
        return trained.error

    return run


def warm(prepare, sizes):
    prepare(*cases.simulated(*cases.SIZES[0]))(0)
    return [cases.timed(prepare, sizes)]


descent = Schedule("sgd", cases.BP_EPOCHS, learning_rate=cases.BP_RATE)
cases.report(
    de=warm(partial(evolution, differential_evolution), cases.SIZES),
    jade=warm(partial(evolution, partial(jade, adaptation_rate=0.05, elite_fraction=0.1)), cases.SIZES),
    lm=warm(partial(training, cases.HIDDEN, "tanh", Schedule("lm", cases.STEPS)), cases.SIZES),
    bp=warm(partial(training, cases.BP_HIDDEN, "sigmoid", descent), cases.BP_SIZES),
)
