from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hvacbench import InputError, load_config

DATA = "data: {path: trend.csv, target: kw, inputs: [a, b]}\n"


@pytest.fixture
def load(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "plant.yaml").write_bytes(text.encode(encoding))
        return load_config(tmp_path / "plant.yaml")

    return read


def test_defaults(load, tmp_path):
    config = load(DATA)
    assert (config.name, config.validation.folds, config.validation.holdout) == ("plant", 10, 0.2)
    assert config.data.path == str(tmp_path / "trend.csv")


def test_values_are_read_as_people_mean_them(load):
    config = load("Data: {path: t.csv, target: on, inputs: [no, 007, 12:30]}\nmodels: [SVM: {epsilon: 1e-3}]\n")
    assert (config.data.target, config.data.inputs) == ("on", ("no", "007", "12:30"))
    assert config.models[0].settings == {"epsilon": 0.001}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_a_config_saved_by_notepad(load, encoding):
    assert load(DATA.replace("kw", "总功率").replace("\n", "\r\n"), encoding).data.target == "总功率"


@pytest.mark.parametrize(
    ("target", "encoding"), [("Kälte °C", "cp1252"), ("ΔT", "utf-8"), ("b+" * 3000, "ascii")], ids=len
)
def test_a_config_with_few_words_is_not_taken_for_another_language(load, target, encoding):
    assert load(DATA.replace("kw", target), encoding).data.target == target


def test_an_escape_past_unicode_is_refused(load):
    with pytest.raises(InputError, match="not valid YAML"):
        load(DATA + 'name: "\\UFFFFFFFF"')


def test_tabs_and_no_break_spaces(load):
    assert load("data:\n\tpath: trend.csv\n\ttarget:\u00a0kw\n\tinputs:\n\t\t- a\n\t\t- b\n") == load(DATA)


def test_usual_spellings(load):
    config = load(DATA + "metrics: R², CV(RMSE)\nvalidation: {holdout: 25%, protocols: Forward}\nmodels: ann, JADE_ANN")
    assert (config.metrics, config.validation.holdout) == (("r2", "cvrmse"), 0.25)
    assert [model.name for model in config.models] == ["ann", "jade-ann"]


def test_the_resolved_config_reads_back(load):
    config = load(DATA + "models: [ann, ann: {label: wide, hidden: 30}]\nvalidation: {holdout: {path: test.csv}}")
    assert load_config(config.resolved()).resolved() == config.resolved()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (DATA + "modles: [ann]", 'unknown key "modles". Did you mean "models"?'),
        (DATA + "validation: {flods: 5}", 'validation: unknown key "flods". Did you mean "folds"?'),
        (DATA + "models: [jade-an]", 'Did you mean "jade-ann"?'),
        (DATA + "models: [jade-ann: {populaton: 5}]", 'Did you mean "population"?'),
        (DATA + "models: [ann: {hidden: -1}]", "models: ann: hidden"),
        (DATA + "models: [ann, ann]", "listed twice"),
        (DATA + "metrics: [rsme]", 'metrics: unknown metric "rsme"'),
        (DATA + "name: a\nname: b", 'line 3: the key "name" is repeated from line 2'),
        (DATA + "validation: {folds: 1}", "validation.folds: got 1"),
        (DATA + "validation: {holdout: 1.5}", "validation.holdout: got 1.5"),
        (DATA + "validation: {holdout: {lats: 5}}", 'validation.holdout: unknown key "lats"'),
        (DATA + "validation: {holdout: {last: 0}}", "validation.holdout.last: should be greater"),
        (DATA + "validation: {repeats: true}", "validation.repeats: write a number"),
        (DATA + "grey: {resolution: nan}", "grey.resolution"),
        (DATA + "reference: towt", 'reference: "towt" is not among the models'),
        ("data: {path: t.csv, inputs: [a]}", "data.target: this setting is required"),
        ('data:\n  path: "C:\\logs\\trend.csv"', "single quotes"),
        ("data:\n  target: kw\n\tpath: t.csv", "spaces, not tabs"),
        (DATA + "name: !!python/object/apply:os.getcwd []", "remove the tag"),
        ("", "needs a `data:` section"),
        ("a: " + "[" * 5000, "limit of 20 levels"),
        ("a: &a [*a]", "inside its own anchor"),
        ("a0: &a0 [x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}]\n" for i in range(50)), "limit of 20 levels"),
        ("a0: &a0 [x]\n" + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i},' * 9}]\n" for i in range(12)), "50,000 values"),
        ("#" * 300_000, "limit of 256,000 bytes"),
    ],
    ids=lambda value: value[-25:],
)
def test_a_mistake_gets_its_place_and_remedy(load, text, expected):
    with pytest.raises(InputError, match=r"plant\.yaml: ") as raised:
        load(text)
    assert expected in str(raised.value)


SECTIONS = ["data", "models", "metrics", "validation", "grey", "name"]
KEYS = st.sampled_from([*SECTIONS, "folds", "holdout", "blocks", "last", "ann", "label", "hidden"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4) | KEYS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=6,
)


@settings(max_examples=200)
@given(st.dictionaries(KEYS, VALUES, max_size=2))
def test_any_structure_is_accepted_or_refused_in_words(extra):
    with suppress(InputError):
        assert load_config({"data": {"path": "t.csv", "target": "kw", "inputs": ["a"]}} | extra).name
