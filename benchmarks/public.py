"""The league of the public tables. Any file that has no copy among the measured data is downloaded."""

import json
import shutil
import sys
import tempfile
from hashlib import sha256
from pathlib import Path

from harness import REAL_DATA, ROOT, measure, publish, table


def league() -> dict:
    with tempfile.TemporaryDirectory() as cache:
        for file in filter(Path.is_file, (REAL_DATA / "published").rglob("*")):
            shutil.copyfile(file, Path(cache, sha256(file.read_bytes()).hexdigest()))
        command = [sys.executable, "-m", "hvacbench", "run", "configs/public/*.yaml", "--json"]
        return json.loads(measure(*command, cwd=ROOT, HVACBENCH_CACHE=cache).output)


if __name__ == "__main__":
    found = league()
    test, best = found["friedman"], found["models"][0]["model"]
    pairs = [pair for pair in found["comparisons"] if best in (pair["model"], pair["against"])]
    publish(
        "public",
        "The league of the public tables",
        f"`hvacbench run configs/public/*.yaml`: the default models on {len(found['sites'])} measured tables, whose "
        "configs give their credits and licences. Each is judged by its RMSE under its most trusted protocol. "
        "The last column is a geometric mean. The physical models run only where there are roles.",
        "These tables, or other records of the same campus, are among those that shaped `ensemble`. The six buildings "
        "share one campus and its weather, so the tests count them as stronger evidence than they are.",
        table(
            ["Model", "Tables", "Best at", "Mean rank", "RMSE against the best"],
            [list(model.values()) for model in found["models"]],
        ),
        f"Among the {len(test['mean_ranks'])} models that ran everywhere, Friedman's test gives p = {test['p']:.2g}. "
        f"Nemenyi's critical difference is {test['critical_difference']:.2f} ranks. "
        f"Wilcoxon's test of each pair with `{best}`, with Holm's adjustment for all pairs:",
        table(
            ["Model", "Against", "Tables", "Wins", "Median change in RMSE, %", "Adjusted p", "Finding"],
            [[p[key] for key in ("model", "against", "sites", "wins", "change", "p_holm", "outcome")] for p in pairs],
        ),
        "The order of the tables is one of predictability, not of efficiency.",
        table(
            ["Table", "Rows", "Protocol", "Use", "CV(RMSE), %", "R²"],
            [[s[key] for key in ("site", "rows", "protocol", "recommended", "cvrmse", "r2")] for s in found["sites"]],
        ),
    )
