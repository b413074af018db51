"""The same experiment at many sites: several configs, several targets, or one config split by a column."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NoReturn

from hvacbench.common import InputError, located
from hvacbench.config import Config, ConfigSource, FileSource, FixedHoldout, load_configs
from hvacbench.dataset import Dataset, load_sites
from hvacbench.experiment.contenders import OwnModel, OwnModels, contenders, own_models
from hvacbench.experiment.league import League, Standing
from hvacbench.experiment.plan import Plan, files_read, plan_experiment, plan_table
from hvacbench.experiment.results import Results
from hvacbench.experiment.running import Progress, run_plan
from hvacbench.experiment.workers import Backend, open_backend
from hvacbench.storage import fit_cache, publishing, require_inputs_kept, safe_name

MAX_SITES = 5000


@dataclass(frozen=True)
class _Site:
    name: str
    prepare: Callable[[], tuple[Config, Plan]]
    split_by: str | None = None


def _whole(config: Config) -> tuple[Config, Plan]:
    return config, plan_experiment(config)


def _part(config: Config, name: str, load: Callable[[], Dataset]) -> tuple[Config, Plan]:
    return config.model_copy(update={"name": f"{config.name}, {name}"}), plan_table(load(), config)


def _refuse(error: InputError) -> NoReturn:
    raise error


def _split(config: Config, column: str, prefix: str) -> list[_Site]:
    holdout = config.validation.holdout
    with located(config.origin):
        if isinstance(holdout, FixedHoldout) and not holdout.last:
            raise InputError("validation.holdout: a test file cannot be split by site. Use {last: N} or a share.")
        loaders = load_sites(config.data, column, config.validation.fold_columns)
        if len(loaders) > MAX_SITES:
            raise InputError(f'--split-by: "{column}" has over {MAX_SITES:,} values. Name the column of sites.')
    return [_Site(prefix + name, partial(_part, config, name, load), column) for name, load in loaders.items()]


def _sites(
    sources: Sequence[ConfigSource], split_by: str | None, data: FileSource | None, own: Sequence[str]
) -> Iterator[_Site]:
    for number, source in enumerate(sources, 1):
        try:
            configs = load_configs(source, data, own)
            for config in configs:
                if split_by:
                    yield from _split(config, split_by, f"{config.name}, " if len(sources) * len(configs) > 1 else "")
                else:
                    yield _Site(config.name, partial(_whole, config))
        except InputError as error:
            if len(sources) == 1:
                raise
            yield _Site(Path(source).stem if isinstance(source, str | Path) else str(number), partial(_refuse, error))


def portfolio_files(configs: Sequence[ConfigSource], data: FileSource | None, own: Sequence[str] = ()) -> list[Path]:
    """Every file that the configs read. One that cannot be loaded reads none."""
    files = []
    for source in configs:
        with suppress(InputError):
            files += files_read(load_configs(source, data, own)[0])
    return files


def _distinct(names: Sequence[str]) -> list[str]:
    """Number the names that Windows would take for one."""
    taken: dict[str, str] = {}
    for name in names:
        unique, number = name, 1
        while unique.casefold() in taken:
            unique = f"{name}-{(number := number + 1)}"
        taken[unique.casefold()] = unique
    return list(taken.values())


def _without_own_folders(message: str) -> str:
    """A site's error goes into the league's report, which is passed on."""
    for folder, stand_in in ((Path.cwd(), ""), (Path.home(), f"~{os.sep}")):
        if folder != folder.parent:
            message = message.replace(f"{folder}{os.sep}", stand_in)
    return message


def _places(names: Sequence[str]) -> list[str]:
    return [f"sites/{name}" for name in _distinct(list(map(safe_name, names)))]


def _standings(
    names: Sequence[str], folders: Sequence[str], run_site: Callable[[int], Results], progress: Progress | None
) -> list[Standing]:
    standings = []
    for at, (name, folder) in enumerate(zip(names, folders, strict=True)):
        try:
            standings.append(Standing.of(name, folder, run_site(at)))
        except InputError as error:
            standings.append(Standing(name, error=_without_own_folders(str(error))))
        if progress:
            progress(len(standings), len(names))
    return standings


def run_targets(
    configs: Sequence[Config], own: Sequence[OwnModel], backend: Backend, cache: Path | None, progress: Progress | None
) -> League:
    """An experiment for each of one config's targets, with their results kept in memory."""
    names, found = [config.name for config in configs], {}
    places = _places(names)

    def run_site(at: int) -> Results:
        config, plan = _whole(configs[at])
        found[config.data.target] = run_plan(
            config, plan, contenders(config, own), backend, cache and cache / places[at]
        )
        return found[config.data.target]

    return League(_standings(names, places, run_site, progress), found)


def _run_site(
    site: _Site, own: Sequence[OwnModel], backend: Backend, folder: Path | None, keep: Callable[[Results, Path], object]
) -> Results:
    config, plan = site.prepare()
    with publishing(folder) if folder else nullcontext() as staging:
        results = run_plan(config, plan, contenders(config, own), backend, folder and fit_cache(folder))
        results = replace(results, manifest=results.manifest | {"split_by": site.split_by})
        if staging:
            keep(results, staging)
    return results


def run_portfolio(
    configs: Sequence[ConfigSource],
    split_by: str | None = None,
    *,
    models: OwnModels = (),
    data: FileSource | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    folder: str | Path | None = None,
    keep: Callable[[Results, Path], object] = Results.save,
    progress: Progress | None = None,
) -> League:
    """Run the same experiment at many sites. A bad site stops no other.

    Parameters
    ----------
    configs : one config for each site, as for `run`. A config with several targets makes a site of each
    split_by : a column, each value of which is a site of its own
    models : your own regressors, added at every site, as for `run`
    data : a file, folder, glob or DataFrame to read in place of `data.path`
    jobs : the most processes to use; all cores by default. The numbers do not depend on it
    cluster : the address of a Dask scheduler, to fit there instead
    folder : where each site gets a run folder, under `sites/`, whose fits are reused. Without it, nothing is written
    keep : called with a site's results and an empty folder, to fill that site's run folder
    progress : called with the number of sites done, and their total

    Returns
    -------
    League : a site that could not be run has its `error` there
    """
    own = own_models(models)
    labels = [model.label for model in own]
    sites = list(_sites(configs, split_by, data, labels))
    names = _distinct([site.name for site in sites])
    places = _places(names) if folder else [""] * len(names)
    if folder:
        reads = portfolio_files(configs, data, labels)
        for place in places:
            require_inputs_kept(Path(folder, place), reads)
    with open_backend(jobs, cluster) as backend:

        def run_site(at: int) -> Results:
            return _run_site(sites[at], own, backend, Path(folder, places[at]) if folder else None, keep)

        return League(_standings(names, places, run_site, progress))
