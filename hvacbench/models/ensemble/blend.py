"""The fitted ensemble."""

from dataclasses import dataclass

import numpy as np

from hvacbench.arrays import FloatArray, require_shapes
from hvacbench.models.base import in_blocks
from hvacbench.models.ensemble.committee import Committee
from hvacbench.models.ensemble.frame import Frame, Views
from hvacbench.models.ensemble.process import Process
from hvacbench.models.ensemble.series import Series
from hvacbench.models.forest import Forest

WORKING_VALUES = 32  # Per row. Blocks of a few thousand rows let each tree stay in the cache while they pass.


def tree_features(views: Views, smooth: FloatArray) -> FloatArray:
    return np.column_stack([*views, smooth])


@dataclass(frozen=True, eq=False)
class Blend:
    """In the frame's coordinates, the target is share * smooth + trees. It is then moved to its series' level.

    `rows` is the number of rows when the smooth model was last trained from nothing.
    """

    series: Series
    frame: Frame
    smooth: Committee | Process
    share: float
    trees: Forest | None
    logarithmic: bool
    rows: int

    def __post_init__(self) -> None:
        require_shapes(self, share=(), rows=())
        if not isinstance(self.logarithmic, bool):
            raise ValueError("an ensemble's `logarithmic` should be true or false")
        parts = {Series: self.series, Frame: self.frame, Committee | Process: self.smooth, Forest | None: self.trees}
        if not all(isinstance(part, kind) for kind, part in parts.items()):
            raise ValueError("an ensemble needs its series, its frame, a smooth model and any trees")
        width, columns = len(self.frame.low), self.series.columns
        if self.smooth.inputs != width or (self.trees and self.trees.inputs != 2 * width + 1):
            raise ValueError("an ensemble's parts should take the same inputs")
        if np.any((columns < 0) | (columns >= self.inputs)):
            raise ValueError("an ensemble's series should be among its inputs")

    @property
    def inputs(self) -> int:
        return len(self.frame.low) + max(len(self.series.columns) - 1, 0)

    def predict_scaled(self, views: Views) -> FloatArray:
        smooth = self.smooth.predict(views)
        return self.share * smooth + (self.trees.predict(tree_features(views, smooth)) if self.trees else 0)

    def predict(self, x: FloatArray) -> FloatArray:
        def predict_block(block: FloatArray) -> FloatArray:
            scaled = self.predict_scaled(self.frame.views(self.series.coded(block)))
            predicted = self.frame.target_scaling.undo(scaled) + self.series.level(block)
            return np.exp(predicted) if self.logarithmic else predicted

        width = len(self.smooth.heights) if isinstance(self.smooth, Process) else 0
        return in_blocks(predict_block, x, self.inputs, max(width, WORKING_VALUES))
