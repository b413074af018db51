"""`run` from Python: one experiment, or one for each target."""

import os
from pathlib import Path

from hvacbench.config import ConfigSource, load_configs
from hvacbench.experiment.contenders import OwnModels, contenders, own_models
from hvacbench.experiment.league import League
from hvacbench.experiment.plan import plan_experiment
from hvacbench.experiment.portfolio import run_targets
from hvacbench.experiment.results import Results
from hvacbench.experiment.running import Progress, run_plan
from hvacbench.experiment.workers import open_backend


def run(
    config: ConfigSource,
    models: OwnModels = (),
    *,
    jobs: int | None = None,
    cluster: str | None = None,
    cache: str | os.PathLike[str] | None = None,
    progress: Progress | None = None,
) -> Results | League:
    """Fit every model on every split of a config's data, and compare them.

    Parameters
    ----------
    config : a YAML file's path, a dictionary or a `Config`. In a dictionary, `data.path` may be a DataFrame
    models : your own regressors, added to the config's: anything with `fit` and `predict`, by label or in a list
    jobs : the most processes to use; all cores by default. The numbers do not depend on it
    cluster : the address of a Dask scheduler, to fit there instead
    cache : a folder in which the fits of built-in models are kept and reused. Without it, nothing is written
    progress : called with the number of fits done, and their total; with several targets, the number of targets

    Returns
    -------
    Results : predictions, scores and the verdict. A model that fails is listed in `failures`, and stops no other.
        If `data.target` lists several columns, a `League`, whose `results` has those of each
    """
    own, folder = own_models(models), None if cache is None else Path(cache)
    first, *others = load_configs(config, own=[model.label for model in own])
    entrants = contenders(first, own)
    if others:
        with open_backend(jobs, cluster) as backend:
            return run_targets([first, *others], own, backend, folder, progress)
    plan = plan_experiment(first)
    with open_backend(jobs, cluster) as backend:
        return run_plan(first, plan, entrants, backend, folder, progress)
