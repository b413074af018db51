import re
import shutil
import subprocess
from base64 import b64decode
from functools import partial
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pandas as pd
import pytest
from markdown_it import MarkdownIt
from PIL import Image

from hvacbench.report import render
from hvacbench.report.document import Document, Figure, Listing, Section, Table, Text
from hvacbench.report.formats import pictures
from hvacbench.report.formats.latex import latex_table
from hvacbench.report.plotting import Look, cloud, panels, short


class Parsed(HTMLParser):
    """The tags of a page, and the text directly inside each."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        if data.strip():
            self.texts.append((self.tags[-1][0], data))


def bars(names, canvas):
    axes = canvas.subplots()
    axes.barh([short(name) for name in names], np.geomspace(1, 1000, len(names)))
    axes.set_xscale("log")


def names_table(names):
    frame = pd.DataFrame({"name": names} | dict.fromkeys(names, -1.25))
    frame.iloc[0, 1] = np.nan
    return Table("names", " ".join(names), frame, note=" ".join(names))


@pytest.fixture(scope="module")
def folder(tmp_path_factory, awkward):
    folder = tmp_path_factory.mktemp("report")
    blocks = [
        *(Text(name) for name in [*awkward, "- a", "1. b", "# c", "---", "![a](http://b)", "<script>x</script>"]),
        names_table(awkward),
        Table("scores", "Scores", pd.DataFrame({"model": ["ann"], "r2": [0.5]})),
        Table("long", "Long", pd.DataFrame({"row": range(30_000), **dict.fromkeys("abcdefghi", 0.1)})),
        Figure("bars", "<i>caption", partial(bars, awkward)),
        Listing("a:\n  - <b> ```"),
    ]
    render(
        Document("<b>Title", [Section(title, blocks if title == "One" else []) for title in ("One", "<u>", "3")], True),
        folder,
    )
    return folder


def page_of(folder, name):
    text = (folder / name).read_text(encoding="utf-8")
    return Parsed(text if name.endswith("html") else MarkdownIt().enable(["table", "strikethrough"]).render(text))


@pytest.mark.parametrize("name", ["report.html", "report.md"])
def test_names_stay_text_in_pages(folder, awkward, name):
    page = page_of(folder, name)
    for tag in ("p", "th", "td"):
        assert set(awkward) <= {text for inside, text in page.texts if inside == tag}
    assert {("p", "- a"), ("p", "1. b"), ("p", "# c"), ("p", "---"), ("td", "undefined")} <= set(page.texts)
    assert not {"b", "i", "u", "em", "script"} & {tag for tag, _ in page.tags}
    assert any(text.startswith("a:\n  - <b> ```") for _, text in page.texts)


def test_the_page_needs_no_other_file(folder):
    tags = page_of(folder, "report.html").tags
    targets = [attributes[key] for _, attributes in tags for key in ("src", "href") if key in attributes]
    anchors = {f"#{attributes['id']}" for _, attributes in tags if "id" in attributes}
    assert len([target for target in targets if target.startswith("data:")]) == 1
    assert all(target.startswith("data:image/") or target in anchors for target in targets)


def test_the_workbook_holds_text_as_text_and_numbers_as_numbers(folder, awkward):
    sheet = openpyxl.load_workbook(folder / "tables.xlsx", read_only=True)["names"]
    rows = list(sheet.iter_rows())
    assert [cell.value for cell in rows[0][1 : len(awkward) + 1]] == awkward == [row[0].value for row in rows[1:]]
    assert "f" not in {cell.data_type for row in rows for cell in row}
    assert [cell.value for cell in rows[1][1:3]] == ["undefined", -1.25]
    assert "Simulated" in rows[0][-1].value


def test_a_long_table_is_whole_only_in_csv(folder):
    assert len(pd.read_csv(folder / "tables/long.csv")) == 30_000
    for name in ("report.md", "report.html", "tables/long.tex"):
        assert "The first 15 of 30,000 rows; all are in tables/long.csv" in (folder / name).read_text(encoding="utf-8")
    sheet = openpyxl.load_workbook(folder / "tables.xlsx", read_only=True)["long"]
    assert "The first 2,000 of 30,000 rows" in next(sheet.values)[-1]


def test_simulated_data_is_called_simulated(folder):
    for name in ("report.md", "report.html", "tables/names.tex", "tables/names.csv", "tables/scores.tex"):
        assert "simulated" in (folder / name).read_text(encoding="utf-8").lower()


def test_scores_lie_at_the_top_with_their_own_columns(folder):
    assert (folder / "scores.csv").read_bytes() == b"model,r2\nann,0.5\n"


def test_figures_are_saved_for_screen_and_print(folder):
    with Image.open(folder / "figures/bars.png") as image:
        assert image.size == (1300, 780)
        assert image.convert("RGB").getpixel((1299, 0)) == (255, 255, 255)
    assert (folder / "figures/bars.pdf").read_bytes().startswith(b"%PDF")


def test_without_a_chinese_font_the_page_leaves_labels_to_the_browser(tmp_path, monkeypatch, awkward):
    monkeypatch.setattr(pictures, "_font_families", lambda: ["DejaVu Sans"])
    figure = Figure("bars", "", partial(bars, [*awkward, "bell\x07"]))
    render(Document("T", [Section("S", [figure])], simulated=True), tmp_path)
    html = (tmp_path / "report.html").read_text(encoding="utf-8")
    svg = ElementTree.fromstring(b64decode(re.search(r'svg\+xml;base64,([^"]+)', html)[1]))
    assert {*awkward, r"bell\x07", "Simulated data", "100"} <= {text.text for text in svg.findall(".//{*}text")}
    assert "install a font" in html


def many_points(canvas):
    x, y = np.random.default_rng(0).normal(size=(2, 300_000))
    x[0], y[0], y[1] = 20, 20, np.nan
    (axes,) = panels(canvas)
    cloud(axes, x, y, Look("#FF0000"))


def test_many_rows_make_a_small_file_that_still_shows_a_lone_outlier(tmp_path):
    render(Document("T", [Section("S", [Figure("cloud", "", many_points)])]), tmp_path)
    assert all(path.stat().st_size < 100_000 for path in (tmp_path / "figures").iterdir())
    with Image.open(tmp_path / "figures/cloud.png") as image:
        corner = np.asarray(image.convert("RGB"), dtype=int)[:200, -250:]
    assert (corner[..., 0] - corner[..., 1]).max() > 50


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="LaTeX is not installed")
def test_latex_compiles(tmp_path, awkward):
    names = [name for name in awkward if name.isascii()] + ["*a", "R² ± 5 °C Δt m³/h", "a -- b"]
    long = Table("long_rows", "Long", pd.DataFrame({"[a]": range(90), "words": "word " * 20}))
    body = latex_table(names_table(names), simulated=True) + latex_table(long, simulated=False)
    source = rf"\documentclass{{article}}\usepackage{{booktabs,graphicx}}\begin{{document}}{body}\end{{document}}"
    (tmp_path / "main.tex").write_text(source, encoding="utf-8")
    done = subprocess.run(["pdflatex", "-halt-on-error", "main.tex"], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stdout[-800:]
    assert r"50\%\_\$ & $-$1.250" in body and r"\textless{}b\textgreater{}" in body
