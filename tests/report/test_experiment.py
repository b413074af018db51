"""The reports of real runs, from the ordinary to the extreme."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import yaml
from matplotlib.figure import Figure as Canvas
from rich.cells import cell_len

from hvacbench.config.portable import without_folders
from hvacbench.experiment import run
from hvacbench.experiment.grey import grey_relation
from hvacbench.experiment.input_importance import sensitivity
from hvacbench.report import render
from hvacbench.report.document import Figure, Listing, Table, Text
from hvacbench.report.experiment import experiment_document
from hvacbench.report.ranking import grey_document, sensitivity_document
from hvacbench.report.terminal import print_document

QUICK = {"hidden": 2, "epochs": 4, "population": 6, "generations": 3}


class Offset:
    """Predicts the first input plus a constant, so that its errors can be worked out by hand."""

    def __init__(self, offset):
        self.offset = offset

    def fit(self, x, y):
        return self

    def predict(self, x):
        return x.iloc[:, 0] + self.offset


class Broken(Offset):
    def fit(self, x, y):
        raise RuntimeError("out of <b>order")


def config_for(folder, table, models=("linear",), data=None, **validation):
    """The last column is the target, and the others are inputs unless `data` gives them another role."""
    table.to_csv(folder / "log.csv", index=False)
    inputs = [name for name in table.columns[:-1] if name not in (data or {}).values()]
    return {
        "data": {"path": str(folder / "log.csv"), "target": table.columns[-1], "inputs": inputs, **(data or {})},
        "models": list(models),
        "validation": {"folds": 3, "repeats": 1, **validation},
    }


def noisy_table(rows, names):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.uniform(10, 20, (rows, len(names))), columns=names)
    return table.assign(kw=table[names[0]] + rng.normal(0, 0.1, rows))


def tables_of(document):
    return {table.name: table.frame for table in document.blocks(Table)}


def drawn(document):
    canvases = {figure.name: Canvas(figure.inches) for figure in document.blocks(Figure)}
    for figure in document.blocks(Figure):
        figure.draw(canvases[figure.name])
    return canvases


@pytest.fixture(scope="module")
def by_hand(tmp_path_factory):
    """The target equals the input: 10, 20, ... 120."""
    table = pd.DataFrame({"x": np.arange(10.0, 121, 10), "kw": np.arange(10.0, 121, 10)})
    config = config_for(tmp_path_factory.mktemp("run"), table, [], {"units": {"kw": "kW"}}, holdout={"last": 2})
    results = run(config, {"far": Offset(4), "near": Offset(-3), "broken": Broken(0)}, jobs=1)
    return experiment_document(replace(results, manifest=results.manifest | {"reference": "far"}))


def test_the_verdict_comes_first_and_names_the_failure(by_hand):
    first, *others = [block for block in by_hand.sections[0].blocks if isinstance(block, Text)]
    assert first.tone == "lead" and "near" in first.text
    assert Text("broken failed: RuntimeError: out of <b>order", "warning") in others
    ranking = tables_of(by_hand)["ranking"]
    assert ranking["RMSE (kW)"].tolist() == [3, 4, "failed"]
    assert ranking["Finding"].tolist() == ["recommended", "worse", "failed"]


def test_the_papers_tables_match_a_hand_calculation(by_hand):
    tables = tables_of(by_hand)
    assert tables["gains"]["RMSE change (%)"].tolist() == ["", -25, "failed"]
    assert tables["data-summary"].iloc[1].tolist() == ["kw (kW)", 65, 120, 10, pytest.approx(1300**0.5)]
    assert tables["train-test-rows"]["Set"].tolist() == ["train"] * 10 + ["test"] * 2
    assert tables["sample-errors"]["far"].tolist() == pytest.approx([400 / 110, 400 / 120])
    assert tables["sample-predictions"].iloc[0].tolist() == [11, 110, 114, 107]
    assert tables["fold-errors"].to_numpy().tolist() == [[1, 4, 3], [2, 4, 3], [3, 4, 3]]


def test_a_model_keeps_its_colour_and_residuals_are_measured_less_predicted(by_hand):
    canvases = drawn(by_hand)
    (residuals,) = [line for line in canvases["residuals-time"].axes[0].lines if line.get_linestyle() == "None"]
    assert set(residuals.get_ydata()) == {3}
    near_in_folds, near_in_agreement = (
        canvases["fold-scores"].axes[0].lines[1],
        canvases["predicted-measured"].axes[0].lines[0],
    )
    assert len({(line.get_color(), line.get_marker()) for line in (residuals, near_in_folds, near_in_agreement)}) == 1


@pytest.fixture(scope="module")
def full(tmp_path_factory, awkward):
    folder, table = tmp_path_factory.mktemp("run"), noisy_table(40, [*awkward, "Row"])
    table.insert(0, "when", pd.date_range("2024-03-30", periods=40, freq="h", tz="UTC"))
    table.insert(1, "site", ["=north", "<south>"] * 20)
    table.insert(2, "mode", ["$a$", "b", "c", "b"] * 10)
    models = [
        {"ann": {"hidden": "auto", "epochs": 3}},
        {"jade-ann": QUICK | {"label": "$x$|<b>"}},
        {"ga-bp": QUICK | {"label": "_ga"}},
    ]
    config = config_for(folder, table, models, {"time": "when", "group": "site"}, repeats=2)
    config["data"]["categorical"] = ["mode"]
    return folder, config, run(config, jobs=1)


def test_a_full_run_has_every_figure_and_keeps_names_as_text(full, tmp_path, capsys):
    document = experiment_document(full[2])
    render(document, tmp_path)
    assert {path.stem for path in (tmp_path / "figures").glob("*.pdf")} == {
        *("ranking", "comparisons", "fold-scores", "predicted-measured", "over-time", "samples", "sample-errors"),
        *("residuals-time", "residuals-inputs", "importance", "grey-grades", "convergence", "training", "hidden-sizes"),
    }
    html = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "<b>" not in html and "$x$|&lt;b&gt;" in html and str(full[0]) not in html
    assert list(tables_of(document)["train-test-rows"].columns).count("Row") == 2
    assert list(pd.read_csv(tmp_path / "scores.csv"))[:5] == ["model", "protocol", "r2", "mae", "rmse"]
    print_document(document)
    assert max(map(cell_len, capsys.readouterr().out.splitlines())) <= 80


def test_each_kind_of_fitness_has_its_own_panel(full):
    (figure,) = [figure for figure in experiment_document(full[2]).blocks(Figure) if figure.name == "convergence"]
    figure.draw(canvas := Canvas())
    assert [axes.get_ylabel() for axes in canvas.axes] == [
        "Mean squared error (scaled target)",
        "Mean relative error (%)",
    ]
    assert [text.get_text() for text in canvas.legends[0].get_texts()] == ["$x$|<b>", "_ga"]


def test_the_listed_config_repeats_the_run(full):
    folder, _, results = full
    (listing,) = experiment_document(results).blocks(Listing)
    (folder / "config.yaml").write_text(listing.text, encoding="utf-8")
    pd.testing.assert_frame_equal(run(folder / "config.yaml", jobs=1).predictions, results.predictions)


def test_the_listed_config_keeps_what_a_glob_or_a_null_means(full):
    results = full[2]
    config = results.manifest["config"] | {"models": [{"cart": {"label": "ann", "max_depth": None}}]}
    config["data"] = config["data"] | {"path": ["/logs/2023/*/a.csv", "/logs/2024/a.csv"]}
    config = without_folders(config)
    (listing,) = experiment_document(replace(results, manifest=results.manifest | {"config": config})).blocks(Listing)
    assert yaml.safe_load(listing.text)["data"]["path"] == ["2023/*/a.csv", "2024/a.csv"]
    assert yaml.safe_load(listing.text)["models"] == config["models"]


@pytest.mark.parametrize("protocol", ["kfold", "holdout", "blocked", "forward"])
def test_one_model_and_one_input_under_any_one_protocol(tmp_path, protocol):
    config = config_for(tmp_path, noisy_table(24, ["x"]), protocols=[protocol])
    document = experiment_document(run(config, jobs=1))
    assert ("fold-scores" in drawn(document)) == (protocol != "holdout")
    assert ("train-test-rows" in tables_of(document)) == (protocol == "holdout")
    assert not {"comparisons", "gains", "hidden-sizes"} & set(tables_of(document))


def test_a_forecast_does_not_call_the_rows_after_its_last_issue_time_training_rows(tmp_path):
    table = noisy_table(10 * 24, ["x"])
    table.insert(0, "when", pd.date_range("2024-01-01", periods=len(table), freq="h"))
    config = config_for(tmp_path, table, data={"time": "when"}, holdout={"last": 30}, protocols=["holdout"])
    rows = tables_of(experiment_document(run(config | {"forecast": {"horizon": "24h"}}, jobs=1)))["train-test-rows"]
    assert rows["Set"].tolist() == ["train"] * 7 * 24 + ["unused"] * 18 + ["test"] * 30


def test_twelve_models_and_sixty_inputs(tmp_path, capsys):
    names = [f"plant.chiller_{index}.evaporator_leaving_temperature" for index in range(60)]
    config = config_for(tmp_path, noisy_table(30, names), [], protocols=["kfold"])
    document = experiment_document(run(config, {f"model {n}": Offset(3.0**n) for n in range(12)}, jobs=1))
    canvases = drawn(document)
    assert sum(len(canvas.axes) for name, canvas in canvases.items() if name.startswith("residuals-inputs")) == 60
    assert len({axes.lines[0].get_color() for axes in canvases["predicted-measured"].axes}) == 12
    assert len({label.get_text() for label in canvases["importance"].axes[0].get_yticklabels()}) == 30
    print_document(document)
    assert max(map(cell_len, capsys.readouterr().out.splitlines())) <= 80


def test_a_constant_zero_target_is_undefined_and_still_drawn(tmp_path):
    config = config_for(tmp_path, noisy_table(12, ["x"]).assign(kw=0.0), ["linear", "cart"], holdout=1)
    render(
        experiment_document(run(config | {"metrics": ["r2", "mape"], "reference": "cart"}, jobs=1)), tmp_path / "out"
    )
    assert "| linear | undefined | undefined |" in (tmp_path / "out/report.md").read_text(encoding="utf-8")


def test_when_every_model_fails_the_report_says_so(tmp_path):
    results = run(config_for(tmp_path, noisy_table(12, ["x"]), []), {"broken": Broken(0)}, jobs=1)
    render(experiment_document(results), tmp_path / "out")
    assert "Every model failed" in (tmp_path / "out/report.md").read_text(encoding="utf-8")
    assert set(pd.read_csv(tmp_path / "out/scores.csv")["status"]) == {"failed"}


@pytest.mark.parametrize(("model", "measures"), [("linear", 1), ("ann", 2)])
def test_sensitivity_puts_the_real_input_first(tmp_path, model, measures):
    document = sensitivity_document(sensitivity(config_for(tmp_path, noisy_table(80, ["real", "noise"])), model, 2))
    assert tables_of(document)["importance"]["Input"].tolist() == ["real", "noise"]
    assert len(drawn(document)["importance"].axes) == measures


def test_grey_grades_stand_beside_chance_and_an_unusable_normalisation_is_undefined(tmp_path):
    table = noisy_table(40, ["real", "noise"])
    table.loc[0, "noise"] = 0
    document = grey_document(grey_relation(config_for(tmp_path, table)))
    grades = tables_of(document)["grey-grades"].set_index(["Normalisation", "Input"])
    assert grades.loc["mean", "Above chance"].to_dict() == {"real": "yes", "noise": "no"}
    assert grades.loc["initial", "Grade"].isna().all()
    assert len(drawn(document)["grey-grades"].axes) == 2


def test_the_inputs_are_ranked_under_readable_names_that_stay_distinct(tmp_path):
    config = config_for(tmp_path, noisy_table(40, ["chw_supply_c", "air_temp", "air_temperature"]))
    of_run, of_grey = drawn(experiment_document(run(config, jobs=1))), drawn(grey_document(grey_relation(config)))
    of_sensitivity = drawn(sensitivity_document(sensitivity(config, "linear", 1, jobs=1)))
    for canvas in (of_run["importance"], of_run["grey-grades"], of_grey["grey-grades"], of_sensitivity["importance"]):
        first, *others = [label.get_text() for label in canvas.axes[0].get_yticklabels()]
        assert (first, sorted(others)) == ("CHW supply (°C)", ["air_temp", "air_temperature"])


def test_two_processes_write_the_same_pages_and_figures_as_one(by_hand, tmp_path):
    for jobs in (1, 2):
        render(by_hand, tmp_path / str(jobs), jobs)
    files = [path.relative_to(tmp_path / "1") for path in (tmp_path / "1").rglob("*.*") if path.suffix != ".xlsx"]
    assert len(files) > 30
    assert [
        file for file in files if (tmp_path / "1" / file).read_bytes() != (tmp_path / "2" / file).read_bytes()
    ] == []
