"""Where the example configs and their simulated tables are: inside an installed package, or in a checkout."""

from pathlib import Path


def examples_root() -> Path:
    """The folder that holds `configs/` and `data/`."""
    package = Path(__file__).parents[1]
    return package / "bundled" if (package / "bundled").is_dir() else package.parent


def example_config(name: str) -> Path:
    return examples_root() / "configs" / f"{name}.yaml"
