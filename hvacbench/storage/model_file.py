"""The model file: a zip of one JSON tree and its arrays, with a format number and a checksum for each member.

A file names only a tag, never code. Tags and field names are part of the format: a class may move or be renamed, but
its tag and its fields stay, and a new field needs a default.
"""

import io
import json
import math
import zipfile
from collections.abc import Mapping
from dataclasses import fields
from hashlib import sha256
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from hvacbench.common import InputError, replacing

FORMAT = 2
INDEX, TREE = "hvacbench-model.json", "model.json"
MAX_BYTES = 2**31 - 1
MAX_TEXT_BYTES = 2**24
MAX_EXPANSION = 20
"""Members are written uncompressed. A file that was zipped again may unpack to this many times its size."""
_NAME_OFFSET = 30  # Where a zip file spells out its first member's name.


def is_model_file(path: Path) -> bool:
    """Whether the file starts as a saved model does. It may still be damaged further on."""
    try:
        with path.open("rb") as file:
            start = file.read(_NAME_OFFSET + len(INDEX))
    except OSError:
        return False
    return start.startswith(b"PK") and start.endswith(INDEX.encode())


def _array_bytes(array: np.ndarray) -> bytes:
    buffer = io.BytesIO()
    np.lib.format.write_array(buffer, np.asarray(array, order="C"), version=(1, 0), allow_pickle=False)
    return buffer.getvalue()


def _array(content: bytes) -> np.ndarray:
    """Unlike np.load, this takes its size from the bytes that are there, whatever shape they declare."""
    buffer = io.BytesIO(content)
    np.lib.format.read_magic(buffer)
    shape, _, dtype = np.lib.format.read_array_header_1_0(buffer)
    if dtype.kind not in "biuf" or max(shape, default=0) > MAX_BYTES:
        raise ValueError("an array is not of plain numbers")
    values = np.frombuffer(content, dtype, offset=buffer.tell())
    if len(values) != math.prod(shape):
        raise ValueError("an array does not have the size that it declares")
    return values.reshape(shape).astype(dtype.newbyteorder("="))


