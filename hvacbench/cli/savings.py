"""`savings`."""

from hvacbench.cli.console import show, write_document
from hvacbench.cli.options import ConfigFile, Data, Json, OutFolder


def savings(config: ConfigFile, out: OutFolder = None, data: Data = None, as_json: Json = False) -> None:
    """Estimate avoided energy, with a 90% band, and write the report (default: results/NAME-savings)."""
    from hvacbench.report import savings_document
    from hvacbench.savings import estimate_savings
    from hvacbench.storage import default_folder

    found = estimate_savings(config, data)
    document, out = savings_document(found), out or default_folder(found.name, "-savings")
    write_document(document, out)
    show(document, found.summary() | {"out": out}, as_json)
