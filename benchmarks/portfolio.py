"""One config split into the 52 Cambridge buildings."""

import json
import sys
import tempfile
from pathlib import Path

from harness import REAL_DATA, measure, publish, table

CONFIG = {
    "data": {"path": "cambridge-monthly.csv", "target": "kwh", "time": "month"}
    | {"inputs": ["mean_temp_c", "non_vacation_share"]},
    "models": ["linear", "svm", "cart", "ann", "ensemble"],
    "validation": {"protocols": ["blocked"], "blocks": 6},
}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "cambridge.yaml").write_text(json.dumps(CONFIG), encoding="utf-8")
        options = ["--split-by", "building", "--data", REAL_DATA / "buildings" / "cambridge-monthly.csv", "--json"]
        cost = measure(sys.executable, "-m", "hvacbench", "run", "cambridge.yaml", *options, cwd=folder)
    league = json.loads(cost.output)
    sites = [[site[key] for key in ("site", "rows", "recommended", "cvrmse", "r2")] for site in league["sites"]]
    publish(
        "portfolio",
        "A portfolio of Cambridge buildings",
        "Monthly electricity from the Cambridge Estates archive (Langtry and Choudhary, doi:10.5281/zenodo.10955332). "
        f"`hvacbench run cambridge.yaml --split-by building` makes {len(sites)} sites, each with its own report.",
        "```yaml\n" + "\n".join(f"{key}: {json.dumps(value)}" for key, value in CONFIG.items()) + "\n```",
        table(
            ["Model", "Sites", "Best at", "Mean rank", "RMSE against the best"],
            [list(m.values()) for m in league["models"]],
        ),
        "A negative R² says that temperature and term dates do not explain that building's use in unseen half-years.",
        table(["Site", "Rows", "Use", "CV(RMSE), %", "R²"], sites),
    )
