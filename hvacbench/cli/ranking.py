"""`sensitivity` and `grey-relation`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from hvacbench.cli.console import progress_bar, show, write_document
from hvacbench.cli.options import Data, Jobs, Json, OutFolder
from hvacbench.common import example_config

if TYPE_CHECKING:
    from hvacbench.config import Config


def _protect_inputs(out: Path, source: "Config | Path", data: str | None) -> None:
    """`source` is a config or a saved model's file."""
    from hvacbench.config import FileSettings
    from hvacbench.experiment import files_read
    from hvacbench.storage import require_inputs_kept

    if isinstance(source, Path):
        require_inputs_kept(out, [source, *(files_read(FileSettings(path=data)) if data else ())])
    else:
        require_inputs_kept(out, files_read(source))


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
    from hvacbench.config import load_config
    from hvacbench.storage import is_model_file

    source = source or example_config("chiller")
    checked = source if is_model_file(source) else load_config(source, data)  # Before the heavy libraries load.

    from hvacbench.experiment import sensitivity
    from hvacbench.report import sensitivity_document

    if out:
        _protect_inputs(out, checked, data)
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

    settings = load_config(config or example_config("building"), data)  # Before the heavy libraries load.

    from hvacbench.experiment import grey_relation
    from hvacbench.report import grey_document

    if out:
        _protect_inputs(out, settings, data)
    found = grey_relation(settings)
    document = grey_document(found)
    if out:
        write_document(document, out)
    details = {name: getattr(found, name) for name in ("normalisation", "resolution", "simulated", "notes", "table")}
    show(document, {"grades": found.grades, **details}, as_json)
