"""What each model's limits on large tables cost in accuracy, and save in time."""

import time

import numpy as np
from harness import publish, table

from hvacbench import make_model
from hvacbench.plant import simulate_chiller

ROWS, TRAINING_ROWS = 525_600, 470_000
INPUTS = ["load_kw", "chw_supply_c", "chw_return_c", "chw_flow_m3_h", "cw_supply_c", "cw_return_c", "cw_flow_m3_h"]
RAISED = {
    "ann": {"max_rows": 200_000, "epochs": 300},
    "jade-ann": {"fitness_rows": 50_000},
    "svm": {"sample_rows": TRAINING_ROWS},
    "random-forest": {"max_rows": 30_000},
}


def main():
    plant = simulate_chiller(rows=ROWS, seed=1, step="1min").sample(frac=1, random_state=0)
    (x, new_x), (y, new_y) = (np.split(plant[name].to_numpy(), [TRAINING_ROWS]) for name in (INPUTS, "total_kw"))

    def trial(name, settings):
        model = make_model(name, **settings)
        model.fit(x[:100], y[:100])  # Loads the compiled kernels.
        start = time.process_time()
        model.fit(x, y)
        return time.process_time() - start, f"{np.sqrt(np.mean((model.predict(new_x) - new_y) ** 2)):.4f}"

    rows = [
        [name, *trial(name, {}), ", ".join(f"`{k}: {v}`" for k, v in raised.items()), *trial(name, raised)]
        for name, raised in RAISED.items()
    ]
    publish(
        "bounds",
        "The limits on large tables",
        f"A simulated year of the chiller plant at one minute, shuffled: {TRAINING_ROWS:,} rows train and the rest "
        "test. CPU time of one fit on one core, with one seed.",
        table(["Model", "Default, s", "RMSE, kW", "Raised limit", "Raised, s", "RMSE, kW"], rows),
    )


if __name__ == "__main__":
    main()
