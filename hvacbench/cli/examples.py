"""`examples`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from hvacbench.cli.console import print_json, say
from hvacbench.cli.options import Json, as_typed
from hvacbench.common import InputError, examples_root, replacing, writing_to


def examples(
    folder: Annotated[Path, Argument(metavar="[DIR]", help="Where to put configs/ and data/.")] = Path(),
    as_json: Json = False,
) -> None:
    """Copy the example configs and their simulated tables into a folder."""
    root = examples_root()
    sources = [
        path for pattern in ("configs/**/*.yaml", "data/*.csv", "data/*.md") for path in sorted(root.glob(pattern))
    ]
    contents = {folder / source.relative_to(root): source.read_bytes() for source in sources}
    for path, content in contents.items():
        with writing_to(path):
            taken = path.exists() and not (path.is_file() and path.read_bytes() == content)
        if taken:
            raise InputError(f"{path}: a different file is already here. Name another folder.")
    for path, content in contents.items():
        with replacing(path) as scratch:
            scratch.write_bytes(content)
    if as_json:
        print_json({"files": list(contents)})
    say(f"Copied {len(contents)} files. Next: hvacbench run {as_typed(folder / 'configs' / 'chiller.yaml')}")
