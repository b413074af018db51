"""The fitted ensemble."""

from dataclasses import dataclass

import numpy as np

from hvacbench.arrays import FloatArray, require_shapes
from hvacbench.models.ensemble.backbone import Backbone
from hvacbench.models.ensemble.committee import Committee
from hvacbench.models.ensemble.frame import Frame, Views
from hvacbench.models.ensemble.process import Process
from hvacbench.models.ensemble.series import Series
from hvacbench.models.forest import Forest
from hvacbench.models.predictors import WORKING_VALUES, in_blocks

HANDOVER = 0.3  # The plain ensemble's weight falls e-fold as the backbone's logarithm passes the data by this much.


def tree_features(views: Views, smooth: FloatArray) -> FloatArray:
    return np.column_stack([*views, smooth])


@dataclass(frozen=True, eq=False)
class Blend:
    """In the frame's coordinates, the target is share * smooth + trees. It then gets its meter's level and size.

    `rows` is the number of rows when the smooth model was last trained from nothing. A wide table is multiplied by
    `narrowing` before it enters the frame.
    """

    series: Series
    frame: Frame
    smooth: Committee | Process
    share: float
    trees: Forest | None
    logarithmic: bool
    rows: int
    never_negative: bool = False
    narrowing: FloatArray | None = None

    def __post_init__(self) -> None:
        require_shapes(self, share=(), rows=())
        if not (isinstance(self.logarithmic, bool) and isinstance(self.never_negative, bool)):
            raise ValueError("an ensemble's `logarithmic` and `never_negative` should be true or false")
        parts = {Series: self.series, Frame: self.frame, Committee | Process: self.smooth, Forest | None: self.trees}
        if not all(isinstance(part, kind) for kind, part in parts.items()):
            raise ValueError("an ensemble needs its series, its frame, a smooth model and any trees")
        width, columns = len(self.frame.low), self.series.columns
        if self.narrowing is not None:
            require_shapes(self, narrowing=(np.size(self.narrowing) // width, width))
        if self.smooth.inputs != width or (self.trees and self.trees.inputs != 2 * width + 1):
            raise ValueError("an ensemble's parts should take the same inputs")
        if np.any((columns < 0) | (columns >= self.inputs)):
            raise ValueError("an ensemble's series should be among its inputs")

    @property
    def inputs(self) -> int:
        return len(self.frame.low if self.narrowing is None else self.narrowing) + max(len(self.series.columns) - 1, 0)

    @property
    def takes_times(self) -> bool:
        return self.series.since is not None

    def learned(self, x: FloatArray) -> FloatArray:
        """What the members predict, before any meter's level and size, the exponential and the floor at zero."""
        width = len(self.smooth.heights) if isinstance(self.smooth, Process) else 0
        return in_blocks(self.learned_at_once, x, self.inputs, max(width, WORKING_VALUES))

    def learned_at_once(self, block: FloatArray) -> FloatArray:
        coded = self.series.coded(block)
        views = self.frame.views(coded if self.narrowing is None else coded @ self.narrowing)
        smooth = self.smooth.predict(views)
        trees = self.trees.predict(tree_features(views, smooth)) if self.trees else 0
        return self.frame.target_scaling.undo(self.share * smooth + trees)

    def finished(self, learned: FloatArray, x: FloatArray, times: FloatArray | None) -> FloatArray:
        """The prediction that follows from `learned`."""
        levelled = learned + self.series.level(x, times)
        predicted = (np.exp(levelled) if self.logarithmic else levelled) * self.series.size(x)
        return np.maximum(predicted, 0) if self.never_negative else predicted

    def predict(self, x: FloatArray, times: FloatArray | None = None) -> FloatArray:
        """Without `times`, each meter is at its latest level."""
        return self.finished(self.learned(x), x, times)


@dataclass(frozen=True, eq=False)
class PhysicalBlend:
    """The mean of a `plain` ensemble and of the backbone times an ensemble of the `ratio` that it leaves.

    Past the highest load or lift of the training rows, the weight passes from the first to the second.
    """

    backbone: Backbone
    plain: Blend
    ratio: Blend

    def __post_init__(self) -> None:
        if not (
            isinstance(self.backbone, Backbone) and isinstance(self.plain, Blend) and isinstance(self.ratio, Blend)
        ):
            raise ValueError("a physical ensemble needs its backbone and two ensembles")
        inputs, differences = self.backbone.differences.shape
        if self.plain.inputs != inputs or self.ratio.inputs != inputs + differences + 1:
            raise ValueError("an ensemble's parts should take the same inputs")

    @property
    def takes_times(self) -> bool:
        return self.plain.takes_times

    def predict(self, x: FloatArray, times: FloatArray | None = None) -> FloatArray:
        plain, features = self.plain.predict(x, times), self.backbone.features(x)
        physical = self.ratio.predict(features, times) * features[:, -1]
        return physical + (plain - physical) * np.exp(-np.square(self.backbone.excess(x) / HANDOVER)) / 2
