"""What each part of the ensemble adds: its error with that part taken out, on splits that accuracy.py does not use."""

from statistics import geometric_mean
from unittest.mock import patch

import numpy as np
import pandas as pd
from accuracy import SOURCES
from accuracy_cases import Case, building_table, cambridge_table, plant_table, splits
from harness import REAL_DATA, publish, table

from hvacbench import make_model
from hvacbench.analysis.splits import shuffled_folds
from hvacbench.models.ensemble.frame import Frame
from hvacbench.plant import simulate_chiller

SEED = 77
PLANTS = ("Plants, shuffled", "Chillers, blocked", "Noisy plant, blocked", "Boiler, blocked")
NOISY_INPUTS = ["oa_temp_sim", "oa_w_sim", "sl_f", "pump3_out_rtd", "pump4_out_rtd", "oau_rh"]
SMALL = ("Small monthly tables",)
CAMBRIDGE = ("Cambridge, forward", "Cambridge, shuffled")
EVERYWHERE = (*PLANTS, "Hourly school", "enb2012")

# What is taken out: a name within hvacbench.models.ensemble, its replacement, and the groups to measure.
ABLATIONS = {
    "all trees": ("stacked", lambda *_: (1.0, None), EVERYWHERE),
    "direct trees": ("stacking.MOST_DIRECT", 0.0, EVERYWHERE[:-1]),
    "boosted trees": ("stacking.MOST_BOOSTED_ROWS", 0, ("enb2012", *CAMBRIDGE)),
    "whitened inputs": (
        "frame.Frame.views",
        lambda frame, x, views=Frame.views: (views(frame, x)[0],) * 2,
        EVERYWHERE[:-1],
    ),
    "levelling off beyond the range": ("frame.REACH", 1e6, PLANTS[1:]),
    "Huber's weights": ("committee.HUBER_LIMIT", 1e6, (*PLANTS, "Plant with glitches")),
    "drift removal": ("committee.DRIFT_SHARE", 0.0, EVERYWHERE[:-1]),
    "glitch removal": ("glitches", lambda residuals: np.zeros(len(residuals), bool), (*PLANTS, "Plant with glitches")),
    "the Gaussian process": ("SMALL_TABLE", 0, SMALL),
    "ranks in the Gaussian process": ("process.RANK_SHARE", 0.0, SMALL),
    "the logarithm": ("training_set._varies_in_proportion", lambda _: False, SMALL),
    "each series' latest level": ("series.RECENT_SHARE", 1.0, CAMBRIDGE),
}
METHOD = """Each figure is the error without the part, divided by the error of the whole ensemble, as a geometric mean
over a group's tables. Above 1, the part helps. A blank was not measured. There is one seed, and on blocked folds
another seed can move a figure by a few percent, or on the boiler by tens of percent. \
All of these tables were used to design the ensemble.

| Group | Tables and splits | Error |
| --- | --- | --- |
| Chillers | `ibal` and `esb`, each also with fewer inputs; four equal blocks | RMSE |
| Noisy plant | all of the IBAL laboratory's power, from weather and loop readings but not its load; \
four blocks | RMSE |
| Boiler | a boiler plant's firing rate, from its temperatures and flow; four blocks | RMSE |
| Plants | those six tables; two of five shuffled folds | RMSE |
| Hourly school | temperature, hour, weekday and calendar; every third week is tested (kW Labs nmecr) | RMSE |
| Plant with glitches | the simulated chiller, with every 40th training target set to 0 | RMSE |
| enb2012 | both targets, three of five shuffled folds | RMSE |
| Small monthly tables | `campus`, and four Cambridge buildings in 2015; eight shuffled folds | MAPE |
| Cambridge | building and month as inputs. Forward: time is reversed, and 2015 follows 2017 and 2016. Shuffled: two \
of five folds | MAPE |"""


def shuffled(rows, folds, used):
    numbers = shuffled_folds(len(rows), folds, np.random.default_rng(SEED))
    return [numbers == fold for fold in range(used)]


