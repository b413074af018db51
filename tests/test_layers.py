"""Imports go one way, and only the command line and the reports touch the terminal."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import hvacbench

PACKAGE = Path(hvacbench.__file__).parent
LAYERS = [
    {"cli", "__main__"},
    {"report"},
    {"experiment", "deployment", "savings", "setpoints"},
    {"dataset", "saved"},
    {"config"},
    {"models"},
    {"network", "evolution", "analysis", "plant"},
    {path.stem for path in PACKAGE.glob("*.py")} - {"__main__"},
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


def test_no_part_imports_from_a_layer_above_it(edges):
    assert ("cli/run.py", "cli", "experiment") in edges
    assert [edge for edge in edges if DEPTH[edge[2]] < DEPTH[edge[1]]] == []


def test_parts_of_one_layer_do_not_import_each_other_in_a_circle(edges):
    needs = {part: {used for _, user, used in edges if user == part != used} for part in DEPTH}
    assert set(TopologicalSorter(needs).static_order()) == set(DEPTH)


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
