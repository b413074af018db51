"""The six-model chiller experiment as a researcher would script it: scikit-learn, mealpy and torch, on two cores.

It reads the table and the splits from an .npz file, and prints each model's mean shuffled RMSE. It draws nothing.
"""

import json
import sys
import warnings

import numpy as np
from joblib import Parallel, delayed
from kernel_cases import GENERATIONS, HIDDEN, POPULATION, split, weight_count

MODELS = ("ann", "svm", "cart", "de-ann", "jade-ann", "ga-bp")
VALIDATION, PATIENCE, EPOCHS = 0.15, 6, 1000


def nguyen_widrow(inputs, rng):
    length = 1.4 * HIDDEN ** (1 / inputs)
    weights = rng.uniform(-1, 1, (HIDDEN, inputs))
    weights *= length / np.linalg.norm(weights, axis=1, keepdims=True)
    biases = length * np.linspace(-1, 1, HIDDEN) * np.sign(weights[:, 0])
    return np.concatenate([np.column_stack([weights, biases]).ravel(), rng.uniform(-1, 1, HIDDEN + 1)])


def evolved(name, x, y, relative, seed):
    from mealpy import DE, GA, FloatVar

    x, size = np.ascontiguousarray(x.T), weight_count(x.shape[1])

    def fitness(vector):
        weights, biases, output, bias = split(vector.astype(np.float32))
        errors = output @ np.tanh(weights @ x + biases[:, None]) + bias - y
        return float(np.abs(errors) @ relative if name == "ga-bp" else errors @ errors) / len(y)

    search = {
        "de-ann": lambda: DE.OriginalDE(GENERATIONS, POPULATION, wf=0.5, cr=0.9),
        "jade-ann": lambda: DE.JADE(GENERATIONS, POPULATION, pt=0.1, ap=0.05),
        "ga-bp": lambda: GA.SingleGA(GENERATIONS, POPULATION, 0.9, 0.8, "roulette", "arithmetic", "flip"),
    }[name]()
    problem = {"obj_func": fitness, "bounds": FloatVar([-1.0] * size, [1.0] * size), "minmax": "min", "log_to": None}
    return search.solve(problem, seed=seed).solution


def network(name, x, y, relative, x_test, seed):
    import torch
    import torch_levenberg_marquardt as tlm

    torch.set_num_threads(1)
    rng = np.random.default_rng(seed)
    held, kept = np.split(rng.permutation(len(y)), [round(VALIDATION * len(y))])
    start = nguyen_widrow(x.shape[1], rng) if name == "ann" else evolved(name, x[kept], y[kept], relative[kept], seed)
    model = torch.nn.Sequential(torch.nn.Linear(x.shape[1], HIDDEN), torch.nn.Tanh(), torch.nn.Linear(HIDDEN, 1))
    start = np.concatenate([np.ravel(part) for part in split(start)])
    torch.nn.utils.vector_to_parameters(torch.tensor(start, dtype=torch.float32), model.parameters())
    trainer = tlm.training.LevenbergMarquardtModule(model, solve_method="cholesky")
    x, y, x_test = torch.tensor(x), torch.tensor(y[:, None]), torch.tensor(x_test)
    x_kept, y_kept, best, fails = x[kept], y[kept], np.inf, 0
    for _ in range(EPOCHS):
        stop = trainer.training_step(x_kept, y_kept)[2]
        with torch.no_grad():
            error = float(((model(x[held]) - y[held]) ** 2).mean())
            if error < best:
                best, fails, predicted = error, 0, model(x_test).numpy().ravel()
            else:
                fails += 1
        if stop or fails == PATIENCE:
            break
    return predicted


def rmse(name, x, y, roles, seed):
    from sklearn.preprocessing import MinMaxScaler
    from sklearn.svm import SVR
    from sklearn.tree import DecisionTreeRegressor

    warnings.simplefilter("ignore")
    train, test = roles == 0, roles == 1
    inputs, target = MinMaxScaler((-1, 1)).fit(x[train]), MinMaxScaler((-1, 1)).fit(y[train, None])
    scaled, goal = inputs.transform(x).astype(np.float32), target.transform(y[train, None]).ravel().astype(np.float32)
    if name in ("svm", "cart"):
        model = SVR(gamma="auto") if name == "svm" else DecisionTreeRegressor(min_samples_split=10, random_state=seed)
        predicted = model.fit(scaled[train], goal).predict(scaled[test])
    else:
        predicted = network(name, scaled[train], goal, (1 / y[train]).astype(np.float32), scaled[test], seed)
    return float(np.sqrt(np.mean((target.inverse_transform(predicted[:, None]).ravel() - y[test]) ** 2)))


if __name__ == "__main__":
    x, y, splits, shuffled = (np.load(sys.argv[1])[name] for name in ("x", "y", "roles", "shuffled"))
    jobs = (delayed(rmse)(name, x, y, roles, seed) for name in MODELS for seed, roles in enumerate(splits))
    errors = np.reshape(Parallel(2)(jobs), (len(MODELS), -1))
    print(json.dumps(dict(zip(MODELS, errors[:, shuffled].mean(axis=1), strict=True))))
