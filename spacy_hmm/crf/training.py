"""From labelled lattices to weights."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from numbers import Integral, Real
from typing import Any

import numpy as np

from .objective import Objective, Sample
from .optimize import FTRL, owlqn
from .ragged import Ragged

Progress = Callable[[int, int, float], None]

LBFGS_ITERATIONS = 100
PASSES, SMALL_CORPUS, MOST_PASSES = 4, 10_000, 40
CELLS_PER_CHUNK = 1 << 19
MINIBATCH_TOKENS = 500
MIN_STEPS_PER_EPOCH = 40
NEGLIGIBLE = 0.01


@dataclass(frozen=True)
class TrainingSettings:
    """How to train. docs/reference/crf-tagger.md describes each setting."""

    algorithm: str = "online"
    c1: float = 0.3
    c2: float = 0.1
    max_iterations: int | None = None
    min_freq: float = 0
    seed: int = 0
    compress: bool = False
    learn_rate: float = 0.1
    num_memories: int = 6
    period: int = 10
    delta: float = 1e-5

    def __post_init__(self) -> None:
        if self.algorithm not in ("online", "lbfgs"):
            raise ValueError(f'algorithm must be "online" or "lbfgs"; got {self.algorithm!r}.')
        if not isinstance(self.compress, bool):
            raise ValueError(f"compress must be true or false; got {self.compress!r}.")
        for name in ("c1", "c2", "min_freq", "delta"):
            check_range(name, getattr(self, name), 0)
        for name, least in (("seed", 0), ("num_memories", 1), ("period", 1)):
            check_range(name, getattr(self, name), least, kind=Integral)
        if self.max_iterations is not None:
            check_range("max_iterations", self.max_iterations, 1, kind=Integral)


def check_range(name: str, value: Any, low: float, high: float = 2**63, kind: Any = Real) -> Any:
    if isinstance(value, bool) or not isinstance(value, kind) or not low <= value <= high:
        number = "a whole number" if kind is Integral else "a number"
        span = f"from {low:g} to {high:g}" if high < 2**63 else f"of {low:g} or more"
        raise ValueError(f"{name} must be {number} {span}; got {value!r}.")
    return value


def select_weights(
    sample: Sample, parts: np.ndarray, n_attributes: int, cells: np.ndarray, min_freq: float
) -> Ragged:
    """The (attribute, part) pairs that get a weight: those met at `cells`, `min_freq` times."""
    from scipy.sparse import csr_array

    def matrix(rows: Ragged, width: int) -> csr_array:
        ones = np.ones(len(rows.ids), np.float32)
        return csr_array((ones, rows.ids, rows.starts), (len(rows.starts) - 1, width))

    parts_of = Ragged.of((parts >= 0).sum(axis=1), parts[parts >= 0])
    met = matrix(sample.columns.where(cells), len(parts)) @ matrix(parts_of, parts.max() + 1)
    counts = (matrix(sample.features, n_attributes).T @ met.sign()).tocsr()
    counts.sort_indices()
    return Ragged.of(np.diff(counts.indptr), counts.indices).where(counts.data >= min_freq)


def train(
    sample: Sample,
    objective: Objective,
    settings: TrainingSettings,
    progress: Progress | None = None,
) -> tuple[np.ndarray, float]:
    """The fitted parameters, and the last value of the objective."""
    steps, passes = _lbfgs, LBFGS_ITERATIONS
    if settings.algorithm == "online":  # a small corpus needs more passes to make enough steps
        steps, passes = _online, PASSES * max(SMALL_CORPUS // int(sample.offsets[-1]), 1)
        passes = min(passes, MOST_PASSES)
    passes = settings.max_iterations or passes
    parameters, value = np.zeros(objective.size), 0.0
    for done, step in enumerate(islice(steps(sample, objective, settings), passes), 1):
        parameters, value = step
        if progress:
            progress(done, passes, value)
    return parameters, value


def _lbfgs(
    sample: Sample, objective: Objective, settings: TrainingSettings
) -> Iterator[tuple[np.ndarray, float]]:
    chunks = list(sample.batches(max(CELLS_PER_CHUNK // len(objective.slots), 1)))

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        gradient = np.zeros(objective.size)
        return sum(objective(parameters, chunk, gradient)[0] for chunk in chunks), gradient

    values = [math.inf] * settings.period
    for parameters, value in owlqn(
        loss, objective.size, settings.c1, settings.c2, settings.num_memories
    ):
        yield parameters, value
        if values[-settings.period] - value < settings.delta * value:
            return
        values.append(value)


def _online(
    sample: Sample, objective: Objective, settings: TrainingSettings
) -> Iterator[tuple[np.ndarray, float]]:
    random = np.random.default_rng(settings.seed)
    optimizer = FTRL(objective.size, settings.c1, settings.c2, settings.learn_rate)
    weights, gradient = optimizer.weights, np.zeros(objective.size)
    n_tokens, seen = int(sample.offsets[-1]), 0
    size = max(min(MINIBATCH_TOKENS, n_tokens // MIN_STEPS_PER_EPOCH), 1)
    while True:
        total = 0.0
        for batch in sample.batches(size, random.permutation(len(sample.offsets) - 1)):
            loss, places = objective(weights, batch, gradient, NEGLIGIBLE)
            total, seen = total + loss, seen + batch.offsets[-1]
            optimizer.step(places, gradient[places], seen / n_tokens)
            gradient[places] = 0
        optimizer.settle(slice(None), seen / n_tokens)
        yield (
            weights,
            total + settings.c1 * np.abs(weights).sum() + settings.c2 * (weights**2).sum(),
        )
