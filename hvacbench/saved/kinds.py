"""The dataclasses that a model file may hold, and their conversion to and from a JSON tree with arrays beside it.

A file names only a tag, never code. Tags and field names are part of the format: a class may move or be renamed, but
its tag and its fields stay, and a new field needs a default.
"""

from dataclasses import fields
from importlib import import_module
from typing import Any

import numpy as np

# Tag: the class, as module.Class within hvacbench. A module is imported only when a file needs it.
KINDS = {
    "scaling": "models.scaling.Scaling",
    "plane": "models.linear.Plane",
    "perceptron": "models.perceptron.Perceptron",
    "support-vectors": "models.svm.SupportVectors",
    "forest": "models.forest.Forest",
    "blend": "models.ensemble.blend.Blend",
    "series": "models.ensemble.series.Series",
    "frame": "models.ensemble.frame.Frame",
    "committee": "models.ensemble.committee.Committee",
    "process": "models.ensemble.process.Process",
    "curve": "models.weekly_curves.Curve",
    "weekly-curves": "models.weekly_curves.WeeklyCurves",
    "support": "analysis.support.Support",
    "errors": "analysis.intervals.Errors",
    "intervals": "analysis.intervals.Intervals",
    "training-rows": "saved.rows.TrainingRows",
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
