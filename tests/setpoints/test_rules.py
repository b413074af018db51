import numpy as np
import pytest

from hvacbench import InputError, advise_setpoints

BALANCE = {"back": "supply + load / fan"}


@pytest.fixture
def balanced(log):
    return log.assign(back=log["supply"] + log["load"] / log["fan"])


def named(found):
    return {(finding.name, finding.column) for finding in found.dataset.findings}


def test_a_biased_sensor_is_flagged_and_changes_no_saving(balanced, advise):
    true, biased = (advise(balanced.assign(back=balanced["back"] + bias), follows=BALANCE) for bias in (0, 1.5))
    assert biased.saving == true.saving > 0
    assert biased.rules[0].offset == pytest.approx(1.5)
    assert named(biased) - named(true) == {("rule-offset", "back")}


def test_an_input_that_gives_the_power_away_does_not_hide_the_saving(log, advise):
    """With this noise-free heat balance as an input, a model would read the power off it and ignore the supply."""
    found = advise(log.assign(out=log["load"] + log["kw"]), follows={"out": "load + kw"})
    assert found.saving == pytest.approx(advise(log).saving, rel=0.1)
    advice = found.conditions[0]
    assert advice.advised["out"] == pytest.approx(advice.given["load"] + advice.advised["kw"])


def test_an_input_that_follows_but_has_no_rule_is_pointed_out(balanced, advise):
    assert ("no-rule", "back") in named(advise(balanced))
    weather = balanced.assign(outdoor=balanced["load"] / 4 + np.random.default_rng(2).normal(size=len(balanced)))
    assert not any(name == "no-rule" for name, _ in named(advise(weather, follows=BALANCE)))


def test_a_rough_rule_is_flagged(balanced, advise):
    assert ("loose-rule", "back") in named(advise(balanced, follows={"back": "supply + 0.4 * load / fan"}))


def test_rows_where_a_rule_has_no_value_are_counted(balanced, advise):
    balanced.loc[:4, "fan"] = 0
    assert advise(balanced, follows=BALANCE).dataset.account.dropped["a rule has no value"] == 5


def test_names_may_differ_in_case(balanced, advise):
    typed = advise(balanced, controls={"Supply": [5, 12], "FAN": [0, 100]}, follows={"Back": "SUPPLY + Load / fan"})
    assert typed.saving == advise(balanced, follows=BALANCE).saving


@pytest.mark.parametrize(
    ("section", "message"),
    [
        ({"controls": {"suply": [5, 12]}}, 'setpoints.controls: .*Did you mean "supply"'),
        ({"controls": ["supply"]}, "setpoints.controls: name each controllable input with its limits"),
        ({"controls": {"supply": None}}, "supply: give its limits"),
        ({"controls": {"supply": [12, 5]}}, "Swap them"),
        ({"controls": {"supply": [42, 50]}}, "in the log's unit"),
        ({"controls": {name: [0, 200] for name in ("load", "supply", "fan", "back")}}, "none holds the load"),
        ({"follows": {"back": "supply + 4.2 * load / fan"}}, "follows.back: the rule does not hold"),
        ({"follows": {"back": "supply + lod / fan"}}, 'Did you mean "load"'),
        ({"follows": {"back": "back + supply"}}, "before that is known"),
        ({"follows": {"back": "load / 10"}}, "reads no control"),
        ({"follows": {"back": "supply / 0"}}, "no value on most rows"),
        ({"follows": {"back": "supply.mean()"}}, "not arithmetic"),
        ({"follows": {"fan": "supply"}}, "already in setpoints.controls"),
        ({"by": "supply"}, "already in setpoints.controls"),
        ({"bins": 50}, "too few rows"),
        ({"model": "liner"}, 'setpoints.model: .*Did you mean "linear"'),
    ],
)
def test_a_bad_section_names_its_place_and_cause(balanced, advise, section, message):
    with pytest.raises(InputError, match=message):
        advise(balanced[:300], **section)


def test_a_config_without_the_section_says_what_to_add(root):
    with pytest.raises(InputError, match=r"building\.yaml: no `setpoints:` section"):
        advise_setpoints(root / "configs" / "building.yaml")
