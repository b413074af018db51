"""The end of a run's report: its models' settings, every score, and how to repeat it."""

import json
from typing import Any

import yaml

from hvacbench.common import listed
from hvacbench.report.cells import frame_of
from hvacbench.report.document import Block, Listing, Section, Table, Text
from hvacbench.report.experiment.run import Run

MAIN_SETTINGS = ("hidden", "activation", "trainer", "initialiser")


def _settings(model: dict[str, Any], entries: list[dict[str, Any]]) -> str:
    """What sets a network apart, and whatever the config gave."""
    given: dict[str, Any] = next(
        (own for entry in entries for own in entry.values() if own["label"] == model["label"]), {}
    )
    shown = [f"{key}: {value}" for key, value in model["settings"].items() if key in MAIN_SETTINGS or key in given]
    return ", ".join(shown) or ("defaults" if given else "set in Python")


def models_section(run: Run) -> Section:
    models, entries = run.manifest["models"], run.manifest["config"]["models"]
    columns = [(header, [model[key] for model in models]) for header, key in [("Model", "label"), ("Kind", "name")]]
    frame = frame_of([*columns, ("Settings", [_settings(model, entries) for model in models])])
    table = Table("models", "Main settings", frame, "manifest.json has every setting.")
    return Section("Models and notes", [*map(Text, run.manifest["notes"]), table])


def all_scores_section(run: Run) -> Section:
    folds_note = "Repeats and folds count from 0 here, as in predictions.parquet."
    scores = Table("scores", "Every model and protocol (scores.csv)", run.results.scores, "Seconds are per fit.")
    return Section("All scores", [scores, Table("folds", "Every fit (folds.csv)", run.results.folds, folds_note)])


def _without_unset(section: Any) -> Any:
    if not isinstance(section, dict):
        return section
    return {key: _without_unset(value) for key, value in section.items() if value not in (None, [], {})}


def reproduce_section(run: Run) -> Section:
    manifest = run.manifest
    config = _without_unset(json.loads(json.dumps(manifest["config"], default=repr)))
    versions = ", ".join(f"{name} {version}" for name, version in manifest["versions"].items())
    site = f' --split-by "{column}"' if (column := manifest.get("split_by")) else ""
    blocks: list[Block] = [
        Text(f"Save this config as config.yaml beside the data, and run: hvacbench run config.yaml{site}"),
        Listing(yaml.safe_dump(config, sort_keys=False, allow_unicode=True, default_flow_style=None, width=100)),
        Text(
            f"The run used seed {manifest['seed']} and {versions}. The data's hash is {manifest['data_hash']}. "
            "To rebuild this report without training, run hvacbench report on its folder."
        ),
    ]
    if own := run.labels[len(config.get("models", [])) :]:
        blocks.append(Text(f"Not in the config, because they were added from Python: {listed(own)}."))
    return Section("Reproduce it", blocks)
