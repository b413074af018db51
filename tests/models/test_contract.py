"""What every general-purpose model promises."""

import dataclasses
import json
import os
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import check_estimator

from hvacbench.common import InputError
from hvacbench.models import MODEL_NAMES, Context, Sensor, make_model
from hvacbench.models.chiller_regressor import ChillerModel
from hvacbench.models.forest import Forest
from hvacbench.storage.model_file import decode, encode

# Settings that make a fit quick, for each model that takes them. Any other model is checked with its defaults.
SEARCH = {"population": 6, "generations": 4}
QUICK = {
    "ann": {"epochs": 30},
    "de-ann": SEARCH | {"epochs": 30},
    "jade-ann": SEARCH | {"epochs": 30, "trainer": "bayesian", "hidden": 3},
    "restart-ann": SEARCH | {"epochs": 30},
    "bp": {"epochs": 150},
    "ga-bp": SEARCH | {"epochs": 150},
    "random-forest": {"n_estimators": 4},
    "gradient-boosting": {"n_estimators": 15},
}


@pytest.fixture(params=MODEL_NAMES)
def model(request):
    return make_model(request.param, **QUICK.get(request.param, {}))


def table(rows=120):
    x = np.random.default_rng(0).uniform([0, 5, 100], [1, 15, 900], (rows, 3))
    return x, 50 + 30 * x[:, 0] ** 2 + x[:, 1] + 0.01 * x[:, 2]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_estimator_checks(model):
    check_estimator(model)


def test_frames_give_the_same_model_as_arrays(model):
    x, y = table()
    frame = pd.DataFrame(x, columns=["负荷", "b", "c"])
    context = Context({"load": Sensor(0), "chw_supply": Sensor(1), "cw_supply": Sensor(2)}, target_kw=1.0)
    expected, notes = model.fit(x, y, context=context).predict(x), model.notes_
    assert np.array_equal(model.fit(frame, pd.Series(y), context=context).predict(frame), expected)
    assert np.array_equal(model.predictor_.predict(x), expected) and len(model.notes_) == len(notes)


def test_a_constant_column_is_ignored(model):
    x, y = table()
    expected = model.fit(x, y).predict(x)
    predicted = model.fit(np.insert(x, 3, 0.1, axis=1), y).predict(np.insert(x, 3, 0.1, axis=1))
    assert np.array_equal(model.predict(np.insert(x, 3, 99, axis=1)), predicted)
    if not isinstance(model.predictor_, Forest):  # Another column changes how trees break ties.
        assert predicted == pytest.approx(expected, rel=1e-4)


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_degenerate_tables(model):
    x, y = table()
    if isinstance(model, ChillerModel):
        for few in (1, 2, 5):
            assert np.isfinite(model.fit(x[:few], y[:few]).predict(x)).all()
        with pytest.raises(InputError, match="no row has both a load and a target above zero"):
            model.fit(x, -y)
        return
    for level in (0, -7.3):
        assert model.fit(x, np.full(120, level)).predict(x + 1) == pytest.approx(level)
    for few_x, few_y in [(x[:1], y[:1]), (x[:2], y[:2]), (x[:5], y[:5]), (x * 0, y), (x, (y - 70).round(-1))]:
        assert np.isfinite(model.fit(few_x, few_y).predict(x)).all()


def test_the_predictor_is_frozen_plain_data(model):
    def plain(value):
        if dataclasses.is_dataclass(value):
            return value.__dataclass_params__.frozen and all(map(plain, vars(value).values()))
        if isinstance(value, tuple):
            return all(map(plain, value))
        return (
            value.dtype.kind in "fi" if isinstance(value, np.ndarray) else isinstance(value, int | float | str | None)
        )

    assert plain(model.fit(*table()).predictor_)


def test_the_predictor_survives_saving_and_loading(model):
    (x, y), arrays = table(), {}
    tree = json.dumps(encode(model.fit(x, y).predictor_, "predictor", arrays))
    assert np.array_equal(decode(json.loads(tree), "predictor", arrays).predict(x), model.predict(x))


def test_every_setting_is_documented(model):
    listed = re.findall(r"^ *([\w, ]+) : ", type(model).__doc__, re.MULTILINE)
    assert set(model.get_params()) <= set(", ".join(listed).split(", "))


