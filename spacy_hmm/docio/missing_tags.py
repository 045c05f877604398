"""Likely tags for the words of a corpus that have a UPOS but no tag of their own."""

import numpy as np
from spacy.strings import get_string_id

from ..core.states import UNLABELLED, State, completions
from ..hmm import Counts, HMMSettings, WordHMM
from ..lattice import Lattice
from .batch import Batch
from .masks import Masks, grouped

BEAM, MAX_STATES = 8.0, 64


def with_likely_tags(batch: Batch, states: list[State], labels: np.ndarray) -> np.ndarray:
    """The labels, with each state that lacks its tag replaced by one that agrees with it.

    The commonest tag for a UPOS would teach that "dogs" is singular. So an HMM that has counted
    the other words chooses, by each word's spelling and neighbours.
    """
    options = completions(states)
    is_open = np.isin(labels, [k for k in options if not states[k][0] and len(options[k]) > 1])
    if not is_open.any():
        return labels
    others = np.where(is_open, UNLABELLED, labels)
    counts = Counts.of_sequence(*batch.types(), states, others, batch.boundaries)
    hmm = WordHMM(counts, HMMSettings(), get_string_id)
    number = {state: k for k, state in enumerate(states)}
    label_of = np.array([number[state] for state in hmm.states], np.int32)
    masks, known = Masks(len(batch)), np.flatnonzero(labels != UNLABELLED)
    for label, words in grouped(known, labels[known]):
        masks.narrow(words, np.isin(label_of, options.get(label, [label])))
    path = Lattice(
        hmm.scores(batch.keys, batch.boundaries, batch.text),
        batch.boundaries,
        beam=BEAM,
        max_states=MAX_STATES,
        masks=masks.row_of_word,
        allowed=np.array(masks.rows),
    ).best_path()
    return np.where(is_open, label_of[path], labels)
