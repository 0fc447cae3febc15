"""Many support vector regressions on the same inputs, solved together.

The model is scikit-learn's default `SVR()` on centred inputs. For a target y and kernel matrix K, its dual is

    minimise  a'Ka / 2 - y'a + epsilon |a|_1   subject to  sum(a) = 0  and  |a_i| <= C.

ADMM (Boyd et al., 2011) alternates between the quadratic part, which is one matrix product for all targets,
and the rest, which is a soft threshold and a clip. Below, a row is a target and a column is an author.
"""

import logging

import numpy as np
from scipy.linalg import blas, lapack
from sklearn.svm import SVR

_C = 1.0
_EPSILON = 0.1
_RELAXATION = 1.7
_TOLERANCE = 1e-5  # on the duality gap per author
_CHECK_EVERY = 10
_MOST_ITERATIONS = 2_000


def svr_predictions(train: np.ndarray, targets: np.ndarray, test: np.ndarray) -> np.ndarray:
    """What an SVR fitted to `train` and each column of `targets` predicts for `test`: (test, targets)."""
    # SVR() takes its kernel's width from the variance of all entries, which a shared offset would inflate.
    centre = train.mean(axis=0)
    radius = np.sqrt(train.var(axis=0).sum()) if np.ptp(train, axis=0).any() else 1.0
    train, test = (train - centre) / radius, (test - centre) / radius

    # Since the coefficients sum to zero, centring the kernel moves only the intercepts.
    kernel, test_kernel = _kernel(train, train), _kernel(test, train)
    means = kernel.mean(axis=1)
    for matrix in (kernel, test_kernel):
        matrix -= means
        matrix -= matrix.mean(axis=1, keepdims=True)

    y = np.ascontiguousarray(targets.T, dtype=np.float32)
    coefficients, unsolved = _admm(kernel, y)
    intercepts = _intercepts(y - coefficients @ kernel)
    predictions = (coefficients @ test_kernel.T + intercepts).T.astype(np.float64)

    if unsolved.size:
        logging.getLogger(__name__).warning(
            "ADMM did not converge on %d of %d features: scikit-learn solves those.", unsolved.size, len(y)
        )
        kernel = kernel.astype(np.float64)
        for column in unsolved:
            model = SVR(kernel="precomputed", C=_C, epsilon=_EPSILON).fit(kernel, targets[:, column])
            predictions[:, column] = model.predict(test_kernel)
    return predictions


def _kernel(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """exp(-squared distance) - 1, which stays precise in float32 when the vectors are close together."""
    left, right = left.astype(np.float32), right.astype(np.float32)
    kernel = (2 * left) @ right.T
    kernel -= np.square(left).sum(axis=1, keepdims=True)
    kernel -= np.square(right).sum(axis=1)
    return np.expm1(np.minimum(kernel, 0, out=kernel), out=kernel)


def _admm(kernel: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The dual coefficients of each row of `y`, and the rows that did not converge."""
    n = len(kernel)
    solution = np.zeros_like(y)
    active = np.arange(len(y))
    spread = float(kernel.trace())
    if spread < 1e-4:
        # The embeddings are all alike, so no coefficients can move a prediction.
        return solution, active[:0]
    # The penalty sets only the speed. This one suits sparse, random and clustered embeddings.
    rho = max(spread / n, 1e-2) ** 0.5

    # The quadratic step is (K / rho + I)^-1 on vectors that sum to zero. Inverting in place saves memory.
    step = (kernel / rho).T
    step[np.diag_indices(n)] += 1
    step, failed = lapack.spotrf(step, overwrite_a=True, clean=False)
    if failed:
        return solution, active
    step, _ = lapack.spotri(step, overwrite_c=True)
    step -= 1 / n

    z, u = np.zeros_like(y), np.zeros_like(y)
    threshold = _EPSILON / rho
    for _ in range(_MOST_ITERATIONS // _CHECK_EVERY):
        pull = (y - y.mean(axis=1, keepdims=True)) / rho
        for _ in range(_CHECK_EVERY):
            u += blas.ssymm(_RELAXATION, step, (pull + z - u).T).T + (1 - _RELAXATION) * z
            z = np.clip(u - np.clip(u, -threshold, threshold), -_C, _C)
            u -= z
        solution[active] = z
        going = ~(_gap(kernel, y, z) <= _TOLERANCE)
        active, y, z, u = active[going], y[going], z[going], u[going]
        if not active.size:
            break
    return solution, active


def _gap(kernel: np.ndarray, y: np.ndarray, z: np.ndarray) -> np.ndarray:
    """The duality gap per author, plus the coefficients' mean. Both are 0 at the optimum."""
    errors = y - z @ kernel
    errors -= _intercepts(errors)
    gaps = _C * np.maximum(np.abs(errors) - _EPSILON, 0) + _EPSILON * np.abs(z) - z * errors
    return gaps.mean(axis=1) + np.abs(z.mean(axis=1))


def _intercepts(residuals: np.ndarray) -> np.ndarray:
    """The intercept with the least epsilon-insensitive loss. Of several, the middle one, as in libsvm."""
    n = residuals.shape[1]
    edges = np.sort(np.hstack([residuals - _EPSILON, residuals + _EPSILON]))
    return edges[:, n - 1 : n + 1].mean(axis=1, keepdims=True)