def write_archive(path: Path, tree: Any, arrays: Mapping[str, np.ndarray]) -> None:
    """The same content always gives the same bytes."""
    members = {TREE: json.dumps(tree, indent=1, allow_nan=False).encode()}
    members |= {f"{name}.npy": _array_bytes(array) for name, array in arrays.items()}
    if sum(map(len, members.values())) > MAX_BYTES - MAX_TEXT_BYTES or len(members[TREE]) > MAX_TEXT_BYTES:
        raise InputError(f"{path}: this model would pass the limit of 2 GB. Use fewer rows, inputs or trees.")
    index = {"format": FORMAT, "sha256": {name: sha256(content).hexdigest() for name, content in members.items()}}
    with replacing(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        for name, content in {INDEX: json.dumps(index, indent=1).encode(), **members}.items():
            archive.writestr(zipfile.ZipInfo(name), content)


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    entry = archive.getinfo(name)
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError(f"{name} is compressed in an unusual way")
    if name in (INDEX, TREE) and entry.file_size > MAX_TEXT_BYTES:
        raise ValueError(f"{name} is over the limit of 16 MB")
    with archive.open(entry) as file:
        return file.read(entry.file_size)  # Unpacks no more than was declared, and so was counted.


def read_archive(path: Path) -> tuple[Any, dict[str, np.ndarray]]:
    """The tree and the arrays. A newer or foreign file raises InputError; a damaged one may raise anything."""
    foreign = InputError("this is not a saved model. Give a file that `hvacbench fit` wrote.")
    if not (is_model_file(path) or zipfile.is_zipfile(path)):
        raise foreign
    with zipfile.ZipFile(path) as archive:
        if INDEX not in archive.namelist():
            raise foreign
        unpacked = sum(entry.file_size for entry in archive.infolist())
        if unpacked > min(MAX_BYTES, MAX_EXPANSION * path.stat().st_size + MAX_TEXT_BYTES):
            raise ValueError(f"it would unpack to {unpacked / 1e6:,.0f} MB")
        index = json.loads(_member(archive, INDEX))
        if index["format"] > FORMAT:
            raise InputError(
                f"written by a newer hvacbench (format {index['format']}; this one reads up to {FORMAT}). "
                "Upgrade hvacbench to open it."
            )

        def checked(name: str) -> bytes:
            content = _member(archive, name)
            if sha256(content).hexdigest() != index["sha256"][name]:
                raise ValueError(f"{name} does not match its checksum")
            return content

        arrays = {name.removesuffix(".npy"): _array(checked(name)) for name in index["sha256"] if name != TREE}
        return json.loads(checked(TREE)), arrays


# Tag: the class, as module.Class within hvacbench. A module is imported only when a file needs it.
KINDS = {
    "scaling": "models.scaling.Scaling",
    "plane": "models.predictors.Plane",
    "perceptron": "models.perceptron.Perceptron",
    "support-vectors": "models.predictors.SupportVectors",
    "forest": "models.forest.Forest",
    "blend": "models.ensemble.blend.Blend",
    "physical-blend": "models.ensemble.blend.PhysicalBlend",
    "backbone": "models.ensemble.backbone.Backbone",
    "sensors": "models.chiller.Sensors",
    "gordon-ng": "models.gordon_ng.GordonNgChiller",
    "doe2": "models.doe2.Doe2Chiller",
    "series": "models.ensemble.series.Series",
    "frame": "models.ensemble.frame.Frame",
    "committee": "models.ensemble.committee.Committee",
    "process": "models.ensemble.process.Process",
    "curve": "models.weekly_curves.Curve",
    "weekly-curves": "models.weekly_curves.WeeklyCurves",
    "forecast": "models.forecast.Forecast",
    "readings": "dataset.forecasting.Readings",
    "support": "analysis.support.Support",
    "errors": "analysis.intervals.Errors",
    "intervals": "analysis.intervals.Intervals",
    "training-rows": "storage.saved_model.TrainingRows",
}
MAX_DEPTH = 20
_TAGS = {f"hvacbench.{home}": tag for tag, home in KINDS.items()}
_ARRAY = {"type": "array"}


def encode(value: Any, place: str, arrays: dict[str, np.ndarray]) -> Any:
    """The value's tree. Each array goes into `arrays` under its place in the tree, such as predictor/input_weights."""
    if isinstance(value, np.ndarray):
        arrays[place] = value
        return _ARRAY
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, int | float | str | None):
        return value
    if isinstance(value, tuple):
        return [encode(item, f"{place}/{at}", arrays) for at, item in enumerate(value)]
    tag = _TAGS[f"{type(value).__module__}.{type(value).__name__}"]
    parts = {part.name: encode(getattr(value, part.name), f"{place}/{part.name}", arrays) for part in fields(value)}
    return {"type": tag, "fields": parts}


def decode(tree: Any, place: str, arrays: dict[str, np.ndarray]) -> Any:
    """The value that `encode` was given. Each class checks its own fields as it is built."""
    if place.count("/") > MAX_DEPTH:
        raise ValueError(f"it is nested deeper than the limit of {MAX_DEPTH} levels")
    if isinstance(tree, list):
        return tuple(decode(item, f"{place}/{at}", arrays) for at, item in enumerate(tree))
    if not isinstance(tree, dict):
        return tree
    if tree == _ARRAY:
        return arrays[place]
    if tree["type"] not in KINDS:
        raise ValueError(f"it holds a part of the unknown type {tree['type']!r:.40}")
    module, _, name = KINDS[tree["type"]].rpartition(".")
    kind = getattr(import_module(f"hvacbench.{module}"), name)
    return kind(**{key: decode(part, f"{place}/{key}", arrays) for key, part in tree["fields"].items()})
