"""Support vector regression as Zhu et al. 2022 use it: libsvm's defaults, on inputs and a target scaled to [-1, 1]."""

import numpy as np
from sklearn.svm import SVR

from hvacbench.arrays import FloatArray
from hvacbench.models.base import Regressor
from hvacbench.models.predictors import SupportVectors
from hvacbench.models.scaling import Scaling
from hvacbench.models.settings import SvmSettings


class SupportVectorMachine(SvmSettings, Regressor):
    """Epsilon-SVR with a radial kernel, on inputs and a target scaled to [-1, 1].

    Parameters
    ----------
    C : the cost of an error beyond `epsilon`
    gamma : in exp(-gamma distance²); None for 1 / the number of inputs that vary
    epsilon : errors up to this size, on the scaled target, cost nothing
    sample_rows : with more rows, it trains on a random sample of this many, or more if support vectors are few
    random_state : seeds every random draw; None for a new seed at each fit
    """

    def _learn(self, x: FloatArray, y: FloatArray) -> SupportVectors:
        inputs, target = Scaling.onto(x), Scaling.onto(y)
        gamma = self.gamma or 1 / max(int(np.count_nonzero(inputs.unit)), 1)
        shuffled = np.random.default_rng(self.random_state).permutation(len(y))

        def fit_on(count: int) -> SVR:
            rows = np.sort(shuffled[:count])
            return SVR(C=self.C, gamma=gamma, epsilon=self.epsilon).fit(inputs.apply(x[rows]), target.apply(y[rows]))

        # libsvm's work is rows times support vectors. If those are few, the same work buys a larger sample.
        count, work = self.sample_rows, self.sample_rows**2 / 2
        fitted = fit_on(count)
        while count < len(y) and (growth := np.sqrt(work / count / max(len(fitted.support_), 1))) >= 2:
            count = int(count * growth)
            fitted = fit_on(count)
        if count < len(y):
            self.notes_ += (
                f"svm: trained on a seeded random sample of {self.sample_rows:,} rows, or more where support vectors "
                "were few, because kernel SVM is quadratic.",
            )
        intercept = float(fitted.intercept_[0])
        return SupportVectors(inputs, target, fitted.support_vectors_, fitted.dual_coef_[0], intercept, gamma)
