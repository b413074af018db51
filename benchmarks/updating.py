"""Each real plant replayed in order: a frozen model, an updated one and one fitted afresh each time."""

import tempfile
import time
from collections import Counter
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

import numpy as np
from harness import publish, table
from intervals import CREDIT, PLANTS, plant_config, plant_rows

import hvacbench
from hvacbench.deployment.fitting import fitted
from hvacbench.models import Context

MODELS = ("ensemble", "ann")
SEEDS = (0, 1, 2)
EDGES = np.linspace(0.3, 1, 8)
METHOD = """\
A model is fitted on the first 30% of each log, and the rest arrives in seven equal batches. (ibal has no dates, so its
test days come in the file's order.) Each batch is predicted before any model has seen it. Then `update` gets the log
so far, and a model is also fitted on it afresh. RMSE and coverage are pooled over three seeds and the last six batches,
since all three models are the same for the first. Coverage is that of the frozen and the updated model's 90% intervals.
The length of `update`'s trial, and how long the ensemble trains on, were chosen with these plants in view.

The target is an RMSE within 5% of the refit's, at a fifth of its cost."""
TIMES = """\
CPU seconds on one core for the six steps of one replay, with the code already compiled.

- **Update** is all of `update`: reading, scoring, both trainings, and the new ranges and intervals.
- **Refit** is all of `fit --model`: reading, ten blocked folds for its intervals, and the final training.
- **Bare** is that final training alone, which gives neither intervals nor a check on later rows."""


@contextmanager
def timed(seconds: Counter, name: str):
    start = time.process_time()
    yield
    seconds[name] += time.process_time() - start


def replay(plant: str, model: str, seed: int, file: Path) -> Counter:
    """Sums over one replay: squared errors, covered rows, kept updates and seconds."""
    rows, sums = plant_rows(plant), Counter()
    first, *ends = (EDGES * len(rows)).round().astype(int)
    frozen = updated = hvacbench.fit(plant_config(plant, rows[:first], file, seed), model, jobs=1)
    x, y = frozen.coding.features(rows), rows[frozen.card.data.target]
    for seen, end in pairwise(ends):
        config = plant_config(plant, rows[:seen], file, seed)
        with timed(sums, "update"):
            outcome = hvacbench.update(updated, file)
        with timed(sums, "bare"):
            refitted = fitted(frozen.card.model, seed, x[:seen], y[:seen], Context())
        if seed == SEEDS[0]:  # It ends in the same model as the bare fit, so it is run only for its time.
            with timed(sums, "refit"):
                hvacbench.fit(config, model, jobs=1)
        updated, observed = outcome.model, y[seen:end]
        sums.update(rows=end - seen, steps=1, kept=outcome.kept)
        sums["refitted"] += np.square(observed - refitted.predict(x[seen:end])).sum()
        for name, saved in {"frozen": frozen, "updated": updated}.items():
            found = saved.estimate(rows[seen:end])
            sums[name] += np.square(observed - found["predicted"]).sum()
            sums[f"{name} covered"] += observed.between(found["lower"], found["upper"]).sum()
    return sums


def change(sums: Counter) -> str:
    return f"{np.sqrt(sums['updated'] / sums['refitted']) - 1:+.1%}"


def error_cells(replays: list[Counter]) -> list[object]:
    sums = sum(replays, Counter())
    errors = [np.sqrt(sums[name] / sums["rows"]) for name in ("frozen", "updated", "refitted")]
    covered = " / ".join(f"{sums[f'{name} covered'] / sums['rows']:.0%}" for name in ("frozen", "updated"))
    return [*errors, change(sums), ", ".join(map(change, replays)), f"{sums['kept']} of {sums['steps']}", covered]


def cost_cells(replays: list[Counter]) -> list[object]:
    update, refit, bare = (replays[0][name] for name in ("update", "refit", "bare"))
    return [update, refit, bare, update / refit, update / bare]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        file, cases = Path(folder, "log.csv"), [(plant, model) for model in MODELS for plant in PLANTS]
        replays = {case: [replay(*case, seed, file) for seed in SEEDS] for case in cases}
    errors = table(
        ["Plant", "Model", "Frozen", "Updated", "Refitted", "Against refitted", "By seed", "Kept", "Coverage"],
        [[*case, *error_cells(own)] for case, own in replays.items()],
    )
    costs = table(
        ["Plant", "Model", "Update", "Refit", "Bare", "Update / refit", "Update / bare"],
        [[*case, *cost_cells(own)] for case, own in replays.items()],
    )
    title = "Updating against refitting on real plants"
    publish("updating", title, METHOD, "## RMSE", errors, "## Time", TIMES, costs, CREDIT)


if __name__ == "__main__":
    main()
