"""The models that an experiment compares: the config's, and a user's own."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sklearn.base import clone

from hvacbench.common import InputError
from hvacbench.config import Config, ModelChoice

OwnModels = Mapping[str, Any] | Iterable[Any]


@dataclass(frozen=True)
class OwnModel:
    """A user's regressor. Its code may change between runs unseen, so its fits are never reused."""

    label: str
    regressor: Any

    @property
    def name(self) -> str:
        return type(self.regressor).__name__

    def build(self) -> Any:
        return clone(self.regressor, safe=False)


Contender = ModelChoice | OwnModel


def own_models(given: OwnModels) -> list[OwnModel]:
    """Regressors by label, or in a list, where each is known by its class."""
    labelled = given.items() if isinstance(given, Mapping) else ((type(each).__name__, each) for each in given)
    models = [OwnModel(str(label), regressor) for label, regressor in labelled]
    for model in models:
        if not all(hasattr(model.regressor, method) for method in ("fit", "predict")):
            raise InputError(f'models: "{model.label}" is not a regressor. Give an object with fit and predict.')
    return models


def contenders(config: Config, own: Sequence[OwnModel]) -> list[Contender]:
    """The config's models, and then the user's."""
    models: list[Contender] = [*config.models, *own]
    labels = [model.label for model in models]
    for model in own:
        if labels.count(model.label) > 1:
            raise InputError(f'models: the label "{model.label}" is used twice. Choose another.')
    return models
