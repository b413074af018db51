"""Store a run and a league in the current format. Run it when the format's number rises, and keep the older ones."""

import tempfile
from pathlib import Path

import hvacbench
from hvacbench.experiment.league import League, Standing
from hvacbench.plant import simulate_chiller
from hvacbench.storage.run_files import FORMAT

if __name__ == "__main__":
    folder = Path(__file__).parents[1] / "fixtures" / "runs" / f"format-{FORMAT}"
    (folder / "league").mkdir(parents=True)
    with tempfile.TemporaryDirectory() as scratch:
        simulate_chiller(rows=40).to_csv(log := Path(scratch, "chiller.csv"), index=False)
        data = {"path": str(log), "simulated": True, "time": "timestamp", "target": "total_kw"}
        config = {
            "name": "chiller",
            "data": data | {"inputs": ["load_kw", "cw_supply_c"]},
            "models": ["linear", {"ann": {"hidden": 2, "epochs": 5}}],
            "validation": {"folds": 3, "repeats": 1},
        }
        results = hvacbench.run(config, jobs=1)
    results.save(folder / "run")
    results.scores.to_csv(folder / "scores.csv", index=False)
    League([Standing.of("chiller", "", results), Standing("empty", error="too few rows")]).save(folder / "league")
