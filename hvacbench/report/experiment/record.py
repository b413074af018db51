"""The record of a run: its models' settings, every score, and how to repeat it."""

import json
from pathlib import PureWindowsPath
from typing import Any

import yaml

from hvacbench.report.cells import frame_of, listed
from hvacbench.report.document import Block, Listing, Section, Table, Text
from hvacbench.report.experiment.run import Run


def _settings(model: dict[str, Any]) -> str:
    settings = model["settings"].items()
    return ", ".join(f"{key}: {value}" for key, value in settings if value is not None and key != "random_state")


def models_section(run: Run) -> Section:
    models = run.manifest["models"]
    columns = [(header, [model[key] for model in models]) for header, key in [("Model", "label"), ("Kind", "name")]]
    frame = frame_of([*columns, ("Settings", [_settings(model) for model in models])])
    return Section("Models and notes", [*map(Text, run.manifest["notes"]), Table("models", "Settings", frame)])


def all_scores_section(run: Run) -> Section:
    folds_note = "Repeats and folds count from 0 here, as in predictions.parquet."
    scores = Table("scores", "Every model and protocol (scores.csv)", run.results.scores, "Seconds are per fit.")
    return Section("All scores", [scores, Table("folds", "Every fit (folds.csv)", run.results.folds, folds_note)])


def _portable(settings: Any) -> Any:
    """The settings without those that are unset, and with file names for paths: a report is for passing on."""
    if not isinstance(settings, dict):
        return settings
    kept = {key: _portable(value) for key, value in settings.items() if value not in (None, [], {})}
    if isinstance(path := kept.get("path"), str | list):
        names = [PureWindowsPath(each).name for each in ([path] if isinstance(path, str) else path)]
        kept["path"] = names[0] if isinstance(path, str) else names
    return kept


def reproduce_section(run: Run) -> Section:
    manifest = run.manifest
    config = _portable(json.loads(json.dumps(manifest["config"], default=repr)))
    versions = ", ".join(f"{name} {version}" for name, version in manifest["versions"].items())
    blocks: list[Block] = [
        Text("Save this config as config.yaml beside the data, and run: hvacbench run config.yaml"),
        Listing(yaml.safe_dump(config, sort_keys=False, allow_unicode=True, default_flow_style=None, width=100)),
        Text(
            f"The run used seed {manifest['seed']} and {versions}. The data's hash is {manifest['data_hash']}. "
            "To rebuild this report without training, run hvacbench report on its folder."
        ),
    ]
    if own := run.labels[len(config.get("models", [])) :]:
        blocks.append(Text(f"Not in the config, because they were added from Python: {listed(own)}."))
    return Section("Reproduce it", blocks)
