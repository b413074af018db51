"""A config without this computer's folders, since run folders and reports are passed on."""

from copy import deepcopy
from itertools import takewhile
from pathlib import PureWindowsPath
from typing import Any


def _paths(section: dict[str, Any]) -> list[Any]:
    return section["path"] if isinstance(section["path"], list) else [section["path"]]


def without_folders(resolved: dict[str, Any]) -> dict[str, Any]:
    """Paths start at the deepest folder that holds all the data, test rows included. Wildcards and URLs are kept."""
    config = deepcopy(resolved)
    holdout = config["validation"]["holdout"]
    sections = [config["data"], *([holdout] if isinstance(holdout, dict) and holdout["path"] else [])]
    # Windows paths take either separator.
    parts = {
        path: PureWindowsPath(path).parts for section in sections for path in _paths(section) if isinstance(path, str)
    }
    levels = zip(*(each[:-1] for each in parts.values()), strict=False)
    shared = len(list(takewhile(lambda names: len(set(names)) == 1 and not {"*", "?"} & set(names[0]), levels)))
    for section in sections:
        paths = ["/".join(parts[path][shared:]) if isinstance(path, str) else path for path in _paths(section)]
        section["path"] = paths if isinstance(section["path"], list) else paths[0]
    return config
