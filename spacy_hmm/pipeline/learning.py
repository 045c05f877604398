"""Teaching a trained HMM more: from corrected Docs, and from raw ones by EM."""

from collections.abc import Iterable

import numpy as np
from spacy.tokens import Doc, Token
from spacy.training.batchers import minibatch_by_words

from ..core.states import UNLABELLED
from ..docio.batch import Batch
from ..docio.gold import NO_TAGS, gold_states
from ..docio.tagset import Tagset
from ..hmm.counts import Counts
from ..hmm.model import WordHMM
from ..lattice.sparse import Lattice
from .counting import count, expect
from .tagger import LatticeTagger, Search

RAW_WEIGHT = 0.3
LEAST_RAW_TOTAL = 50_000  # a small corpus gains from more raw counts than it has tagged ones
RAW_WORDS_PER_BATCH = 200_000


def listed(docs: Iterable[Doc]) -> list[Doc]:
    docs = [docs] if isinstance(docs, Doc) else list(docs)
    for doc in docs:
        if not isinstance(doc, Doc):
            raise TypeError(f"Expected Docs, got {type(doc).__name__}.")
    return docs


def with_tagged(hmm: WordHMM, docs: list[Doc], weight: float) -> WordHMM:
    added = count(docs, morph=any(features for *_, features in hmm.states), weight=weight)
    if not added.states:
        raise ValueError(NO_TAGS)
    tags = np.array([state[0] for state in added.states])
    is_new = ~np.isin(tags, [state[0] for state in hmm.states])
    new_tags = np.unique(tags[is_new]).tolist()
    if len(new_tags) > 1 and np.average(is_new[added.events[:, 2]], weights=added.weights) > 0.5:
        raise ValueError(
            f"Most of these words have tags that the model lacks, such as {new_tags[:5]}, so "
            "they seem to follow another tag set. To train a model on it, use `initialize`."
        )
    return hmm.with_counts(Counts.merge([hmm.counts, added]))


def with_raw(
    tagger: LatticeTagger,
    hmm: WordHMM,
    docs: list[Doc],
    iterations: int,
    hard: bool,
    weight: float | None,
    dev: list[Doc],
    screen: bool,
) -> WordHMM:
    """Left to itself, EM drifts from the tags towards whatever explains the words best.

    So every round adds its expected counts to the tagged ones afresh, at a low weight.
    """
    batches = [Batch(some) for some in minibatch_by_words(docs, RAW_WORDS_PER_BATCH)]
    untagged = [gold_states(batch, False)[1] == UNLABELLED for batch in batches]
    if not (n_raw := sum(int(words.sum()) for words in untagged)):
        raise ValueError(
            "The Docs hold no untagged words. Make raw ones with `nlp.make_doc`, or add tagged "
            "ones with `learn`."
        )
    best, fewest = hmm, len(mistakes(tagger, hmm, dev, screen))
    if not all(words.all() for words in untagged):
        hmm = with_tagged(hmm, docs, 1)
    tagged = hmm.counts
    weight = weight or min(RAW_WEIGHT, max(tagged.weights.sum(), LEAST_RAW_TOTAL) / n_raw)
    for _ in range(iterations):
        expected = [
            expect(batch, _lattice(tagger, hmm, batch, True, 2), hmm.states, weight * raw, hard)
            for batch, raw in zip(batches, untagged, strict=True)
        ]
        hmm = hmm.with_counts(Counts.merge([tagged, *expected]))
        if (wrong := len(mistakes(tagger, hmm, dev, screen))) <= fewest:
            best, fewest = hmm, wrong
    return best


def mistakes(tagger: LatticeTagger, hmm: WordHMM, docs: list[Doc], screen: bool) -> list[Token]:
    """The tagged words to which the model, under the tagger's rules, gives another tag."""
    batch = Batch(docs)
    path = _lattice(tagger, hmm, batch, False, hmm.settings.order, screen).best_path()
    states, gold = gold_states(batch, False)
    given = np.array([state[0] for state in states] + [""], object)[gold]
    chosen = np.array([state[0] for state in hmm.states], object)[path]
    wrong = batch.split(batch.words_to_tokens((gold != UNLABELLED) & (given != chosen), False))
    return [
        doc[i]
        for doc, flags in zip(docs, wrong, strict=True)
        for i in np.flatnonzero(flags).tolist()
    ]


def _lattice(
    tagger: LatticeTagger,
    hmm: WordHMM,
    batch: Batch,
    presets: bool,
    order: int,
    screen: bool = False,
) -> Lattice:
    scores = hmm.scores(batch.keys, batch.boundaries, batch.text, order, screen=screen)
    masks = tagger.rules.masks(batch, Tagset(hmm.states), presets)
    return tagger.lattice(batch, Search(scores, masks), **tagger.pruning)
