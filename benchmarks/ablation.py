"""What each part of the ensemble adds: its error with that part taken out, on the tables that shaped its design."""

from dataclasses import replace
from statistics import geometric_mean
from unittest.mock import patch

import numpy as np
from accuracy import SOURCES
from accuracy_cases import beyond_cases, plant_cases
from development_cases import development_cases
from harness import publish, table

from hvacbench.models.ensemble.frame import Frame
from hvacbench.models.ensemble.training import SMALL_TABLE


def _none(values):
    return np.zeros(len(values), bool)


def large(case):
    return max(np.sum(~test) for test in case.tests) > SMALL_TABLE


def small(case):
    return not large(case)


def with_roles(case):
    return bool(case.table.roles)


def within(*groups):
    return lambda case: case.group in groups


# What is taken out: a name within hvacbench.models.ensemble, its replacement, and the cases in which it acts.
ABLATIONS = {
    "the backbone": ("regressor.describes_a_chiller", lambda _: False, with_roles),
    "the handover to the backbone": (
        "blend.HANDOVER",
        np.inf,
        within("Chillers, beyond", "Simulated, beyond", "Three plants, beyond"),
    ),
    "temperature differences": ("backbone.DIFFERENCES", [], lambda case: "cw_return" in case.table.roles),
    "all trees": ("training.stacked", lambda *_: (1.0, None), large),
    "direct trees": ("trees.MOST_DIRECT", 0.0, large),
    "peak trees": ("trees._peak_trees", lambda z, *_: ([], np.zeros(len(z))), within("Buildings", "Scheduled peaks")),
    "boosted trees": ("trees.MOST_BOOSTED_ROWS", 0, within("Designs")),
    "whitened inputs": ("frame.Frame.views", lambda frame, x, views=Frame.views: (views(frame, x)[0],) * 2, large),
    "levelling off beyond the range": ("frame.REACH", 1e6, large),
    "Huber's weights": ("committee.HUBER_LIMIT", 1e6, large),
    "setting absurd readings aside": (
        "regressor.set_aside",
        lambda x, y, meters: (_none(y), ""),
        within("Corrupt readings"),
    ),
    "ignoring dropouts": ("training._dropouts", _none, within("Corrupt readings")),
    "the Gaussian process": ("training.SMALL_TABLE", 0, within("Small tables")),
    "ranks in the Gaussian process": ("process.RANK_SHARE", 0.0, small),
    "the logarithm": ("training._logarithm_pays", lambda *_: False, small),
    "each meter's latest level": ("series.DOUBT", np.inf, within("Portfolios")),
}
SIMULATED = ("Simulated, beyond", "Scheduled peaks", "Designs", "Corrupt readings")
METHOD = """Each figure is the RMSE without the part, divided by that of the whole ensemble, as a geometric mean over a
group's cases. Above 1, the part helps. "All" is the geometric mean of the groups, and "Measured" that of the
groups with nothing simulated in them. A part is kept if it reaches 1.01 in either, or if it is a safeguard, as
levelling off is. Direct trees and Huber's weights fall just short, and are kept for what they gain on the three
plants' blocks. A blank was not measured. There is one seed, and another can move a group's figure by a percent or
two. All of these tables shaped the design. Chillers are given their roles.

| Group | Tables | Splits |
| --- | --- | --- |
| Chillers | the three plants, thinned; both Vanderbilt compressors, and one plant with its towers against \
outdoor air; `ibal` with three inputs, and its second chiller \
| the four [beyond the data](accuracy.md), or three blocks |
| Simulated | eight machines simulated from EnergyPlus's curves, half of them air-cooled, and the simulated plant \
| the four beyond the data |
| Three plants | `ibal`, `esb` and `singapore`, whole | those of the accuracy benchmark |
| Other equipment | two boilers, all of the IBAL laboratory's power, and the cooling of two rooms | three blocks |
| Plants, shuffled | the measured chillers and other equipment | a random third |
| Buildings | six daily and four hourly meters | two sets of four stretches |
| Scheduled peaks | the hourly meters, with a simulated warm-up peak each Monday | the same |
| Designs | `enb2012`, both targets | two of five shuffled folds |
| Small tables | a cooling tower, `campus`, four buildings in one table, six daily and twelve monthly meters \
| six shuffled folds, or three sets of two stretches |
| Portfolios | three tables of 16 monthly meters | the last third |
| Corrupt readings | five of the above, with one training reading 1,000 times too high and two at zero \
| a random quarter |"""
MORE_SOURCES = """Also: Building Data Genome 2 (Miller et al. 2020); ROBOD (Tekler et al. 2022,
doi:10.1007/s12273-022-0925-9); juan11iguel/SOLhycool; PNNL's VOLTTRON/econ-dispatch; the EnergyPlus 25.2 data sets."""


def main():
    fixed = [*beyond_cases(), *(case for case in plant_cases() if case.group == "blocked")]
    cases = [*development_cases(), *(replace(case, group=f"Three plants, {case.group}") for case in fixed)]
    groups, whole = list(dict.fromkeys(case.group for case in cases)), [case.error("ensemble") for case in cases]
    rows = []
    for part, (name, value, acts) in ABLATIONS.items():
        ratios = {}
        with patch(f"hvacbench.models.ensemble.{name}", value):
            for case, ours in zip(cases, whole, strict=True):
                if acts(case):
                    ratios.setdefault(case.group, []).append(case.error("ensemble") / ours)
        means = {group: geometric_mean(found) for group, found in ratios.items()}
        real = [mean for group, mean in means.items() if group not in SIMULATED]
        cells = (f"{means[group]:.3f}" if group in means else "" for group in groups)
        rows.append(
            [part, f"**{geometric_mean(means.values()):.3f}**", f"{geometric_mean(real):.3f}" if real else "", *cells]
        )
        print(*rows[-1], flush=True)
    results = table(["Without", "All", "Measured", *groups], rows)
    publish("ablation", "What each part of the ensemble adds", results, METHOD, SOURCES, MORE_SOURCES)


if __name__ == "__main__":
    main()
