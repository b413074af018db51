"""`savings`."""

from hvacbench.cli.console import show, write_document
from hvacbench.cli.options import ConfigFile, Data, Json, OutFolder


def savings(config: ConfigFile, out: OutFolder = None, data: Data = None, as_json: Json = False) -> None:
    """Estimate avoided energy, with a 90% band, and write the report (default: results/NAME-savings)."""
    from hvacbench.config import load_config
    from hvacbench.experiment import files_read
    from hvacbench.report import savings_document
    from hvacbench.savings import estimate_savings
    from hvacbench.storage import default_folder, require_inputs_kept

    settings = load_config(config, data)
    out = out or default_folder(settings.name, "-savings")
    require_inputs_kept(out, files_read(settings))
    found = estimate_savings(settings)
    document = savings_document(found)
    write_document(document, out)
    show(document, found.summary() | {"out": out}, as_json)
