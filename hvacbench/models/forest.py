"""Fitted regression trees as plain arrays."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from hvacbench.arrays import FloatArray, IntArray, require_shapes
from hvacbench.models.predictors import WORKING_VALUES, in_blocks
from hvacbench.models.tree_walk import Links, leaf_sums

LEAF = -1


class Tree(NamedTuple):
    """One tree's nodes, numbered from its root at 0. `feature` is LEAF at a leaf."""

    feature: IntArray
    threshold: FloatArray
    left: IntArray
    right: IntArray
    value: FloatArray

    @classmethod
    def exported(cls, estimator: Any) -> Self:
        """A fitted scikit-learn tree."""
        nodes = estimator.tree_
        feature = np.where(nodes.children_left < 0, LEAF, nodes.feature)
        children = nodes.children_left, nodes.children_right
        return cls(feature, _double_thresholds(nodes.threshold), *children, nodes.value[:, 0, 0])

    def times(self, weight: float) -> Self:
        return self._replace(value=self.value * weight)


def _double_thresholds(thresholds: FloatArray) -> FloatArray:
    """scikit-learn's trees round inputs to float32. These limits send each unrounded input the same way."""
    below = thresholds.astype(np.float32)
    below = np.where(below > thresholds, np.nextafter(below, np.float32(-np.inf)), below)
    middle = (below.astype(float) + np.nextafter(below, np.float32(np.inf))) / 2
    return np.where(middle.astype(np.float32) == below, middle, np.nextafter(middle, -np.inf))


@dataclass(frozen=True, eq=False)
class Forest:
    """offset + the sum of one leaf per tree.

    At a split, `number` is the threshold: a row goes to children[node, 0] if its input `feature` is at most that,
    and else to children[node, 1]. At a leaf, `feature` is LEAF and `number` is the value.
    """

    inputs: int
    roots: IntArray
    feature: IntArray
    number: FloatArray
    children: IntArray
    offset: float = 0.0

    def __post_init__(self) -> None:
        nodes, trees = np.size(self.feature), np.size(self.roots)
        require_shapes(self, roots=(trees,), feature=(nodes,), number=(nodes,), children=(nodes, 2))
        require_shapes(self, inputs=(), offset=())
        if self.number.dtype != float or any(a.dtype != np.int32 for a in (self.roots, self.feature, self.children)):
            raise ValueError("a forest's indices should be int32 and its numbers float64")
        sizes = np.diff(self.roots.astype(int), append=nodes)
        if not trees or self.roots[0] or sizes.min() < 1:
            raise ValueError("a forest's roots should point to its nodes, in order")
        own, ends, is_leaf = np.arange(nodes), np.repeat(self.roots + sizes, sizes), self.feature == LEAF
        # So every walk ends, within its own tree.
        onward = all(np.all(is_leaf | ((side > own) & (side < ends))) for side in self.children.T)
        if not onward or self.feature.min() < LEAF or self.feature.max() >= self.inputs:
            raise ValueError("a forest's nodes should point to its inputs and to later nodes of their tree")

    @classmethod
    def summing(cls, trees: Iterable[Tree], inputs: int, offset: float = 0.0) -> Self:
        trees = list(trees)
        sizes = [len(tree.feature) for tree in trees]
        roots = np.cumsum([0, *sizes[:-1]]).astype(np.int32)
        feature, threshold, left, right, value = map(np.concatenate, zip(*trees, strict=True))
        firsts = np.repeat(roots, sizes)
        children = np.column_stack([left + firsts, right + firsts]).astype(np.int32, copy=False)
        number = np.where(feature == LEAF, value, threshold)
        return cls(inputs, roots, feature.astype(np.int32), number, children, offset)

    @classmethod
    def averaging(cls, estimators: list[Any]) -> Self:
        """The mean of fitted scikit-learn trees, such as a random forest's or extra trees' `estimators_`."""
        trees = (tree._replace(value=tree.value / len(estimators)) for tree in map(Tree.exported, estimators))
        return cls.summing(trees, int(estimators[0].n_features_in_))

    @cached_property
    def _links(self) -> Links:
        leaves, nodes = self.feature == LEAF, np.arange(len(self.feature), dtype=np.int32)
        children = np.column_stack([np.where(leaves, nodes, side) for side in self.children.T]).ravel()
        roots, feature, children = (a.astype(np.uint32) for a in (self.roots, np.maximum(self.feature, 0), children))
        return Links(roots, feature, np.ascontiguousarray(self.number), children)

    def predict(self, x: FloatArray) -> FloatArray:
        return in_blocks(lambda block: leaf_sums(self._links, block, self.offset), x, self.inputs, WORKING_VALUES)
