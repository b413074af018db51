"""Judge `setpoints` on the simulated plant's true power, which the advice never sees."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from harness import ROOT, publish, table

from hvacbench import advise_setpoints, load_config
from hvacbench.analysis.support import Support
from hvacbench.plant import plant_state, simulate_chiller, true_operation
from hvacbench.setpoints.plant import NEAR
from hvacbench.setpoints.search import SEEN_SHARE

SETTINGS = ["chw_supply_c", "chw_flow_m3_h", "cw_supply_c", "cw_flow_m3_h"]
WIDE_FLOWS = {"chw_flow_m3_h": (8, 42), "cw_flow_m3_h": (12, 62)}
GRID_POINTS = 30_000
EXAMPLE = load_config(ROOT / "configs" / "chiller.yaml").resolved()
NARROW = EXAMPLE["setpoints"]["controls"]
WIDE = {name: {"min": low, "max": high, "step": 0.5} for name, (low, high) in WIDE_FLOWS.items()}
CASES = {"Zhu's ranges": (False, NARROW), "Wide flows": (True, NARROW | WIDE), "Wide flows, flows only": (True, WIDE)}


def logs(seed, wide):
    """The true operation and the sensors' log of it. With `wide`, the same operators move the flows much further."""
    truth, log = true_operation(seed=seed), simulate_chiller(seed=seed)
    if not wide:
        return truth, log
    moved = truth.assign(
        **{name: np.interp(truth[name], (truth[name].min(), truth[name].max()), to) for name, to in WIDE_FLOWS.items()}
    )
    state = plant_state(moved["load_kw"], *(moved[name] for name in SETTINGS))
    moved = moved.assign(chw_return_c=state.chw_return_c, cw_return_c=state.cw_return_c, total_kw=state.total_kw)
    for name in EXAMPLE["data"]["inputs"] + ["total_kw"]:  # Each sensor keeps its errors.
        log[name] = (
            log[name] + moved[name] - truth[name] if name.endswith("_c") else log[name] * moved[name] / truth[name]
        )
    return moved, log


def true_power(rows, settings):
    """Mean true power of these rows at each of the settings."""
    values = [np.asarray(settings[name])[..., None] if name in settings else rows[name].to_numpy() for name in SETTINGS]
    return plant_state(rows["load_kw"].to_numpy(), *values).total_kw.mean(axis=-1)


def box_of(log, controls):
    """Each control's logged range, cut to its limits."""
    return {
        name: tuple(np.clip([log[name].min(), log[name].max()], c["min"], c["max"])) for name, c in controls.items()
    }


def cheapest_first(rows, box):
    """A full grid over the box, in order of true power on a few rows spread over the load."""
    axes = [np.linspace(low, high, min(round(GRID_POINTS ** (1 / len(box))), 60)) for low, high in box.values()]
    grid = pd.DataFrame(dict(zip(box, (axis.ravel() for axis in np.meshgrid(*axes)), strict=True)))
    few = rows.sort_values("load_kw").iloc[np.linspace(0, len(rows) - 1, 7).astype(int)[1::2]]
    return grid.iloc[np.argsort(true_power(few, grid))]


def first_seen(grid, logged, support):
    """The first settings that leave the rows within observed operation, or None."""
    loads = np.quantile(logged["load_kw"], np.linspace(0.025, 0.975, 20))
    for first in range(0, len(grid), 100):
        part = grid[first : first + 100]
        points = np.column_stack([np.tile(loads, len(part)), np.repeat(part.to_numpy(), len(loads), axis=0)])
        seen = (support.distance(points).reshape(len(part), -1) <= NEAR).mean(axis=1) >= SEEN_SHARE
        if seen.any():
            return part[seen].iloc[0]
    return None


