"""Which states share forms: a word seen as a nominative may be an accusative of that gender."""

import numpy as np

from .tag_similarity import View, by_tag_similarity
from .vocabulary import Vocabulary

PRIOR_COUNT = 2  # the weight of similar states, against a state's own counts
POWER = 0.75  # below 1, since the guesser reads much of the same evidence from the spelling


def syncretism(vocabulary: Vocabulary, views: list[View]) -> np.ndarray:
    """[s, t]: how much likelier a form is to take state t if it is known to have state s."""
    from scipy.sparse import csr_array

    n = vocabulary.n_states
    entries = (
        np.ones(len(vocabulary.entry_states)),
        vocabulary.entry_states,
        vocabulary.entry_starts,
    )
    has = csr_array(entries, (len(vocabulary.forms), n + 1))  # the views end with the boundary
    together = (has.T @ has).toarray()
    usual = (together.diagonal() + 0.1) / (together.diagonal() + 0.1).sum()
    np.fill_diagonal(together, 0)
    similar = by_tag_similarity(np.tile(usual, (n + 1, 1)), csr_array(together), views)
    given = (together + PRIOR_COUNT * similar) / (together.sum(axis=1, keepdims=True) + PRIOR_COUNT)
    return (given / usual)[:n, :n].astype(np.float32) ** POWER
