"""Smoothing: how much each context trusts its own counts, and how much a simpler context."""

import inspect
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import catalogue
import numpy as np

from ...core.checks import check_number

smoothers = catalogue.create("spacy_hmm", "smoothers", entry_points=True)
"""The registry of smoothing methods, which the `smoothing` setting names.

A smoother takes a table's `Rows`, and any arguments of its own, and returns each item's
probability. What a context's items leave of 1 goes to the next simpler context. Built in are
`witten_bell`, `good_turing`, `add_k` and `none`. Add one with `@smoothers.register("name")`.
"""


class Rows(NamedTuple):
    """A sparse table with one item for each (context, outcome) pair that was seen.

    Attributes:
        table: Which of the model's tables this is: "unigram", "bigram", "trigram", "word_bigram",
            "word_trigram", "emission" or "pair_emission".
        contexts: Each item's context, numbered from 0 without gaps.
        counts: Each item's count, which may be fractional.
        n_outcomes: How many outcomes are possible.
    """

    table: str
    contexts: np.ndarray
    counts: np.ndarray
    n_outcomes: int

    def total(self, values: np.ndarray) -> np.ndarray:
        """Sum values by context.

        Args:
            values: A number for each item.

        Returns:
            A sum for each context. Index it by `contexts` to get one for each item.
        """
        return np.bincount(self.contexts, values)

    def with_prior(self, strength: np.ndarray | float) -> np.ndarray:
        """Divide each count by its context's total, with some extra counts kept for the backoff.

        Args:
            strength: The extra counts: one number, or one for each context.

        Returns:
            Each item's probability.
        """
        return self.counts / (self.total(self.counts) + strength)[self.contexts]


Smoother = Callable[[Rows], np.ndarray]

WITTEN_BELL_K = {
    "unigram": 20.0,
    "bigram": 8.0,
    "trigram": 6.0,
    "word_bigram": 6.0,
    "word_trigram": 10.0,
    "emission": 1.0,
    "pair_emission": 6.0,
}


@smoothers.register("none")
def maximum_likelihood(rows: Rows) -> np.ndarray:
    """Relative frequencies, which leave nothing for the unseen."""
    return rows.with_prior(0.0)


@smoothers.register("add_k")
def add_k(rows: Rows, k: float = 0.01) -> np.ndarray:
    """Every outcome gets `k` extra counts."""
    if rows.table == "unigram":  # leaves bigrams a uniform backoff, as in the textbook
        return np.zeros(len(rows.counts))
    return rows.with_prior(_positive(k) * rows.n_outcomes)


@smoothers.register("witten_bell")
def witten_bell(rows: Rows, k: float | Mapping[str, float] = WITTEN_BELL_K) -> np.ndarray:
    """A context that has had many distinct outcomes is likelier to have a new one."""
    if isinstance(k, Mapping):
        if k.keys() != WITTEN_BELL_K.keys():
            raise ValueError(f"k must be a number, or give one for each of {list(WITTEN_BELL_K)}.")
        k = k[rows.table]
    return rows.with_prior(_positive(k) * rows.total(np.minimum(rows.counts, 1)))


@smoothers.register("good_turing")
def good_turing(rows: Rows) -> np.ndarray:
    """A count c becomes (c + 1) N(c + 1) / N(c), where N is a power law fit to counts of counts."""
    whole = np.maximum(rows.counts.round(), 1)
    values, n_values = np.unique(whole, return_counts=True)
    slope = -2.0
    if len(values) > 1:
        density = n_values / np.gradient(values)
        slope = np.polyfit(np.log(values), np.log(density), 1)[0]
    slope = np.clip(slope, -4.0, -1.1)  # at -1 or above, nothing would be left for the unseen
    return rows.with_prior(0.0) * (1 + 1 / whole) ** (slope + 1)


def resolve(smoothing: str | Mapping[str, Any]) -> dict[str, Any]:
    """From a name, or a name with some arguments, to the name with every argument."""
    given = dict(smoothing) if isinstance(smoothing, Mapping) else {"name": smoothing}
    name, registered = given.pop("name", None), smoothers.get_all()
    if not isinstance(name, str) or name not in registered:
        raise ValueError(f"smoothing must name one of {sorted(registered)}; got {name!r}.")
    try:
        arguments = inspect.signature(registered[name]).bind(None, **given)
    except TypeError as error:
        raise ValueError(f"Wrong arguments for the smoothing {name!r}: {error}.") from None
    arguments.apply_defaults()
    return {"name": name, **dict(list(arguments.arguments.items())[1:])}


def smoother(resolved: Mapping[str, Any]) -> Smoother:
    """The registered function, with the arguments that `resolve` gave."""
    arguments = dict(resolved)
    return partial(smoothers.get(arguments.pop("name")), **arguments)


def _positive(k: Any) -> float:
    return check_number("The smoothing's k", k, most=10**9)
