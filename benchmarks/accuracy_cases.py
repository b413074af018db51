"""The measured tables and the splits on which accuracy.py compares models."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from harness import REAL_DATA
from sklearn.model_selection import KFold

PLANTS = ("ibal", "esb", "singapore")
PROTOCOLS = ("shuffled", "blocked")
CAMPUS_SEEDS = 10


@dataclass(frozen=True)
class Split:
    x: np.ndarray
    y: np.ndarray
    tested: np.ndarray
    observed: np.ndarray
    seed: int


@dataclass(frozen=True)
class Case:
    name: str
    metric: str
    splits: list[Split]

    def score(self, predictions):
        """RMSE, or MAPE in percent, pooled over the splits."""
        observed = np.concatenate([split.observed for split in self.splits])
        errors = np.concatenate(predictions) - observed
        return float(np.sqrt(np.mean(errors**2)) if self.metric == "RMSE" else 100 * np.mean(np.abs(errors / observed)))


def splits(inputs, target, tests, seed=0):
    x, y = inputs.to_numpy(float), target.to_numpy(float)
    return [Split(x[~test], y[~test], x[test], y[test], seed) for test in map(np.asarray, tests)]


def _shuffled(inputs, target, folds, seed):
    tests = (test for _, test in KFold(folds, shuffle=True, random_state=seed).split(target))
    return splits(inputs, target, [np.isin(np.arange(len(target)), test) for test in tests], seed)


def plant_table(name):
    return pd.read_csv(REAL_DATA / "plants" / f"{name}.csv")


def building_table(file):
    return (pd.read_excel if file.endswith(".xlsx") else pd.read_csv)(REAL_DATA / "buildings" / file)


def plant_cases():
    for plant in PLANTS:
        rows = plant_table(plant)
        for protocol in PROTOCOLS:
            tests = [rows[f"fold_{protocol}"] == fold for fold in range(5)]
            yield Case(f"{plant} {protocol}", "RMSE", splits(rows.iloc[:, 1:-3], rows.iloc[:, -3], tests))


def cambridge_table():
    rows = building_table("cambridge-monthly.csv")
    return rows.assign(year=rows["month"].str[:4].astype(int), month=rows["month"].str[5:].astype(int))


def building_cases():
    rows = building_table("enb2012.xlsx")
    for target in ["Y1", "Y2"]:
        yield Case(f"enb2012 {target}", "RMSE", _shuffled(rows.iloc[:, :8], rows[target], 5, 0))

    rows = building_table("campus-monthly.csv")
    inputs = rows[["mean_temp_c", "floor_area_m2", "non_vacation_share"]]
    repeats = [_shuffled(inputs, rows["kwh"], 10, seed) for seed in range(CAMPUS_SEEDS)]
    yield Case("campus", "MAPE", [split for repeat in repeats for split in repeat])

    rows = cambridge_table()
    inputs = pd.get_dummies(rows["building"]).assign(month=rows["month"])
    yield Case("cambridge", "MAPE", splits(inputs, rows["kwh"], [rows["year"] == 2017]))


def same_month_last_year():
    """The MAPE, in percent, of predicting each month of 2017 at Cambridge by the same month of 2016."""
    use = cambridge_table().pivot(index=["building", "month"], columns="year", values="kwh")
    return float(100 * (use[2016] / use[2017] - 1).abs().mean())
