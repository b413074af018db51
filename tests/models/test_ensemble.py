"""The recommended model, on tables whose true answers are known."""

import dataclasses
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import approx_fprime
from sklearn.ensemble import ExtraTreesRegressor

from hvacbench.models import Context, Sensor, make_model
from hvacbench.models.ensemble.blend import Blend, PhysicalBlend
from hvacbench.models.ensemble.boosting import boosted_trees
from hvacbench.models.ensemble.committee import Committee
from hvacbench.models.ensemble.extra_trees import extra_trees
from hvacbench.models.ensemble.process import Process, _Evidence
from hvacbench.models.ensemble.trees import FOLDS, bagged
from hvacbench.models.forest import Forest
from hvacbench.models.outliers import absurd
from hvacbench.plant.curves import doe2_kw
from hvacbench.storage.model_file import decode, encode

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
NOISE = 0.5
both_sizes = pytest.mark.parametrize("rows", [150, 600], ids=["process", "networks"])


def truth(x):
    return 50 + 30 * x[:, 0] ** 2 + x[:, 0] * x[:, 1] + 0.01 * x[:, 2]


def table(rows, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.uniform([0, 5, 100], [1, 15, 900], (rows, 3))
    return x, truth(x) + rng.normal(0, NOISE, rows)


def fitted(x, y, context=None, **settings):
    return make_model("ensemble", **settings).fit(x, y, context=context)


def rms(errors):
    return np.sqrt(np.mean(np.square(errors)))


def miss(model):
    x, _ = table(500, seed=9)
    return rms(model.predict(x) - truth(x))


@pytest.mark.parametrize(("rows", "kind", "share_of_noise"), [(150, Process, 0.6), (600, Committee, 0.35)])
def test_it_sees_through_the_noise(rows, kind, share_of_noise):
    model = fitted(*table(rows))
    assert isinstance(model.predictor_.smooth, kind) and model.notes_ == ()
    assert miss(model) < share_of_noise * NOISE


def test_a_seed_repeats_to_the_bit_and_another_differs():
    x, y = table(500)
    first, again, other = (fitted(x, y, random_state=seed).predict(x) for seed in (0, 0, 1))
    assert np.array_equal(first, again) and not np.array_equal(first, other)


@both_sizes
def test_a_rows_prediction_depends_on_no_other_row_and_survives_saving(rows):
    x, y = table(rows)
    predictor, arrays = fitted(x, y).predictor_, {}
    assert predictor.predict(x[7:8]) == pytest.approx(predictor.predict(x)[7:8], rel=1e-10)
    assert np.array_equal(decode(encode(predictor, "p", arrays), "p", arrays).predict(x), predictor.predict(x))


@both_sizes
def test_degenerate_tables(rows):
    x, y = table(rows)
    for level in (0, -7.3, 4):
        assert fitted(x, np.full(rows, level)).predict(x + 1) == pytest.approx(level)
    assert fitted(x * 0, y).predict(x) == pytest.approx(y.mean(), rel=0.02)
    assert rms(fitted(x, y - 70).predict(x) - truth(x) + 70) < NOISE
    with_constant = fitted(np.insert(x, 1, 0.1, axis=1), y)
    assert np.array_equal(*(with_constant.predict(np.insert(x, 1, value, axis=1)) for value in (0.1, 99)))


@pytest.mark.parametrize("rows", [1, 2, 5])
def test_a_handful_of_rows(rows):
    x, y = table(rows)
    assert fitted(x, y).predict(x).mean() == pytest.approx(y.mean(), rel=0.05)


@pytest.mark.parametrize("rows", [100, 450])
def test_sixty_inputs_of_which_two_matter(rows):
    x = np.random.default_rng(0).normal(size=(rows + 200, 60))
    y = 3 * x[:, 0] - 2 * x[:, 1] + np.random.default_rng(1).normal(0, 0.3, len(x))
    assert rms(fitted(x[:rows], y[:rows]).predict(x[rows:]) - y[rows:]) < 0.25 * y.std()


@both_sizes
@pytest.mark.parametrize(("reading", "count"), [(400, 1), (9999, 2), (-9999, 1)])
def test_an_absurd_reading_is_set_aside_and_reported_with_its_share_of_the_energy(rows, reading, count):
    x, y = table(rows)
    y[20 : 20 + count] = reading
    model = fitted(x, y)
    assert miss(model) < NOISE and f"set aside {count} of {rows}" in model.notes_[0]
    assert f"{count * abs(reading) / np.abs(y).sum():.1%} of the energy" in model.notes_[0]


@both_sizes
def test_a_dropout_bends_nothing_but_counts_in_the_total(rows):
    x, y = table(rows)
    y[20] = 0
    model = fitted(x, y)
    assert rms(model.predict(x) - truth(x) * (1 - 1 / rows)) < NOISE and model.notes_ == ()
    assert model.predict(x).sum() == pytest.approx(y.sum())


@both_sizes
def test_a_wild_input_does_not_spoil_the_fit(rows):
    x, y = table(rows)
    x[33, 0] = -9999
    assert miss(fitted(x, y)) < NOISE


def test_what_recurs_or_belongs_to_a_long_tail_is_not_absurd():
    rng = np.random.default_rng(0)
    y = rng.normal(60, 5, 2000)
    y[7] = 370
    assert np.flatnonzero(absurd(y)).tolist() == [7]
    y[500] = 365
    assert not absurd(y).any()
    y[::400] = 1e5
    assert absurd(y).sum() == 5
    assert not absurd(np.where(rng.random(2000) < 0.004, 20.0, 0)).any()
    assert sum(absurd(rng.lognormal(0, 1.5, 365)).any() for _ in range(200)) == 0


SHAPES = {
    "skewed": lambda rng, t: (20 + 80 * t) * rng.lognormal(0, 1, len(t)),
    "cycling": lambda rng, t: np.where(rng.random(len(t)) < 0.1 + 0.5 * t, 20, 0.3),
    "mostly off": lambda rng, t: np.where(rng.random(len(t)) < t - 0.5, 20, 0.0),
    "peaks at random": lambda rng, t: 50 + 20 * t + 200 * (rng.random(len(t)) < 0.03),
}


@pytest.mark.parametrize("rows", [365, 1500])
@pytest.mark.parametrize("shape", SHAPES)
def test_totals_are_kept_and_fresh_rows_are_not_biased(shape, rows):
    rng = np.random.default_rng(1)
    t, fresh = rng.random(rows), rng.random(20_000)
    y = SHAPES[shape](rng, t)
    model = fitted(t[:, None], y)
    assert model.predict(t[:, None]).sum() == pytest.approx(y.sum(), rel=0.002) and model.notes_ == ()
    for half in (fresh[fresh < 0.5], fresh[fresh >= 0.5]):
        observed = SHAPES[shape](rng, half)
        standard_error = max(observed.std(), y.std() / 2) / np.sqrt(rows / 2)
        assert abs(np.mean(model.predict(half[:, None]) - observed)) < 3 * standard_error


@pytest.mark.parametrize("weeks", [2, 12])
def test_a_weekly_peak_that_the_inputs_explain_is_learned(weeks):
    rng, hours = np.random.default_rng(0), np.arange(168 * (weeks + 4))
    x = np.column_stack([rng.normal(15, 4, len(hours)), hours % 24, hours // 24 % 7])
    peak = hours % 168 == 6
    y = 40 + 1.5 * x[:, 0] + 300 * peak + rng.normal(0, 2, len(hours))
    later = hours >= 168 * weeks
    model = fitted(x[~later], y[~later])
    assert model.predict(x[later & peak]).mean() == pytest.approx(y[peak].mean(), rel=0.1)


def test_skewed_noise_leaves_the_total_unbiased():
    x, _ = table(800)
    y = truth(x) + np.random.default_rng(1).lognormal(0, 1, len(x))
    assert abs(np.mean(fitted(x, y).predict(x) - y)) < 0.1  # The noise's mean and median are 0.65 apart.


@both_sizes
def test_predictions_follow_the_trend_a_little_way_out_and_then_level_off(rows):
    probes = np.array([[load, 10, 500] for load in (1, 1.1, 1e3, 1e9)])
    edge, beyond, far, further = fitted(*table(rows)).predict(probes)
    assert beyond - edge == pytest.approx(np.diff(truth(probes))[0], rel=0.5)
    assert beyond < far == further < 1.5 * edge


def campus(buildings, months=24):
    """Meters of very different sizes with one seasonal shape. The first uses 30% less for its last eight months."""
    building, month = np.divmod(np.arange(buildings * months), months)
    use = np.geomspace(1e2, 1e5, buildings)[building] * (1 + 0.3 * np.cos(month * np.pi / 6))
    use *= np.where((building == 0) & (month >= months - 8), 0.7, 1)
    use *= np.random.default_rng(0).lognormal(0, 0.02, len(use))
    context = Context(meters=tuple(range(buildings)), times=month * 2.6e6)
    return np.column_stack([np.eye(buildings)[building], month % 12 + 1]), use, context


@pytest.mark.parametrize("buildings", [6, 20])
def test_each_meter_is_forecast_from_its_latest_level_in_any_order_of_rows(buildings):
    x, use, context = campus(buildings)
    order = np.random.default_rng(0).permutation(len(use))
    model = fitted(x[order], use[order], context.of_rows(order))
    ratios = (model.predict(x) / use).reshape(buildings, 24)
    assert ratios[0, :12].mean() == pytest.approx(0.7, abs=0.1)
    assert ratios[1:] == pytest.approx(1, abs=0.1)
    dated = model.predict(x, context.times)
    assert dated.reshape(buildings, 24).sum(axis=1) == pytest.approx(use.reshape(buildings, 24).sum(axis=1), rel=0.01)


ROLES = Context({"load": Sensor(0), "chw_supply": Sensor(1), "outdoor": Sensor(2)})


def chiller(rows):
    """A mild spell of the stock DOE-2 machine."""
    rng = np.random.default_rng(0)
    x = rng.uniform([200, 6.5, 25], [600, 7.5, 28], (rows, 3))
    return x, chiller_kw(x) * rng.normal(1, 0.01, rows)


def chiller_kw(x):
    return doe2_kw(*x.T, rated_kw=1000, rated_cop=5.5)


@both_sizes
def test_with_roles_it_follows_the_physics_beyond_the_data(rows):
    x, y = chiller(rows)
    physical, plain = fitted(x, y, ROLES), fitted(x, y)
    assert isinstance(physical.predictor_, PhysicalBlend) and isinstance(plain.predictor_, Blend)
    assert physical.predict(x).sum() == pytest.approx(y.sum(), rel=1e-3)
    hot, busy = x + np.array([0, 0, 7]), x * [0, 1, 1] + [900, 0, 0]
    for beyond in (hot, busy):
        errors = [rms(model.predict(beyond) / chiller_kw(beyond) - 1) for model in (physical, plain)]
        assert errors[0] < min(0.07, 0.7 * errors[1])


def test_the_backbone_survives_stops_wild_readings_saving_and_an_update():
    x, y = chiller(900)
    x[::4, 0] = y[::4] = 0
    x[5, 0], x[9, 2], y[13] = 1e6, -9999, 1e6
    predictor, arrays = fitted(x[:700], y[:700], ROLES).predictor_, {}
    assert rms(predictor.predict(x[700:]) - y[700:]) < 0.03 * y[700:].mean()
    assert np.array_equal(decode(encode(predictor, "p", arrays), "p", arrays).predict(x), predictor.predict(x))
    updated = make_model("ensemble").refit(predictor, x, y, ROLES).predictor_
    assert updated.ratio.rows == updated.plain.rows == 699
    assert rms(updated.predict(x[700:]) - y[700:]) < 0.03 * y[700:].mean()


def test_a_machine_that_never_runs_gets_no_backbone():
    x, y = chiller(50)
    assert isinstance(fitted(x * [0, 1, 1], y, ROLES).predictor_, Blend)


def test_the_evidences_gradient_matches_finite_differences():
    z = np.random.default_rng(0).normal(size=(25, 2))
    evidence = _Evidence(z, z.T, np.sin(z.sum(axis=1)))
    logs = evidence.means + 0.3
    assert evidence.cost(logs)[1] == pytest.approx(approx_fprime(logs, lambda at: evidence.cost(at)[0]), abs=1e-4)


def test_trees_are_shrunk_on_noise_but_not_on_a_step():
    rng = np.random.default_rng(0)
    x, folds = rng.uniform(size=(500, 2)), np.arange(500) % FOLDS
    on_noise, on_step = (
        Forest.summing(bagged(partial(extra_trees, 2), x, y, folds, 20, 0)[0], 2).predict(x)
        for y in (rng.normal(size=500), 1.0 * (x[:, 0] > 0.5))
    )
    assert on_noise.std() < 0.2 and rms(on_step - (x[:, 0] > 0.5)) < 0.08


@pytest.mark.parametrize("inputs", [1, 5, 21])
def test_extra_trees_hold_their_nodes_means_and_err_as_scikit_learns_do(inputs):
    rng = np.random.default_rng(inputs)
    x = rng.uniform(-1, 1, (3000, inputs)).round(2).astype(np.float32)
    y = np.sin(3 * x[:, 0]) + x[:, -1] * x[:, inputs // 2] + rng.normal(0, 0.1, 3000)
    grow = extra_trees(8, x[:1000], y[:1000])
    grown = [grow(rng) for _ in range(60)]
    tree, sizes = grown[0]
    nodes = Forest.summing([tree._replace(value=np.arange(len(sizes), dtype=float))], inputs).predict(x[:1000])
    leaves = pd.Series(y[:1000]).groupby(nodes.astype(int)).agg(["mean", "size"])
    assert list(leaves.index) == list(np.flatnonzero(tree.feature < 0)) and sizes[tree.feature >= 0].min() >= 8
    assert list(leaves["size"]) == list(sizes[leaves.index])
    assert tree.value[leaves.index] == pytest.approx(leaves["mean"])

    ours = Forest.summing((tree.times(1 / 60) for tree, _ in grown), inputs).predict(x[1000:])
    peer = ExtraTreesRegressor(60, max_features=0.6, min_samples_split=8, random_state=0).fit(x[:1000], y[:1000])
    assert rms(ours - y[1000:]) == pytest.approx(rms(peer.predict(x[1000:]) - y[1000:]), rel=0.05)


def test_boosting_finds_a_pure_interaction_in_rows_it_has_not_seen():
    x = np.random.default_rng(0).integers(3, size=(300, 4)).astype(float)
    y = (x[:, 0] + x[:, 1] + x[:, 2]) % 2
    trees, unseen = boosted_trees(x, y, np.arange(300) % 2, 0)
    assert rms(unseen - y) < 0.15 and rms(Forest.summing(trees, 4).predict(x) - y) < 0.01


def test_many_rows_are_sampled_and_the_note_says_so(monkeypatch):
    monkeypatch.setattr("hvacbench.models.ensemble.regressor.MOST_ROWS", 500)
    model = fitted(*table(5000))
    assert "sample of 500 rows" in model.notes_[0] and miss(model) < NOISE


def test_an_update_continues_the_networks_and_learns_a_new_range():
    x, y = table(1200)
    order = np.argsort(x[:, 0] > 0.7, kind="stable")
    before = fitted(x[order[:800]], y[order[:800]])
    after = make_model("ensemble").refit(before.predictor_, x[order], y[order])
    assert after.predictor_.rows == 800 and miss(after) < min(miss(before) / 2, NOISE)


@pytest.mark.parametrize("change", ["grown", "constant moved"])
def test_an_update_starts_afresh_if_the_table_has_changed_too_much(change):
    x, y = table(1700 if change == "grown" else 600)
    if change == "constant moved":
        x[:410, 1] = 10
    previous = fitted(x[:410], y[:410]).predictor_
    assert np.array_equal(make_model("ensemble").refit(previous, x, y).predict(x), fitted(x, y).predict(x))


@both_sizes
def test_a_damaged_predictor_is_refused(rows):
    x, y = table(rows)
    blend = fitted(x, y).predictor_
    for part in (blend, blend.series, blend.frame, blend.smooth):
        for name in vars(part):
            for damaged in ["text", np.nan, np.zeros((2, 2, 2))]:
                with pytest.raises(ValueError, match=r"should|needs"):
                    dataclasses.replace(part, **{name: damaged})
    with pytest.raises(ValueError, match="same inputs"):
        dataclasses.replace(blend, frame=fitted(x[:20, :2], y[:20]).predictor_.frame)


def test_it_beats_gradient_boosting_on_a_real_plants_later_days(real_data):
    rows = pd.read_csv(real_data / "plants" / "ibal.csv")
    x, y = rows.iloc[:, 1:8].to_numpy(), rows["total_kw"].to_numpy()
    ours, theirs = (
        rms(make_model(name).fit(x[:2000], y[:2000]).predict(x[2000:]) - y[2000:])
        for name in ("ensemble", "gradient-boosting")
    )
    assert ours < 0.9 * theirs


def friedman(x):
    return 10 * np.sin(np.pi * x[:, 0] * x[:, 1]) + 20 * (x[:, 2] - 0.5) ** 2 + 10 * x[:, 3] + 5 * x[:, 4]


@pytest.mark.parametrize("extra", ["irrelevant inputs", "levels of a category"])
def test_a_wide_table_is_learned_to_within_a_quarter_of_its_noise(extra):
    rng, rows, width = np.random.default_rng(1), 2400, 300
    x, levels = rng.random((rows + 1000, 5)), np.eye(width)[np.arange(rows + 1000) % width]
    y = friedman(x) + rng.normal(size=len(x))
    if extra == "irrelevant inputs":
        x = np.hstack([x, rng.random(levels.shape)])
    else:
        x, y = np.hstack([x, levels]), y + levels @ rng.normal(0, 5, width)
    model = make_model("ensemble").fit(x[:rows], y[:rows])
    assert np.std(model.predict(x[rows:]) - y[rows:]) < 1.25
    assert model.predict(x[:rows]).sum() == pytest.approx(y[:rows].sum())


@pytest.mark.parametrize("rows", [2, 5, 60])
@pytest.mark.parametrize("kind", ["noise", "constant", "flags"])
def test_a_wide_table_that_tells_nothing_gives_the_mean(rows, kind):
    rng = np.random.default_rng(rows)
    x = {"noise": rng.random((rows, 70)), "constant": np.ones((rows, 70)), "flags": np.eye(70)[:rows]}[kind]
    y = rng.normal(50, 1, rows)
    assert make_model("ensemble").fit(x, y).predict(x).mean() == pytest.approx(y.mean())
    assert make_model("ensemble").fit(x, np.full(rows, 3.0)).predict(x) == pytest.approx(3)
