"""YAML as plain data, read by YAML 1.2's rules: `1e-3` is a number, while `on`, `007` and dates are text."""

import re
from pathlib import Path
from typing import Any

import yaml

from hvacbench.common import InputError, encoding_of

MAX_BYTES = 256_000
MAX_DEPTH = 20
MAX_VALUES = 50_000  # Counted with every alias expanded.

_SCALARS = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(0|[1-9][0-9]{0,18})",
    "float": r"[-+]?([0-9]+\.[0-9]*|\.[0-9]+|[0-9]+(?=[eE]))([eE][-+]?[0-9]+)?",
    "merge": r"<<",
}
_REMEDIES = {
    "escape": "Put a Windows path in single quotes, or write it with / in place of \\.",
    "'\\t'": "Indent with spaces, not tabs.",
    "constructor": "A config holds only text, numbers, lists and mappings: remove the tag.",
    "alias": "Put text that starts with * in quotes.",
}


def _at(mark: Any, message: str) -> InputError:
    return InputError(f"line {mark.line + 1}: {message}")


class _Loader(yaml.SafeLoader):
    yaml_implicit_resolvers = {  # noqa: RUF012
        None: [(f"tag:yaml.org,2002:{kind}", re.compile(f"(?:{pattern})$")) for kind, pattern in _SCALARS.items()]
    }

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        first_lines: dict[str, int] = {}
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in first_lines:
                    first = first_lines[key.value]
                    raise _at(key.start_mark, f'the key "{key.value}" is repeated from line {first}. Keep one.')
                first_lines[key.value] = key.start_mark.line + 1
        return node


def _check_limits(text: str) -> None:
    """Walk the events, which builds nothing, so that deep nesting and alias bombs are refused at once."""
    values = 0
    anchored: dict[str | None, tuple[int, int]] = {}  # anchor -> (values, depth) of what it stands for
    opened: list[list[Any]] = []  # [anchor, values before it, deepest level inside it]
    for event in yaml.parse(text, Loader=_Loader):
        size, depth = 0, 0
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append([event.anchor, values, 0])
            size = 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before, deepest = opened.pop()
            depth = deepest - len(opened)
            anchored[anchor] = values - before, depth
        elif isinstance(event, yaml.AliasEvent):
            if any(event.anchor == anchor for anchor, _, _ in opened):
                raise _at(event.start_mark, f"the alias *{event.anchor} is inside its own anchor. Remove it.")
            size, depth = anchored.get(event.anchor, (1, 0))
        elif isinstance(event, yaml.ScalarEvent):
            if re.search(r"[\0\ud800-\udfff]", event.value):
                raise _at(event.start_mark, f"an escape here stands for no character. {_REMEDIES['escape']}")
            size = 1
        values += size
        if opened:
            opened[-1][2] = max(opened[-1][2], len(opened) + depth)
        if len(opened) + depth > MAX_DEPTH:
            raise _at(event.start_mark, f"nested deeper than the limit of {MAX_DEPTH} levels. Flatten it.")
        if values > MAX_VALUES:
            raise _at(event.start_mark, f"over the limit of {MAX_VALUES:,} values, aliases expanded. Shorten it.")


def _with_plain_spaces(text: str) -> str:
    """Mend the no-break spaces of text pasted from a page, and an indent made of tabs alone, which YAML forbids."""
    text = text.replace("\N{NO-BREAK SPACE}", " ")
    if re.search(r"(?m)^\t* +[^\s#]", text):
        return text
    return re.sub(r"(?m)^\t+", lambda tabs: tabs[0].expandtabs(4), text)


def read_yaml(path: Path) -> Any:
    try:
        with path.open("rb") as file:
            raw = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read this config ({error.strerror}). Check the path.") from error
    if len(raw) > MAX_BYTES:
        raise InputError(f"over the limit of {MAX_BYTES:,} bytes for a config. For a data file, use `hvacbench init`.")
    if (encoding := encoding_of(raw)) is None:
        raise InputError("this is not UTF-8 text. Give a YAML config; `hvacbench init` drafts one from a data file.")
    text = _with_plain_spaces(raw.decode(encoding).removeprefix("\N{BYTE ORDER MARK}"))
    try:
        _check_limits(text)
        return yaml.load(text, Loader=_Loader)
    except InputError:
        raise
    except yaml.MarkedYAMLError as error:
        cause = str(error.problem)
        remedy = next((fix for sign, fix in _REMEDIES.items() if sign in cause), "Check its indents and brackets.")
        raise _at(error.problem_mark, f"not valid YAML: {cause}. {remedy}") from error
    except (yaml.YAMLError, ValueError, LookupError, AttributeError, OverflowError) as error:  # A bad tag or escape.
        raise InputError(f"not valid YAML: {str(error).splitlines()[0]}. Save it as plain UTF-8 text.") from error
