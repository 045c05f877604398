"""Two ways to minimise loss(w) + c1 |w| + c2 |w|^2."""

from collections import deque
from collections.abc import Callable, Iterator

import numpy as np

# For each recent step: the change in the weights, that in the gradient, and their dot product.
History = deque[tuple[np.ndarray, np.ndarray, float]]

ARMIJO = 1e-4  # the share of the decrease promised by the slope that a step must achieve
MAX_HALVINGS = 40


def owlqn(
    loss: Callable[[np.ndarray], tuple[float, np.ndarray]],
    size: int,
    c1: float,
    c2: float,
    memory: int = 6,
) -> Iterator[tuple[np.ndarray, float]]:
    """Yield the weights and objective after each step, until no step lowers the objective.

    This is orthant-wise L-BFGS (Andrew and Gao, 2007), and plain L-BFGS where c1 is 0.
    """

    def evaluate(weights: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = loss(weights)
        penalty = c1 * np.abs(weights).sum() + c2 * _dot(weights, weights)
        return value + penalty, gradient + 2 * c2 * weights

    weights = np.zeros(size)
    value, gradient = evaluate(weights)
    history: History = deque(maxlen=memory)
    while True:
        slope = np.where(weights, gradient + c1 * np.sign(weights), _soft_threshold(gradient, c1))
        if not slope.any():
            return
        direction = -_inverse_hessian_times(history, slope)
        if c1:
            direction[direction * slope >= 0] = 0
        for halving in range(MAX_HALVINGS):
            trial = weights + 0.5**halving * direction
            if c1:
                trial[trial * weights < 0] = 0
            trial_value, trial_gradient = evaluate(trial)
            if trial_value < value + ARMIJO * _dot(slope, trial - weights):
                break
        else:
            return
        step, change = trial - weights, trial_gradient - gradient
        if (curvature := _dot(step, change)) > 0:
            history.append((step, change, curvature))
        weights, value, gradient = trial, trial_value, trial_gradient
        yield weights, value


def _inverse_hessian_times(history: History, slope: np.ndarray) -> np.ndarray:
    """The inverse Hessian that the recent steps imply, times `slope`: the two-loop recursion."""
    if not history:
        return slope / np.sqrt(_dot(slope, slope))
    result, alphas = slope.copy(), []
    for step, change, curvature in reversed(history):
        alphas.append(_dot(step, result) / curvature)
        result -= alphas[-1] * change
    _, change, curvature = history[-1]
    result *= curvature / _dot(change, change)
    for (step, change, curvature), alpha in zip(history, reversed(alphas), strict=True):
        result += (alpha - _dot(change, result) / curvature) * step
    return result


class FTRL:
    """Follow the regularised leader (McMahan, 2011): AdaGrad's steps, with exact L1 zeros.

    The loss is seen a batch at a time, so the penalties grow with the share of it seen so far.
    """

    def __init__(self, size: int, c1: float, c2: float, learn_rate: float) -> None:
        self.c1, self.c2, self.learn_rate = c1, c2, learn_rate
        self.weights = np.zeros(size)
        self._linear = np.zeros(size)  # McMahan's -z
        self._squares = np.ones(size)  # the sums of squared gradients

    def step(self, indices: np.ndarray, gradient: np.ndarray, epochs: float) -> None:
        """Follow a minibatch's gradient at `indices`, after `epochs` passes over the corpus."""
        before = self._squares[indices]
        after = before + gradient**2
        sigma = (np.sqrt(after) - np.sqrt(before)) / self.learn_rate
        self._linear[indices] += sigma * self.weights[indices] - gradient
        self._squares[indices] = after
        self.apply_penalties(indices, epochs)

    def apply_penalties(self, indices: np.ndarray | slice, epochs: float) -> None:
        """Bring weights up to date with the penalties of `epochs` passes."""
        quadratic = np.sqrt(self._squares[indices]) / self.learn_rate + 2 * self.c2 * epochs
        self.weights[indices] = _soft_threshold(self._linear[indices], self.c1 * epochs) / quadratic


def _soft_threshold(values: np.ndarray, amount: float) -> np.ndarray:
    return values - np.clip(values, -amount, amount)


def _dot(a: np.ndarray, b: np.ndarray) -> float:
    """Not BLAS, whose sums depend on its number of threads."""
    return float(np.einsum("i,i", a, b))
