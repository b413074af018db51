"""`sensitivity` and `grey-relation`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hvacbench.cli.console import progress_bar, show, write_document
from hvacbench.cli.options import Data, Jobs, Json, OutFolder
from hvacbench.examples import example_config


def sensitivity(
    config: Annotated[Path | None, Argument(metavar="[CONFIG]", help="Default: the simulated chiller.")] = None,
    model: Annotated[str, Option(metavar="NAME", help="A model's name, or its label in the config.")] = "jade-ann",
    seeds: Annotated[int, Option(min=1, max=1000, metavar="N", help="How many fits to take the spread over.")] = 10,
    data: Data = None,
    out: OutFolder = None,
    jobs: Jobs = None,
    as_json: Json = False,
) -> None:
    """Rank the inputs by a network's weights and by held-out permutation importance."""
    from hvacbench.config import load_config
    from hvacbench.experiment import sensitivity as workflow
    from hvacbench.report.ranking import sensitivity_document

    settings = load_config(config or example_config("chiller"), data)
    with progress_bar("Fitting") as progress:
        found = workflow.sensitivity(settings, model, seeds, jobs=jobs, progress=progress)
    document = sensitivity_document(found)
    if out:
        write_document(document, out)
    summary = {"model": found.model, "simulated": found.simulated, "method": found.method, "inputs": found.table}
    show(document, summary, as_json)


def grey_relation(
    config: Annotated[Path | None, Argument(metavar="[CONFIG]", help="Default: the simulated buildings.")] = None,
    data: Data = None,
    out: OutFolder = None,
    as_json: Json = False,
) -> None:
    """Rank the inputs by grey relational grade, beside the grade that chance would give."""
    from hvacbench.config import load_config
    from hvacbench.experiment import grey
    from hvacbench.report.ranking import grey_document

    found = grey.grey_relation(load_config(config or example_config("building"), data))
    document = grey_document(found)
    if out:
        write_document(document, out)
    details = {name: getattr(found, name) for name in ("normalisation", "resolution", "simulated", "notes", "table")}
    show(document, {"grades": found.grades, **details}, as_json)
