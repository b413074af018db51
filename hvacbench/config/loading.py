"""The whole config, and how it is loaded from a file or a mapping."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PrivateAttr, ValidationError, field_validator, model_validator

from hvacbench.analysis import METRICS
from hvacbench.common import InputError, gist, located, suggest
from hvacbench.config.data import DataSettings
from hvacbench.config.forecast import CONTROL, ForecastSettings, forward_in_time
from hvacbench.config.model_list import DEFAULT_MODELS, ModelChoice, parse_model, parse_models
from hvacbench.config.savings import SavingsSettings
from hvacbench.config.section import AnyCase, OneOrMore, Section, explain
from hvacbench.config.setpoints import SetpointsSettings
from hvacbench.config.sources import FileSource
from hvacbench.config.validation import FixedHoldout, ValidationSettings
from hvacbench.config.yaml_file import read_yaml
from hvacbench.models import PHYSICAL_MODELS
from hvacbench.quantities import describes_a_chiller

MAX_TARGETS = 1000


class GreySettings(Section):
    normalisation: Annotated[Literal["mean", "initial", "range"], AnyCase] = "mean"
    resolution: float = Field(0.5, gt=0, le=1)


def _by_name(names: tuple[str, ...]) -> tuple[ModelChoice, ...]:
    return tuple(ModelChoice.model_construct(name=name, label=name, settings={}) for name in names)


class Config(Section):
    """A checked config, with its defaults filled in. It is frozen; `load_config` makes one. docs/config.md has every
    key.

    Attributes
    ----------
    name : titles the reports and names the default folder
    data : the files, the target, the inputs, and how rows are prepared
    models : each model's name, label and settings
    reference : the label that gains are measured against; by default the plain network, or for a forecast persistence
    metrics : which of r2, mae, rmse, mape, cvrmse and nmbe are shown
    validation : the protocols, folds, repeats, hold-out and seed
    forecast : the horizon, if the models are to forecast; or None
    grey : the normalisation and resolution of grey relational grades
    setpoints, savings : the sections for those commands, or None
    """

    name: str = Field("experiment", min_length=1, max_length=100)
    data: DataSettings
    models: Annotated[tuple[ModelChoice, ...], BeforeValidator(parse_models), OneOrMore] = _by_name(DEFAULT_MODELS)
    reference: str | None = None
    metrics: Annotated[tuple[str, ...], OneOrMore, Field(min_length=1)] = ("r2", "mae", "rmse")
    validation: ValidationSettings = ValidationSettings()
    forecast: ForecastSettings | None = None
    grey: GreySettings = GreySettings()
    setpoints: SetpointsSettings | None = None
    savings: SavingsSettings | None = None

    _origin: str = PrivateAttr("")
    _supplied: tuple[str, ...] = PrivateAttr(())

    @field_validator("metrics")
    @classmethod
    def _known_metrics(cls, written: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(map(metric_named, written)))

    @model_validator(mode="after")
    def _physical_models_by_default(self) -> Self:
        if "models" not in self.model_fields_set and describes_a_chiller(self.data.roles):
            self.__dict__["models"] = _by_name(DEFAULT_MODELS + PHYSICAL_MODELS)
        return self

    @model_validator(mode="after")
    def _forecasts_run_forward(self) -> Self:
        has_control = any(CONTROL in (choice.name, choice.label) for choice in self.models)
        if self.forecast:
            self.__dict__["validation"] = forward_in_time(self.validation)
            self.__dict__["models"] = self.models + _by_name((CONTROL,) * (not has_control))
        elif any(choice.name == CONTROL for choice in self.models):
            raise ValueError(f"models: {CONTROL} is for forecasts. Add `forecast: {{horizon: 24h}}`, or remove it.")
        return self

    @property
    def origin(self) -> str:
        """The config's file name, for messages; empty when it did not come from a file."""
        return self._origin

    def model(self, label: str) -> ModelChoice:
        """Look up a model.

        Parameters
        ----------
        label : a label in `models`, or a built-in model's name

        Returns
        -------
        ModelChoice : the listed model, or else the built-in one with its defaults
        """
        return next((choice for choice in self.models if choice.label == label), None) or parse_model(label)

    def with_calendar_for(self, *choices: ModelChoice) -> Self:
        """Add `hour` and `weekday` to the inputs, if a model needs the time of week.

        Parameters
        ----------
        choices : the models that will be fitted

        Returns
        -------
        Config : a copy with those inputs, or else this config
        """
        if not self.data.time or all(choice.name != "towt" for choice in choices):
            return self
        taken = {name.casefold() for name in (self.data.target, *self.data.inputs)}
        lacking = tuple(name for name in ("hour", "weekday") if name not in taken)
        config = self.model_copy(update={"data": self.data.model_copy(update={"inputs": self.data.inputs + lacking})})
        config._supplied = self._supplied + lacking
        return config

    @property
    def listed_inputs(self) -> tuple[str, ...]:
        """The inputs that the config itself names."""
        return tuple(name for name in self.data.inputs if name not in self._supplied)

    def resolved(self) -> dict[str, Any]:
        """Spell out every setting, defaults included.

        Returns
        -------
        dict : in a form that `load_config` reads back
        """
        return self.model_dump(mode="json", exclude={"models"}) | {"models": [m.as_entry() for m in self.models]}


ConfigSource = Config | str | os.PathLike[str] | Mapping[str, Any]


