"""`check`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from hvacbench.cli.console import say, show
from hvacbench.cli.options import ConfigFile, Data, Json

if TYPE_CHECKING:
    from hvacbench.experiment import Checked

Export = Annotated[Path | None, Option(metavar="FILE.csv", help="Write the table that the models would see.")]


def summary_of(checked: "Checked") -> dict[str, Any]:
    dataset = checked.dataset
    return {
        "name": checked.name,
        "simulated": dataset.settings.simulated,
        "target": dataset.settings.target,
        "inputs": dataset.coding.inputs,
        "units": dataset.units,
        "kinds": {name: column.kind for name, column in dataset.columns.items()},
        "rows": asdict(dataset.account),
        "findings": [asdict(finding) for finding in dataset.findings],
        "splits": checked.splits,
        "notes": checked.notes,
    }


def check(config: ConfigFile, export: Export = None, data: Data = None, as_json: Json = False) -> None:
    """Account for every row, and point out what is wrong with the data."""
    import pyarrow

    from hvacbench.config import load_config
    from hvacbench.experiment import check, files_read
    from hvacbench.report import check_document, export_table
    from hvacbench.storage import require_not_read

    pyarrow.set_cpu_count(2)  # Arrow obeys the limit of one thread that is meant for fits, and none runs here.
    settings = load_config(config, data)
    if export:
        require_not_read(export, files_read(settings), "--export")
    checked = check(settings)
    if export:
        export_table(checked.dataset, export)
    show(check_document(checked), summary_of(checked) | {"export": export}, as_json)
    if export:
        say(f"Wrote {export}.")
