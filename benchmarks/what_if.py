"""Judge `what-if` and `setpoints` on chillers simulated from EnergyPlus's curves, and the sign on the real plants."""

import argparse
from functools import partial

import numpy as np
import pandas as pd
from accuracy_cases import PLANT_ROLES, plant_table
from development_cases import between, rated_curves, rated_machines, wandering
from harness import publish, table

from hvacbench import advise_setpoints, fit, what_if
from hvacbench.plant.curves import biquadratic, doe2_kw

ROWS, HOURS_HELD, MOST_FOULING = 1500, 48, 0.1
OPERATORS = {
    "active": "Reset with load, and moved by hand",
    "schedule": "Reset with load only",
    "fixed": "Fixed; the reading droops under load",
    "drifting": "Drifts one way",
}
CHILLED, CONDENSER, IDLE = "chw_supply_c", "cw_supply_c", "bypass_pct"


def operation(machine, operator, rng):
    """The true operation, its power as a function of the rows, and the log that the sensors give."""
    wander, curves, rated_kw = partial(wandering, rng, ROWS), rated_curves(machine), machine["capacity_w"] / 1000

    def dial():
        turned = rng.random(ROWS) < 1 / HOURS_HELD
        return rng.uniform(-1, 1, ROWS)[np.maximum.accumulate(np.where(turned, np.arange(ROWS), 0))]

    weather, age = 0.8 * wander(60) + 0.9 * np.sin(np.arange(ROWS) * np.pi / 12), np.linspace(0, 1, ROWS)
    share = between(0.15, 0.95, 0.7 * weather + 0.7 * wander(5))
    busy, hidden = (share - share.mean()) / share.std(), wander(2)  # The load meter misses the hidden part.
    low, high = machine["eirft_xmin"], machine["eirft_xmax"] - 1  # So that 1 K more is within the curves.
    middle, reach = (low + high) / 2, min((high - low) / 2, 2)
    chilled = {
        "active": middle + reach * (0.7 * dial() - 0.2 * busy),
        "schedule": middle - reach * 0.4 * busy,
        "fixed": middle + 0.1 * busy + 0.25 * hidden,
        "drifting": middle + reach * (2 * age - 1) * rng.choice([-1, 1]),
    }[operator].clip(low, high)
    condenser = between(machine["eirft_ymin"], machine["eirft_ymax"] - 1, 0.8 * weather + 0.6 * wander(10))
    settings = np.linspace(low, high + 1, 20)  # The load must be met at any of them.
    capacity = np.min([biquadratic(curves.capft, x, condenser + y) for x in settings for y in (0, 1)], axis=0)
    load = rated_kw * np.minimum(share, 0.99 * capacity)
    fouling = 1 + rng.uniform(0, MOST_FOULING) * age
    truth = pd.DataFrame({"load_kw": load, CHILLED: chilled, CONDENSER: condenser, "fouling": fouling})

    def power(rows):
        conditions = (rows[name].to_numpy() for name in ("load_kw", CHILLED, CONDENSER))
        clean = doe2_kw(*conditions, rated_kw=rated_kw, rated_cop=machine["cop"], curves=curves)
        return clean * rows["fouling"].to_numpy()

    log = pd.DataFrame(
        {
            "time": pd.date_range("2023-06-01", periods=ROWS, freq="h"),
            "load_kw": load * (1 - 0.03 * hidden + rng.normal(0, 0.01, ROWS)),
            CHILLED: chilled + rng.normal(0, 0.1, ROWS),
            CONDENSER: condenser + rng.normal(0, 0.1, ROWS),
            IDLE: 50 + 20 * dial() + 6 * busy,
            "chiller_kw": power(truth) * (1 + 0.01 * wander(100) + rng.normal(0, 0.015, ROWS)),
        }
    )
    return truth, power, log


def config_of(log, target, **sections):
    """With no `data.roles`: they must be recognised."""
    data = {"path": log, "target": target, "inputs": [name for name in log if name not in ("time", target)]}
    validation = {"protocols": ["blocked"], "repeats": 1}
    return {"data": data | ({"time": "time"} if "time" in log else {}), "validation": validation, **sections}


def effects(truth, power, log, model):
    saved = fit(config_of(log, "chiller_kw"), model, jobs=1)
    for name in (CHILLED, CONDENSER):
        found = what_if(saved, log, {name: 1})
        true = power(truth.assign(**{name: truth[name] + 1})).sum() / power(truth).sum() - 1
        assert np.isfinite(true)
        yield {
            "column": name,
            "told": found.shifts[0].basis == "log",
            "sign": found.fraction * true > 0,
            "lawful": (true < 0) == (name == CHILLED),
            "covered": found.lower <= true <= found.upper,
            "error": abs(found.fraction - true),
            "reach": (found.upper - found.lower) / 2,
        }


def advice(truth, power, log, model, control):
    """True savings as shares of the energy: of the advice, and of the best setting in each condition's logged range."""
    section = {"controls": {control: [-20, 100]}}
    found = advise_setpoints(config_of(log, "chiller_kw", setpoints=section), model, jobs=1)
    advised, wasted, saved, attainable = 0, 0, 0.0, 0.0
    for own in found.conditions:
        rows = truth[log["load_kw"].between(*own.condition["load_kw"], inclusive="left")]

        def saving(setting, rows=rows):
            return (power(rows).sum() - power(rows.assign(**{control: setting})).sum()) / power(truth).sum()

        if control in truth:
            attainable += max(0, *map(saving, np.linspace(rows[control].min(), rows[control].max(), 15)))
        if own.advised:
            gain = saving(own.advised[control])
            advised, wasted, saved = advised + 1, wasted + (not gain > 0), saved + gain
    record = {"advised": advised, "wasted": wasted, "saved": saved, "attainable": attainable}
    return record | {"column": control, "claimed": found.fraction, "in vain": advised > 0 and not saved > 0}