def metric_named(written: str) -> str:
    """The metric's own name, from any usual spelling: R², CV(RMSE), cv_rmse."""
    name = "".join(filter(str.isalnum, written.casefold().replace("²", "2")))
    if name not in METRICS:
        raise InputError(f'unknown metric "{written}". {suggest(name, METRICS)}')
    return name


def _require_listed(config: Config, own: Sequence[str]) -> None:
    labels = [*(choice.label for choice in config.models), *own]
    compared = [label for pair in config.validation.compare for label in pair]
    reference = [] if config.reference is None else [config.reference]
    for key, named in {"reference": reference, "validation.compare": compared}.items():
        for label in named:
            if label not in labels:
                raise InputError(f'{key}: "{label}" is not among the models. {suggest(label, labels)}')


def _key(section: Any, name: str) -> Any:
    """The key as the section spells it, or None."""
    keys = section if isinstance(section, Mapping) else ()
    return next((key for key in keys if str(key).strip().casefold() == name), None)


def _per_target(written: Any) -> list[Any]:
    """The config as written, once for each of its targets."""
    data = _key(written, "data")
    target = data and _key(written[data], "target")
    if not target or not isinstance(targets := written[data][target], list | tuple):
        return [written]
    if not 0 < len(set(map(str, targets))) == len(targets) <= MAX_TARGETS:
        raise InputError(f"data.target: a list needs 1 to {MAX_TARGETS:,} columns, each named once.")
    return [{**written, data: {**written[data], target: each}} for each in targets]


def _validated(written: Any, default_name: str, own: Sequence[str]) -> Config:
    if not isinstance(written, Mapping):
        raise InputError("a config needs a `data:` section. `hvacbench init FILE --target COLUMN` drafts one.")
    given = {key: value for key, value in written.items() if value is not None}
    if "forecast" in given and isinstance(data := given.get("data"), Mapping) and "savings" not in given:
        is_bare = not any(value for key, value in data.items() if str(key).casefold() == "inputs")
        given["data"] = {**data, "inputs": ["weekday"]} if is_bare else data  # The meter's own past is enough.
    named = any(str(key).casefold() == "name" for key in given)
    try:
        config = Config.model_validate(given if named else {"name": default_name[:100], **given})
    except ValidationError as error:
        raise explain(error) from None
    _require_listed(config, own)
    if config.savings and config.savings.days:  # So that `check` joins each bill as `savings` will.
        config = config.model_copy(update={"data": config.data.model_copy(update={"days": config.savings.days})})
    return config.with_calendar_for(*config.models)


@contextmanager
def _following(place: str) -> Iterator[None]:
    """A path may be too long, loop, name nobody's home folder, or have letters that the locale lacks."""
    try:
        yield
    except (OSError, RuntimeError, UnicodeError) as error:
        raise InputError(
            f"{place}: cannot follow this path ({gist(error)}). Correct it, or rename the file."
        ) from error


@_following("data.path")
def _anchored(config: Config, folder: Path) -> Config:
    """The config with its paths made absolute, so that the current folder no longer matters."""
    validation, holdout = config.validation, config.validation.holdout
    if isinstance(holdout, FixedHoldout) and holdout.path:
        test_path = config.data.model_copy(update={"path": holdout.path}).anchored(folder).path
        validation = validation.model_copy(update={"holdout": holdout.model_copy(update={"path": test_path})})
    return config.model_copy(update={"data": config.data.anchored(folder), "validation": validation})


def _configs(written: Any, default_name: str, folder: Path, own: Sequence[str]) -> list[Config]:
    """One for each target. The models are checked for the first alone, since their lists may make hundreds."""
    first, *others = _per_target(written)
    config, key = _validated(first, default_name, own), _key(first, "models")
    checked = {key: config.models} if "models" in config.model_fields_set else {}
    configs = [config, *(_validated(each | checked, default_name, own) for each in others)]
    return [_anchored(config, folder) for config in configs]


def load_configs(source: ConfigSource, data: FileSource | None = None, own: Sequence[str] = ()) -> list[Config]:
    """As `load_config`, with a config for each target."""
    if isinstance(source, Config):
        configs = [source]
    elif isinstance(source, Mapping):
        configs = _configs(source, "experiment", Path.cwd(), own)
    else:
        path = Path(source)
        with located(path):
            configs = _configs(read_yaml(path), path.stem, path.absolute().parent, own)
        for config in configs:
            config._origin = str(path)
    if len(configs) > 1:
        configs = [config.model_copy(update={"name": f"{config.name}, {config.data.target}"}) for config in configs]
    if data is None:
        return configs
    with _following("--data"):
        return [config.model_copy(update={"data": config.data.at(data)}) for config in configs]


def load_config(source: ConfigSource, data: FileSource | None = None, own: Sequence[str] = ()) -> Config:
    """Read and check a config. Its data is not read yet.

    Parameters
    ----------
    source : a YAML file's path, a dictionary or a `Config`. Relative paths start at the file's folder, or else at
        the current one. In a dictionary, `data.path` may be a DataFrame
    data : a file, folder, glob or DataFrame to read in place of `data.path`
    own : the labels of regressors that you will add from Python, which `reference` and `validation.compare` may name

    Returns
    -------
    Config : with absolute paths. A bad key or value raises `InputError`
    """
    config, *others = load_configs(source, data, own)
    if others:
        with located(config.origin):
            raise InputError("data.target: only `run` takes several targets. Name one here.")
    return config
