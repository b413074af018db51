"""`run` and `report`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from hvacbench.cli.console import FAILED, MODEL_FAILED, progress_bar, say, show
from hvacbench.cli.options import ConfigFile, Data, Jobs, Json, OutFolder

if TYPE_CHECKING:
    from hvacbench.experiment.results import Results

Require = Annotated[
    list[str] | None,
    typer.Option("--require", metavar="RULE", help='Exit 1 unless the recommended model meets this: "r2>=0.9".'),
]


def _summary(results: "Results", out: Path) -> dict[str, Any]:
    return {
        "name": results.manifest["name"],
        "simulated": results.manifest["simulated"],
        "recommended": results.verdict.model,
        "verdict": asdict(results.verdict),
        "scores": results.scores,
        "comparisons": results.comparisons,
        "failed": results.failures,
        "rows": results.manifest["account"],
        "notes": results.manifest["notes"],
        "fits": {"trained": results.trained, "reused": len(results.fits) - results.trained},
        "out": str(out),
    }


def run(
    config: ConfigFile,
    out: OutFolder = None,
    data: Data = None,
    jobs: Jobs = None,
    require: Require = None,
    as_json: Json = False,
) -> None:
    """Compare the models, recommend one, and write the report (default: results/NAME)."""
    from hvacbench.config import load_config
    from hvacbench.experiment.comparison import run_plan
    from hvacbench.experiment.design import plan_experiment
    from hvacbench.experiment.folder import default_folder, fit_cache, publishing
    from hvacbench.experiment.requirement import Requirement
    from hvacbench.experiment.workers import LocalCores
    from hvacbench.report.run_folder import fill_run_folder

    requirements = [Requirement.parse(text) for text in require or ()]
    settings = load_config(config, data)
    plan = plan_experiment(settings)
    out = out or default_folder(settings.name)
    with publishing(out) as staging:
        with progress_bar("Fitting") as progress:
            results = run_plan(settings, plan, settings.models, LocalCores(jobs), fit_cache(out), progress)
        document = fill_run_folder(results, staging, jobs)
    values = {rule: results.verdict.scores.get(rule.metric, float("nan")) for rule in requirements}
    checks = [{"rule": rule.text, "value": value, "met": rule.met_by(value)} for rule, value in values.items()]
    show(document, _summary(results, out) | {"require": checks}, as_json)
    say(f"Trained {results.trained} of {len(results.fits)} fits. Report: {out / 'report.html'}")
    for check in checks:
        judged = f"{results.verdict.model} scores {check['value']:.4g} ({results.verdict.protocol})"
        say(f"{check['rule']} is {'met' if check['met'] else 'NOT met'}: {judged}.")
    for label, error in results.failures.items():
        say(f"{label} failed: {error}")
    raise typer.Exit(MODEL_FAILED if results.failures else 0 if all(check["met"] for check in checks) else FAILED)


def report(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A folder that `run` wrote.")],
    out: OutFolder = None,
    jobs: Jobs = None,
    as_json: Json = False,
) -> None:
    """Rebuild a run's tables, figures and pages without training."""
    from hvacbench.experiment.results import load_results
    from hvacbench.report.run_folder import write_report

    results, out = load_results(folder), out or folder
    show(write_report(results, out, jobs), _summary(results, out), as_json)
    say(f"Report: {out / 'report.html'}")
