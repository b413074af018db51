"""Which model to use, how wrong it will be on new data, whether the differences are real, and if that will do."""

import operator
import re
from collections.abc import Container
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from hvacbench.analysis import ALPHA, METRICS, corrected_t_test, holm, nmbe, rmse
from hvacbench.common import InputError, amount, listed, located
from hvacbench.config import metric_named
from hvacbench.experiment.protocols import EXTREMES

TRUST = ("blocked", "forward", "kfold", "holdout", "beyond")
"""The recommendation rests on the first of these that was run."""
FEW_SPLITS = 5
"""With fewer, the test misses even a large difference, so finding none says nothing."""
TOLD_STEPS = 3
OPTIMISM = 1.25
"""A trusted RMSE this many times the shuffled one is worth a warning."""
_COLUMNS = ["protocol", "model", "against", "change", "lower", "upper", "splits", "p", "p_holm", "outcome"]
_OPERATORS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_FORM = re.compile(r"([^<>=]+)(>=|<=|>|<) *([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?) *%?")


@dataclass(frozen=True)
class Verdict:
    """Which model to use, and how far to trust it.

    Attributes
    ----------
    model : the label with the lowest RMSE under `protocol`; None if every model failed
    protocol : the first of blocked, forward, kfold, holdout and beyond that was run
    choice, accuracy, evidence : sentences on the model to use, its error on new data, and whether its lead is real
    warnings : sentences on why the scores may mislead
    scores : that model's r2, mae and rmse [target's unit], and mape, cvrmse and nmbe [%]
    beyond : a sentence on its error beyond the data; empty unless that protocol was run
    """

    model: str | None
    protocol: str
    choice: str
    accuracy: str = ""
    evidence: str = ""
    warnings: list[str] = field(default_factory=list)
    scores: dict[str, float] = field(default_factory=dict)
    beyond: str = ""


def most_trusted(protocols: Container[str]) -> str:
    return next(protocol for protocol in TRUST if protocol in protocols)


def _best(scores: pd.DataFrame, protocol: str) -> str | None:
    ranked = scores[scores["protocol"] == protocol].dropna(subset="rmse").sort_values(["rmse", "model"])
    return next(iter(ranked["model"]), None)


def planned_pairs(manifest: dict[str, Any]) -> list[tuple[str, str]]:
    return [(model, against) for model, against in manifest.get("planned", ())]


def baseline_of(model: str, manifest: dict[str, Any]) -> str | None:
    """What a model's gain is measured against: its own plain network if it is evolved, or else the reference."""
    against = manifest.get("baselines", {}).get(model, manifest["reference"])
    return None if against == model else against


def _pairs(models: list[str], best: str, manifest: dict[str, Any]) -> list[tuple[str, str]]:
    wanted = [(model, best) for model in models] + [(model, baseline_of(model, manifest)) for model in models]
    wanted += [*manifest.get("controls", {}).items(), *planned_pairs(manifest)]
    return [(one, other) for one, other in dict.fromkeys(wanted) if one != other and one in models and other in models]


def _adjusted(tested: dict[frozenset[str], float], family: int) -> dict[frozenset[str], float]:
    """Holm's p-values in a family of this size, whose untested members count as showing nothing."""
    return dict(zip(tested, holm(np.array([*tested.values(), *[1.0] * (family - len(tested))])), strict=False))


