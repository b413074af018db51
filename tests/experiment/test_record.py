import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hvacbench
from hvacbench import InputError, load_results
from hvacbench.experiment.league import League, Standing, load_league
from hvacbench.report.document import Figure, Table, Text
from hvacbench.report.experiment import experiment_document
from hvacbench.report.formats.pictures import draw_picture
from hvacbench.report.league import league_document
from hvacbench.storage import output_folder as folders
from hvacbench.storage.run_files import FORMAT

STORED = Path(__file__).parents[1] / "fixtures" / "runs"
FILES = [path.relative_to(STORED / "format-1").as_posix() for path in sorted(STORED.glob("format-1/*/**/*.*"))]


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_a_run_and_a_league_of_every_format_open_whole(number):
    folder = STORED / f"format-{number}"
    results, league, scores = load_results(folder / "run"), load_league(folder / "league"), folder / "scores.csv"
    pd.testing.assert_frame_equal(results.scores, stored := pd.read_csv(scores), rtol=1e-9)
    tables = {table.name for table in experiment_document(results).blocks(Table)}
    assert tables >= {"ranking", "gains", "importance", "grey-grades", "data-summary", "models", "folds"}
    blocked = stored[stored["protocol"] == "blocked"].set_index("model")["rmse"]
    assert league.errors.loc["chiller"].to_dict() == pytest.approx(blocked.to_dict())
    assert list(league.sites["error"]) == ["", "too few rows"]
    assert league_document(league).simulated


def changed(content):
    """One digit of a JSON file's second half, or one bit in the middle of any other."""
    at = len(content) // 2
    if content.startswith(b"{"):
        at = next(place for place in range(at, len(content)) if content[place : place + 1].isdigit())
    return content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]


@pytest.mark.parametrize("name", FILES)
def test_any_damage_to_any_file_gets_one_message(tmp_path, name):
    file = shutil.copytree(STORED / "format-1", tmp_path / "copy") / name
    kind, whole = name.partition("/")[0], file.read_bytes()
    for content in (None, b"", b"[]", b"null", whole[: len(whole) // 2], changed(whole)):
        file.unlink() if content is None else file.write_bytes(content)
        with pytest.raises(InputError, match=r"`hvacbench run`"):
            (load_results if kind == "run" else load_league)(tmp_path / "copy" / kind)


def test_other_line_ends_are_no_damage_and_a_newer_format_is_named(tmp_path):
    manifest = shutil.copytree(STORED / "format-1/run", tmp_path / "run") / "manifest.json"
    manifest.write_bytes(manifest.read_bytes().replace(b"\n", b"\r\n"))
    stored = load_results(manifest.parent).manifest
    manifest.write_text(json.dumps(stored | {"format": FORMAT + 1}), encoding="utf-8")
    with pytest.raises(InputError, match="newer hvacbench"):
        load_results(manifest.parent)


def test_an_undefined_score_is_stored_as_plain_json(tmp_path):
    League([Standing("flat", scores={"r2": np.nan, "rmse": 0.0}, rmse={"linear": 0.0})]).save(tmp_path)
    assert b"NaN" not in (tmp_path / "league.json").read_bytes()
    assert np.isnan(load_league(tmp_path).standings[0].scores["r2"])


def test_a_league_that_was_committed_before_a_kill_is_the_one_read(tmp_path, monkeypatch):
    def publish(site):
        with folders.publishing(tmp_path) as staging:
            League([Standing(site)]).save(staging)

    publish("old")
    with monkeypatch.context() as patch:
        patch.setattr(folders, "_move_into_place", lambda folder: None)
        publish("new")
    assert load_league(tmp_path).standings[0].site == "new"


def test_a_manifest_names_files_and_keeps_a_test_file_apart(tmp_path, table, config_for):
    (tmp_path / "later").mkdir()
    table.tail(20).to_csv(tmp_path / "later/trend.csv", index=False)
    config = config_for(table.head(60), ["linear"], folds=2, holdout={"path": str(tmp_path / "later/trend.csv")})
    manifest = hvacbench.run(config, jobs=1).manifest
    assert tmp_path.name not in json.dumps(manifest)
    assert manifest["config"]["data"]["path"] == "trend.csv"
    assert manifest["config"]["validation"]["holdout"]["path"] == "later/trend.csv"


def test_a_failed_site_does_not_name_the_users_folders(tmp_path, monkeypatch, table, config_for):
    monkeypatch.chdir(tmp_path)
    [site] = hvacbench.run_portfolio([config_for(table, data={"path": "gone.csv"})], jobs=1).standings
    assert "gone.csv" in site.error
    assert tmp_path.name not in site.error


def test_fitting_on_other_data_keeps_the_fits_of_a_run(tmp_path, table, config_for):
    cache = tmp_path / "fits"
    hvacbench.run(config_for(table, ["linear"], folds=2), jobs=1, cache=cache)
    hvacbench.fit(config_for(table.head(50), ["linear"], folds=2), jobs=1, cache=cache)
    assert hvacbench.run(config_for(table, ["linear"], folds=2), jobs=1, cache=cache).trained == 0


def test_a_league_of_exact_fits_has_ratios_and_is_drawn():
    league = League([Standing("flat", recommended="linear", rmse={"linear": 0.0, "cart": 0.0, "svm": 0.1})])
    assert league.ratios.loc["flat"].dropna().to_dict() == {"linear": 1, "cart": 1}
    [figure] = league_document(league).blocks(Figure)
    assert draw_picture(figure, simulated=False).files["png"]


def test_a_sites_report_says_how_its_rows_were_picked(tmp_path, table, config_for):
    config = config_for(table.assign(site=["north", "south"] * 100), ["linear"], folds=2)
    hvacbench.run_portfolio([config], "site", jobs=1, folder=tmp_path / "out")
    texts = experiment_document(load_results(tmp_path / "out/sites/north")).blocks(Text)
    assert any(text.text.endswith('hvacbench run config.yaml --split-by "site"') for text in texts)
