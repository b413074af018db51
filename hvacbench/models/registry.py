"""The one table of the models' names."""

from importlib import import_module
from importlib.metadata import entry_points
from typing import TYPE_CHECKING, Any

from hvacbench.common import InputError, gist, suggest
from hvacbench.models.neural_settings import NetworkSettings
from hvacbench.models.settings import (
    BoostingSettings,
    ChangePointSettings,
    EnsembleSettings,
    ForestSettings,
    Settings,
    SvmSettings,
    TowtSettings,
    TreeSettings,
)

if TYPE_CHECKING:
    from hvacbench.models.base import Regressor

_LU = {"hidden": 7, "activation": "sigmoid", "trainer": "sgd"}
_NETWORK = "neural.NeuralNetwork", NetworkSettings

# Name: the regressor, as module.Class within this package; its settings; and where it departs from their defaults.
_MODELS: dict[str, tuple[str, type[Settings], dict[str, Any]]] = {
    "ensemble": ("ensemble.regressor.Ensemble", EnsembleSettings, {}),
    "gordon-ng": ("chiller_regressor.GordonNg", Settings, {}),
    "doe2": ("chiller_regressor.Doe2", Settings, {}),
    "ann": (*_NETWORK, {}),
    "de-ann": (*_NETWORK, {"initialiser": "de"}),
    "jade-ann": (*_NETWORK, {"initialiser": "jade"}),
    "restart-ann": (*_NETWORK, {"initialiser": "restarts"}),
    "bp": (*_NETWORK, _LU | {"initialiser": "uniform"}),
    "ga-bp": (*_NETWORK, _LU | {"initialiser": "ga"}),
    "svm": ("svm.SupportVectorMachine", SvmSettings, {}),
    "cart": ("trees.RegressionTree", TreeSettings, {}),
    "random-forest": ("trees.RandomForest", ForestSettings, {}),
    "gradient-boosting": ("gradient_boosting.GradientBoosting", BoostingSettings, {}),
    "linear": ("linear.Linear", Settings, {}),
    "persistence": ("forecaster.Persistence", Settings, {}),
    "change-point": ("change_point.ChangePoint", ChangePointSettings, {}),
    "towt": ("towt.TimeOfWeekAndTemperature", TowtSettings, {}),
}
MODEL_NAMES = tuple(name for name in _MODELS if name != "persistence")
"""The regressors. The control of forecasts is none, since it only repeats one input."""
PHYSICAL_MODELS = ("gordon-ng", "doe2")
PAIR_SETTINGS = ("scaling", "weight_range")
"""Settings whose one value is a list, [low, high]."""
ENTRY_POINTS = "hvacbench.models"


def model_name(written: object) -> str:
    return str(written).strip().casefold().replace("_", "-")


def is_built_in(name: str) -> bool:
    return name in _MODELS


def _installed_model(name: str, settings: dict[str, Any]) -> Any:
    """A package is imported only when its model is named, and can replace no built-in one."""
    points = {model_name(point.name): point for point in entry_points(group=ENTRY_POINTS)}
    if name not in points:
        raise InputError(f'unknown model "{name}". {suggest(name, _MODELS | points)}')
    try:
        model = points[name].load()(**settings)
    except Exception as error:
        raise InputError(
            f"{name}: {points[name].value} could not make it ({gist(error)}). Check its settings, and that package."
        ) from error
    if not (hasattr(model, "fit") and hasattr(model, "predict")):
        raise InputError(f"{name}: {points[name].value} gave no regressor. It must return one with fit and predict.")
    return model


def _built_in_settings(name: str, settings: dict[str, Any]) -> Settings:
    _, kind, preset = _MODELS[name]
    for setting in settings:
        if not (known := kind.setting_names()):
            raise InputError(f"{setting}: {name} has no settings. Remove it.")
        if setting not in known:
            raise InputError(f"{setting}: unknown setting of {name}. {suggest(setting, known)}")
    return kind(**preset | settings).checked()


def check_model(name: str, settings: dict[str, Any]) -> None:
    """Refuse what `make_model` would, without loading a built-in model's libraries."""
    (_built_in_settings if is_built_in(name) else _installed_model)(name, settings)


def make_model(name: str, /, **settings: Any) -> "Regressor":
    """An unfitted model, as a scikit-learn regressor.

    Parameters
    ----------
    name : one of `MODEL_NAMES`, such as "ensemble" or "jade-ann", or a name that an installed package adds
    **settings : those that should differ from the model's defaults. `help(make_model(name))` lists them

    Returns
    -------
    A regressor with `fit(X, y)` and `predict(X)`. Predictions are in the unit of `y`.

    Raises
    ------
    InputError : for an unknown name, an unknown setting or a bad value
    """
    if not is_built_in(name):
        return _installed_model(name, settings)
    checked = _built_in_settings(name, settings)
    module, _, class_name = _MODELS[name][0].rpartition(".")
    return getattr(import_module(f"{__package__}.{module}"), class_name)(**vars(checked))
