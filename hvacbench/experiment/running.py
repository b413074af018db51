"""The experiment: every model on every split, gathered into Results."""

import platform
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hvacbench.common import InputError
from hvacbench.config import Config, ModelChoice, ValidationSettings, without_folders
from hvacbench.dataset import WATCHED_MACHINES, Dataset, change_sentences, track_dataset
from hvacbench.experiment.cache import FitCache, data_hash
from hvacbench.experiment.contenders import Contender
from hvacbench.experiment.fitting import Job, Outcome, Sample, search
from hvacbench.experiment.grey import grey_table
from hvacbench.experiment.pairings import pairings
from hvacbench.experiment.plan import Plan
from hvacbench.experiment.protocols import PROTOCOLS
from hvacbench.experiment.provenance import versions
from hvacbench.experiment.results import Results
from hvacbench.experiment.tuning import inner_splits
from hvacbench.experiment.workers import Backend
from hvacbench.models import PHYSICAL_MODELS, SET_ASIDE, set_aside
from hvacbench.quantities import ROLES_NEEDED, describes_a_chiller
from hvacbench.storage import FORMAT

Progress = Callable[[int, int], None]
Finished = Sequence[tuple[Job, Outcome]]


def complete(
    sample: Sample, jobs: Sequence[Job], backend: Backend, cache: FitCache, progress: Progress | None
) -> tuple[Finished, int]:
    """Every job with its outcome, and how many of them had to be trained."""
    outcomes = {position: outcome for position, job in enumerate(jobs) if (outcome := cache.get(job))}
    waiting = [position for position in range(len(jobs)) if position not in outcomes]

    def record(place: int, outcome: Outcome) -> None:
        outcomes[waiting[place]] = outcome
        cache.put(jobs[waiting[place]], outcome)
        if progress:
            progress(len(outcomes), len(jobs))

    if waiting:
        if progress:
            progress(len(outcomes), len(jobs))
        backend(sample, [jobs[position] for position in waiting], record)
    return [(job, outcomes[position]) for position, job in enumerate(jobs)], len(waiting)


def _place(job: Job) -> dict[str, Any]:
    return {
        "model": job.model.label,
        "protocol": job.split.protocol,
        "repeat": job.split.repeat,
        "fold": job.split.fold,
    }


def _predictions(finished: Finished, sample: Sample) -> pd.DataFrame:
    places = pd.DataFrame([_place(job) for job, _ in finished], columns=["model", "protocol", "repeat", "fold"])
    places = places.astype({"model": pd.CategoricalDtype(places["model"].unique()), "repeat": "int16", "fold": "int16"})
    places["protocol"] = pd.Categorical(places["protocol"], PROTOCOLS).remove_unused_categories()
    table = places.loc[places.index.repeat([len(outcome.predicted) for _, outcome in finished])].reset_index(drop=True)
    table["row"] = np.concatenate([np.empty(0, np.int32), *(job.split.test.astype(np.int32) for job, _ in finished)])
    table["observed"] = sample.y[table["row"]]
    table["predicted"] = np.concatenate([np.empty(0), *(outcome.predicted for _, outcome in finished)])
    return table


def _fits(finished: Finished) -> pd.DataFrame:
    return pd.DataFrame(
        [
            _place(job)
            | {"train_rows": len(job.split.train), "test_rows": len(job.split.test)}
            | {"seconds": outcome.seconds, "error": outcome.error}
            for job, outcome in finished
        ]
    )


def _curves(finished: Finished) -> pd.DataFrame:
    points = [
        (job.model.label, job.split.repeat, kind, step, value)
        for job, outcome in finished
        for kind, curve in outcome.curves.items()
        for step, value in curve
    ]
    return pd.DataFrame(points, columns=["model", "repeat", "kind", "step", "value"])


def importance_table(finished: Finished, inputs: Sequence[str]) -> pd.DataFrame:
    values = [
        (job.model.label, job.split.repeat, name, garson, permutation)
        for job, outcome in finished
        if outcome.importance
        for name, garson, permutation in zip(
            inputs,
            outcome.importance.get("garson", [np.nan] * len(inputs)),
            outcome.importance["permutation"],
            strict=True,
        )
    ]
    return pd.DataFrame(values, columns=["model", "repeat", "input", "garson", "permutation"])


def notes_of(plan: Plan, sample: Sample, finished: Finished) -> list[str]:
    """Each fit sets aside readings of its own rows. They are told of once, for the whole table."""
    notes = dict.fromkeys([*plan.notes, *(note for _, outcome in finished for note in outcome.notes)])
    aside = [note for note in notes if note.startswith(SET_ASIDE)]
    whole = [set_aside(sample.x, sample.y, sample.context.meters)[1] or aside[0]] if aside else []
    return [*(note for note in notes if note not in aside), *whole]


def _physical_parameters(sample: Sample, models: Sequence[Contender]) -> dict[str, Any]:
    """Those of each physical model, fitted on all rows."""
    physical = [model for model in models if isinstance(model, ModelChoice) and model.name in PHYSICAL_MODELS]
    fits = (model.build().fit(sample.frame(sample.x), sample.y, context=sample.context) for model in physical)
    return {
        model.label: [parameter._asdict() for parameter in fit.predictor_.physical_parameters()]
        for model, fit in zip(physical, fits, strict=True)
    }


