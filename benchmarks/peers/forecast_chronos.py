"""Chronos-2's day-ahead forecasts: python forecast_chronos.py TABLE.csv OUT.csv

The table has time, temp, load and issue, which is 1 in the first hour of each day to forecast. Runs in its own
environment. The time to load the model is not counted.
"""

import sys
import time

import numpy as np
import pandas as pd
import torch
from chronos import Chronos2Pipeline

HISTORY, HORIZON = 8 * 168, 24

if __name__ == "__main__":
    torch.set_num_threads(1)
    pipeline = Chronos2Pipeline.from_pretrained("amazon/chronos-2", device_map="cpu")
    table = pd.read_csv(sys.argv[1])
    load, temp = (table[name].to_numpy(np.float32) for name in ("load", "temp"))
    issues = np.flatnonzero(table["issue"])
    tasks = [
        {
            "target": load[at - HISTORY : at],
            "past_covariates": {"temp": temp[at - HISTORY : at]},
            "future_covariates": {"temp": temp[at : at + HORIZON]},
        }
        for at in issues
    ]
    start = time.process_time()
    quantiles, _ = pipeline.predict_quantiles(tasks, HORIZON, [0.05, 0.5, 0.95], batch_size=16)
    seconds = time.process_time() - start
    found = pd.DataFrame(np.concatenate([day[0] for day in quantiles]), columns=["lower", "predicted", "upper"])
    times = table["time"].to_numpy()[(issues[:, None] + np.arange(HORIZON)).ravel()]
    found.assign(time=times, seconds=seconds).to_csv(sys.argv[2], index=False)
