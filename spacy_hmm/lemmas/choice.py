"""Conditional logistic regression: learn to choose one of several candidates by their features."""

from collections.abc import Mapping, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from ..crf.optimize import owlqn

STEPS = 40
LEAST_WEIGHT = 0.02  # a smaller one is not worth saving


class Choice(NamedTuple):
    """An example: each candidate's features with their values, and the index of the right one."""

    candidates: Sequence[Mapping[int, float]]
    right: int
    weight: float = 1.0


def fit_choices(
    choices: Sequence[Choice], prior: Mapping[int, float], penalty: float
) -> dict[int, float]:
    """Return the features' weights. The L2 `penalty` is on their distance from the `prior`."""
    if not choices:
        return dict(prior)
    numbers = {key: number for number, key in enumerate(prior)}
    candidates = [candidate for choice in choices for candidate in choice.candidates]
    rows = np.repeat(np.arange(len(candidates)), [len(each) for each in candidates])
    columns = np.array([numbers.setdefault(k, len(numbers)) for c in candidates for k in c], int)
    values = np.array([value for candidate in candidates for value in candidate.values()])
    sizes = np.array([len(choice.candidates) for choice in choices])
    firsts = sizes.cumsum() - sizes
    right = firsts + [choice.right for choice in choices]
    importance = np.array([choice.weight for choice in choices])
    start = np.array([prior.get(key, 0.0) for key in numbers])
    # Features differ in frequency by thousands of times. Scaling them evens out the steps.
    scale = 1 / np.sqrt(np.bincount(columns, values**2, len(numbers)) / 10 + 2 * penalty)

    def loss(scaled: np.ndarray) -> tuple[float, np.ndarray]:
        change = scaled * scale
        scores = np.bincount(rows, values * (start + change)[columns], len(candidates))
        totals = np.logaddexp.reduceat(scores, firsts)
        errors = np.exp(scores - totals.repeat(sizes))
        errors[right] -= 1
        errors *= importance.repeat(sizes)
        gradient = np.bincount(columns, values * errors[rows], len(numbers))
        value = (importance * (totals - scores[right])).sum() + penalty * (change**2).sum()
        return value, (gradient + 2 * penalty * change) * scale

    weights = start
    for scaled, _ in islice(owlqn(loss, len(numbers), 0, 0), STEPS):
        weights = start + scaled * scale
    rounded = zip(numbers, weights.round(3).tolist(), strict=True)
    return {key: weight for key, weight in rounded if abs(weight) >= LEAST_WEIGHT}
