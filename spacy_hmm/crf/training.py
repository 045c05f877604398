"""From labelled lattices to weights."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from ..core.checks import check_choice, check_flag, check_number
from .objective import Objective, TrainingData
from .optimize import FTRL, owlqn
from .ragged import Ragged

Progress = Callable[[int, int, float], None]  # passes done, passes at most, the objective

LBFGS_ITERATIONS = 100
ONLINE_PASSES, MAX_ONLINE_PASSES = 4, 40
SMALL_CORPUS = 10_000  # tokens
CELLS_PER_CHUNK = 1 << 19
MINIBATCH_TOKENS = 500
MIN_STEPS_PER_EPOCH = 40
NEGLIGIBLE = 0.01  # an online step skips gradients this small, and with them most tokens


@dataclass(frozen=True)
class TrainingSettings:
    """How to train a CRF. A setting out of range raises a ValueError.

    Attributes:
        algorithm: "online" is FTRL in minibatches, and "lbfgs" is full-batch OWL-QN.
        c1: The L1 penalty.
        c2: The L2 penalty.
        max_iterations: Passes over the corpus. None leaves that to the algorithm.
        min_freq: How often an attribute must be met with a label to get a weight for it.
        seed: Decides the order of the minibatches.
        compress: Whether to drop small weights and round the rest.
        learn_rate: The size of the online steps.
        num_memories: How many steps L-BFGS remembers.
        period: L-BFGS stops once this many steps have together gained less than `delta`.
        delta: That gain, as a share of the objective.
    """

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
        check_choice("algorithm", self.algorithm, ("online", "lbfgs"))
        check_flag("compress", self.compress)
        check_number("seed", self.seed, whole=True, least=0, most=2**63)
        for name in ("c1", "c2", "min_freq", "delta"):
            check_number(name, getattr(self, name), least=0)
        for name in ("num_memories", "period"):
            check_number(name, getattr(self, name), whole=True)
        if self.max_iterations is not None:
            check_number("max_iterations", self.max_iterations, whole=True)


def select_weights(
    data: TrainingData, parts: np.ndarray, n_attributes: int, counted: np.ndarray, min_freq: float
) -> Ragged:
    """Return, for each attribute, the parts that occur with it `min_freq` times or more.

    Only the candidates that `counted` flags are counted.
    """
    from scipy.sparse import csr_array

    def matrix(rows: Ragged, width: int) -> csr_array:
        ones = np.ones(len(rows.ids), np.float32)
        return csr_array((ones, rows.ids, rows.starts), (len(rows.starts) - 1, width))

    parts_of = Ragged.of((parts >= 0).sum(axis=1), parts[parts >= 0])
    met = matrix(data.candidates.where(counted), len(parts)) @ matrix(parts_of, parts.max() + 1)
    counts = (matrix(data.attributes, n_attributes).T @ met.sign()).tocsr()
    counts.sort_indices()
    return Ragged.of(np.diff(counts.indptr), counts.indices).where(counts.data >= min_freq)


def train(
    data: TrainingData,
    objective: Objective,
    settings: TrainingSettings,
    progress: Progress | None = None,
) -> tuple[np.ndarray, float]:
    """The fitted parameters, and the last value of the objective."""
    steps, passes = _lbfgs, LBFGS_ITERATIONS
    if settings.algorithm == "online":  # a small corpus needs more passes to make enough steps
        steps, passes = _online, ONLINE_PASSES * max(SMALL_CORPUS // int(data.offsets[-1]), 1)
        passes = min(passes, MAX_ONLINE_PASSES)
    passes = settings.max_iterations or passes
    parameters, value = np.zeros(objective.size), 0.0
    for done, step in enumerate(islice(steps(data, objective, settings), passes), 1):
        parameters, value = step
        if progress:
            progress(done, passes, value)
    return parameters, value


def _lbfgs(
    data: TrainingData, objective: Objective, settings: TrainingSettings
) -> Iterator[tuple[np.ndarray, float]]:
    """Yield the parameters and the objective after each step, until they have converged."""
    chunks = list(data.batches(max(CELLS_PER_CHUNK // len(objective.indices), 1)))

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
    data: TrainingData, objective: Objective, settings: TrainingSettings
) -> Iterator[tuple[np.ndarray, float]]:
    """Yield the parameters and the objective after each pass over the data, without end."""
    random = np.random.default_rng(settings.seed)
    optimizer = FTRL(objective.size, settings.c1, settings.c2, settings.learn_rate)
    weights, gradient = optimizer.weights, np.zeros(objective.size)
    n_tokens, seen = int(data.offsets[-1]), 0
    size = max(min(MINIBATCH_TOKENS, n_tokens // MIN_STEPS_PER_EPOCH), 1)
    while True:
        total = 0.0
        for batch in data.batches(size, random.permutation(len(data.offsets) - 1)):
            loss, indices = objective(weights, batch, gradient, NEGLIGIBLE)
            total, seen = total + loss, seen + batch.offsets[-1]
            optimizer.step(indices, gradient[indices], seen / n_tokens)
            gradient[indices] = 0
        optimizer.apply_penalties(slice(None), seen / n_tokens)
        total += settings.c1 * np.abs(weights).sum()
        yield weights, total + settings.c2 * (weights**2).sum()
