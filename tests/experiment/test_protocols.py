import numpy as np
import pandas as pd
import pytest

import hvacbench
from hvacbench.experiment.plan import plan_experiment


def plan(config):
    return plan_experiment(hvacbench.load_config(config))


def hourly(table):
    return table.assign(time=pd.date_range("2024-01-01", periods=len(table), freq="h"))


def test_independent_rows_get_the_papers_protocols(table, config_for):
    summary = plan(config_for(table)).summary.set_index("protocol")
    assert summary[["splits", "train_rows", "test_rows"]].T.to_dict("list") == {
        "kfold": [30, 180, 20],
        "holdout": [3, 160, 40],
    }


def test_repeats_and_seeds_draw_other_rows(table, config_for):
    drawn = [tuple(s.test) for seed in (0, 1) for s in plan(config_for(table, seed=seed)).schemes["holdout"].splits]
    assert len(set(drawn)) == 6


def test_a_holdout_may_be_a_row_count(table, config_for):
    split = plan(config_for(table.head(48), holdout=6)).schemes["holdout"].splits[0]
    assert (len(split.train), len(split.test)) == (42, 6)


def test_time_adds_contiguous_blocks(table, config_for):
    splits = plan(config_for(hourly(table), data={"time": "time"})).schemes["blocked"].splits
    assert [list(split.test) for split in splits] == np.arange(200).reshape(10, 20).tolist()
    assert all(len(split.train) == 180 for split in splits)


def test_groups_stay_whole_with_at_most_one_fold_each(table, config_for):
    found = plan(config_for(table.assign(site=["x", "y", "z", "z"] * 50), data={"group": "site"}))
    assert [set(found.dataset.groups[split.test]) for split in found.schemes["blocked"].splits] == [{"x"}, {"y"}, {"z"}]


def test_forward_trains_only_on_the_past_across_groups(table, config_for):
    stacked = pd.concat([hourly(table[:100]).assign(site="x"), hourly(table[100:]).assign(site="y")])
    found = plan(config_for(stacked, data={"time": "time", "group": "site"}, protocols=["forward"]))
    assert len(found.splits) == 10
    assert all(found.dataset.time[s.train].max() < found.dataset.time[s.test].min() for s in found.splits)


def test_the_last_rows_are_the_latest(table, config_for):
    found = plan(config_for(hourly(table)[::-1], data={"time": "time"}, holdout={"last": 24}))
    assert found.dataset.time[found.schemes["holdout"].splits[0].test].min() == pd.Timestamp("2024-01-08 08:00")


def test_a_fold_column(table, config_for):
    splits = plan(config_for(table.assign(fold=[7, 2] * 100), folds="fold", repeats=1)).schemes["kfold"].splits
    assert [list(split.test) for split in splits] == [list(range(1, 200, 2)), list(range(0, 200, 2))]


@pytest.mark.parametrize("source", ["file", "sheet"])
def test_separate_test_rows_are_never_trained_on(table, config_for, tmp_path, source):
    if source == "file":
        table[150:].to_csv(tmp_path / "test.csv", index=False)
        config = config_for(table[:150], holdout={"path": str(tmp_path / "test.csv")})
    else:
        with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
            table[:150].to_excel(book, sheet_name="train", index=False)
            table[150:].to_excel(book, sheet_name="test", index=False)
        config = config_for(
            table, data={"path": str(tmp_path / "book.xlsx"), "sheet": "train"}, holdout={"sheet": "test"}
        )
    found = plan(config)
    assert max(split.train.max() for split in found.splits) == 149
    assert found.dataset.target[found.schemes["holdout"].splits[0].test].tolist() == pytest.approx(list(table.kw[150:]))


def test_unrelated_random_walks_show_no_skill_when_blocked(config_for):
    scores = []
    for seed in range(9):
        walks = pd.DataFrame(np.random.default_rng(seed).normal(size=(600, 4)).cumsum(0), columns=["a", "b", "c", "kw"])
        results = hvacbench.run(config_for(walks, ["cart"], repeats=1), jobs=1)
        assert results.verdict.protocol == "blocked"
        scores.append(results.scores.set_index("protocol")["r2"])
    typical = pd.DataFrame(scores).median()
    assert typical["kfold"] > 0.8
    assert typical["blocked"] < 0


@pytest.mark.parametrize(
    ("rows", "validation"), [(1, {}), (8, {}), (20, {"holdout": 18}), (20, {"holdout": {"last": 30}})]
)
def test_too_few_rows(table, config_for, rows, validation):
    with pytest.raises(hvacbench.InputError, match="too few rows"):
        plan(config_for(table.head(rows), **validation))
