"""Ridge regression that does not depend on units: plain, or with a penalty learned for each slope.

scikit-learn fits the second kind. It takes 85 MB and a deployment never needs it, so it is
imported where it is used.
"""

from dataclasses import dataclass

import numpy as np

from prsrl_ros.learning.experience import Array
from prsrl_ros.learning.standardiser import Standardiser

FAINT = 1e-8
"""A penalty that only keeps collinear inputs apart."""

_RELEVANCE_ROUNDS = 12
_MOST_CANDIDATES = 160  # inputs whose relevance is determined; the time grows as its cube
_PRUNED = 4.0  # a slope whose prior variance is this many times below its error's is set to zero
_CERTAIN = 1e9  # the strength of a prior that fixes the noise


@dataclass(frozen=True)
class LinearFit:
    """An affine map from d inputs to k outputs."""

    centre: Array  # (d,)
    slopes: Array  # (d, k)
    level: Array  # (k,), the output at the centre
    error: Array  # (k,), the residuals' standard deviation

    @classmethod
    def of(
        cls, inputs: Array, outputs: Array, weights: Array | None = None, penalty: float = 1e-3
    ) -> "LinearFit":
        """Fit `outputs` (T, k) to `inputs` (T, d). The penalty is for each row."""
        scaler, level, x, y = _centred(inputs, outputs, weights)
        slopes = np.linalg.solve(x.T @ x + penalty * len(x) * np.eye(x.shape[1]), x.T @ y)
        error = np.sqrt(((y - x @ slopes) ** 2).mean(axis=0))
        return cls(scaler.centre, slopes / scaler.spread[:, None], level, error)

    def __call__(self, inputs: Array) -> Array:
        return self.level + (inputs - self.centre) @ self.slopes


def residuals(inputs: Array, outputs: Array, weights: Array | None = None) -> Array:
    """What least squares leaves of `outputs` (T, k)."""
    return outputs - LinearFit.of(inputs, outputs, weights, FAINT)(inputs)


def sparse_slopes(
    inputs: Array, output: Array, weights: Array, doubt: float
) -> tuple[Array, Array]:
    """Slopes (d,) by automatic relevance determination, and a root (d, d) of their covariance.

    The noise's variance is taken as `doubt` times what least squares leaves, since rows that
    follow each other are never quite independent.
    """
    from sklearn.linear_model import ARDRegression

    scaler, _, x, y = _centred(inputs, output[:, None], weights)
    (rows, size), total = x.shape, float((y**2).mean())
    slopes, root = np.zeros(size), np.zeros((size, size))
    if not total > 0:
        return slopes, root
    gram = x.T @ x + FAINT * rows * np.eye(size)
    moments = x.T @ y[:, 0] / np.sqrt(total)
    inverse = np.linalg.inv(gram)
    plain = inverse @ moments
    left = max(rows - plain @ moments, FAINT * rows) / max(rows - size, rows / 4)
    noise = doubt * left * (weights**2).mean() / weights.mean() ** 2

    # The d rows of a Cholesky factor say all that the T rows do, once the noise is known.
    chosen = np.sort(np.argsort(-(plain**2) / np.diag(inverse))[:_MOST_CANDIDATES])
    factor = np.linalg.cholesky(gram[np.ix_(chosen, chosen)])
    threshold = _PRUNED * rows / noise
    fit = ARDRegression(
        max_iter=_RELEVANCE_ROUNDS,
        tol=0.01 * np.sqrt(noise),
        alpha_1=_CERTAIN,
        alpha_2=_CERTAIN * noise,
        lambda_1=0.0,
        lambda_2=1e-12 * noise,
        threshold_lambda=threshold,
        fit_intercept=False,
    ).fit(factor.T, np.linalg.solve(factor, moments[chosen]))
    slopes[chosen] = fit.coef_
    kept = chosen[fit.lambda_ < threshold]
    variances, axes = np.linalg.eigh(fit.sigma_)
    root[np.ix_(kept, kept)] = axes * np.sqrt(variances.clip(min=0)) @ axes.T
    units = np.sqrt(total) / scaler.spread
    return slopes * units, root * units[:, None]


def _centred(
    inputs: Array, outputs: Array, weights: Array | None
) -> tuple[Standardiser, Array, Array, Array]:
    """The standardiser and the outputs' mean, and rows on which weights need no further heed."""
    scaler, level = Standardiser.of(inputs, weights), np.average(outputs, 0, weights)
    roots = 1.0 if weights is None else np.sqrt(weights / weights.mean())[:, None]
    return scaler, level, scaler(inputs) * roots, (outputs - level) * roots
