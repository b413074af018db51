"""`diagnose`."""

from hvacbench.cli.console import show, write_document
from hvacbench.cli.options import ConfigFile, Data, Json, OutFolder


def diagnose(config: ConfigFile, out: OutFolder = None, data: Data = None, as_json: Json = False) -> None:
    """Date changes in use, compare machines and draw their efficiency (default: results/NAME-diagnose)."""
    from hvacbench import diagnosis
    from hvacbench.config import load_config
    from hvacbench.experiment import files_read
    from hvacbench.report import diagnosis_document
    from hvacbench.storage import default_folder, require_inputs_kept

    settings = load_config(config, data)
    out = out or default_folder(settings.name, "-diagnose")
    require_inputs_kept(out, files_read(settings))
    found = diagnosis.diagnose(settings)
    document = diagnosis_document(found)
    write_document(document, out)
    show(document, found.summary() | {"out": out}, as_json)
