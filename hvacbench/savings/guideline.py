"""ASHRAE Guideline 14's statistics of a baseline, its limits, and its formula for the uncertainty of savings."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtrit

from hvacbench.analysis import cvrmse, nmbe, r2
from hvacbench.arrays import FloatArray
from hvacbench.savings.baseline import Baseline
from hvacbench.savings.meter import MONTH_DAYS, Meter

K = 1.26
_SUN_BALTAZAR = {"billing": (-0.00022, 0.03306, 0.94054), "daily": (-0.00024, 0.03535, 1.00286)}
"""Their refit of k, as a polynomial in the reporting period's months. It is not meant for more than five years."""
BIAS_LIMIT = 0.005
UNCERTAINTY_LIMIT, UNCERTAINTY_CONFIDENCE = 50.0, 0.68


@dataclass(frozen=True)
class Formula:
    """Fractional savings uncertainty = k t cv sqrt((n / n') (1 + 2 / n') / m) / fraction, with all its inputs.

    n and m count the baseline's and the reporting period's rows, p the parameters, and r is the lag-1 correlation of
    the residuals.
    """

    confidence: float
    cv: float
    n: int
    p: int
    r: float
    m: int
    fraction: float
    k: float = K

    @property
    def t(self) -> float:
        return float(stdtrit(self.n - self.p, (1 + self.confidence) / 2))

    @property
    def n_effective(self) -> float:
        r = min(max(self.r, 0), 1 - 1e-9)
        return self.n * (1 - r) / (1 + r)

    @property
    def share_of_predicted(self) -> float:
        """The half-width as a share of predicted use, which unlike `uncertainty` is defined for any saving."""
        spread = np.sqrt(self.n / self.n_effective * (1 + 2 / self.n_effective) / self.m)
        return float(self.k * self.t * self.cv * spread)

    @property
    def uncertainty(self) -> float:
        return self.share_of_predicted / self.fraction if self.fraction > 0 else np.nan


@dataclass(frozen=True)
class FitStatistics:
    """Of use per row, or per day for bills. All but `r2` and `r` are in percent; positive bias is under-prediction."""

    r2: float
    cvrmse: float
    nmbe: float
    net_bias: float
    r: float


@dataclass(frozen=True)
class Check:
    name: str
    value: float
    limit: str
    passed: bool


def _lag_correlation(residuals: FloatArray) -> float:
    now, following = residuals[:-1], residuals[1:]
    return float(np.corrcoef(now, following)[0, 1]) if np.ptp(now) and np.ptp(following) else 0.0


def fit_statistics(baseline: Baseline, meter: Meter) -> FitStatistics:
    weights, residuals = meter.sizes / meter.sizes.mean(), meter.use - baseline.fitted
    energy = weights * meter.use
    return FitStatistics(
        r2=r2(meter.use, baseline.fitted, weights),
        cvrmse=cvrmse(energy, energy - np.sqrt(weights) * residuals, baseline.parameters),
        nmbe=nmbe(energy, weights * baseline.fitted, baseline.parameters),
        net_bias=nmbe(energy, weights * baseline.fitted),
        r=_lag_correlation(residuals),
    )


def months_of(meter: Meter) -> float:
    return float(meter.days.sum() / MONTH_DAYS)


def refitted_k(reporting: Meter) -> float:
    """Sun and Baltazar's k, where they give one."""
    terms, months = _SUN_BALTAZAR.get(reporting.cadence), months_of(reporting)
    return float(np.polyval(terms, months)) if terms and months <= 60.5 else np.nan


def checks(fit: FitStatistics, formula: Formula, baseline: Meter, reporting: Meter) -> list[Check]:
    """The limits of the whole-building path. The longer the reporting period, the looser the one on CV(RMSE)."""
    months, before = round(months_of(reporting)), round(months_of(baseline))
    cv_limit = 20 if months < 12 else 25 if months <= 60 else 30
    uncertainty = 100 * replace(formula, confidence=UNCERTAINTY_CONFIDENCE).uncertainty
    return [
        Check("Baseline data (months)", before, "12 or more", before >= 12),
        Check("CV(RMSE) (%)", fit.cvrmse, f"at most {cv_limit}", bool(fit.cvrmse <= cv_limit)),
        Check("Net determination bias (%)", fit.net_bias, f"within ±{BIAS_LIMIT}", abs(fit.net_bias) <= BIAS_LIMIT),
        Check(
            f"Uncertainty at {UNCERTAINTY_CONFIDENCE:.0%} confidence (% of savings)",
            uncertainty,
            f"under {UNCERTAINTY_LIMIT:g}",
            bool(uncertainty < UNCERTAINTY_LIMIT),
        ),
    ]
