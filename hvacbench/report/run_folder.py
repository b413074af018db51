"""A run's folder: the record of what was measured, and the report made from it."""

import os
from pathlib import Path

from hvacbench.experiment import League, Results
from hvacbench.report.document import Document
from hvacbench.report.experiment import experiment_document
from hvacbench.report.formats.folder import render
from hvacbench.report.league import league_document
from hvacbench.storage import publishing


def fill_run_folder(results: Results | League, empty_folder: Path, jobs: int | None) -> Document:
    results.save(empty_folder)
    document = league_document(results) if isinstance(results, League) else experiment_document(results)
    render(document, empty_folder, jobs)
    return document


def write_report(results: Results | League, folder: str | os.PathLike[str], jobs: int | None = None) -> Document:
    """Write the folder that `hvacbench run` writes: the record, pages, tables and figures.

    Parameters
    ----------
    results : from `run`, `load_results` or `run_portfolio`
    folder : earlier results in it are replaced, and other files are left alone
    jobs : the most processes to draw figures with; all cores by default

    Returns
    -------
    Document : the report's `title` and `sections`, whose tables hold DataFrames
    """
    with publishing(Path(folder)) as staging:
        if isinstance(results, League):
            places = {standing.site: standing.folder for standing in results.standings}
            for site in results.results.values():
                write_report(site, Path(folder, places[site.manifest["name"]]), jobs)
        return fill_run_folder(results, staging, jobs)
