"""Rewrite the simulated tables beside this file: python data/generate.py"""

from pathlib import Path

from hvacbench.common import replacing
from hvacbench.plant import planned_building, simulate_buildings, simulate_chiller, simulate_meter


def write_tables(folder: Path) -> None:
    """Each table is rounded as a logger or a bill would give it."""
    tables = {
        "chiller.csv": simulate_chiller(),
        "building.csv": simulate_buildings().round({"mean_temp_c": 1, "kwh": 0}).astype({"kwh": int}),
        "planned-building.csv": planned_building().round({"mean_temp_c": 1}),
        "retrofit.csv": simulate_meter(saving=0.1).assign(source="simulated"),
    }
    for name, table in tables.items():
        with replacing(folder / name) as scratch:
            table.to_csv(scratch, index=False, float_format="%.2f", encoding="utf-8", lineterminator="\n")


if __name__ == "__main__":
    write_tables(Path(__file__).parent)
