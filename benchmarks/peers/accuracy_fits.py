"""Fit one peer to each split in a file, on one core. Runs in that tool's environment: TOOL SPLITS.npz ANSWERS.npz."""

import sys
import tempfile
import time

import numpy as np


def catboost():
    from catboost import CatBoostRegressor

    def fit(x, y, seed, _):
        model = CatBoostRegressor(random_seed=seed, thread_count=1, verbose=False, allow_writing_files=False)
        return model.fit(x, y).predict

    return fit


def autogluon():
    import pandas as pd
    from autogluon.tabular import TabularPredictor

    def frame(x):
        return pd.DataFrame(x).add_prefix("x")

    def fit(x, y, _, folder):
        model = TabularPredictor("y", problem_type="regression", path=folder, verbosity=0)
        model.fit(frame(x).assign(y=y), time_limit=30, num_cpus=1, excluded_model_types=["FASTAI", "XGB"])
        return lambda rows: model.predict(frame(rows)).to_numpy()

    return fit


def main(tool, source, destination):
    fit = {"catboost": catboost, "autogluon": autogluon}[tool]()
    splits, answers = np.load(source), {}
    count = len(splits["seeds"])
    for number in [0, *range(count)]:  # The first split is fitted twice, so that no import or compilation is timed.
        x, y, tested = (splits[f"{part}{number}"] for part in ["x", "y", "tested"])
        with tempfile.TemporaryDirectory() as folder:
            start = time.process_time()
            predict = fit(x, y, int(splits["seeds"][number]), folder)
            answers[f"predicted{number}"] = predict(tested)
            answers[f"seconds{number}"] = time.process_time() - start
    np.savez(destination, **answers)


if __name__ == "__main__":
    main(*sys.argv[1:])
