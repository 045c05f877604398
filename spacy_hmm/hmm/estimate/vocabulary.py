"""The counted words, grouped into forms: "The" and "the" share all but their letter case."""

from bisect import bisect_left
from collections.abc import Iterable

import numpy as np

from .counts import Counts, distinct
from .forms import casing, fold

N_CASINGS = 4
LOWER, MIXED, UNCASED = 0, 3, 4  # as in forms.pxd
CLOSED_COUNT = 51  # just above the default of HMMSettings.rare_count


class Vocabulary:
    """Forms are numbered commonest first. An entry is a form with a state that it has had.

    The `closed` words rank as common however rare they are, so that they take no new state.

    form_of, casing_of                        for each of `counts.words`
    frequency, usual_states, entry_starts     for each form
    entry_forms, entry_states, entry_counts   for each entry
    entry_shares                              likewise: its share of its form, or of a count of 1
    event_entries                             for each of `counts.events`
    """

    def __init__(self, counts: Counts, fold_case: bool, closed: Iterable[str] = ()) -> None:
        self.words, self.n_states = counts.words, len(counts.states)
        word, _, state, _ = counts.events.T
        index: dict[str, int] = {}
        form_of = np.array([index.setdefault(fold(w, fold_case), len(index)) for w in self.words])
        frequency = np.bincount(form_of[word], counts.weights)
        ranks, raised = frequency.copy(), [index[word] for word in closed if word in index]
        ranks[raised] = ranks[raised].clip(CLOSED_COUNT)
        order = np.argsort(-ranks, kind="stable")
        unsorted = list(index)
        self.forms = [unsorted[form] for form in order.tolist()]
        self.frequency, self._ranks = frequency[order], ranks[order]
        self.form_of = np.argsort(order)[form_of].astype(np.int32)
        self.casing_of = np.array([casing(w) if fold_case else UNCASED for w in self.words], "i4")

        keys = self.form_of[word].astype(np.int64) * self.n_states + state
        entries, self.event_entries = distinct(keys)
        self.entry_forms, self.entry_states = np.divmod(entries, self.n_states)
        self.entry_counts = np.bincount(self.event_entries, counts.weights)
        self.entry_shares = self.entry_counts / self.frequency.clip(1)[self.entry_forms]
        self.entry_starts = np.searchsorted(self.entry_forms, np.arange(len(self.forms) + 1))
        usual = np.lexsort((-self.entry_counts, self.entry_forms))[self.entry_starts[:-1]]
        self.usual_states = self.entry_states[usual].astype(np.int32)

    def number_of(self, word: str) -> int:
        """The form of a word that was counted, or else -1."""
        at = bisect_left(self.words, word)
        return int(self.form_of[at]) if self.words[at : at + 1] == [word] else -1

    def first_rare(self, count: float) -> int:
        """The first form seen at most `count` times. The rarer half always counts as rare."""
        return min(int(np.count_nonzero(self._ranks > count)), len(self.forms) // 2)
