"""What the regressors of the physical models share: finding their sensors, and checking their units."""

from typing import Any

import numpy as np

from hvacbench.arrays import FloatArray
from hvacbench.common import InputError
from hvacbench.models.base import Regressor
from hvacbench.models.chiller import Conditions, Sensors
from hvacbench.models.context import Context, Sensor
from hvacbench.quantities import ROLES_NEEDED, describes_a_chiller

USUAL_COPS = (0.5, 20)


class ChillerModel(Regressor):
    """A model of a chiller's power from its load and two temperatures. It ignores all other inputs."""

    forecast_share, reads_names = 0.0, True

    def _learn(self, x: FloatArray, y: FloatArray) -> Any:
        context = self._context
        if not context.roles and not hasattr(self, "feature_names_in_"):
            in_order = zip(["load", "chw_supply", "cw_supply"], map(Sensor, range(x.shape[1])), strict=False)
            context = Context(dict(in_order), target_kw=1.0)
        elif not describes_a_chiller(context.roles):
            raise InputError(ROLES_NEEDED, "data.roles")
        sensors = Sensors.of(context.roles, x.shape[1])
        conditions, power, cycles_below = sensors.running_rows(x, y)
        if not len(power):
            raise InputError(
                "data.roles: no row has both a load and a target above zero. Check their columns and signs."
            )
        target_kw = context.target_kw
        if target_kw and not USUAL_COPS[0] < (cop := np.median(conditions.load / power) / target_kw) < USUAL_COPS[1]:
            target_kw = None
            self.notes_ += (
                "Physical models: the units of the load and the target give a COP that no chiller has, "
                f"{'over ' + str(USUAL_COPS[1]) if cop > 1 else 'under ' + str(USUAL_COPS[0])}, so they were not used. "
                "Check data.units.",
            )
        return self._fitted(sensors, conditions, power, cycles_below, target_kw)

    def _fitted(
        self, sensors: Sensors, conditions: Conditions, y: FloatArray, cycles_below: float, target_kw: float | None
    ) -> Any:
        raise NotImplementedError

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score, tags.target_tags.positive_only = True, True
        return tags
