"""What a word says about the states of the words beside it, whichever state it has itself."""

from typing import Annotated, NamedTuple

import numpy as np

from ...core.states import UNLABELLED
from ...core.storage import Items
from .counts import EDGE, Counts
from .tables import PROBABILITY
from .vocabulary import Vocabulary

STEPS_PER_NAT = 8
COMMON_COUNT = 30  # a form that was seen this often has rows of its own
MAX_COMMON_FORMS = 4000
PRIOR_COUNT = 20  # the weight of its usual state's row, against the form's own counts
DOUBT = 0.25  # how often a rarer word is taken to have some other state than its likeliest


class Neighbours(NamedTuple):
    """There is a row for each state, one for the sentence boundary, then one for each common form.

    following  [row, c]: log P(the next word has state c | row) / P(c), in STEPS_PER_NAT
    preceding  [row, c]: the same for the word before
    ending     [row]: the log odds that the sentence ends there
    inner      [c]: P(c)
    opening    [c]: P(c | it opens a sentence)
    """

    following: Annotated[np.ndarray, Items(np.int8)]
    preceding: Annotated[np.ndarray, Items(np.int8)]
    ending: Annotated[np.ndarray, Items(np.float32, (-100, 100))]
    inner: Annotated[np.ndarray, PROBABILITY]
    opening: Annotated[np.ndarray, PROBABILITY]


def neighbours(
    counts: Counts, vocabulary: Vocabulary, transitions: np.ndarray, lexicalised: bool
) -> Neighbours:
    """`transitions[b, c]` is P(c | b), with the sentence boundary last."""
    edge = vocabulary.n_states
    most = MAX_COMMON_FORMS if lexicalised else 0
    n_common = np.count_nonzero(vocabulary.frequency[:most] >= COMMON_COUNT)
    word, before, state, after = counts.events.T
    form, weights = vocabulary.form_of[word], counts.weights
    is_common = form < n_common
    inner = _shares(np.bincount(state, weights, edge) + 0.1)
    rare = _shares(np.bincount(state[~is_common], weights[~is_common], edge) + 0.1)
    usual = vocabulary.usual_states[:n_common]

    def rows(by_state: np.ndarray, beside: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Given P(neighbour | state), return each row's log ratios and chance of a boundary."""
        table = (1 - DOUBT) * by_state[:edge] + DOUBT * np.einsum("b,bc", rare, by_state[:edge])
        seen, use = PRIOR_COUNT * table.take(usual, axis=0), is_common & (beside != UNLABELLED)
        cells = form * (edge + 1) + np.where(beside == EDGE, edge, beside)
        # This is quick only in one dimension, and with numbers of one type.
        np.add.at(seen.reshape(-1), cells[use], weights[use].astype(seen.dtype))
        table = np.r_[table, by_state[edge:], _shares(seen)]
        across = table[:, :edge] + table[:, edge:] * by_state[edge, :edge]
        steps = STEPS_PER_NAT * np.log((across / inner).clip(1e-9))
        return steps.round().clip(-127, 127).astype(np.int8), table[:, edge]

    ends = (inner * transitions[:edge, edge]).sum()
    backward = _shares(transitions.T * np.append(inner, ends))
    following, ending = rows(transitions, after)
    odds = np.log(ending.clip(1e-9) / (1 - ending).clip(1e-9))
    preceding, _ = rows(backward, before)
    return Neighbours(following, preceding, odds, inner, transitions[edge, :edge].copy())


def _shares(values: np.ndarray) -> np.ndarray:
    return (values / values.sum(axis=-1, keepdims=True).clip(1e-30)).astype(np.float32)