def effect_row(title, rows):
    shares = [f"{rows[name].mean():.1%}" for name in ("told", "sign", "lawful", "covered")]
    return [title, len(rows), *shares, f"{rows['error'].median():.2%}", f"{rows['reach'].median():.2%}"]


def advice_row(title, rows):
    total = rows.drop(columns=["column", "operator"]).sum()
    return [
        title,
        f"{(rows['advised'] > 0).sum()} of {len(rows)}",
        f"{rows['in vain'].mean():.1%}",
        f"{total['wasted']:.0f} of {total['advised']:.0f}",
        *(f"{rows[name].mean():.2%}" for name in ("claimed", "saved", "attainable")),
        f"{total['saved'] / total['attainable']:.0%}" if total["attainable"] else "",
    ]


def real_plants():
    for name, roles in PLANT_ROLES.items():
        log = plant_table(name).drop(columns=["fold_shuffled", "fold_blocked", "test_day"], errors="ignore")
        config = config_of(log, log.columns[-1])
        config["data"]["roles"] = roles
        saved = fit(config, "ensemble", jobs=1)
        for column in (roles[role] for role in ("chw_supply", "cw_supply") if role in roles):
            found = what_if(saved, log, {column: 1})
            basis = f"physics: it {doubt}" if (doubt := found.shifts[0].doubt) else "the log"
            yield [name, column, f"{found.fraction:+.1%}", f"{found.lower:+.1%} to {found.upper:+.1%}", basis]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--machines", type=int, default=60)
    parser.add_argument("--seed", type=int, default=2)
    parser.add_argument("--model", default="linear")
    options = parser.parse_args()
    shifts, advised = [], []
    for number, machine in enumerate(rated_machines(options.machines, options.seed)):
        for place, operator in enumerate(OPERATORS):
            trial = *operation(machine, operator, np.random.default_rng([options.seed, number, place])), options.model
            shifts += [record | {"operator": operator} for record in effects(*trial)]
            controls = [CHILLED, IDLE] if operator == "active" else [CHILLED]
            advised += [advice(*trial, control) | {"operator": operator} for control in controls]
    shifts, advised = pd.DataFrame(shifts), pd.DataFrame(advised)

    def by_operator(records, row):
        chilled = records[records["column"] == CHILLED]
        return [row(title, chilled[chilled["operator"] == operator]) for operator, title in OPERATORS.items()]

    small = advised[(advised["operator"] == "active") & advised["attainable"].between(0.01, 0.03)]
    publish(
        "what-if",
        "`what-if` and `setpoints`, judged on chillers whose truth is known",
        f"The logs are simulated, from the curves of {options.machines} chillers in EnergyPlus's data sets, drawn at "
        f"random, half water-cooled and half air-cooled. Each has four logs of {ROWS:,} hours, one for each way of "
        f"running its chilled water. Fouling adds up to {MOST_FOULING:.0%} to the power. The load meter errs by 3%, "
        "the power meter by 1.5% and a slow 1%, and the thermometers by 0.1 K. No config has `data.roles`. The model "
        f"is `{options.model}`; it only weights the rows here. The design was tried on draws with seeds 0 and 1, and "
        "on the measured plants. The prior's centre and width suit these curves, which flatters answers from physics "
        "alone.",
        "## The effect of 1 K",
        table(
            [
                *("Chilled water", "Trials", "Answered from the log", "Right sign", "Curves have physics' sign"),
                *("90% band covers the truth", "Median error", "Median half-width"),
            ],
            [
                *by_operator(shifts, effect_row),
                effect_row("The condenser instead, in all four", shifts[shifts["column"] == CONDENSER]),
                effect_row("All", shifts),
            ],
        ),
        "The targets are the right sign in 95%, and a band that covers the truth in 85%. A few published curves have "
        "warmer chilled water cost power; those count as wrong signs.",
        "## Advice",
        table(
            [
                *(
                    "Chilled water",
                    "Logs advised",
                    "Logs advised in vain",
                    "Conditions advised in vain",
                ),
                *("Claimed saving", "True saving", "Attainable", "Share found"),
            ],
            [
                *by_operator(advised, advice_row),
                advice_row("The first, where 1% to 3% is attainable", small),
                advice_row(
                    "A valve instead, which moves likewise and does nothing", advised[advised["column"] == IDLE]
                ),
                advice_row("All", advised),
            ],
        ),
        "Advice is in vain if it saves nothing, and the target is at most 5%. "
        "Attainable is the best single setting for each "
        "condition, on the true machine, within the range that it ran in there. Only the first kind of log holds "
        "evidence of it.",
        "## The measured plants, 1 K warmer",
        table(["Plant", "Input", "Change", "90% band", "Rests on"], list(real_plants())),
        "The model is `ensemble`, with the plants' roles. Their true effects are not known.",
    )


if __name__ == "__main__":
    main()
