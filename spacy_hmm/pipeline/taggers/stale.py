"""Finding what a user left as it was predicted, while correcting the rest of a word's annotation.

Someone who changes "fish" from VB to NN seldom changes VERB to NOUN too. A part is taken for stale
if it is what the tagger predicts, another part is not, and the two hardly ever go together.
"""

from bisect import bisect_left
from collections import Counter
from dataclasses import replace

import numpy as np
from spacy.attrs import MORPH, POS, TAG
from spacy.tokens import Doc

from ...core.states import UNLABELLED, State, without_context
from ...docio.batch import Batch
from ...docio.tagset import gold_states
from ...hmm import Counts

RARE_SHARE = 0.02  # of the counts that agree with the corrected parts
# A corpus that was annotated in full also has a few rare pairs, but among far more words that the
# tagger gets wrong in other ways. Below this share of those words, the rare pairs are believed.
LEAST_STALE_SHARE = 0.1


def without_stale_parts(batch: Batch, predicted: list[State], counts: Counts) -> list[Doc]:
    """The batch's Docs, or copies of them, with each stale tag, UPOS or feature list cleared."""
    counts = replace(counts, states=list(map(without_context, counts.states)))
    states, labels = gold_states(batch, any(features for *_, features in counts.states))
    totals = np.bincount(counts.events[:, 2], counts.weights, len(counts.states))
    frequency: Counter[State] = Counter()
    for state, total in zip(counts.states, totals.tolist(), strict=True):
        frequency[state] += total
    stale, n_corrected = {}, 0
    for word in np.flatnonzero(labels != UNLABELLED).tolist():
        given = states[labels[word]]
        pairs = list(zip(given, predicted[word], strict=True))
        corrected = tuple("" if own == theirs else own for own, theirs in pairs)
        if not any(corrected):
            continue
        n_corrected += 1
        left = tuple(own if own == theirs else "" for own, theirs in pairs)
        record = _states_of(batch.text(word), counts)
        if any(left) and given not in record and _is_rare(given, corrected, frequency):
            if left in record:  # This very correction has been learnt, so the stale part differs.
                stale[word] = corrected
            elif _features_suit(corrected, predicted[word], frequency):
                stale[word] = (*left[:2], "")
            else:
                stale[word] = left
    docs = list(batch.docs)
    if len(stale) < LEAST_STALE_SHARE * n_corrected:
        return docs
    for word, parts in stale.items():
        number = int(np.searchsorted(batch.offsets, word, "right")) - 1
        attrs = [attr for attr, part in zip((TAG, POS, MORPH), parts, strict=True) if part]
        if not attrs:
            continue
        values = docs[number].to_array(attrs).reshape(-1, len(attrs))
        values[batch.token(word).i] = 0
        docs[number] = docs[number].copy().from_array(attrs, values)
    return docs


def _is_rare(given: State, corrected: State, frequency: Counter[State]) -> bool:
    return _total(given, frequency) < RARE_SHARE * _total(corrected, frequency)


def _features_suit(corrected: State, predicted: State, frequency: Counter[State]) -> bool:
    """Any one set of features is rare, so its share is compared with that under the old label."""

    def share(tag: str, pos: str) -> float:
        return _total((tag, pos, predicted[2]), frequency) / (
            _total((tag, pos, ""), frequency) or 1
        )

    return share(*corrected[:2]) > RARE_SHARE * share(*predicted[:2])


def _total(parts: State, frequency: Counter[State]) -> float:
    """The count of the states that have these parts. An empty part stands for any."""
    return sum(
        n
        for state, n in frequency.items()
        if all(part in ("", own) for part, own in zip(parts, state, strict=True))
    )


def _states_of(word: str, counts: Counts) -> set[State]:
    number = bisect_left(counts.words, word)
    if counts.words[number : number + 1] != [word]:
        return set()
    start, stop = counts.events[:, 0].searchsorted([number, number + 1])
    return {counts.states[state] for state in counts.events[start:stop, 2].tolist()}
