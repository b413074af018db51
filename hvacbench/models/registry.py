"""The one table of the models' names."""

from collections.abc import Iterable
from importlib import import_module
from importlib.metadata import entry_points
from typing import TYPE_CHECKING, Any

from hvacbench.common import InputError, gist, suggest

if TYPE_CHECKING:
    from hvacbench.models.base import Regressor

_LU = {"hidden": 7, "activation": "sigmoid", "trainer": "sgd"}

# Name: the class, as module.Class within this package, and the settings in which it departs from that class's defaults.
_MODELS: dict[str, tuple[str, dict[str, Any]]] = {
    "ensemble": ("ensemble.regressor.Ensemble", {}),
    "gordon-ng": ("chiller_regressor.GordonNg", {}),
    "doe2": ("chiller_regressor.Doe2", {}),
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
# The settings of each class, so that a mistyped one is refused before scikit-learn loads. A test keeps them true.
_SETTINGS = {
    "Ensemble": "random_state",
    "NeuralNetwork": "hidden activation scaling trainer epochs goal validation_fraction patience damping min_gradient "
    "learning_rate max_rows initialiser weight_range fitness fitness_rows population generations scale_factor "
    "crossover_rate adaptation_rate elite_fraction archive mutation_rate mutation_shape gene_bits random_state",
    "SupportVectorMachine": "C gamma epsilon sample_rows random_state",
    "RegressionTree": "min_samples_split min_samples_leaf max_depth max_rows random_state",
    "RandomForest": "n_estimators max_features min_samples_leaf max_depth max_rows random_state",
    "GradientBoosting": "n_estimators learning_rate max_leaf_nodes min_samples_leaf max_depth random_state",
    "ChangePoint": "temperature form",
    "TimeOfWeekAndTemperature": "temperature segments",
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


def _class_of(name: str) -> Any:
    module, _, class_name = _MODELS[name][0].rpartition(".")
    return getattr(import_module(f"{__package__}.{module}"), class_name)


def require_known_settings(name: str, settings: Iterable[str]) -> None:
    """Refuse a setting that this built-in model does not have."""
    listed = _SETTINGS.get(_MODELS[name][0].rpartition(".")[2])
    for setting in settings:
        if not (known := sorted(listed.split() if listed else _class_of(name)().get_params(deep=False))):
            raise InputError(f"{setting}: {name} has no settings. Remove it.")
        if setting not in known:
            raise InputError(f"{setting}: unknown setting of {name}. {suggest(setting, known)}")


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
    require_known_settings(name, settings)
    return _class_of(name)(**_MODELS[name][1] | settings).checked()
