"""The names, tables and sequences of a plain HMM, checked as users give them."""

from collections.abc import Container, Hashable, Iterable, Mapping
from itertools import chain
from typing import Any, TypeGuard

import numpy as np

Numbers = dict[Hashable, int]

SUM_TOLERANCE = 1e-6
MAX_TABLE_CELLS = 50_000_000
CALL_HINT = (
    "For one sequence, pass [sequence]. For hmmlearn's array X, pass [X], or with lengths, "
    "np.split(X, np.cumsum(lengths)[:-1])."
)


def as_list(items: Iterable[Any]) -> list[Any]:
    """A list, with Python's own values in place of NumPy's."""
    return items.tolist() if isinstance(items, np.ndarray) else list(items)


def number_names(what: str, names: Iterable[Hashable]) -> Numbers:
    """Each name's place in the tables. `what` names the argument in an error."""
    if isinstance(names, set | frozenset) or not isinstance(names, Iterable):
        raise TypeError(f"{what} must be a list of names, or a range, in the order of the tables.")
    numbers: Numbers = {}
    for number, name in enumerate(as_list(names)):
        if numbers.setdefault(name, number) != number:
            raise ValueError(f"{what} holds {name!r} twice.")
    if not numbers:
        raise ValueError(f"{what} is empty.")
    return numbers


def check_size(n_states: int, n_observations: int) -> None:
    """Refuse tables that would be too large, before they are made."""
    if n_states * (n_states + n_observations) > MAX_TABLE_CELLS:
        raise ValueError(
            f"{n_states:,} states and {n_observations:,} observations need tables beyond the limit "
            f"of {MAX_TABLE_CELLS:,} probabilities."
        )


def checked_table(what: str, table: Any, *axes: Numbers) -> np.ndarray:
    """A read-only array whose last axis sums to 1, from an array, nested lists or nested dicts."""
    shape = tuple(map(len, axes))
    rows = _in_order(what, table, axes)
    try:
        array = np.array(rows, np.float64)
    except (TypeError, ValueError):
        raise ValueError(f"{what} must be a table of numbers with the shape {shape}.") from None
    if array.shape != shape:
        raise ValueError(f"{what} must have the shape {shape}, not {array.shape}.")

    def cell(index: tuple[int, ...]) -> str:
        return what + "".join(f"[{list(axis)[k]!r}]" for axis, k in zip(axes, index, strict=False))

    if len(wrong := np.argwhere(~((array >= 0) & (array <= 1 + SUM_TOLERANCE)))):
        index = tuple(wrong[0])
        raise ValueError(f"{cell(index)} is {array[index]}, which is not a probability.")
    sums = array.sum(axis=-1)
    if len(wrong := np.argwhere(abs(sums - 1) > SUM_TOLERANCE)):
        index = tuple(wrong[0])
        raise ValueError(f"{cell(index)} must sum to 1, but sums to {sums[index]:.9g}.")
    array.flags.writeable = False
    return array


def _in_order(what: str, table: Any, axes: tuple[Numbers, ...]) -> Any:
    """The table with each dict turned into a list, in the order of its axis's names."""
    if isinstance(table, Mapping):
        for name in table:
            if name not in axes[0]:
                raise ValueError(f"{what} has the key {name!r}, which is not among its names.")
        table = [table.get(name, {} if axes[1:] else 0) for name in axes[0]]
    if axes[1:] and isinstance(table, list | tuple):
        return [_in_order(what, row, axes[1:]) for row in table]
    return table


def normalise(counts: np.ndarray, otherwise: np.ndarray | float) -> np.ndarray:
    """Each row as shares of its sum. A row with no counts is taken from `otherwise`."""
    totals = counts.sum(axis=-1, keepdims=True)
    return np.where(totals > 0, counts / np.where(totals > 0, totals, 1), otherwise)


def to_saveable(name: Any) -> Any:
    """A name as plain data. Tuples, which come back from a file as lists, are tuples again."""
    if isinstance(name, list | tuple):
        return tuple(map(to_saveable, name))
    name = name.item() if isinstance(name, np.generic) else name
    if name is not None and type(name) not in (str, bytes, int, float, bool):
        raise TypeError(f"Only strings, numbers and tuples of them can be saved, not {name!r}.")
    return name


def as_sequences(
    sequences: Iterable[Iterable[Hashable]], symbols: Container[Hashable] = ()
) -> list[list[Hashable]]:
    """Several sequences, each as a list. Refuses what is plainly one sequence of `symbols`."""
    if _is_column(sequences) and len(sequences) > 1:
        raise ValueError(
            f"Expected a list of sequences, not an array of shape {sequences.shape}, whose rows "
            f"would each be a sequence of one symbol. {CALL_HINT}"
        )
    is_text = isinstance(sequences, str | bytes)
    items = [] if is_text else list(sequences)
    if is_text or not all(isinstance(item, Iterable) for item in items) or _is_flat(items, symbols):
        raise TypeError(f"Expected a list of sequences, not of symbols. {CALL_HINT}")
    return [as_list(item.ravel() if _is_column(item) else item) for item in items]


def _is_column(items: Any) -> TypeGuard[np.ndarray]:
    """Whether it is an array with a symbol in each row, as hmmlearn holds a sequence."""
    return isinstance(items, np.ndarray) and items.shape[1:] == (1,)


def _is_flat(items: list[Any], symbols: Container[Hashable]) -> bool:
    """Whether the items are words among the symbols, and not strings of one-letter symbols."""
    are_symbols = all(isinstance(item, str) and item in symbols for item in items)
    return are_symbols and any(len(item) > 1 for item in items)


def check_transitions(lengths: Iterable[int]) -> None:
    """Refuse to learn from sequences of these lengths if none has a transition."""
    if max(lengths, default=0) < 2:
        raise ValueError(
            f"No sequence has two symbols or more, so there is no transition to learn. {CALL_HINT}"
        )


def encode(sequences: list[list[Hashable]], codes: Numbers) -> np.ndarray:
    """The codes of all the symbols, end to end."""
    try:
        return np.fromiter(map(codes.__getitem__, chain.from_iterable(sequences)), np.int32)
    except KeyError as error:
        symbol = error.args[0]
        index = next(k for k, sequence in enumerate(sequences) if symbol in sequence)
        raise ValueError(
            f"Unknown symbol {symbol!r} at position {sequences[index].index(symbol)} of sequence "
            f"{index}: it is not among the model's observations."
        ) from None
    except TypeError:
        raise TypeError(
            "A symbol must be hashable, as a string or a number is. For several sequences, use "
            "viterbi_batch, log_likelihood_batch or marginals_batch."
        ) from None
