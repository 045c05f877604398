"""From labelled lattices to weights."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from numbers import Integral, Real

import numpy as np

from .objective import Objective, Sample
from .optimize import FTRL, owlqn
from .ragged import Ragged

Progress = Callable[[int, int, float], None]

ALGORITHMS = {"online": 10, "lbfgs": 100}
CELLS_PER_CHUNK = 1 << 19
MINIBATCH_TOKENS = 500
MIN_STEPS_PER_EPOCH = 40
NEGLIGIBLE = 1e-3


@dataclass(frozen=True)
class Settings:
    """How to train. docs/crf.md describes each setting."""

    algorithm: str = "online"
    c1: float = 0.1
    c2: float = 0.1
    max_iterations: int | None = None
    min_freq: float = 0
    learn_rate: float = 0.3
    dropout: float = 0.0
    seed: int = 0
    num_memories: int = 6
    period: int = 10
    delta: float = 1e-5

    def __post_init__(self) -> None:
        if self.algorithm not in tuple(ALGORITHMS):
            raise ValueError(f'algorithm must be "online" or "lbfgs"; got {self.algorithm!r}.')
        for name in ("c1", "c2", "min_freq", "delta"):
            self._check(name, Real, 0, math.inf, "a number, zero or more")
        self._check("learn_rate", Real, 1e-9, math.inf, "a number above zero")
        self._check("dropout", Real, 0, 1, "at least 0 and below 1")
        self._check("seed", Integral, 0, math.inf, "a whole number, zero or more")
        for name in ("max_iterations", "num_memories", "period"):
            if name != "max_iterations" or self.max_iterations is not None:
                self._check(name, Integral, 1, math.inf, "a whole number above zero")

    def _check(self, name: str, kind: type, low: float, high: float, wanted: str) -> None:
        value = getattr(self, name)
        if isinstance(value, bool) or not isinstance(value, kind) or not low <= value < high:  # type: ignore[operator]
            raise ValueError(f"{name} must be {wanted}; got {value!r}.")

    @property
    def iterations(self) -> int:
        return self.max_iterations or ALGORITHMS[self.algorithm]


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
    settings: Settings,
    progress: Progress | None = None,
) -> tuple[np.ndarray, float]:
    """The fitted parameters, and the last value of the objective."""
    steps = _online if settings.algorithm == "online" else _lbfgs
    parameters, value = np.zeros(objective.size), 0.0
    for done, step in enumerate(islice(steps(sample, objective, settings), settings.iterations)):
        parameters, value = step
        if progress:
            progress(done + 1, settings.iterations, value)
    return parameters, value


def _lbfgs(
    sample: Sample, objective: Objective, settings: Settings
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
    sample: Sample, objective: Objective, settings: Settings
) -> Iterator[tuple[np.ndarray, float]]:
    random = np.random.default_rng(settings.seed)
    optimizer = FTRL(objective.size, settings.c1, settings.c2, settings.learn_rate)
    weights, gradient = optimizer.weights, np.zeros(objective.size)
    n_tokens, seen, keep = int(sample.offsets[-1]), 0, 1 - settings.dropout
    size = max(min(MINIBATCH_TOKENS, n_tokens // MIN_STEPS_PER_EPOCH), 1)
    while True:
        total = 0.0
        for batch in sample.batches(size, random.permutation(len(sample.offsets) - 1)):
            if settings.dropout:
                values = batch.features.values
                values *= (random.random(len(values), np.float32) < keep) / np.float32(keep)
            loss, places = objective(weights, batch, gradient, NEGLIGIBLE)
            total, seen = total + loss, seen + batch.offsets[-1]
            optimizer.step(places, gradient[places], seen / n_tokens)
            gradient[places] = 0
        optimizer.settle(slice(None), seen / n_tokens)
        yield (
            weights,
            total + settings.c1 * np.abs(weights).sum() + settings.c2 * (weights**2).sum(),
        )