def _manifest(config: Config, plan: Plan, models: Sequence[Contender]) -> dict[str, Any]:
    dataset = plan.dataset
    steps = [c for track in track_dataset(dataset, WATCHED_MACHINES) for c in track.changes if c.kind == "step"]
    described = [{"label": model.label, "name": model.name, "settings": _settings(model)} for model in models]
    return {
        "format": FORMAT,
        "name": config.name,
        "source": dataset.source,
        "simulated": dataset.settings.simulated,
        "target": dataset.settings.target,
        "inputs": list(dataset.coding.inputs),
        "time": None if dataset.time is None else dataset.time.name,
        "group": None if dataset.groups is None else dataset.groups.name,
        "units": dataset.units,
        "metrics": list(config.metrics),
        "models": described,
        **pairings(config, described),
        "protocols": {name: {"description": s.description, "fixed": s.fixed} for name, s in plan.schemes.items()},
        "forecast": dataset.schedule and dataset.schedule.described(dataset.settings),
        "steps": change_sentences(steps),
        "account": asdict(dataset.account),
        "findings": [asdict(finding) for finding in dataset.findings],
        "config": without_folders(config.resolved()),
        "seed": config.validation.seed,
        "versions": versions() | {"python": platform.python_version()},
    }


def _searched(model: Contender) -> dict[str, list[Any]]:
    return model.searched if isinstance(model, ModelChoice) else {}


def _plain(value: Any) -> Any:
    return value if isinstance(value, int | float | str | None) else repr(value)


def _settings(model: Contender) -> dict[str, Any]:
    regressor = (model.at(0) if isinstance(model, ModelChoice) else model).build()
    settings = regressor.get_params(deep=False) if hasattr(regressor, "get_params") else {}
    return {key: _plain(value) for key, value in (settings | _searched(model)).items()}


def chosen_values(finished: Finished) -> list[dict[str, Any]]:
    """What each fit's search chose: a record for each searched setting."""
    return [
        _place(job) | {"setting": setting, "value": _plain(value)}
        for job, outcome in finished
        if job.inner and isinstance(job.model, ModelChoice)
        for setting, value in job.model.grid[outcome.chosen].items()
    ]


def sample_of(dataset: Dataset) -> Sample:
    context = dataset.described.context(list(dataset.coding.sources))
    return Sample.of(dataset.coding, dataset.features, dataset.target, context)


def jobs_of(config: Config, plan: Plan, models: Sequence[Contender]) -> list[Job]:
    """Every model on every split. The hold-out fits, or else the first split's, are also explained."""
    if not models:
        raise InputError("models: the list is empty. Name at least one model, or leave the key out.")
    dataset, splits, settings = plan.dataset, plan.splits, config.validation
    for model in models:
        if model.name in PHYSICAL_MODELS and not describes_a_chiller(dataset.settings.roles):
            raise InputError(f"{model.label}: {ROLES_NEEDED}", "data.roles")
    explained = plan.schemes["holdout"].splits if "holdout" in plan.schemes else splits[:1]
    is_tuned = any(map(_searched, models))
    inner = [inner_splits(dataset, settings, split.protocol, split.train) if is_tuned else () for split in splits]
    return [
        Job(model, split, split.seed(settings.seed), any(split is e for e in explained), own * bool(_searched(model)))
        for model in models
        for split, own in zip(splits, inner, strict=True)
    ]


def tuned(choice: ModelChoice, dataset: Dataset, settings: ValidationSettings, protocol: str) -> int:
    """The place in the model's grid that a search on all rows chooses, on splits like those of `protocol`."""
    rows = np.arange(len(dataset.table))
    splits = inner_splits(dataset, settings, protocol, rows)
    with choice.fitting():
        return search(sample_of(dataset), choice, rows, splits, settings.seed)


def run_plan(
    config: Config,
    plan: Plan,
    models: Sequence[Contender],
    backend: Backend,
    cache: Path | None = None,
    progress: Progress | None = None,
    drop_stale: bool = True,
) -> Results:
    """Fit `models` on the splits of `plan`.

    A caller that only borrows a run's `cache` turns off `drop_stale`, since that run may be of other data.
    """
    sample, jobs = sample_of(plan.dataset), jobs_of(config, plan, models)
    table_hash = data_hash(sample)
    store = FitCache(cache, table_hash)
    finished, trained = complete(sample, jobs, backend, store, progress)
    if drop_stale:
        store.drop_stale()
    failed = {job.model.label for job, outcome in finished if outcome.error}
    sound = [(job, outcome) for job, outcome in finished if job.model.label not in failed]
    found = {
        "notes": notes_of(plan, sample, finished),
        "parameters": _physical_parameters(sample, [model for model in models if model.label not in failed]),
        "chosen": chosen_values(sound),
        "data_hash": table_hash,
    }
    return Results(
        manifest=_manifest(config, plan, models) | found,
        data=plan.dataset.table,
        predictions=_predictions(sound, sample),
        fits=_fits(finished),
        curves=_curves(sound),
        importance=importance_table(sound, plan.dataset.coding.inputs),
        grey=grey_table(plan.dataset, config.grey.resolution, config.validation.seed, [config.grey.normalisation]),
        trained=trained,
    )
