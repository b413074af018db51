"""Run both examples, and copy their summary tables here and one figure to the docs."""

import shutil
from pathlib import Path

import hvacbench
from hvacbench.storage import fit_cache

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
LARGEST_BYTES = 20_000  # Leaves out the chiller's row-by-row tables.

if __name__ == "__main__":
    for name in ("chiller", "building"):
        run = ROOT / "results" / name
        hvacbench.write_report(hvacbench.run(ROOT / "configs" / f"{name}.yaml", cache=fit_cache(run)), run)
        shutil.rmtree(HERE / name, ignore_errors=True)
        (HERE / name).mkdir()
        for table in run.glob("tables/*.csv"):
            if table.stat().st_size <= LARGEST_BYTES:
                shutil.copy(table, HERE / name)
    shutil.copy(ROOT / "results" / "chiller" / "figures" / "comparisons.png", ROOT / "docs" / "comparisons.png")
