"""Write a small model file of each kind of predictor, in the current format, with the predictions that it gives.

    python tests/storage/make_fixtures.py

Run it when the format number rises, and add nothing to the folder of a released format but new kinds.
"""

import tempfile
from pathlib import Path
from unittest.mock import patch

import hvacbench
from hvacbench.plant import simulate_chiller
from hvacbench.storage.model_file import FORMAT

FOLDER = Path(__file__).resolve().parents[1] / "fixtures" / "saved" / f"format-{FORMAT}"
MODELS = ["linear", "ann", "svm", "cart", "ensemble", "towt"]
WITH_ROLES = {"gordon-ng": "gordon-ng", "doe2": "doe2", "ensemble-physical": "ensemble"}
DATA = {
    "time": "timestamp",
    "target": "total_kw",
    "inputs": ["load_kw", "cw_supply_c", "lift_k", "shift"],
    "derive": {"lift_k": "cw_supply_c - chw_supply_c"},
    "keep": "load_kw > 0",
    "resample": "1h",
    "simulated": True,
}


def store(name, file, stem, forecast=None, **data):
    config = {"name": "fixture", "data": DATA | {"path": str(file)} | data, "validation": {"folds": 3, "repeats": 1}}
    model = hvacbench.fit(config | {"forecast": forecast}, name, jobs=1)
    model.save(FOLDER / f"{stem}.model")
    hvacbench.predict(model, FOLDER / "rows.csv").iloc[:, -4:].to_csv(FOLDER / f"{stem}.csv", index=False)


def main():
    log = simulate_chiller(rows=72)[["timestamp", "load_kw", "chw_supply_c", "cw_supply_c", "total_kw", "source"]]
    log.insert(1, "shift", ["night", "day", "day"] * 24)
    log.loc[71, "load_kw"] = 400
    FOLDER.mkdir(parents=True, exist_ok=True)
    log[60:].to_csv(FOLDER / "rows.csv", index=False)
    with tempfile.TemporaryDirectory() as scratch:
        log[:60].to_csv(file := Path(scratch, "simulated.csv"), index=False)
        for name in MODELS:
            store(name, file, name)
        for stem, name in WITH_ROLES.items():
            store(name, file, stem, roles={"load": "load_kw", "cw_supply": "cw_supply_c"})
        store("linear", file, "forecast", {"horizon": "3h"})
        with patch("hvacbench.models.ensemble.training.SMALL_TABLE", 0):  # A large table's parts, in a small file.
            store("ensemble", file, "ensemble-networks")


if __name__ == "__main__":
    main()
