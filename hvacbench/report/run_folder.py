"""A run's folder: the record of what was measured, and the report made from it."""

import os
from pathlib import Path

from loky import cpu_count

from hvacbench.experiment.folder import publishing
from hvacbench.experiment.results import Results
from hvacbench.report import render
from hvacbench.report.document import Document
from hvacbench.report.experiment import experiment_document


def fill_run_folder(results: Results, empty_folder: Path, jobs: int | None) -> Document:
    results.save(empty_folder)
    document = experiment_document(results)
    render(document, empty_folder, jobs or cpu_count())
    return document


def write_report(results: Results, folder: str | os.PathLike[str], jobs: int | None = None) -> Document:
    """Write everything that `hvacbench run` writes."""
    with publishing(Path(folder)) as staging:
        return fill_run_folder(results, staging, jobs)
