"""The report of a run: the verdict, then the evidence for it. Each section has its own file."""

from hvacbench.experiment import Results
from hvacbench.report.document import Document
from hvacbench.report.experiment.appendix import all_scores_section, models_section, reproduce_section
from hvacbench.report.experiment.data import data_section
from hvacbench.report.experiment.fits import inputs_section, physics_section, training_section
from hvacbench.report.experiment.forecast import forecast_section
from hvacbench.report.experiment.predictions import predictions_section, residuals_section
from hvacbench.report.experiment.run import Run
from hvacbench.report.experiment.scores import scores_section
from hvacbench.report.experiment.verdict import differences_section, verdict_section

_SECTIONS = (
    verdict_section,
    forecast_section,
    differences_section,
    scores_section,
    predictions_section,
    residuals_section,
    inputs_section,
    physics_section,
    training_section,
    data_section,
    models_section,
    all_scores_section,
    reproduce_section,
)


def experiment_document(results: Results) -> Document:
    """A section for which the run has no data is left out."""
    run, manifest = Run(results), results.manifest
    sections = [section for build in _SECTIONS if (section := build(run)).blocks]
    return Document(f"{manifest['name']}: models of {manifest['target']}", sections, manifest["simulated"])
