"""`setpoints`."""

from dataclasses import asdict
from typing import Annotated

from typer import Option

from hvacbench.cli.console import progress_bar, show, write_document
from hvacbench.cli.options import ConfigFile, Data, Jobs, Json, OutFolder


def setpoints(
    config: ConfigFile,
    model: Annotated[str | None, Option(metavar="NAME", help="Use this model, not setpoints.model.")] = None,
    data: Data = None,
    out: OutFolder = None,
    jobs: Jobs = None,
    as_json: Json = False,
) -> None:
    """Write a reset table of the settings that use least power (default: results/NAME-setpoints)."""
    from hvacbench.config import load_config
    from hvacbench.experiment import files_read
    from hvacbench.report import cautions, setpoints_document
    from hvacbench.setpoints import advise_setpoints
    from hvacbench.storage import default_folder, require_inputs_kept

    settings = load_config(config, data)
    out = out or default_folder(settings.name, "-setpoints")
    require_inputs_kept(out, files_read(settings))
    with progress_bar("Fitting") as progress:
        found = advise_setpoints(settings, model, jobs=jobs, progress=progress)
    document = setpoints_document(found)
    summary = {
        **{name: getattr(found, name) for name in ("name", "model", "saving", "fraction", "rmse", "steps", "doubts")},
        "target": found.roles.target,
        "simulated": document.simulated,
        "conditions": list(map(asdict, found.conditions)),
        "rules": list(map(asdict, found.rules)),
        "rows": asdict(found.dataset.account),
        "findings": list(map(asdict, found.dataset.findings)),
        "cautions": cautions(found),
        "out": out,
    }
    write_document(document, out)
    show(document, summary, as_json)
