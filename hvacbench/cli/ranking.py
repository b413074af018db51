"""`sensitivity` and `grey-relation`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hvacbench.cli.console import progress_bar, show, write_document
from hvacbench.cli.options import Data, Jobs, Json, OutFolder
from hvacbench.common import example_config


def _protect_inputs(out: Path | None, source: Path, data: str | None) -> None:
    """`source` is a config or a saved model."""
    from hvacbench.config import FileSettings, load_config
    from hvacbench.experiment import files_read
    from hvacbench.storage import is_model_file, require_inputs_kept

    if out and is_model_file(source):
        require_inputs_kept(out, [source, *(files_read(FileSettings(path=data)) if data else ())])
    elif out:
        require_inputs_kept(out, files_read(load_config(source, data)))


def sensitivity(
    source: Annotated[
        Path | None,
        Argument(metavar="[CONFIG|MODEL]", help="A config or a saved model. Default: the simulated chiller."),
    ] = None,
    model: Annotated[
        str | None, Option(metavar="NAME", help="A name, or a label in the config. Default: jade-ann.")
    ] = None,
    seeds: Annotated[int | None, Option(min=1, max=1000, metavar="N", help="How many fits. Default: 10.")] = None,
    data: Data = None,
    out: OutFolder = None,
    jobs: Jobs = None,
    as_json: Json = False,
) -> None:
    """Rank the inputs by a network's weights and by permutation importance, and show each one's effect.

    A saved model is tested on the rows of --data, or else on its own training rows.
    """
    from hvacbench.experiment import sensitivity
    from hvacbench.report import sensitivity_document

    source = source or example_config("chiller")
    _protect_inputs(out, source, data)
    with progress_bar("Fitting") as progress:
        found = sensitivity(source, model, seeds, data=data, jobs=jobs, progress=progress)
    document = sensitivity_document(found)
    if out:
        write_document(document, out)
    summary = {name: getattr(found, name) for name in ("model", "simulated", "method", "held_out")}
    show(document, summary | {"inputs": found.table, "effects": found.effect_table}, as_json)


def grey_relation(
    config: Annotated[Path | None, Argument(metavar="[CONFIG]", help="Default: the simulated buildings.")] = None,
    data: Data = None,
    out: OutFolder = None,
    as_json: Json = False,
) -> None:
    """Rank the inputs by grey relational grade, beside the grade that chance would give."""
    from hvacbench.config import load_config
    from hvacbench.experiment import grey_relation
    from hvacbench.report import grey_document

    config = config or example_config("building")
    _protect_inputs(out, config, data)
    found = grey_relation(load_config(config, data))
    document = grey_document(found)
    if out:
        write_document(document, out)
    details = {name: getattr(found, name) for name in ("normalisation", "resolution", "simulated", "notes", "table")}
    show(document, {"grades": found.grades, **details}, as_json)