def test_a_damaged_predictor_is_refused(model):
    x, y = table()
    predictor = model.fit(x, y).predictor_
    for name, value in vars(predictor).items():
        wrong = [np.nan, np.zeros((2, 2, 2)), np.full(np.shape(value), np.nan)]
        for damaged in wrong + ["text"] * (name != "form") + [None] * (value is not None and name != "target_kw"):
            with pytest.raises(ValueError, match=r"should|needs"):
                dataclasses.replace(predictor, **{name: damaged})
    with pytest.raises(ValueError, match="takes 3 inputs"):
        predictor.predict(x[:, :2])


REPEAT = """
import hashlib, numpy as np
from hvacbench import make_model
x = np.random.default_rng(0).normal(size=(1500, 7))
for name, settings in [("jade-ann", {"epochs": 9}), ("ga-bp", {"epochs": 9}), ("svm", {}), ("cart", {})]:
    print(hashlib.sha256(make_model(name, **settings).fit(x, np.sin(x.sum(1))).predict(x).tobytes()).hexdigest())
"""


def test_fits_repeat_to_the_bit_with_more_threads_and_an_empty_cache(tmp_path, capsys):
    exec(REPEAT)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), "OPENBLAS_NUM_THREADS": "2", "OMP_NUM_THREADS": "2"}
    assert (
        subprocess.check_output([sys.executable, "-c", REPEAT], env=environment, text=True) == capsys.readouterr().out
    )


def test_listing_the_models_imports_nothing_heavy():
    script = "import sys, hvacbench.models; sys.exit(bool({'numpy', 'sklearn', 'numba'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("jade_ann", {}, 'unknown model "jade_ann". Did you mean "jade-ann"?'),
        ("jade-ann", {"populaton": 9}, 'populaton: unknown setting of jade-ann. Did you mean "population"?'),
        ("linear", {"name": 1}, "name: linear has no settings. Remove it."),
        ("ann", {"hidden": 10**6}, "hidden: should be less than or equal to 1000 or 'auto', not 1000000."),
        ("ann", {"hidden": True}, "hidden: should be a number"),
        ("ann", {"hidden": 2.5}, "hidden: should be a valid integer"),
        ("ann", {"trainer": "adam"}, "trainer: should be 'lm', 'bayesian' or 'sgd', not 'adam'."),
        ("ann", {"initialiser": "pso"}, "initialiser: should be 'nguyen-widrow', "),
        ("ann", {"validation_fraction": 1}, "validation_fraction: should be less than 1"),
        ("ann", {"scaling": [1, 1]}, "scaling: should be [low, high]"),
        ("ann", {"scaling": [1]}, "scaling: should be [low, high]"),
        ("ann", {"population": 9}, "population: has no effect when the initialiser is nguyen-widrow."),
        ("ann", {"learning_rate": 0.1}, "learning_rate: has no effect when the trainer is lm."),
        ("de-ann", {"population": 10**9}, "population: should be less than or equal to 5000"),
        ("de-ann", {"scale_factor": float("nan")}, "scale_factor: should be a finite number"),
        ("svm", {"C": 0}, "C: should be greater than 0"),
        ("cart", {"random_state": -1}, "random_state: should be greater than or equal to 0"),
    ],
)
def test_bad_settings_are_named(name, settings, message):
    with pytest.raises(InputError) as refusal:
        make_model(name, **settings)
    assert str(refusal.value).startswith(message)


def test_fit_checks_settings_too():
    with pytest.raises(InputError, match=r"^epochs: should be greater than or equal to 0"):
        make_model("ann").set_params(epochs=-1).fit(*table())


def test_settings_as_yaml_gives_them():
    model = make_model("ga-bp", goal="1e-3", weight_range=[-3, 3], trainer="TrainLM", hidden=np.int64(4))
    assert (model.goal, model.weight_range, model.trainer, model.hidden) == (0.001, (-3, 3), "lm", 4)


@pytest.mark.parametrize("name", MODEL_NAMES)
def test_each_setting_of_a_regressor_can_be_given(name):
    defaults = make_model(name).get_params()
    assert make_model(name, **defaults).get_params() == defaults
