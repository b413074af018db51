"""Imports go one way and by the front door, and only the command line and the reports touch the terminal."""

import ast
from importlib import import_module
from inspect import ismodule
from pathlib import Path

import pytest

import hvacbench

PACKAGE = Path(hvacbench.__file__).parent
LAYERS = [
    {"__main__"},
    {"cli"},
    {"report"},
    {"deployment", "savings", "setpoints", "diagnosis", "drafting"},
    {"experiment"},
    {"storage"},
    {"dataset"},
    {"reading"},
    {"config"},
    {"models"},
    {"quantities", "network", "evolution", "analysis", "plant"},
    {"common", "arrays", "__init__"},
]
DEPTH = {part: depth for depth, layer in enumerate(LAYERS) for part in layer}


def imported(tree, package):
    """Every module or name that is imported, at the top, inside a function or only for its types."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            start = package[: len(package) + 1 - node.level] if node.level else ()
            yield from (".".join(filter(None, [*start, node.module, alias.name])) for alias in node.names)


@pytest.fixture(scope="module")
def sources():
    """Each file's path, part, syntax tree and imports."""
    found = []
    for path in PACKAGE.rglob("*.py"):
        place, tree = path.relative_to(PACKAGE), ast.parse(path.read_bytes())
        names = [name.split(".") for name in imported(tree, ("hvacbench", *place.parent.parts))]
        found.append((place.as_posix(), place.parts[0].removesuffix(".py"), tree, names))
    return found


@pytest.fixture(scope="module")
def edges(sources):
    return {
        (place, part, name[1] if name[1:] and name[1] in DEPTH else "__init__")
        for place, part, _, names in sources
        for name in names
        if name[0] == "hvacbench"
    }


def test_every_part_has_its_layer(sources):
    assert {part for _, part, _, _ in sources} == set(DEPTH)


def test_a_part_imports_only_from_the_layers_below_it(edges):
    assert ("cli/run.py", "cli", "experiment") in edges
    assert [(place, used) for place, part, used in edges if used != part and DEPTH[used] <= DEPTH[part]] == []


def test_a_part_imports_only_the_names_that_another_shows(sources):
    borrowed = [
        (place, name[1], name[2:])
        for place, part, _, names in sources
        for name in names
        if name[0] == "hvacbench" and name[2:] and name[1] not in (part, "cli", "arrays")
    ]
    assert ("cli/run.py", "experiment", ["run_plan"]) in borrowed
    shown = {part: [[name] for name in import_module(f"hvacbench.{part}").__all__] for _, part, _ in borrowed}
    assert [(place, part, name) for place, part, name in borrowed if name not in shown[part]] == []


@pytest.mark.parametrize("stub", sorted(PACKAGE.rglob("__init__.pyi")), ids=lambda stub: stub.parent.name)
def test_every_shown_name_loads_and_hides_no_module(stub):
    part = import_module(".".join(stub.parent.relative_to(PACKAGE.parent).parts))
    assert part.__all__
    modules = {path.stem for path in stub.parent.glob("*.py")}
    assert [name for name in part.__all__ if ismodule(getattr(part, name)) or name in modules] == []


def test_nothing_below_the_reports_prints(sources):
    def prints(node):
        return (isinstance(node, ast.Name) and node.id == "print") or (
            isinstance(node, ast.Attribute) and ast.unparse(node) in ("sys.stdout", "sys.stderr", "sys.exit")
        )

    talking = {
        part
        for _, part, tree, names in sources
        if any(map(prints, ast.walk(tree))) or {"rich", "typer"} & {name[0] for name in names}
    }
    assert talking == {"cli", "report"}
