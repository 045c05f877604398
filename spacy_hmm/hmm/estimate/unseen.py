"""What a corpus never showed: a tagger must still know punctuation and digits when it meets them.

A mark or a number that the corpus lacks is read as a word that it has, by search/stand_ins.py.
Where it has no word of the kind at all, the tagger gets a new state, and made-up words to fill it.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from itertools import compress
from unicodedata import category

import numpy as np

from ...core.states import State, features_of
from .counts import EDGE, Counts, renumber
from .settings import HMMSettings

PUNCT, NUM = "PUNCT", "NUM"
STOP, COMMA = ".", ","
OF_DIGITS = {"NumForm": "Digit", "NumType": "Card"}
# Each made-up word's UPOS, and how often it fills a gap within a sentence and one at its end.
MADE_UP_MARKS = {STOP: (PUNCT, 0, 0.5), COMMA: (PUNCT, 0.05, 0)}
MADE_UP_NUMERAL = NUM, 0.01, 0
MADE_UP_COUNT = 100  # so that the word's state leaves little to unknown words
ENOUGH_NUMBERS = 30  # distinct ones, from which the guesser learns what digits are
SOME_NUMBERS = 5  # which show that a corpus tags digits otherwise, as Afrikaans does with SYM
NEARLY_ALWAYS = 0.9
LEAST_FOR_NEW_TAG = 1000  # words. In fewer, a kind of word may be missing by chance
SYMBOLS = "#%&@§‰‱٪"  # Unicode counts these as punctuation, and treebanks do not


def is_punctuation(word: str) -> bool:
    """Whether a word is made of punctuation marks alone."""
    return all(category(letter)[0] == "P" and letter not in SYMBOLS for letter in word)


def provided_for(
    counts: Counts, settings: HMMSettings, like_num: Callable[[str], bool] | None
) -> tuple[Counts, HMMSettings]:
    """A tagger's counts with any states that they lack, and its settings with their stand-ins.

    `like_num` tells the language's words for numbers. It is asked only if there is no UPOS.
    """
    counts = _without_new_states(counts)
    full, new_states = counts.completed(), []
    has_upos = all(pos for _, pos, _ in full.states)
    words = _words_in(full, lambda state: True)
    marks = _words_in(full, lambda state: _suits(state, PUNCT)) or words
    marks = [word for word in marks if len(word) == 1 and is_punctuation(word)]
    if has_upos and not marks:
        marks = [COMMA, STOP]
        new_states.append(_new_state(full, PUNCT, {}))

    digits = list(filter(str.isdecimal, words))
    if len(digits) >= ENOUGH_NUMBERS:
        numerals = []
    elif not has_upos:
        numerals = [*digits, *(filter(like_num, words) if like_num else ())]
    else:
        numerals = _numerals(full)
        if len(digits) >= SOME_NUMBERS and set(digits).isdisjoint(numerals):
            numerals = digits
        elif not numerals:
            numerals = [str(n) for n in range(len(digits) + 1) if str(n) not in digits]
            new_states.append(_new_state(full, NUM, OF_DIGITS))
    if new_states:
        states = counts.states + new_states
        counts = Counts.of_events(counts.words, states, counts.events, counts.weights)
    return counts, replace(settings, marks="".join(marks), numeral=next(iter(numerals), ""))


def _without_new_states(counts: Counts) -> Counts:
    """Drop the states that an earlier call added, since the corpus may have grown since."""
    is_used = np.isin(np.arange(len(counts.states)), counts.events[:, 1:])
    kept = is_used | [pos not in (PUNCT, NUM) for _, pos, _ in counts.states]
    if kept.all():
        return counts
    labels = renumber(counts.events[:, 1:], kept.cumsum() - 1).astype(np.int32)
    events = np.column_stack([counts.events[:, 0], labels])
    return replace(counts, states=list(compress(counts.states, kept)), events=events)


def _words_in(counts: Counts, is_wanted: Callable[[State], bool]) -> list[str]:
    """The words that nearly always have a wanted state, the commonest first."""
    word, _, state, _ = counts.events.T
    wanted = np.array(list(map(is_wanted, counts.states)))[state]
    frequency = np.bincount(word, counts.weights)
    agrees = np.bincount(word, counts.weights * wanted) > NEARLY_ALWAYS * frequency
    order = np.argsort(-frequency, kind="stable")
    return [counts.words[k] for k in order[agrees[order]].tolist()]


def _numerals(counts: Counts) -> list[str]:
    """The words whose states would suit a number in digits, the best first."""
    numbers = _words_in(counts, lambda state: _suits(state, NUM))
    return sorted(numbers, key=lambda word: not word.isdecimal())


def _suits(state: State, pos: str) -> bool:
    """Whether a state has this UPOS, and no feature that a plain number in digits would lack."""
    if state[1:2] != (pos,):
        return False
    features = features_of(state)
    return all(features.get(name, value) == value for name, value in OF_DIGITS.items())


def _new_state(counts: Counts, pos: str, features: dict[str, str]) -> State:
    """A state with this UPOS, and with those of the features that the corpus uses.

    Its tag is the commonest that goes with the UPOS, or else the UPOS itself. But a small corpus
    with tags of its own gets no new one, and lends its commonest.
    """
    states = counts.states
    frequency = np.bincount(counts.events[:, 2], counts.weights, len(states))
    tags: Counter[str] = Counter()
    with_pos: Counter[str] = Counter()
    for (tag, own_pos, _), count in zip(states, frequency.tolist(), strict=True):
        tags[tag] += count
        if own_pos == pos:
            with_pos[tag] += count
    has_own_tags = any(tag != own_pos for tag, own_pos, _ in states)
    lent = with_pos or (tags if has_own_tags and tags.total() < LEAST_FOR_NEW_TAG else None)
    used = {name for state in states for name in features_of(state)}
    written = "|".join(f"{name}={value}" for name, value in features.items() if name in used)
    no_features = "_" if any(state[2] for state in states) else ""
    return lent.most_common(1)[0][0] if lent else pos, pos, written or no_features


def closed_words(settings: HMMSettings) -> list[str]:
    """The stand-ins that may be rare in a corpus though common in text, and must keep their states.

    Other rare marks stay open, since the guesser learns from them what punctuation looks like.
    """
    return [settings.numeral, *(mark for mark in ".,?!؟" if mark in settings.marks)]


def with_made_up_words(counts: Counts, settings: HMMSettings) -> Counts:
    """The counts as if the stand-ins that they lack stood here and there in the corpus."""
    made_up = {mark: use for mark, use in MADE_UP_MARKS.items() if mark in settings.marks}
    if settings.numeral.isdecimal():
        made_up[settings.numeral] = MADE_UP_NUMERAL
    frequency = np.bincount(counts.events[:, 2], counts.weights, len(counts.states))
    own = counts
    for word, (pos, inner_share, final_share) in made_up.items():
        if word not in own.words:
            fitting = [k for k, state in enumerate(own.states) if _suits(state, pos)]
            if fitting:
                state = fitting[frequency[fitting].argmin()]
                least = 0 if frequency[state] else MADE_UP_COUNT
                shares = np.where(own.events[:, 3] == EDGE, final_share, inner_share)
                if not shares.any():  # each sentence is one word
                    shares[:] = inner_share
                counts = Counts.merge([counts, _inserting(own, word, state, shares, least)])
    return counts


def _inserting(counts: Counts, word: str, state: int, shares: np.ndarray, least: float) -> Counts:
    """What changes in the counts if a word follows these shares of their events.

    The word itself counts at least `least` times.
    """
    events, weights = counts.events[shares > 0], (counts.weights * shares)[shares > 0]
    followed, inserted = events.copy(), events.copy()
    followed[:, 3] = inserted[:, 2] = state
    inserted[:, 0], inserted[:, 1] = len(counts.words), events[:, 2]
    scale = max(least / weights.sum(), 1) if len(weights) else 1
    return Counts(
        [*counts.words, word],
        counts.states,
        np.concatenate([events, followed, inserted]),
        np.concatenate([-weights, weights, scale * weights]),
    )
