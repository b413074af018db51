"""How often the 90% intervals hold on unseen stretches of each real plant, and how often rows are flagged."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from harness import REAL_DATA, publish, table

import hvacbench
from hvacbench.analysis.support import Support

PLANTS = {"ibal": {"group": "test_day"}, "esb": {"time": "time"}, "singapore": {"time": "time"}}
MODELS = ("ensemble", "ann", "linear")
CREDIT = (
    "Data: ibal is NIST's Intelligent Building Agents Laboratory (doi:10.18434/mds2-3058), esb is Vanderbilt's "
    "Engineering Science Building (GitHub hazrmard/EngineeringScienceBuilding), and singapore is Kaggle's "
    '"Chiller Energy Data".'
)
METHOD = """\
Each plant has five fixed, contiguous folds. `fit` gets four of them, and makes its intervals from its own ten blocked
folds within those. The fifth is then predicted. Coverage is pooled over the five; the target is 85-95% for `ensemble`,
the recommended model. Width is the median interval as a share of the mean target. The rule for widening was chosen with
these plants in view, so they are not an independent test of that choice."""
FLAGS = """\
The share of test rows that are flagged as extrapolated. Shuffled folds are ordinary new rows, so flags there are false
alarms. Blocked folds hold some truly new operation. Scrambled rows are the shuffled test rows with each input permuted
separately: every value is ordinary, and most combinations are not."""


def plant_rows(plant: str) -> pd.DataFrame:
    return pd.read_csv(REAL_DATA / "plants" / f"{plant}.csv")


def plant_config(plant: str, rows: pd.DataFrame, file: Path, seed: int = 0) -> dict:
    """Write the rows to `file`, and give a config for them that validates on blocked folds alone."""
    rows.to_csv(file, index=False)
    _, *inputs, target, _, _ = rows.columns
    data = {"path": str(file), "target": target, "inputs": inputs, **PLANTS[plant]}
    return {"data": data, "validation": {"protocols": ["blocked"], "seed": seed}}


def coverage(plant: str, model: str, file: Path) -> list[object]:
    rows, parts = plant_rows(plant), []
    for fold, test in rows.groupby("fold_blocked"):
        saved = hvacbench.fit(plant_config(plant, rows[rows["fold_blocked"] != fold], file), model, jobs=1)
        parts.append(saved.estimate(test))
    found, observed = pd.concat(parts).sort_index(), rows.iloc[:, -3]
    within, flagged = observed.between(found["lower"], found["upper"]), found["extrapolated"]
    worst, width = within.groupby(rows["fold_blocked"]).mean().min(), (found["upper"] - found["lower"]).median()
    shares = [within.mean(), worst, within[~flagged].mean(), within[flagged].mean(), width / observed.mean()]
    return [plant, model, *(f"{share:.1%}" for share in shares), "yes" if 0.85 <= shares[0] <= 0.95 else "NO"]


def flags(plant: str) -> list[object]:
    rows, rng = plant_rows(plant), np.random.default_rng(0)
    x = rows.iloc[:, 1:-3].to_numpy()

    def share(folds: pd.Series, change=lambda test: test) -> str:
        outside = [Support.of(x[folds != fold]).outside(change(x[folds == fold])) for fold in folds.unique()]
        return f"{np.concatenate(outside).mean():.1%}"

    scrambled = share(rows["fold_shuffled"], lambda test: rng.permuted(test, axis=0))
    return [plant, share(rows["fold_shuffled"]), share(rows["fold_blocked"]), scrambled]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        covered = [coverage(plant, model, Path(folder, "train.csv")) for model in MODELS for plant in PLANTS]
    header = ["Plant", "Model", "Coverage", "Worst fold", "Unflagged rows", "Flagged rows", "Width", "In 85-95%"]
    flagged = table(["Plant", "Shuffled folds", "Blocked folds", "Scrambled rows"], [flags(plant) for plant in PLANTS])
    parts = [METHOD, table(header, covered), "## Extrapolation flags", FLAGS, flagged, CREDIT]
    publish("intervals", "Prediction intervals on real plants", *parts)


if __name__ == "__main__":
    main()