def judge(seed, wide, controls, model, folder):
    """One record per condition. Savings are true kW times rows."""
    truth, log = logs(seed, wide)
    log.to_csv(path := folder / "log.csv", index=False)
    config = EXAMPLE | {"setpoints": EXAMPLE["setpoints"] | {"controls": controls}, "validation": {"seed": seed}}
    found = advise_setpoints(load_config(config, path), model, jobs=1)
    support = Support.of(log[["load_kw", *controls]].to_numpy())
    plain = box_of(log, controls)
    for advice in found.conditions:
        inside = log["load_kw"].between(*advice.condition["load_kw"], inclusive="left")
        rows, same = truth[inside], None
        now = rows["total_kw"].mean()
        if len(advice.allowed) == len(controls):
            same = first_seen(cheapest_first(rows, advice.allowed), log[inside], support)
        best = cheapest_first(rows, plain).iloc[0]
        local = cheapest_first(rows, box_of(log[inside], controls)).iloc[0]
        advised = true_power(rows, advice.advised) if advice.advised else now
        yield {
            "seed": seed,
            "advised": advice.advised is not None,
            "rises": not advised <= now,  # So does a setting at which the plant cannot run.
            "interior": all(plain[name][0] < best[name] < plain[name][1] for name in WIDE_FLOWS),
            "now": now * len(rows),
            "predicted": advice.saving * len(rows),
            "saved": (now - advised) * len(rows),
            "same": 0 if same is None else max(now - true_power(rows, same), 0) * len(rows),
            "local": max(now - true_power(rows, local), 0) * len(rows),
            "plain": max(now - true_power(rows, best), 0) * len(rows),
        }


def summary(records):
    seeds, total = records.groupby("seed").sum(), records.sum()

    def share(bounds):
        return f"{total['saved'] / total[bounds]:.0%} ({(seeds['saved'] / seeds[bounds]).min():.0%})"

    return [
        f"{records['interior'].mean():.0%}",
        f"{total['advised']:.0f} of {len(records)}",
        f"{total['rises']:.0f} ({total['rises'] / max(total['advised'], 1):.1%})",
        share("same"),
        share("local"),
        share("plain"),
        f"{total['saved'] / total['now']:.1%}",
        f"{total['predicted'] / total['now']:.1%}",
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--model", default="ensemble")
    options = parser.parse_args()
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for case, (wide, controls) in CASES.items():
            trials = (judge(seed, wide, controls, options.model, Path(folder)) for seed in range(options.seeds))
            rows.append([case, *summary(pd.DataFrame([record for trial in trials for record in trial]))])
    header = ["Simulated log", "Both best flows interior", "Conditions advised", "True power rises"]
    header += ["Share, same bounds", "Share, box at that load", "Share, plain box", "True saving", "Predicted saving"]
    chilled, condenser = (f"{low} to {high}" for low, high in WIDE_FLOWS.values())
    publish(
        "setpoints",
        "Setpoint advice, judged on the simulated plant's true power",
        f"All data here is simulated: {options.seeds} logs of 1,050 hourly rows for each case, with noisy sensors. "
        f"The model is `{options.model}` and the config is configs/chiller.yaml. Each condition's advice is applied "
        "to the true load of its rows. The targets are 80% of the saving attainable within the same bounds, and a rise "
        "in true power at under 5% of the advised conditions.",
        table(header, rows),
        "A share is the true saving over the attainable saving, summed over conditions and logs, with the worst log "
        "in brackets. A condition without advice saves nothing and still counts. The attainable saving comes from a "
        "full grid on the true plant, with one setting for each condition. **Same bounds** are the advice's own: the "
        "limits, the range logged at that condition, and no unseen combination. The two boxes drop the last test. The "
        "**box at that load** is the limits and each control's lowest and highest reading at that condition. The "
        "**plain box** is the limits and the whole log's range, so it includes settings never seen at that load.",
        "Zhu's ranges are an easy test: the flows move by about a tenth, and the best settings are usually a corner. "
        f"The wide logs move the chilled flow from {chilled} m³/h and the condenser flow from "
        f"{condenser} m³/h, where pumps trade against the compressor. With flows only, the "
        "temperatures stay as logged, so the whole saving must come from finding that balance.",
    )


if __name__ == "__main__":
    main()
