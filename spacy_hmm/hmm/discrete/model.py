"""A plain hidden Markov model over any discrete symbols."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Hashable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, pairwise
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ...core import storage
from ...core.checks import check_number
from ...lattice import dense
from .inputs import (
    as_sequences,
    check_size,
    check_transitions,
    checked_table,
    encode,
    normalise,
    number_names,
    to_saveable,
)

T = TypeVar("T")
Symbols = Iterable[Hashable]
Seed = int | np.random.Generator | None

FORMAT = storage.ModelFormat("HMM", 1)
TABLES = ("start_prob", "trans_prob", "emit_prob")
CELLS_PER_BATCH = 1 << 16  # symbols times states: few enough to stay in the cache
MAX_SEQUENCE_CELLS = 1 << 28


class ImpossibleSequenceError(ValueError):
    """The model gives a sequence the probability zero."""


class _Batch(NamedTuple):
    codes: np.ndarray
    offsets: np.ndarray
    first: int  # the index of its first sequence among all

    def spans(self) -> Iterator[slice]:
        return (slice(start, stop) for start, stop in pairwise(self.offsets.tolist()))


class HMM:
    """A hidden Markov model over any discrete symbols.

    P(symbols, states) is `start_prob[s0] * emit_prob[s0, o0] * trans_prob[s0, s1] * ...`. Each
    table is an array in the order of `states` and `observations`, or nested dicts by name in which
    a missing entry is zero. The tables can be read back as read-only arrays of the same names.

    Args:
        states: The names of the hidden states.
        observations: The names of the symbols.
        start_prob: P(first state), of shape (states,).
        trans_prob: P(next state | state), of shape (states, states).
        emit_prob: P(symbol | state), of shape (states, observations).
        n_threads: How many threads share a batch. It changes no result.

    Raises:
        ValueError: A name comes twice, a table has the wrong shape or a row that is no
            distribution, or the tables exceed 50 million probabilities.
        TypeError: `states` or `observations` has no order, as with a set.
    """

    def __init__(
        self,
        states: Symbols,
        observations: Symbols,
        start_prob: Any,
        trans_prob: Any,
        emit_prob: Any,
        *,
        n_threads: int = 1,
    ) -> None:
        rows = number_names("states", states)
        self._codes = number_names("observations", observations)
        check_size(len(rows), len(self._codes))
        self.states, self.observations = tuple(rows), tuple(self._codes)
        self._start = checked_table("start_prob", start_prob, rows)
        self._trans = checked_table("trans_prob", trans_prob, rows, rows)
        self._emit = checked_table("emit_prob", emit_prob, rows, self._codes)
        self.n_threads = n_threads
        self.history: list[float] = []
        # The layout of `dense`: the last row starts a sequence, and ending one costs nothing.
        with np.errstate(divide="ignore"):
            self._log_emit = np.ascontiguousarray(np.log(self._emit.T))
            self._log_trans = np.pad(
                np.log(np.vstack([self._trans, self._start])), [(0, 0), (0, 1)]
            )

    start_prob = property(lambda self: self._start)
    trans_prob = property(lambda self: self._trans)
    emit_prob = property(lambda self: self._emit)

    @classmethod
    def from_labelled(
        cls, sequences: Iterable[Symbols], labels: Iterable[Symbols], *, smoothing: float = 0.0
    ) -> "HMM":
        """Count the tables from sequences whose states are known.

        Args:
            sequences: A list of sequences, each as `viterbi` takes one.
            labels: For each sequence, the state of each symbol.
            smoothing: A number that is added to every count.

        Returns:
            A model with the states and symbols that occur, in the order of their first use.

        Raises:
            ValueError: `labels` does not match `sequences`, no sequence has two symbols, or
                `smoothing` is below zero.
        """
        symbols, paths = as_sequences(sequences), as_sequences(labels)
        if (lengths := list(map(len, symbols))) != list(map(len, paths)):
            raise ValueError(
                "`labels` must have one state for each symbol of each sequence. For one sequence, "
                "pass [sequence] and [its labels]."
            )
        check_transitions(lengths)
        check_number("smoothing", smoothing, least=0)
        states = number_names("labels", dict.fromkeys(chain(*paths)))
        observations = number_names("sequences", dict.fromkeys(chain(*symbols)))
        check_size(n := len(states), len(observations))
        path, codes = encode(paths, states), encode(symbols, observations)
        before = np.roll(path, 1)
        before[np.cumsum(lengths) % len(path)] = n  # the row for the start of a sequence
        transitions = np.full((n + 1, n), smoothing, float)
        emissions = np.full((n, len(observations)), smoothing, float)
        np.add.at(transitions, (before, path), 1)
        np.add.at(emissions, (path, codes), 1)
        shares = normalise(transitions, 1 / n)
        return cls(states, observations, shares[n], shares[:n], normalise(emissions, 0))

    @classmethod
    def random(cls, states: Symbols, observations: Symbols, *, seed: Seed = None) -> "HMM":
        """Draw the tables at random, as a start for `fit`.

        Args:
            states: The names of the hidden states.
            observations: The names of the symbols.
            seed: A number or a NumPy generator, for the same result each time.

        Returns:
            A model in which no probability is zero.
        """
        states = number_names("states", states)
        observations = number_names("observations", observations)
        check_size(n := len(states), len(observations))
        draw = np.random.default_rng(seed).dirichlet
        tables = draw(np.ones(n)), draw(np.ones(n), n), draw(np.ones(len(observations)), n)
        return cls(states, observations, *tables)

    def viterbi(self, sequence: Symbols) -> tuple[list[Any], float]:
        """Find the likeliest states of a sequence.

        Args:
            sequence: A list, an array of shape (n,) or (n, 1), or a string of single letters.

        Returns:
            A state for each symbol, and log P(sequence, those states).

        Raises:
            ValueError: A symbol is not among `observations`, or a sequence is too long.
            ImpossibleSequenceError: A sequence has the probability zero.
        """
        return self.viterbi_batch([sequence])[0]

    def log_likelihood(self, sequence: Symbols, *, strict: bool = True) -> float:
        """Sum the probability of a sequence over all paths, by the forward algorithm.

        Args:
            sequence: A list, an array of shape (n,) or (n, 1), or a string of single letters.
            strict: Whether an impossible sequence is an error. If not, it gives `-inf`.

        Returns:
            log P(sequence).

        Raises:
            ValueError: A symbol is not among `observations`, or a sequence is too long.
            ImpossibleSequenceError: A sequence has the probability zero.
        """
        return float(self.log_likelihood_batch([sequence], strict=strict)[0])

    def marginals(self, sequence: Symbols) -> np.ndarray:
        """Find how likely each state is at each position, by forward-backward.

        Args:
            sequence: A list, an array of shape (n,) or (n, 1), or a string of single letters.

        Returns:
            P(state | sequence), of shape (positions, states).

        Raises:
            ValueError: A symbol is not among `observations`, or a sequence is too long.
            ImpossibleSequenceError: A sequence has the probability zero.
        """
        return self.marginals_batch([sequence])[0]

    def viterbi_batch(self, sequences: Iterable[Symbols]) -> list[tuple[list[Any], float]]:
        """As `viterbi`, for many sequences at once, which is faster than a loop.

        Args:
            sequences: A list of sequences, each as `viterbi` takes one.

        Returns:
            For each sequence, its likeliest states and their log probability with it.

        Raises:
            ValueError: A symbol is not among `observations`, or a sequence is too long.
            ImpossibleSequenceError: A sequence has the probability zero.
        """
        names = np.fromiter(self.states, object, len(self.states))

        def decode(batch: _Batch) -> Iterable[tuple[list[Any], float]]:
            numbers, totals = self._run(dense.viterbi, batch)
            path = names[numbers].tolist()
            totals = self._check_possible(totals, batch).tolist()
            return zip([path[span] for span in batch.spans()], totals, strict=True)

        return list(chain.from_iterable(self._map(decode, self._batches(sequences))))

    def log_likelihood_batch(
        self, sequences: Iterable[Symbols], *, strict: bool = True
    ) -> np.ndarray:
        """As `log_likelihood`, for many sequences at once.

        Args:
            sequences: A list of sequences, each as `viterbi` takes one.
            strict: Whether an impossible sequence is an error. If not, it gives `-inf`.

        Returns:
            log P(sequence) for each one.

        Raises:
            ValueError: A symbol is not among `observations`, or a sequence is too long.
            ImpossibleSequenceError: A sequence has the probability zero.
        """

        def score(batch: _Batch) -> np.ndarray:
            totals = self._run(dense.log_partition, batch)
            return self._check_possible(totals, batch) if strict else totals

        return np.concatenate([[], *self._map(score, self._batches(sequences))])

    def marginals_batch(self, sequences: Iterable[Symbols]) -> list[np.ndarray]:
        """As `marginals`, for many sequences at once.

        Args:
            sequences: A list of sequences, each as `viterbi` takes one.

        Returns:
            For each sequence, an array of shape (positions, states).

        Raises:
            ValueError: A symbol is not among `observations`, or a sequence is too long.
            ImpossibleSequenceError: A sequence has the probability zero.
        """

        def smooth(batch: _Batch) -> list[np.ndarray]:
            totals, marginals, _ = self._run(dense.forward_backward, batch)
            self._check_possible(totals, batch)
            return [marginals[span] for span in batch.spans()]

        return list(chain.from_iterable(self._map(smooth, self._batches(sequences))))

    def fit(
        self, sequences: Iterable[Symbols], *, max_iterations: int = 100, tolerance: float = 1e-6
    ) -> "HMM":
        """Learn the tables by Baum-Welch, starting from the present ones.

        Args:
            sequences: A list of sequences, each as `viterbi` takes one.
            max_iterations: The most iterations to run.
            tolerance: It stops once an iteration gains less than this many nats a symbol.

        Returns:
            This model. Its `history` holds the log likelihood before each iteration.

        Raises:
            ValueError: No sequence has two symbols, or a symbol is unknown. The model is then
                as it was.
            ImpossibleSequenceError: A sequence has the probability zero.
        """
        check_number("max_iterations", max_iterations, whole=True)
        batches = self._batches(sequences)
        n_symbols = sum(len(batch.codes) for batch in batches)
        check_transitions(np.diff(batch.offsets).max() for batch in batches)
        model, history = self, []
        for _ in range(max_iterations):
            model, log_likelihood = model._reestimate(batches)
            history.append(log_likelihood)
            if len(history) > 1 and history[-1] - history[-2] < tolerance * n_symbols:
                break
        vars(self).update(vars(model), history=history)
        return self

    def _reestimate(self, batches: list[_Batch]) -> tuple["HMM", float]:
        """Run one iteration of Baum-Welch. Return the new model and the old log likelihood."""
        from scipy.sparse import csc_array

        def e_step(batch: _Batch) -> tuple[float, np.ndarray, np.ndarray, np.ndarray]:
            totals, marginals, transitions = self._run(dense.forward_backward, batch)
            present, rows = np.unique(batch.codes, return_inverse=True)
            occurrences = csc_array((np.ones(len(rows)), rows, np.arange(len(rows) + 1)))
            total = self._check_possible(totals, batch).sum()
            return total, transitions, present, occurrences @ marginals

        log_likelihood = 0.0
        transitions, emissions = np.zeros_like(self._log_trans), np.zeros_like(self._log_emit)
        filled = [batch for batch in batches if len(batch.codes)]
        for total, batch_transitions, present, batch_emissions in self._map(e_step, filled):
            log_likelihood += float(total)
            transitions += batch_transitions
            emissions[present] += batch_emissions
        counts = transitions[-1, :-1], transitions[:-1, :-1], emissions.T
        tables = map(normalise, counts, (self._start, self._trans, self._emit))
        model = HMM(self.states, self.observations, *tables, n_threads=self.n_threads)
        return model, log_likelihood

    def sample(self, length: int, *, seed: Seed = None) -> tuple[list[Any], list[Any]]:
        """Draw a sequence from the model.

        Args:
            length: How many symbols to draw.
            seed: A number or a NumPy generator, for the same result each time.

        Returns:
            The symbols, and the states that emitted them.

        Raises:
            ValueError: `length` is not a whole number of 0 or more.
        """
        check_number("length", length, whole=True, least=0)
        random = np.random.default_rng(seed).random
        transitions = np.vstack([self._trans, self._start]).cumsum(axis=1)
        bounds, state = (transitions / transitions[:, -1:]).tolist(), len(self.states)
        path = np.array([state := bisect_right(bounds[state], u) for u in random(length).tolist()])
        codes = np.empty(length, int)
        for state in np.unique(path):
            emissions, here = self._emit[state].cumsum(), path == state
            codes[here] = (emissions / emissions[-1]).searchsorted(random(here.sum()), "right")
        return [self.observations[k] for k in codes], [self.states[k] for k in path]

    def _to_payload(self) -> dict[str, Any]:
        payload = {name: storage.pack_array(getattr(self, name), np.float64) for name in TABLES}
        names = {"states": to_saveable(self.states), "observations": to_saveable(self.observations)}
        return payload | names

    def to_bytes(self) -> bytes:
        """Serialize the model.

        Returns:
            What `from_bytes` reads.

        Raises:
            TypeError: A name is not a string, a number or a tuple of them.
        """
        return FORMAT.dumps(self._to_payload())

    def to_disk(self, path: str | Path) -> None:
        """Save the model, whole or not at all.

        Args:
            path: The file to write.

        Raises:
            TypeError: A name is not a string, a number or a tuple of them.
        """
        FORMAT.write(path, self._to_payload())

    @classmethod
    def from_bytes(cls, data: bytes) -> "HMM":
        """Load a serialized model.

        Args:
            data: What `to_bytes` gave.

        Returns:
            A new model.

        Raises:
            ModelFileError: It is damaged, of another kind, or from a newer release.
        """
        return FORMAT.loads(data, cls._from_payload)

    @classmethod
    def from_disk(cls, path: str | Path) -> "HMM":
        """Load a saved model.

        Args:
            path: The file that `to_disk` wrote.

        Returns:
            A new model.

        Raises:
            ModelFileError: It is damaged, of another kind, or from a newer release.
        """
        return FORMAT.read(path, cls._from_payload)

    @classmethod
    def _from_payload(cls, payload: dict[str, Any]) -> "HMM":
        states, observations = to_saveable(payload["states"]), to_saveable(payload["observations"])
        start, trans, emit = (storage.unpack_array(payload[name], np.float64) for name in TABLES)
        rows = len(states), -1
        return cls(states, observations, start, trans.reshape(rows), emit.reshape(rows))

    def _batches(self, sequences: Iterable[Symbols]) -> list[_Batch]:
        """The sequences as codes, in groups that do not depend on the number of threads."""
        symbols = as_sequences(sequences, self._codes)
        offsets = np.cumsum([0, *map(len, symbols)])
        if (longest := max(map(len, symbols), default=0)) * len(self.states) > MAX_SEQUENCE_CELLS:
            raise ValueError(
                f"A sequence of {longest:,} symbols exceeds the limit for {len(self.states)} "
                f"states, which is {MAX_SEQUENCE_CELLS // len(self.states):,}."
            )
        codes = encode(symbols, self._codes)
        _, firsts = np.unique(offsets[:-1] * len(self.states) // CELLS_PER_BATCH, return_index=True)
        return [
            _Batch(codes[offsets[a] : offsets[b]], offsets[a : b + 1] - offsets[a], a)
            for a, b in pairwise([*firsts.tolist(), len(symbols)])
        ]

    def _map(self, job: Callable[[_Batch], T], batches: list[_Batch]) -> Iterator[T]:
        if check_number("n_threads", self.n_threads, whole=True) == 1 or len(batches) == 1:
            yield from map(job, batches)
        else:
            with ThreadPoolExecutor(self.n_threads) as pool:
                yield from pool.map(job, batches)

    def _run(self, kernel: Callable[..., T], batch: _Batch) -> T:
        return kernel(self._log_emit.take(batch.codes, axis=0), self._log_trans, batch.offsets)

    def _check_possible(self, totals: np.ndarray, batch: _Batch) -> np.ndarray:
        """Return the log totals, or raise for the first impossible sequence, naming the place."""
        if not np.isneginf(totals).any():
            return totals
        index = int(totals.argmin())
        codes = batch.codes[batch.offsets[index] : batch.offsets[index + 1]]

        def is_impossible_by(position: int) -> bool:
            prefix = _Batch(codes[: position + 1], np.array([0, position + 1]), 0)
            return self._run(dense.log_partition, prefix)[0] == -np.inf

        position = bisect_left(range(len(codes)), True, key=is_impossible_by)
        raise ImpossibleSequenceError(
            f"Sequence {batch.first + index} is impossible: no state that can be reached at "
            f"position {position} emits {self.observations[codes[position]]!r}."
        )
