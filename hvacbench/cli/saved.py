"""`fit`, `predict`, `update` and `export`."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from hvacbench.cli.console import print_json, progress_bar, say, show
from hvacbench.cli.options import ConfigFile, Data, Jobs, Json, as_typed
from hvacbench.common import InputError

if TYPE_CHECKING:
    from hvacbench.storage import SavedModel

ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A file that `fit` wrote.")]
InputFile = Annotated[Path, Argument(metavar="FILE", help="Rows with the model's inputs. No target is needed.")]
Prepare = Annotated[
    bool, Option("--prepare", help="First join, filter and resample the rows, as was done for training.")
]
OutModel = Annotated[Path, Option("--out", metavar="MODEL", help="The model file to write.")]
Settings = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Read FILE differently from the training file, as in date_order=dmy."),
]


def reading_of(settings: list[str] | None) -> dict[str, str | None]:
    for text in settings or ():
        if "=" not in text:
            raise InputError(f'--set: "{text}" has no value. Write it like sheet=Plan, or sheet= to clear it.')
        if not text.isprintable():
            raise InputError(f'--set: "{text}" is not readable text. Check the encoding of this terminal.')
    return {key: value or None for key, _, value in (text.partition("=") for text in settings or ())}


@contextmanager
def remedies_by_option() -> Iterator[None]:
    """The reader's remedies name a config's settings, and a saved model has no config to edit."""
    try:
        yield
    except InputError as error:
        from hvacbench.storage import READING_KEYS

        if (key := (error.setting or "").removeprefix("data.")) in READING_KEYS:
            raise InputError(f"{error} For a saved model, write that as --set {key}=VALUE.", error.setting) from error
        raise


def described(model: "SavedModel") -> dict[str, Any]:
    card = model.card
    return {"model": card.model.label, "target": card.data.target, "simulated": card.data.simulated}


def fit(
    config: ConfigFile,
    out: OutModel,
    model: Annotated[
        str | None, Option(metavar="NAME", help="A name, or a label in the config. Default: the recommended one.")
    ] = None,
    data: Data = None,
    jobs: Jobs = None,
    as_json: Json = False,
) -> None:
    """Validate a model, fit it on all rows and save it."""
    from hvacbench.config import load_config
    from hvacbench.deployment import fit
    from hvacbench.report import model_document
    from hvacbench.storage import default_folder, fit_cache, require_model_place

    settings = load_config(config, data)
    require_model_place(out)
    cache = fit_cache(default_folder(settings.name))
    with progress_bar("Validating") as progress:
        saved = fit(settings, model, jobs=jobs, cache=cache if cache.is_dir() else None, progress=progress)
    saved.save(out)
    details = {name: getattr(saved.card, name) for name in ("protocol", "scores", "notes")}
    summary = described(saved) | details | {"rows": len(saved.rows), "inputs": saved.ranges, "out": out}
    show(model_document(saved, recommended=model is None), summary, as_json)
    say(f"Saved {out}, with its training rows. Next: hvacbench predict {as_typed(out)} FILE --out predictions.csv")


def predict(
    model: ModelFile,
    file: InputFile,
    out: Annotated[Path, Option("--out", metavar="FILE.csv", help="The CSV file to write.")],
    prepare: Prepare = False,
    settings: Settings = None,
    force: Annotated[bool, Option("--force", help="Let --out replace a file that is no earlier prediction.")] = False,
    as_json: Json = False,
) -> None:
    """Add predicted, lower, upper (a 90% interval) and extrapolated to every row of a file."""
    from hvacbench.deployment import Prediction
    from hvacbench.report import prediction_document, write_csv_chunks

    prediction = Prediction(model, file, reading_of(settings), prepare)
    prediction.require_output_place(out, force)
    with remedies_by_option():
        write_csv_chunks(prediction.chunks(), out)
    summary = described(prediction.model) | asdict(prediction.tally) | {"out": out}
    show(prediction_document(prediction.model, prediction.tally), summary, as_json)
    say(f"Wrote {out}")


def update(
    model: ModelFile,
    file: Annotated[Path, Argument(metavar="FILE", help="New rows, with the inputs and the measured target.")],
    out: OutModel,
    settings: Settings = None,
    as_json: Json = False,
) -> None:
    """Report drift on new rows, learn from them, and keep the result if it does better on the last of them."""
    from hvacbench.deployment import update
    from hvacbench.report import update_document
    from hvacbench.storage import require_model_place

    require_model_place(out)
    with remedies_by_option():
        outcome = update(model, file, reading_of(settings))
    outcome.model.save(out)
    summary = described(outcome.model) | {
        "kept": outcome.kept,
        "changes": [asdict(change) for change in outcome.changes],
        "drift": outcome.drift and asdict(outcome.drift),
        "trial": outcome.trial and asdict(outcome.trial),
        **{name: getattr(outcome, name) for name in ("known_rows", "corrected_rows", "added_readings", "rejected")},
        "rows": asdict(outcome.dataset.account),
        "findings": [asdict(finding) for finding in outcome.dataset.findings],
        "out": out,
    }
    show(update_document(outcome), summary, as_json)
    say(f"Saved the {'updated' if outcome.kept else 'unchanged'} model as {out}")


def export(
    model: ModelFile,
    out: Annotated[Path, Option("--out", metavar="FILE", help="The file to write: .onnx, .xlsx or .idf.")],
    force: Annotated[bool, Option("--force", help="Let --out replace a file that is no earlier export.")] = False,
    as_json: Json = False,
) -> None:
    """Write a model as ONNX, as a workbook with live formulas, or as an EnergyPlus chiller."""
    from hvacbench.deployment import export

    written = export(model, out, force=force)
    if as_json:
        print_json({"out": out, "format": written.format, "notes": written.notes})
    for line in [*written.notes, f"Wrote {out}"]:
        say(line)
