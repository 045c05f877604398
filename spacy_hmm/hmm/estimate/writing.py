"""What the counts say about capitals, quotes and emoticons, for search/orthography.pyx."""

import numpy as np

from .counts import EDGE, Counts
from .vocabulary import LOWER, UNCASED, Vocabulary

QUOTES = ('"', "'")
WRONG_SIDE = 1e-4
EMOTICONS = (":)", ":-)", ";)", ":(", "^^")


def capital_evidence(counts: Counts, vocabulary: Vocabulary) -> np.ndarray:
    """For each form, -log P(it has a capital | it is inside a sentence)."""
    word, before, _, _ = counts.events.T
    form, casing = vocabulary.form_of[word], vocabulary.casing_of[word]
    weights = np.where((before != EDGE) & (casing != UNCASED), counts.weights, 0)
    capitals = np.bincount(form, np.where(casing == LOWER, 0, weights))
    return -np.log((capitals + 0.5) / (np.bincount(form, weights) + 1)).astype(np.float32)


def capitalises(counts: Counts, vocabulary: Vocabulary) -> bool:
    """False if most sentences start in lower case."""
    word, before, _, _ = counts.events.T
    opens = counts.weights * (before == EDGE)
    return bool(2 * opens[vocabulary.casing_of[word] == LOWER].sum() <= opens.sum())


def quote_sides(counts: Counts, vocabulary: Vocabulary) -> np.ndarray:
    """[state, side]: how well each state suits a straight quote that opens, and one that closes.

    An opening state is one that starts sentences and seldom ends them. Most tag sets have a single
    state for both sides, and then the side says nothing.
    """
    word, before, state, after = counts.events.T
    forms = [form for form in map(vocabulary.number_of, QUOTES) if form >= 0]
    is_quote = np.isin(vocabulary.form_of[word], forms)
    total, opens, ends = (
        np.bincount(state[use], counts.weights[use], vocabulary.n_states)
        for use in (is_quote, is_quote & (before == EDGE), is_quote & (after == EDGE))
    )
    is_usual = total > 0.1 * total.sum()
    is_opening, is_closing = is_usual & (opens > 3 * ends), is_usual & (ends > 3 * opens)
    if not (is_opening.any() and is_closing.any()):
        return np.ones((vocabulary.n_states, 2))
    return np.where(np.column_stack([is_opening, ~is_opening]), 1, WRONG_SIDE)


def emoticon(counts: Counts, vocabulary: Vocabulary) -> int:
    """The form most like an emoji: a smiley, or else a symbol or a punctuation mark. -1 if none."""
    smileys = [form for form in map(vocabulary.number_of, EMOTICONS) if form >= 0]
    if smileys:
        return min(smileys)
    upos = np.array([state[1:2] == ("SYM",) for state in counts.states])[vocabulary.usual_states]
    signs = [form for form in map(vocabulary.number_of, "*…-,") if form >= 0]
    return next(iter([*np.flatnonzero(upos).tolist(), *signs]), -1)
