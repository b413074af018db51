"""JADE by mealpy, Levenberg-Marquardt by torch-levenberg-marquardt, and per-sample descent by scikit-learn."""

import warnings
from functools import partial

import kernel_cases as cases
import numpy as np
import torch
import torch_levenberg_marquardt as tlm
from mealpy import DE, FloatVar
from sklearn.neural_network import MLPRegressor


def jade(x, y):
    x, y, size = np.ascontiguousarray(x.T, np.float32), y.astype(np.float32), cases.weight_count(x.shape[1])

    def mse(vector):
        weights, biases, output, bias = cases.split(vector.astype(np.float32))
        errors = output @ np.tanh(weights @ x + biases[:, None]) + bias - y
        return float(errors @ errors) / len(y)

    problem = {"obj_func": mse, "bounds": FloatVar([-1.0] * size, [1.0] * size), "minmax": "min", "log_to": None}
    search = partial(DE.JADE, cases.GENERATIONS, cases.POPULATION, pt=0.1, ap=0.05)
    return lambda seed: search().solve(problem, seed=seed).target.fitness


def levenberg_marquardt(x, y):
    x, y = torch.tensor(x, dtype=torch.float32), torch.tensor(y[:, None], dtype=torch.float32)

    def run(seed, steps=cases.STEPS):
        layers = torch.nn.Linear(x.shape[1], cases.HIDDEN), torch.nn.Tanh(), torch.nn.Linear(cases.HIDDEN, 1)
        model = torch.nn.Sequential(*layers)
        start = np.concatenate([np.ravel(part) for part in cases.split(cases.starting_weights(x.shape[1], seed))])
        torch.nn.utils.vector_to_parameters(torch.tensor(start, dtype=torch.float32), model.parameters())
        trainer = tlm.training.LevenbergMarquardtModule(model, solve_method="cholesky")  # Its fastest solver.
        return [trainer.training_step(x, y)[1] for _ in range(steps)][-1]

    run(0, steps=2)
    return run


def descent(x, y):
    def run(seed):
        plain = {"solver": "sgd", "batch_size": 1, "momentum": 0, "alpha": 0, "n_iter_no_change": cases.BP_EPOCHS}
        budget = {"learning_rate_init": cases.BP_RATE, "max_iter": cases.BP_EPOCHS}
        model = MLPRegressor(hidden_layer_sizes=[cases.BP_HIDDEN], activation="logistic", **plain, **budget)
        return np.mean((model.set_params(random_state=seed).fit(x, y).predict(x) - y) ** 2)

    return run


warnings.simplefilter("ignore")
torch.set_num_threads(1)
cases.report(
    "mealpy",
    "torch",
    "torch-levenberg-marquardt",
    "scikit-learn",
    mealpy=[cases.timed(jade, cases.SIZES)],
    torch=[cases.timed(levenberg_marquardt, cases.SIZES)],
    sklearn=[cases.timed(descent, cases.BP_SIZES)],
)
