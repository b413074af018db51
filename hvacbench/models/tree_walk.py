"""Taking rows down trees. One step serves NumPy, which starts at once, and compiled code, which is ten times as fast.

Loading the compiler is a third of a small `predict`. So NumPy walks until it has spent about that long.
"""

import sys
from collections.abc import Callable
from functools import cache
from threading import Lock
from typing import Any, NamedTuple

import numpy as np

from hvacbench import common
from hvacbench.arrays import FloatArray, IntArray

STEPS = 3  # Between looks at which rows have reached a leaf.
PLAIN_WALKS = 500_000  # Of a row down a tree.
_walked, _loading = 0, Lock()


class Links(NamedTuple):
    """A forest's arrays, with unsigned indices and each node's `children` side by side. A leaf is its own child."""

    roots: IntArray
    feature: IntArray
    number: FloatArray
    children: IntArray


def step(links: Links, cells: FloatArray, starts: Any, nodes: Any) -> Any:
    """The next node of each row, or of one row. Its inputs are the `cells` from its start on."""
    above = cells[starts + links.feature[nodes]] > links.number[nodes]
    return links.children[nodes + nodes + np.uint32(above)]


def _add_plainly(links: Links, cells: FloatArray, width: int, sums: FloatArray) -> None:
    nodes, starts = links.roots.repeat(len(sums)), np.tile(np.arange(0, len(cells), width), len(links.roots))
    walking = np.arange(len(nodes))
    while len(walking):
        before = nodes[walking]
        nodes[walking] = after = step(links, cells, starts[walking], before)
        walking = walking[after != before]
    for leaves in nodes.reshape(len(links.roots), -1):
        sums += links.number[leaves]


def _add_quickly(links: Links, cells: FloatArray, width: int, sums: FloatArray) -> None:
    """All rows go down a tree together, so that no step waits for the one before it."""
    rows, nodes, leaves = np.empty(len(sums), np.uint32), np.empty(len(sums), np.uint32), np.empty(len(sums), np.uint32)
    for root in links.roots:
        count = len(sums)
        for row in range(count):
            rows[row], nodes[row] = row, root
        while count:
            for _ in range(STEPS):
                for place in range(count):
                    nodes[place] = step(links, cells, rows[place] * np.uint32(width), nodes[place])
            kept = np.uint64(0)
            for place in range(count):
                own, node = rows[place], nodes[place]
                rows[kept], nodes[kept], leaves[own] = own, node, node
                kept += np.uint64(links.children[node + node] != node)
            count = int(np.int64(kept))
        for row in range(len(sums)):
            sums[row] += links.number[leaves[row]]


@cache
def _compiled() -> Callable[..., None]:
    common.inlined(step)
    return common.compiled(_add_quickly)


def leaf_sums(links: Links, x: FloatArray, offset: float) -> FloatArray:
    """offset + one leaf of each tree, for each row. Both ways add in the same order, and so agree to the bit."""
    global _walked
    with _loading:
        _walked += len(x) * len(links.roots)
        add = _compiled() if _walked > PLAIN_WALKS or "numba" in sys.modules else _add_plainly
    sums = np.full(len(x), float(offset))
    add(links, x.ravel(), x.shape[1], sums)
    return sums