def _compare(folds: pd.DataFrame, best: str, manifest: dict[str, Any], fixed: bool) -> pd.DataFrame:
    # New seeds on the same rows are averaged first: they steady each split's figure, but are not new splits.
    errors = folds.groupby(["model", "fold"] if fixed else ["model", "repeat", "fold"], sort=False)["rmse"].mean()
    models = list(folds["model"].unique())
    test_to_train = folds["test_rows"].mean() / folds["train_rows"].mean()
    by_model = dict(zip(models, errors.to_numpy().reshape(len(models), -1), strict=True))
    pairs, rows = _pairs(models, best, manifest), []
    for model, against in pairs:
        test = corrected_t_test(by_model[model] - by_model[against], test_to_train)
        percent = 100 / (by_model[against].mean() or np.nan)
        bounds = [test.mean * percent, max(test.lower * percent, -100), test.upper * percent]
        rows.append([model, against, *bounds, len(by_model[model]), test.p, np.sign(test.mean)])
    table = pd.DataFrame(rows, columns=[*_COLUMNS[1:-2], "sign"])
    # The best is picked after the fact, so any pair could have been shown: the family is all pairs.
    tested = dict(zip(map(frozenset, pairs), table["p"], strict=True))
    adjusted = _adjusted(tested, len(models) * (len(models) - 1) // 2)
    planned = list(map(frozenset, planned_pairs(manifest)))
    adjusted |= _adjusted({pair: tested[pair] for pair in planned if pair in tested}, len(planned))
    table["p_holm"] = np.where(table["p"].isna(), np.nan, [adjusted[frozenset(pair)] for pair in pairs])
    found = table["p_holm"] < ALPHA
    cases = [found & (table["sign"] < 0), found, table["splits"] < FEW_SPLITS]
    return table.assign(outcome=np.select(cases, ["better", "worse", "too few splits"], "no clear difference"))


def compare_models(scores: pd.DataFrame, folds: pd.DataFrame, manifest: dict[str, Any]) -> pd.DataFrame:
    """Each model against the best and against its baseline, and the planned pairs, under each protocol.

    `change`, `lower` and `upper` are the change in mean per-fold RMSE and its unadjusted 95% interval, in percent of
    `against`. `splits` counts distinct splits. `outcome` is better, worse, no clear difference or too few splits.
    """
    tables = []
    for protocol, scheme in manifest["protocols"].items():
        sound = folds[folds["protocol"] == protocol].dropna(subset="rmse")
        if (best := _best(scores, protocol)) is not None and sound["model"].nunique() > 1:
            tables.append(_compare(sound, best, manifest, scheme["fixed"]).assign(protocol=protocol))
    return pd.concat(tables, ignore_index=True)[_COLUMNS] if tables else pd.DataFrame(columns=_COLUMNS)


def _evidence(comparisons: pd.DataFrame, best: str, reference: str | None) -> str:
    rivals = comparisons[comparisons["against"] == best]
    if rivals.empty:
        return "There is no other model to compare it with."
    if (rivals["outcome"] == "too few splits").all():
        return "There are too few splits to show whether its lead is real."
    beaten, level = rivals[rivals["outcome"] == "worse"], rivals[rivals["outcome"] != "worse"]
    if level.empty:
        words = "Its lead is real: it is clearly better than every other model."
    elif beaten.empty:
        words = "Its lead may be luck: there is no clear difference from any other model."
    else:
        words = f"It is clearly better than {listed(beaten['model'])}. "
        words += f"Its lead over {listed(level['model'])} may be luck."
    for gain in comparisons[(comparisons["model"] == best) & (comparisons["against"] == reference)].itertuples():
        if np.isfinite(gain.upper):
            words += (
                f" Against {reference}, its RMSE per fold changes by {gain.change:+.1f}% "
                f"(95% interval {gain.lower:+.1f}% to {gain.upper:+.1f}%)."
            )
    if len(erratic := rivals[rivals["change"] < 0]):
        words += (
            f" Averaged fold by fold, {listed(erratic['model'])} would come out ahead; "
            "the recommendation pools all rows, which gives a bad fold its full weight."
        )
    return words


def _step_warnings(steps: list[str]) -> list[str]:
    more = f" There are {len(steps)} such steps." * (len(steps) > TOLD_STEPS)
    advice = "The models blend both sides of a step: see `diagnose`, and drop the earlier rows with data.exclude."
    return [f"{' '.join(steps[:TOLD_STEPS])}{more} {advice}"] if steps else []


def _warnings(scores: pd.DataFrame, best: str, protocol: str, unit: str) -> list[str]:
    own, warnings = scores[scores["model"] == best].set_index("protocol"), []
    if own.loc[protocol, "r2"] <= 0:
        warnings.append("No model beats the plain mean of the target on unseen rows. Do not rely on any of them.")
    if "kfold" in own.index and own.loc[protocol, "rmse"] > OPTIMISM * own.loc["kfold", "rmse"] > 0:
        warnings.append(
            f"Shuffled folds flatter it (RMSE {amount(own.loc['kfold', 'rmse'], unit)}), because similar rows fall "
            f"on both sides of the split. Quote the {protocol} figure."
        )
    return warnings


def _bias(percent: float) -> str:
    return f"{abs(percent):.1f}% too {'low' if percent > 0 else 'high'}"


def bias_sentence(percent: float | None) -> str:
    """What the NMBE [%] on unseen rows means for a total; empty if it is undefined."""
    if percent is None or not np.isfinite(percent):
        return ""
    return f"Its total over the unseen rows {f'was {_bias(percent)}' if round(percent, 1) else 'was right to 0.1%'}."


def _beyond(tested: pd.DataFrame, unit: str) -> str:
    errors = []
    for fold, rows in tested.groupby("fold"):
        pair = rows["observed"].to_numpy(), rows["predicted"].to_numpy()
        bias = f" ({_bias(percent)} in total)" if 0.05 <= abs(percent := nmbe(*pair)) < np.inf else ""
        errors.append(f"{amount(rmse(*pair), unit)} at {EXTREMES[fold]}{bias}")
    return f"Beyond the data that it learned from, its RMSE was {listed(errors)}." if errors else ""


def reach_verdict(
    scores: pd.DataFrame, comparisons: pd.DataFrame, predictions: pd.DataFrame, manifest: dict[str, Any]
) -> Verdict:
    protocol = most_trusted(manifest["protocols"])
    if (best := _best(scores, protocol)) is None:
        return Verdict(None, protocol, "Every model failed, so none can be recommended.")
    unit = manifest["units"].get(manifest["target"], "")
    own = scores[(scores["model"] == best) & (scores["protocol"] == protocol)].iloc[0]
    tested = predictions[(predictions["model"] == best) & (predictions["protocol"] == protocol)]
    nine_in_ten = np.quantile(np.abs(tested["observed"] - tested["predicted"]), 0.9)
    share = f" ({own['cvrmse']:.1f}% of the mean)" if np.isfinite(own["cvrmse"]) else ""
    return Verdict(
        model=best,
        protocol=protocol,
        choice=f"Use {best}: it has the lowest RMSE on {manifest['protocols'][protocol]['description']} ({protocol}).",
        accuracy=(
            f"On new data like this, expect an RMSE of about {amount(own['rmse'], unit)}{share}. "
            f"Nine predictions in ten were within {amount(nine_in_ten, unit)}. {bias_sentence(own['nmbe'])}"
        ).strip(),
        evidence=_evidence(comparisons[comparisons["protocol"] == protocol], best, baseline_of(best, manifest)),
        warnings=_step_warnings(manifest.get("steps", [])) + _warnings(scores, best, protocol, unit),
        scores={name: float(own[name]) for name in METRICS},
        beyond=_beyond(predictions[(predictions["model"] == best) & (predictions["protocol"] == "beyond")], unit),
    )


@dataclass(frozen=True)
class Threshold:
    """A limit on a score, such as "r2>=0.9", which turns a run into a gate."""

    text: str
    metric: str
    relation: str
    limit: float

    @classmethod
    def parse(cls, text: str) -> "Threshold":
        with located("--require"):
            if not (match := _FORM.fullmatch(text.strip())):
                raise InputError(f'cannot read "{text}". Write a metric, a relation and a number in quotes: "r2>=0.9".')
            return cls(text, metric_named(match[1]), match[2], float(match[3]))

    def met_by(self, value: float) -> bool:
        """An undefined value meets nothing. An upper limit on NMBE bounds its size, whichever its sign."""
        if self.metric == "nmbe" and self.relation.startswith("<") and self.limit > 0:
            value = abs(value)
        return bool(_OPERATORS[self.relation](value, self.limit))
