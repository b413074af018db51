"""The physical models as regressors, which find their sensors and check their units."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from hvacbench.arrays import FloatArray
from hvacbench.common import InputError
from hvacbench.models.base import Regressor
from hvacbench.models.chiller import Conditions, Sensors
from hvacbench.models.context import Context, Sensor
from hvacbench.models.doe2 import Doe2Chiller, fit_doe2
from hvacbench.models.gordon_ng import GordonNgChiller, fit_gordon_ng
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


@dataclass(eq=False, repr=False)
class GordonNg(ChillerModel):
    """The Gordon-Ng universal chiller model, fitted to the power itself. It suits a compressor, without pumps or fans.

    It has no parameters. `fit` takes the roles from its `context`. Without one, the columns of a plain array are the
    load [kW], chw_supply [°C] and cw_supply [°C], and the target is in kW.
    """

    def _fitted(
        self, sensors: Sensors, conditions: Conditions, y: FloatArray, cycles_below: float, target_kw: float | None
    ) -> GordonNgChiller:
        if not target_kw:
            self.notes_ += (
                "gordon-ng: the load or the target has no usable unit of power, so their ratio was fitted too. "
                "For parameters in kW, give both in data.units.",
            )
        return fit_gordon_ng(sensors, conditions, y, cycles_below, target_kw)


@dataclass(eq=False, repr=False)
class Doe2(ChillerModel):
    """The DOE-2 chiller curves, fitted under a prior from real machines. The reference point is the rows' median.

    It has no parameters. `fit` takes the roles from its `context`. Without one, the columns of a plain array are the
    load [kW], chw_supply [°C] and cw_supply [°C], and the target is in kW.
    """

    def _fitted(
        self, sensors: Sensors, conditions: Conditions, y: FloatArray, cycles_below: float, target_kw: float | None
    ) -> Doe2Chiller:
        return fit_doe2(sensors, conditions, y, cycles_below, target_kw)
