"""What a model is told about its rows, beyond their numbers."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from hvacbench.arrays import FloatArray


class Sensor(NamedTuple):
    """An input that plays a role.

    Parameters
    ----------
    column : its number among the inputs
    scale, offset : its reading times `scale`, plus `offset`, is in kW or °C
    """

    column: int
    scale: float = 1.0
    offset: float = 0.0


@dataclass(frozen=True, eq=False)
class Context:
    """The `context` argument of a model's `fit`. The commands make it from the config.

    Parameters
    ----------
    roles : the `Sensor` of each role: load, chw_supply, chw_return, cw_supply, cw_return or outdoor
    target_kw : the power [kW] that one unit of the target stands for. None if that, or the load's unit, is not known
    meters : the numbers of the 0/1 columns that say which meter a row belongs to
    times : each row's time [s, from any origin]
    history : whether the rows are a forecast's, and so end with its history inputs
    """

    roles: Mapping[str, Sensor] = field(default_factory=dict)
    target_kw: float | None = None
    meters: tuple[int, ...] = ()
    times: FloatArray | None = None
    history: bool = False

    def of_rows(self, rows: Any) -> Self:
        """The context of some of the rows.

        Parameters
        ----------
        rows : positions, a slice or a mask

        Returns
        -------
        A context with only their times.
        """
        return self if self.times is None else replace(self, times=self.times[rows])


def predict_at(predictor: Any, x: FloatArray, times: ArrayLike | None) -> FloatArray:
    """Predict with any model, telling the time to one that keeps a level for each meter.

    Parameters
    ----------
    predictor : a fitted model's `predictor_`
    x : the inputs
    times : each row's time, as in `Context`. Without it, every meter is at its latest level

    Returns
    -------
    One prediction per row, in the target's unit.
    """
    if times is None or not getattr(predictor, "takes_times", False):
        return predictor.predict(x)
    return predictor.predict(x, np.asarray(times, float))