def noisy_plant():
    """Five-minute means of the IBAL laboratory's logs, while any chiller runs."""
    days = []
    for file in sorted((REAL_DATA / "ibal-raw").glob("*/*/*/data.csv")):
        minutes = pd.read_csv(file)
        minutes = minutes[NOISY_INPUTS].assign(total=minutes.filter(like="_power").sum(axis=1))
        steps = minutes.groupby(minutes.index // 5)
        days.append(steps.mean()[steps["total"].min() > 3000])
    return pd.concat(days)


def plant_cases():
    boiler = pd.read_csv(REAL_DATA / "exports" / "niagara-boiler-plant.csv")
    (ibal, ibal_kw), (esb, esb_kw) = (
        (rows.iloc[:, 1:-3], rows.iloc[:, -3]) for rows in map(plant_table, ["ibal", "esb"])
    )
    noisy = noisy_plant()
    chillers = [
        (ibal, ibal_kw),
        (esb, esb_kw),
        (ibal[["load_kw", "chw_supply_c", "cw_supply_c", "chw_flow_m3_h"]][::2], ibal_kw[::2]),
        (esb[["chw_return_c", "cw_return_c", "chw_flow_raw"]][::2], esb_kw[::2]),
    ]
    for group, inputs, target in [
        *((PLANTS[1], *chiller) for chiller in chillers),
        (PLANTS[2], noisy[NOISY_INPUTS], noisy["total"]),
        (PLANTS[3], boiler.filter(regex="HWS|HWR|Flow"), boiler.filter(like="FireRate").sum(axis=1)),
    ]:
        blocks = np.arange(len(target)) * 4 // len(target)
        yield Case(PLANTS[0], "RMSE", splits(inputs, target, shuffled(target, 5, 2)))
        yield Case(group, "RMSE", splits(inputs, target, [blocks == block for block in range(4)]))
    log = simulate_chiller(seed=SEED)
    tested = np.arange(len(log)) >= 800
    dropped = log["total_kw"].where(tested | (np.arange(len(log)) % 40 > 0), 0)
    yield Case("Plant with glitches", "RMSE", splits(log.iloc[:, 1:8], dropped, [tested]))


def school_case():
    use, weather, calendar = (
        building_table(f"school-{part}.csv") for part in ["hourly-kwh", "hourly-temp", "calendar"]
    )
    rows = use.merge(weather.drop_duplicates("time")).dropna()
    time = pd.to_datetime(rows["time"])
    flags = calendar.set_index("time").loc[rows["time"].str[:10]].set_axis(rows.index)
    inputs = flags.assign(temp=rows["temp"], hour=time.dt.hour, weekday=time.dt.day_of_week)
    return Case("Hourly school", "RMSE", splits(inputs, rows["eload"], [time.dt.day_of_year // 7 % 3 == 0]))


def building_cases():
    designs, cambridge = building_table("enb2012.xlsx"), cambridge_table()
    for target in ["Y1", "Y2"]:
        yield Case("enb2012", "RMSE", splits(designs.iloc[:, :8], designs[target], shuffled(designs, 5, 3)))
    for rows in [building_table("campus-monthly.csv"), cambridge[cambridge["year"] == 2015][:48]]:
        inputs = rows[["mean_temp_c", "floor_area_m2", "non_vacation_share"]]
        yield Case(SMALL[0], "MAPE", splits(inputs, rows["kwh"], shuffled(rows, 8, 8)))
    rows = cambridge[::-1]
    inputs = pd.get_dummies(rows["building"]).assign(month=rows["month"])
    for name, tests in zip(CAMBRIDGE, [[rows["year"] == 2015], shuffled(rows, 5, 2)], strict=True):
        yield Case(name, "MAPE", splits(inputs, rows["kwh"], tests))


def error(case):
    return case.score([make_model("ensemble").fit(split.x, split.y).predict(split.tested) for split in case.splits])


def main():
    cases = [*plant_cases(), school_case(), *building_cases()]
    groups, whole = list(dict.fromkeys(case.name for case in cases)), [error(case) for case in cases]
    rows = []
    for part, (name, value, affected) in ABLATIONS.items():
        with patch(f"hvacbench.models.ensemble.{name}", value):
            ratios = {
                group: geometric_mean(
                    error(case) / ours for case, ours in zip(cases, whole, strict=True) if case.name == group
                )
                for group in affected
            }
        rows.append([part, *(f"{ratios[group]:.3f}" if group in ratios else "" for group in groups)])
    publish("ablation", "What each part of the ensemble adds", table(["Without", *groups], rows), METHOD, SOURCES)


if __name__ == "__main__":
    main()
