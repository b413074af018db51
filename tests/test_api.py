"""Every public name documents what goes in and what comes out, where `help()` finds it."""

import dataclasses
import inspect
import pydoc
import re
from functools import cached_property

import pytest

import hvacbench

PUBLIC = sorted(hvacbench.__all__)


def section(thing, title):
    """The lines under one numpydoc heading."""
    found = re.search(rf"^{title}\n-+\n(.*?)(?=^\w[\w ]*\n-+$|\Z)", inspect.getdoc(thing) or "", re.M | re.S)
    return found[1].strip() if found else ""


def described(thing, *titles):
    """The names that have a line such as `a, b : what they are`."""
    heads = re.findall(r"^([*\w, ]+) : \S", "\n".join(section(thing, title) for title in titles), re.M)
    return {name.strip("* ") for head in heads for name in head.split(",")}


def faults_of_function(function):
    signature = inspect.signature(function)
    wanted, given = set(signature.parameters) - {"self", "cls"}, described(function, "Parameters")
    faults = [f"parameter {name}" for name in sorted(wanted ^ given)]
    if signature.return_annotation not in (None, "None") and not section(function, "Returns"):
        faults.append("Returns")
    return faults if function.__doc__ else ["docstring"]


def faults_of_class(kind):
    fields = [f.name for f in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []
    given = described(kind, "Attributes", "Parameters")
    faults = [f"field {name}" for name in [*fields, *getattr(kind, "model_fields", ())] if name not in given]
    for name, member in list(vars(kind).items()):
        member = getattr(member, "__func__", member)
        if name.startswith(("_", "model_")):
            continue
        if isinstance(member, property | cached_property) and not (member.__doc__ or name in given):
            faults.append(f"property {name}")
        elif inspect.isfunction(member):
            faults += [f"{name}: {fault}" for fault in faults_of_function(member)]
    return [fault for fault in faults if not fault.startswith("field _")] if kind.__doc__ else ["docstring"]


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_name_is_documented(name):
    thing = getattr(hvacbench, name)
    assert (faults_of_class if inspect.isclass(thing) else faults_of_function)(thing) == []


def test_what_is_missing_or_stale_is_noticed():
    def cool(load, supply) -> float:
        """Power.

        Parameters
        ----------
        load, flow : given
        """

    assert faults_of_function(cool) == ["parameter flow", "parameter supply", "Returns"]
    assert faults_of_class(dataclasses.make_dataclass("Plant", ["tons"])) == ["field tons"]


def test_help_and_the_api_page_show_every_name(root):
    shown, page = pydoc.plain(pydoc.render_doc(hvacbench)), (root / "docs" / "api.md").read_text(encoding="utf-8")
    summaries = {name: (inspect.getdoc(getattr(hvacbench, name)) or name).splitlines()[0] for name in PUBLIC}
    assert [name for name, summary in summaries.items() if summary not in shown] == []
    assert [name for name in PUBLIC if not re.search(rf"`{name}\b", page)] == []
