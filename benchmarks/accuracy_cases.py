"""The measured tables and the splits on which accuracy.py compares models."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from harness import REAL_DATA
from sklearn.model_selection import KFold

from hvacbench.models import Context, Sensor, make_model

PROTOCOLS = ("shuffled", "blocked")
CAMPUS_SEEDS = 10
_WATER = {role: f"{role}_c" for role in ("chw_supply", "chw_return", "cw_supply", "cw_return")} | {"load": "load_kw"}
PLANT_ROLES = {
    "ibal": _WATER,
    "esb": _WATER,
    "singapore": {"load": "load_rt", "cw_supply": "cw_temp_c", "outdoor": "outdoor_f"},
}
UNITS = {"load_rt": "ton", "outdoor_f": "°F"}
CONVERSIONS = {None: (1.0, 0.0), "ton": (3.51685, 0.0), "°F": (1 / 1.8, -32 / 1.8)}


@dataclass(frozen=True)
class Table:
    """Inputs and a target, with what a config would say of them. A role's column is in kW or °C unless `units` says."""

    name: str
    inputs: pd.DataFrame
    target: pd.Series
    roles: dict[str, str] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    meter: str | None = None
    time: pd.Series | None = None

    def context(self):
        columns = list(self.inputs)
        roles = {
            role: Sensor(columns.index(name), *CONVERSIONS[self.units.get(name)]) for role, name in self.roles.items()
        }
        meters = tuple(at for at, name in enumerate(columns) if name.startswith(f"{self.meter}="))
        times = None if self.time is None else (self.time - self.time.min()).dt.total_seconds().to_numpy()
        return Context(roles, 1.0, meters, times)

    def case(self, group, tests, way="", metric="RMSE", seeds=None):
        tests = [np.asarray(test) for test in tests]
        return Case(f"{self.name} {way}".strip(), group, metric, self, tests, seeds or [0] * len(tests))


@dataclass(frozen=True)
class Case:
    """A table, and for each split its test rows and the model's seed."""

    name: str
    group: str
    metric: str
    table: Table
    tests: list[np.ndarray]
    seeds: list[int]

    def splits(self):
        """The training inputs and target, and the test inputs, of each split."""
        x, y = self.table.inputs.to_numpy(float), self.table.target.to_numpy(float)
        return [(x[~test], y[~test], x[test]) for test in self.tests]

    def error(self, name, seed=0, roles=True):
        """The score of one of our models, told what a config would tell it."""
        context, predictions = self.table.context(), []
        context = context if roles else replace(context, roles={})
        for (x, y, tested), test, own_seed in zip(self.splits(), self.tests, self.seeds, strict=True):
            model = make_model(name)
            if "random_state" in model.get_params():
                model.set_params(random_state=own_seed + seed)
            predictions.append(model.fit(x, y, context=context.of_rows(~test)).predict(tested))
        return self.score(predictions)

    def score(self, predictions):
        """RMSE, or MAPE in percent, pooled over the splits."""
        observed = np.concatenate([self.table.target.to_numpy(float)[test] for test in self.tests])
        errors = np.concatenate(predictions) - observed
        return float(np.sqrt(np.mean(errors**2)) if self.metric == "RMSE" else 100 * np.mean(np.abs(errors / observed)))


def _shuffled(rows, folds, seed):
    return [
        np.isin(np.arange(len(rows)), test) for _, test in KFold(folds, shuffle=True, random_state=seed).split(rows)
    ]


def plant_table(name):
    return pd.read_csv(REAL_DATA / "plants" / f"{name}.csv")


def plant(name):
    rows = plant_table(name)
    return Table(name, rows.iloc[:, 1:-3], rows.iloc[:, -3], PLANT_ROLES[name], UNITS)


def building_table(file):
    return (pd.read_excel if file.endswith(".xlsx") else pd.read_csv)(REAL_DATA / "buildings" / file)


def plant_cases():
    for name in PLANT_ROLES:
        for protocol in PROTOCOLS:
            folds = plant_table(name)[f"fold_{protocol}"]
            yield plant(name).case(protocol, [folds == fold for fold in range(5)], protocol)


def beyond_tests(table):
    """Test rows outside the training rows: a fifth at either end of the load, the hottest fifth, or the last 85%."""
    load, condenser = (table.inputs[table.roles.get(role) or table.roles["outdoor"]] for role in ("load", "cw_supply"))
    return {
        "high load": load > load.quantile(0.8),
        "low load": load < load.quantile(0.2),
        "hot": condenser > condenser.quantile(0.8),
        "short log": np.arange(len(load)) >= 0.15 * len(load),
    }


def beyond_cases():
    for table in map(plant, PLANT_ROLES):
        yield from (table.case("beyond", [test], way) for way, test in beyond_tests(table).items())


def cambridge_table():
    rows = building_table("cambridge-monthly.csv")
    time = pd.to_datetime(rows["month"])
    return rows.assign(time=time, year=time.dt.year, month=time.dt.month)


def building_cases():
    rows = building_table("enb2012.xlsx")
    for target in ["Y1", "Y2"]:
        yield Table(f"enb2012 {target}", rows.iloc[:, :8], rows[target]).case("buildings", _shuffled(rows, 5, 0))

    rows = building_table("campus-monthly.csv")
    table = Table("campus", rows[["mean_temp_c", "floor_area_m2", "non_vacation_share"]], rows["kwh"])
    tests = [test for seed in range(CAMPUS_SEEDS) for test in _shuffled(rows, 10, seed)]
    yield table.case("buildings", tests, metric="MAPE", seeds=[number // 10 for number in range(len(tests))])

    rows = cambridge_table()
    inputs = pd.get_dummies(rows[["building"]], prefix_sep="=").assign(month=rows["month"])
    table = Table("cambridge", inputs, rows["kwh"], meter="building", time=rows["time"])
    yield table.case("buildings", [rows["year"] == 2017], metric="MAPE")


def same_month_last_year():
    """The MAPE, in percent, of predicting each month of 2017 at Cambridge by the same month of 2016."""
    use = cambridge_table().pivot(index=["building", "month"], columns="year", values="kwh")
    return float(100 * (use[2016] / use[2017] - 1).abs().mean())
