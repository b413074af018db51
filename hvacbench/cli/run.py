"""`run` and `report`."""

import os
from dataclasses import asdict
from functools import partial
from glob import glob
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from hvacbench.cli.console import FAILED, INCOMPLETE, progress_bar, say, show
from hvacbench.cli.options import Data, Jobs, Json, OutFolder

if TYPE_CHECKING:
    from hvacbench.config import Config
    from hvacbench.experiment import League, Results
    from hvacbench.report import Document

Configs = Annotated[list[Path], typer.Argument(metavar="CONFIG...", help="A YAML config, or one for each site.")]
SplitBy = Annotated[str | None, typer.Option(metavar="COLUMN", help="Run each value of this column as its own site.")]
Cluster = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Send the fits to this Dask scheduler.")]
Require = Annotated[
    list[str] | None,
    typer.Option("--require", metavar="RULE", help='Exit 1 unless the recommended model meets this: "r2>=0.9".'),
]


def _matching(config: Path) -> list[Path]:
    """Windows' shells leave *.yaml to the program."""
    if os.path.lexists(config):
        return [config]
    return sorted(map(Path, glob(str(config)))) or [config]  # noqa: PTH207 - pathlib's takes no absolute pattern.


def _summary(found: "Results | League", out: Path) -> dict[str, Any]:
    from hvacbench.experiment import League

    if isinstance(found, League):
        simulated = any(standing.simulated for standing in found.standings)
        tests = {"friedman": found.friedman and asdict(found.friedman), "comparisons": found.comparisons}
        return {"simulated": simulated, "sites": found.sites, "models": found.models, **tests, "out": out}
    return {
        "name": found.manifest["name"],
        "simulated": found.manifest["simulated"],
        "recommended": found.verdict.model,
        "verdict": asdict(found.verdict),
        "scores": found.scores,
        "comparisons": found.comparisons,
        "planned": found.planned,
        "chosen": found.chosen,
        "failed": found.failures,
        "rows": found.manifest["account"],
        "notes": found.manifest["notes"],
        "fits": {"trained": found.trained, "reused": len(found.fits) - found.trained},
        "out": out,
    }


def _run_one(settings: "Config", out: Path, jobs: int | None, cluster: str | None) -> tuple["Results", "Document"]:
    """A folder that already holds this very run is left as it is."""
    from hvacbench.experiment import load_results, run_key
    from hvacbench.report import experiment_document
    from hvacbench.storage import is_sealed, seal

    if (key := run_key(settings)) and is_sealed(out, key):
        results = load_results(out)
        say(f"Trained 0 of {len(results.fits)} fits. Nothing has changed since the last run.")
        return results, experiment_document(results)

    from hvacbench.experiment import files_read, open_backend, plan_experiment, run_plan
    from hvacbench.report import fill_run_folder
    from hvacbench.storage import fit_cache, publishing, require_inputs_kept

    require_inputs_kept(out, files_read(settings))
    plan = plan_experiment(settings)
    with open_backend(jobs, cluster) as backend, publishing(out) as staging:
        with progress_bar("Fitting") as progress:
            results = run_plan(settings, plan, settings.models, backend, fit_cache(out), progress)
        say(f"Trained {results.trained} of {len(results.fits)} fits.")
        document = fill_run_folder(results, staging, jobs)
        if key and not results.failures:
            seal(staging, out, key)
    return results, document


def _run_many(configs: list[Path], out: Path, jobs: int | None, **options: Any) -> tuple["League", "Document"]:
    from hvacbench.experiment import portfolio_files, run_portfolio
    from hvacbench.report import fill_run_folder
    from hvacbench.storage import publishing

    keep = partial(fill_run_folder, jobs=jobs)
    with publishing(out, portfolio_files(configs, options["data"])) as staging:
        with progress_bar("Sites") as progress:
            league = run_portfolio(configs, jobs=jobs, folder=out, keep=keep, progress=progress, **options)
        return league, fill_run_folder(league, staging, jobs)


def run(
    configs: Configs,
    out: OutFolder = None,
    data: Data = None,
    jobs: Jobs = None,
    require: Require = None,
    split_by: SplitBy = None,
    cluster: Cluster = None,
    as_json: Json = False,
) -> None:
    """Compare the models, recommend one, and write the report."""
    from hvacbench.common import start_workers

    if not cluster:
        start_workers(jobs, ["hvacbench.experiment.fitting"])  # They load their libraries while this process does.

    from hvacbench.config import load_configs

    configs = [file for config in configs for file in _matching(config)]
    targets = load_configs(configs[0], data) if len(configs) == 1 and not split_by else []

    from hvacbench.experiment import Standing, Threshold
    from hvacbench.storage import default_folder

    rules = [Threshold.parse(text) for text in require or ()]
    found: Results | League
    if len(targets) == 1:
        out = out or default_folder(targets[0].name)
        found, document = _run_one(targets[0], out, jobs, cluster)
        standings = [Standing.of(found.manifest["name"], "", found)]
    else:
        name = f"{configs[0].stem}-by-{split_by}" if len(configs) == 1 else "portfolio"
        out = out or default_folder(targets[0].name.removesuffix(f", {targets[0].data.target}") if targets else name)
        found, document = _run_many(configs, out, jobs, split_by=split_by, data=data, cluster=cluster)
        standings = found.standings
    checks = [
        {"site": site.site, "rule": rule.text, "value": value, "met": rule.met_by(value)}
        for site in standings
        for rule in rules
        for value in [site.scores.get(rule.metric, float("nan"))]
    ]
    show(document, _summary(found, out) | {"require": checks}, as_json)
    for check in checks:
        outcome = "is met" if check["met"] else "is NOT met"
        say(f"{check['site']}: {check['rule']} {outcome}: the recommended model scores {check['value']:.4g}.")
    if faulty := [site for site in standings if site.error]:
        say(f"{faulty[0].site}: {faulty[0].error}" + f" (and {len(faulty) - 1} more sites)" * (len(faulty) > 1))
    say(f"Report: {out / 'report.html'}")
    raise typer.Exit(INCOMPLETE if faulty else 0 if all(check["met"] for check in checks) else FAILED)


def report(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A folder that `run` wrote.")],
    out: OutFolder = None,
    jobs: Jobs = None,
    as_json: Json = False,
) -> None:
    """Rebuild a run's tables, figures and pages without training."""
    from hvacbench.experiment import load_league, load_results
    from hvacbench.report import write_report
    from hvacbench.storage import LEAGUE

    found, out = load_league(folder) if (folder / LEAGUE).is_file() else load_results(folder), out or folder
    show(write_report(found, out, jobs), _summary(found, out), as_json)
    say(f"Report: {out / 'report.html'}")
