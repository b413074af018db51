"""The ensemble as a regressor: which rows it learns, and whether it rests on a backbone."""

import numpy as np

from hvacbench.analysis import sampled
from hvacbench.arrays import FloatArray, IntArray
from hvacbench.models.base import Regressor
from hvacbench.models.ensemble.backbone import Backbone
from hvacbench.models.ensemble.blend import Blend, PhysicalBlend
from hvacbench.models.ensemble.narrowing import WIDE
from hvacbench.models.ensemble.training import balanced, trained
from hvacbench.models.outliers import set_aside
from hvacbench.models.settings import EnsembleSettings, seeds
from hvacbench.quantities import describes_a_chiller

MOST_ROWS, MOST_CELLS = 40_000, 400_000
BALANCED = 3  # The total is matched on this many times as many rows.


class Ensemble(EnsembleSettings, Regressor):
    """Robust networks and trees, or a Gaussian process on a small table. It predicts the mean, and needs no tuning.

    If the `context` of `fit` gives the roles load and cw_supply or outdoor, it rests on a physical backbone. If it
    gives the meters, each has its own size and level. Without times, the rows are taken to be in time order.

    Parameters
    ----------
    random_state : seeds every random draw; None for a new seed at each fit
    """

    forecast_share = 0.5  # The running regression is one more member, with half of the weight.

    def _learn(self, x: FloatArray, y: FloatArray) -> Blend | PhysicalBlend:
        return self._relearn(None, x, y)

    def _relearn(self, previous: Blend | PhysicalBlend | None, x: FloatArray, y: FloatArray) -> Blend | PhysicalBlend:
        context = self._context
        found, note = set_aside(x, y, context.meters)
        rows: IntArray = np.flatnonzero(~found)
        self.notes_ += (note,) * bool(note)
        if context.times is not None:
            rows = rows[np.argsort(context.times[rows], kind="stable")]
        sampling, plain_seed, ratio_seed = seeds(self.random_state, 3)
        most = min(MOST_ROWS, MOST_CELLS // min(x.shape[1], WIDE))
        count, rows = len(rows), sampled(rows, BALANCED * most, sampling)
        x, y, context = x[rows], y[rows], context.of_rows(rows)
        taught = sampled(np.arange(len(y)), most, sampling)
        if len(taught) < count:
            self.notes_ += (f"ensemble: trained on a seeded random sample of {most:,} rows, to bound its time.",)

        def blend(x: FloatArray, base: FloatArray, seed: int, start: Blend | None) -> Blend:
            members = trained(x[taught], (y / base)[taught], context.meters, seed, start, count, context.history)
            return balanced(members, x, y / base, context.times, base)

        plain, ratio = (previous.plain, previous.ratio) if isinstance(previous, PhysicalBlend) else (previous, None)
        plain = blend(x, np.ones(len(y)), plain_seed, plain)
        backbone = Backbone.fitted(context.roles, x, y) if describes_a_chiller(context.roles) else None
        if backbone is None:
            return plain
        features = backbone.features(x)
        return PhysicalBlend(backbone, plain, blend(features, features[:, -1], ratio_seed, ratio))
