"""Which model is set against which, settled before anything is fitted."""

from collections.abc import Sequence
from typing import Any

from hvacbench.config import CONTROL, Config

_PLAIN_STARTS = ("nguyen-widrow", "uniform")
_SHAPE_AND_TRAINER = ("hidden", "activation", "trainer")

Settings = dict[str, Any]


def _control(own: Settings, plain: dict[str, Settings]) -> str | None:
    """Of the plain networks with this shape and trainer, the one that differs least in its other settings."""
    alike = [label for label in plain if all(plain[label][key] == own[key] for key in _SHAPE_AND_TRAINER)]
    return min(alike, key=lambda label: sum(plain[label].get(key) != own[key] for key in own), default=None)


def pairings(config: Config, models: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """The manifest's reference, controls, baselines and planned pairs. Each model has a label, a name and settings.

    The papers measure gains against a plain network. Between networks that differ in more than their start, that
    would credit or blame evolution for the rest, so it is done only if the config names the reference.
    A forecast's gains are all measured against its control.
    """
    needed = {*_SHAPE_AND_TRAINER, "initialiser"}
    networks = {model["label"]: model["settings"] for model in models if needed <= set(model["settings"])}
    plain = {label: own for label, own in networks.items() if own["initialiser"] in _PLAIN_STARTS}
    controls = {label: _control(own, plain) for label, own in networks.items() if label not in plain}
    names = (CONTROL,) if config.forecast else ("ann", "bp")
    usual = [model["label"] for name in names for model in models if model["name"] == name]
    labels = {model["label"] for model in models}
    return {
        "reference": config.reference or ("ann" if "ann" in usual else next(iter(usual), None)),
        "controls": controls,
        "baselines": {} if config.reference or config.forecast else controls,
        "planned": [list(pair) for pair in config.validation.compare if labels.issuperset(pair)],
    }
