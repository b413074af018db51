"""From an HVAC trend log to an energy model you can defend.

The public names load on first use, so that importing the package, and `hvacbench --help`, stay quick.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_HOMES = {
    "InputError": "hvacbench.errors",
    "advise_setpoints": "hvacbench.setpoints",
    "estimate_savings": "hvacbench.savings",
    "fit": "hvacbench.deployment.fitting",
    "load_model": "hvacbench.saved",
    "predict": "hvacbench.deployment.predicting",
    "update": "hvacbench.deployment.updating",
    "check": "hvacbench.experiment.intake",
    "init": "hvacbench.experiment.intake",
    "load_config": "hvacbench.config",
    "make_model": "hvacbench.models",
    "grey_relation": "hvacbench.experiment.grey",
    "load_results": "hvacbench.experiment.results",
    "run_portfolio": "hvacbench.experiment.portfolio",
    "sensitivity": "hvacbench.experiment.sensitivity",
    "write_report": "hvacbench.report.run_folder",
    "run": "hvacbench.experiment.comparison",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'hvacbench' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return [*globals(), *_HOMES]
