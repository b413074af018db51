"""`export`: a saved model as a file that another program runs."""

import os
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from importlib.util import find_spec
from pathlib import Path

from hvacbench import __version__
from hvacbench.common import InputError, listed, located, replacing
from hvacbench.deployment.exports.arithmetic import ARITHMETIC, FORMULAS
from hvacbench.deployment.exports.energyplus import chiller_notes, idf_bytes
from hvacbench.deployment.exports.spreadsheet import workbook_bytes
from hvacbench.models import MODEL_NAMES, Doe2Chiller, Forecast
from hvacbench.reading import calendar_name
from hvacbench.storage import ModelSource, SavedModel, load_model, require_file_place, require_not_read

# Suffix: the predictors that it takes, and those in words.
_FORMATS: dict[str, tuple[set[type], str]] = {
    ".onnx": (set(ARITHMETIC), "ensemble, linear, gordon-ng, doe2 and the networks"),
    ".xlsx": (set(FORMULAS), "linear, gordon-ng, doe2 and the networks"),
    ".idf": ({Doe2Chiller}, "only doe2"),
}
_CLOSING = f"hvacbench export, sha256 {'0' * 64}\n"
"""Every export ends so, with the checksum of all that comes before. One that was edited since is the user's own."""


@dataclass(frozen=True)
class Export:
    """What `export` wrote.

    Attributes
    ----------
    path : the file
    format : "onnx", "xlsx" or "idf"
    notes : what the file predicts, and what its user must supply or allow for. The file holds them too
    """

    path: Path
    format: str
    notes: tuple[str, ...]


def _sealed(content: bytes) -> bytes:
    body = content[:-65]
    return body + f"{sha256(body).hexdigest()}\n".encode()


def _require_place(out: Path, force: bool) -> None:
    require_file_place(out, "chiller.onnx")
    if force or not os.path.exists(out):  # noqa: PTH110  It never raises.
        return
    with suppress(OSError):
        if (content := out.read_bytes()) in (b"", _sealed(content)):
            return
    raise InputError(
        f"{out}: this is no earlier export, or was changed since, so it is kept. Choose another --out, or add --force.",
        "--out",
    )


def _require_pairing(model: SavedModel, suffix: str) -> None:
    name, predictor = model.card.model.name, model.predictor
    kind = type(predictor.model if isinstance(predictor, Forecast) else predictor)
    possible = [own for own, (kinds, _) in _FORMATS.items() if kind in kinds and name in MODEL_NAMES]
    if suffix not in possible:
        remedy = f"export this one to {' or '.join(possible)}" if possible else "use this one through `predict`"
        raise InputError(
            f"{name} cannot be exported to {suffix}, which takes {_FORMATS[suffix][1]}. "
            f"Fit such a model with --model, or {remedy}.",
            "--out",
        )


def _input_notes(model: SavedModel) -> list[str]:
    """What `predict` does to a file's rows, and an export leaves to its user."""
    data = model.card.data
    derived = [*data.derive.items(), *(data.resample.derive.items() if data.resample else ())]
    calendar = [name for name in data.inputs if calendar_name(name) and name not in dict(derived)]
    notes = ["Give the inputs in their training units. It gives no interval."]
    if derived:
        notes.append(f"Work out derived inputs first: {'; '.join(f'{name} = {text}' for name, text in derived)}.")
    if calendar:
        notes.append(
            f"Give {listed(calendar)} as in training. From a time stamp, weekday 0 is Monday and month 1 is January."
        )
    if model.card.schedule:
        notes.append(
            "A forecast also takes its history inputs, which `hvacbench check CONFIG --export FILE.csv` writes."
        )
    if data.resample:
        notes.append(f"Each row stands for {data.resample.every}, to which the training rows were resampled.")
    if data.keep:
        notes.append(
            f"It holds only for rows where {' and '.join(f'({rule})' for rule in data.keep)}, and does not check that."
        )
    if model.card.model.name == "ensemble":
        notes.append("An ensemble's fitted numbers can give training rows away, so share it as you would the data.")
    if getattr(model.predictor, "takes_times", False):
        notes.append(
            "Each meter is at its latest level, so it equals `predict` on rows that have no time or follow the "
            "training rows, and may differ on earlier ones."
        )
    return notes


def _notes(model: SavedModel, suffix: str) -> list[str]:
    card = model.card
    unit = card.units.get(card.data.target)
    return [
        f"{card.name}: {card.model.label} for {card.data.target}{f' [{unit}]' if unit else ''}, "
        f"fitted on {len(model.rows):,} {'simulated ' * card.data.simulated}rows. Exported by hvacbench {__version__}.",
        *(chiller_notes(model) if suffix == ".idf" else _input_notes(model)),
    ]


def _content(model: SavedModel, suffix: str, notes: list[str]) -> bytes:
    if suffix != ".onnx":
        return (idf_bytes if suffix == ".idf" else workbook_bytes)(model, notes, _CLOSING)
    if not find_spec("onnx"):
        raise InputError("writing .onnx needs the onnx package. Install it with `pip install onnx`.")
    from hvacbench.deployment.exports.onnx_graph import onnx_bytes

    return onnx_bytes(model, notes, _CLOSING)


def export(model: ModelSource, out: str | os.PathLike[str], *, force: bool = False) -> Export:
    """Write a saved model as an ONNX graph, a workbook with live formulas, or an EnergyPlus chiller.

    Parameters
    ----------
    model : a saved model, or its file
    out : the file to write, whose suffix chooses the format. `.onnx` takes `ensemble`, `linear`, the physical models
        and the networks; `.xlsx` takes those but `ensemble`; `.idf` takes `doe2`. Any other pairing raises `InputError`
    force : replace a file at `out` though it is no earlier export, or was edited since. A saved model is never replaced

    Returns
    -------
    Export : the file, and the notes for its user
    """
    path = Path(out)
    suffix = path.suffix.lower()
    if suffix not in _FORMATS:
        raise InputError(
            f"{path}: the suffix chooses the format. End --out with .onnx, .xlsx (a workbook) or .idf (EnergyPlus).",
            "--out",
        )
    require_not_read(path, [] if isinstance(model, SavedModel) else [Path(model)], "--out")
    saved = load_model(model)
    with located(path):
        _require_pairing(saved, suffix)
    _require_place(path, force)
    notes = _notes(saved, suffix)
    with located(path):
        content = _sealed(_content(saved, suffix, notes))
    with replacing(path) as scratch:
        scratch.write_bytes(content)
    return Export(path, suffix[1:], tuple(notes))
