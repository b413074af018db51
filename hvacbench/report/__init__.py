"""Results as documents, and documents as a terminal summary or a folder of pages, figures and tables."""

from pathlib import Path

from hvacbench.report.document import Document


def render(document: Document, folder: Path, jobs: int | None = 1) -> None:
    """Fill `folder` with report.md, report.html, tables.xlsx, figures/ and tables/. `jobs=None` uses all cores."""
    from hvacbench.report.formats.folder import fill_folder  # Late: the terminal needs none of its libraries.

    fill_folder(document, Path(folder), jobs)
