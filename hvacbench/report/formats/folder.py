"""A document in every format at once, as the files of one folder."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from joblib import cpu_count

from hvacbench.common import map_tasks, replacing, start_workers
from hvacbench.report.delimited import write_csv
from hvacbench.report.document import Document, Figure, Section, Table, Text
from hvacbench.report.formats.latex import latex_table
from hvacbench.report.formats.markdown import markdown_page
from hvacbench.report.formats.page import html_page
from hvacbench.report.formats.pictures import draw_picture
from hvacbench.report.formats.workbook import write_workbook
from hvacbench.storage import TOP_TABLES

NO_FONT = (
    "No font on the machine that drew these figures has every character of their labels, so some PNG and PDF files "
    "show boxes. This page and the SVG files beside them use your own fonts. To mend the others, install a font such "
    "as Noto Sans CJK, delete matplotlib's font cache, and build the report again in a new folder."
)
DRAWING_MODULES = (draw_picture.__module__, "matplotlib.figure", "matplotlib.backends.backend_pdf")
FIGURES_PER_PROCESS = 3
"""Fewer would not repay loading matplotlib there."""


def render(document: Document, folder: Path, jobs: int | None = 1) -> None:
    """Fill `folder` with report.md, report.html, tables.xlsx, figures/ and tables/. `jobs=None` uses all cores.

    Workers load matplotlib while this process writes the tables. Then all draw, the largest figures first.
    """
    figures = sorted(document.blocks(Figure), key=lambda figure: -figure.inches[1])
    jobs = min(jobs or cpu_count(), max(len(figures) // FIGURES_PER_PROCESS, 1))
    start_workers(jobs, DRAWING_MODULES)
    _write_tables(document, folder)
    drawn = map_tasks(partial(draw_picture, simulated=document.simulated), figures, jobs, DRAWING_MODULES)
    pictures = dict(zip((figure.name for figure in figures), drawn, strict=True))
    for name, picture in pictures.items():
        for suffix, content in picture.files.items():
            _write(folder / "figures" / f"{name}.{suffix}", content)
    if any(picture.for_pages == "svg" for picture in pictures.values()):
        document = replace(document, sections=[*document.sections, Section("Fonts", [Text(NO_FONT)])])
    _write(folder / "report.md", markdown_page(document, pictures).encode())
    _write(folder / "report.html", html_page(document, pictures).encode())


def _write_tables(document: Document, folder: Path) -> None:
    for table in document.blocks(Table):
        labelled = document.simulated and table.name not in TOP_TABLES and "simulated" not in table.frame
        write_csv(table.frame.assign(simulated=True) if labelled else table.frame, folder / table.csv_path)
        _write(folder / "tables" / f"{table.name}.tex", latex_table(table, document.simulated).encode())
    write_workbook(document, folder / "tables.xlsx")


def _write(path: Path, content: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content)
