"""The manual works when followed to the letter."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from sklearn.linear_model import Ridge

import hvacbench

ROOT = Path(__file__).resolve().parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("results/README.md"))]


def snippets(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize("code", snippets("python.md", "python"), ids=["model", "regressor", "optimiser"])
def test_the_python_examples_run(cli, code, capsys):
    cli("examples")
    names = {}
    exec(code, names)
    assert capsys.readouterr().out
    assert "results" not in names or not names["results"].failures


def test_the_config_page_shows_a_valid_config_and_the_real_defaults():
    [example] = map(yaml.safe_load, snippets("config.md", "yaml"))
    assert [model.label for model in hvacbench.load_config(example).models] == ["ensemble", "ann", "wide", "jade-ann"]
    defaults = hvacbench.load_config({"data": example["data"]}).models
    assert ", ".join(f"`{model.name}`" for model in defaults) in (ROOT / "docs" / "config.md").read_text(
        encoding="utf-8"
    )


def test_the_model_on_the_architecture_page_agrees_with_scikit_learn():
    names = {"__name__": "hvacbench.models.linear"}
    exec(*snippets("architecture.md", "python"), names)
    x, y = np.random.default_rng(0).normal(size=(30, 3)), np.arange(30.0)
    assert names["Ridge"](penalty=2).fit(x, y).predict(x) == pytest.approx(Ridge(2).fit(x, y).predict(x))


def test_the_tutorials_headerless_workbook(tmp_path):
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 4)))
    with pd.ExcelWriter(tmp_path / "samples.xlsx") as book:
        for sheet, part in {"Train": rows[:30], "Test": rows[30:]}.items():
            part.to_excel(book, sheet_name=sheet, index=False, header=False)
    (tmp_path / "book.yaml").write_text(*snippets("tutorial.md", "yaml"), encoding="utf-8")
    checked = hvacbench.check(tmp_path / "book.yaml")
    assert checked.dataset.target.tolist() == pytest.approx(rows[3].tolist())
    assert checked.splits.set_index("protocol").loc["holdout", ["train_rows", "test_rows"]].tolist() == [30, 10]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
