"""The one table of the models' names."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from hvacbench.common import InputError, suggest

if TYPE_CHECKING:
    from hvacbench.models.base import Regressor

_LU = {"hidden": 7, "activation": "sigmoid", "trainer": "sgd"}

# Name: the class, as module.Class within this package, and the settings in which it departs from that class's defaults.
_MODELS: dict[str, tuple[str, dict[str, Any]]] = {
    "ensemble": ("ensemble.regressor.Ensemble", {}),
    "gordon-ng": ("gordon_ng.GordonNg", {}),
    "doe2": ("doe2.Doe2", {}),
    "ann": ("neural.NeuralNetwork", {}),
    "de-ann": ("neural.NeuralNetwork", {"initialiser": "de"}),
    "jade-ann": ("neural.NeuralNetwork", {"initialiser": "jade"}),
    "restart-ann": ("neural.NeuralNetwork", {"initialiser": "restarts"}),
    "bp": ("neural.NeuralNetwork", _LU | {"initialiser": "uniform"}),
    "ga-bp": ("neural.NeuralNetwork", _LU | {"initialiser": "ga"}),
    "svm": ("svm.SupportVectorMachine", {}),
    "cart": ("trees.RegressionTree", {}),
    "random-forest": ("trees.RandomForest", {}),
    "gradient-boosting": ("gradient_boosting.GradientBoosting", {}),
    "linear": ("linear.Linear", {}),
    "persistence": ("forecaster.Persistence", {}),
    "change-point": ("change_point.ChangePoint", {}),
    "towt": ("towt.TimeOfWeekAndTemperature", {}),
}
MODEL_NAMES = tuple(name for name in _MODELS if name != "persistence")
"""The regressors. The control of forecasts is none, since it only repeats one input."""
PHYSICAL_MODELS = ("gordon-ng", "doe2")


def make_model(name: str, /, **settings: Any) -> "Regressor":
    """An unfitted model, as a scikit-learn regressor.

    Parameters
    ----------
    name : one of `MODEL_NAMES`, such as "ensemble" or "jade-ann"
    **settings : those that should differ from the model's defaults. `help(make_model(name))` lists them

    Returns
    -------
    A regressor with `fit(X, y)` and `predict(X)`. Predictions are in the unit of `y`.

    Raises
    ------
    InputError : for an unknown name, an unknown setting or a bad value
    """
    if name not in _MODELS:
        raise InputError(f'unknown model "{name}". {suggest(name, _MODELS)}')
    home, presets = _MODELS[name]
    module, _, class_name = home.rpartition(".")
    kind = getattr(import_module(f"{__package__}.{module}"), class_name)
    known = kind().get_params(deep=False)
    for setting in settings:
        if not known:
            raise InputError(f"{setting}: {name} has no settings. Remove it.")
        if setting not in known:
            raise InputError(f"{setting}: unknown setting of {name}. {suggest(setting, known)}")
    return kind(**presets | settings).checked()
