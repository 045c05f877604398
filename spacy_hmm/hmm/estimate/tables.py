"""From counts to probabilities, laid out for the search.

With a, b, c the states of three words in a row, v the middle word and w the last, each table
backs off to the one on its right:

    P(c | a, b, v) > P(c | b, v) > P(c | a, b) > P(c | b) > P(c), shaped by similar tags > uniform
    P(w | b, c) > P(w | c) > the guesser

State number `n_states` is the sentence boundary.
"""

import sys
from collections.abc import Callable
from typing import Annotated, NamedTuple

import numpy as np

from ...core.states import UNLABELLED, features_of
from ...core.storage import Items
from .counts import EDGE, Counts, distinct
from .settings import HMMSettings
from .smoothing import Rows, Smoother, smoother
from .sparse_rows import row_sizes
from .syncretism import syncretism
from .tag_similarity import View, by_tag_similarity, views_of
from .vocabulary import N_CASINGS, UNCASED, Vocabulary
from .writing import capital_evidence, quote_sides

# What is left for unseen events where the smoothing leaves nothing, so that all text gets tags.
LEAST_BACKOFF = 1e-20
STRAY_SHARE = 0.25

# These mirror the structs in search/records.pxd.
ROW = np.dtype([("start", "i4"), ("size", "u2")])
CONTEXT = np.dtype([("backoff", "f4"), ("row", ROW)])
CELL = np.dtype([("state", "u2"), ("probability", "f4")])
PAIR = np.dtype([("transition", "f4"), ("emission_backoff", "f4"), ("context", CONTEXT)])
ENTRY = np.dtype([("state", "u2"), ("emission", "f4"), ("histories", ROW), ("context", CONTEXT)])
HISTORY = np.dtype([("before", "u2"), ("emission", "f4"), ("context", CONTEXT)])

# Item 0 of `cells`, `histories`, `entries` and `entry_casings` stands for whatever was not seen.
NO_STATE = 0xFFFF
NO_ROW = (0, 1)
NO_CONTEXT = (1.0, NO_ROW)

# Bounds for the arrays in a file. They leave room for rounding, and none for overflow.
PROBABILITY = Items(np.float32, (0, 2))
INDEX = Items(np.int32, (0, 2**31 - 1))


class Tables(NamedTuple):
    """All that the search needs of the counts. A pair of states (b, c) has the key b * width + c.

    transitions       [b, c]: P(c | b)
    trigram_contexts  the context (a, b), for each of `trigram_keys`
    pair_backoffs     what P(w | b, c) leaves to P(w | c), for each of `pair_keys`
    entries           [(w, c)]: P(w | c), its row of histories, the context (c, w)
    histories         [row, b]: P(w | b, c), the context (b, c, w)
    cells             [context's row, next state]: the transition's probability
    emission_backoff  [c]: what P(w | c) leaves to the guesser
    state_counts      [c]
    entry_casings     [(w, c), opens a sentence, casing]: P(casing)
    state_casings     [c, opens a sentence, casing]: the same for a form new to the state
    capital_evidence  as in writing.py
    syncretism        as in syncretism.py, or empty where states have no features

    word_keys         by which each word is looked up, in the order of the words' forms
    word_forms        and `word_casings`: of the same words
    letters           of all the forms, end to end, each from its `letter_starts` on

    The rest are as in `Vocabulary`, but with the entries numbered from 1.
    """

    transitions: Annotated[np.ndarray, PROBABILITY]
    trigram_keys: Annotated[np.ndarray, INDEX]
    trigram_contexts: Annotated[np.ndarray, Items(CONTEXT)]
    pair_keys: Annotated[np.ndarray, INDEX]
    pair_backoffs: Annotated[np.ndarray, PROBABILITY]
    entries: Annotated[np.ndarray, Items(ENTRY)]
    histories: Annotated[np.ndarray, Items(HISTORY)]
    cells: Annotated[np.ndarray, Items(CELL)]
    emission_backoff: Annotated[np.ndarray, Items(np.float64, (0, 2))]
    state_counts: Annotated[np.ndarray, Items(np.float64, (1e-3, 1e18))]
    entry_casings: Annotated[np.ndarray, PROBABILITY]
    state_casings: Annotated[np.ndarray, PROBABILITY]
    capital_evidence: Annotated[np.ndarray, Items(np.float32, (-1, 100))]
    syncretism: Annotated[np.ndarray, Items(np.float32, (0, 1e12))]
    word_keys: Annotated[np.ndarray, Items(np.uint64)]
    word_forms: Annotated[np.ndarray, INDEX]
    word_casings: Annotated[np.ndarray, Items(np.int32, (0, UNCASED))]
    letters: Annotated[np.ndarray, Items(np.uint32, (0, sys.maxunicode))]
    letter_starts: Annotated[np.ndarray, INDEX]
    usual_states: Annotated[np.ndarray, INDEX]
    entry_starts: Annotated[np.ndarray, INDEX]
    entry_shares: Annotated[np.ndarray, PROBABILITY]


class Level(NamedTuple):
    """One smoothed table. Per context: key, backoff. Per item: row, outcome, probability."""

    keys: np.ndarray
    backoff: np.ndarray
    rows: np.ndarray
    outcomes: np.ndarray
    probability: np.ndarray


class Events(NamedTuple):
    """The counts as columns: an entry has state b, between a and c, `weights` times."""

    entry: np.ndarray
    a: np.ndarray
    b: np.ndarray
    c: np.ndarray
    weights: np.ndarray


def estimate(
    counts: Counts,
    vocabulary: Vocabulary,
    settings: HMMSettings,
    key_of: Callable[[str], int],
    permitted: np.ndarray | None,
) -> Tables:
    """Smooth the counts. `permitted[b, c]`, if given, is False where c can never follow b.

    Each table has a function of its own, so that its large temporary arrays are soon freed.
    """
    edge, smooth = len(counts.states), smoother(settings.smoothing)
    width, n_forms = edge + 1, len(vocabulary.forms)
    casings = _casings(counts, vocabulary, settings.case_prior)
    a, b, c = (np.where(labels == EDGE, edge, labels) for labels in counts.events.T[1:])
    entry, weights = vocabulary.event_entries, counts.weights
    events, has_a, has_c = Events(entry, a, b, c, weights), a != UNLABELLED, c != UNLABELLED

    def level(table: str, keys: np.ndarray, use: np.ndarray, least: float = 0) -> Level:
        if "emission" in table:
            outcomes, size = vocabulary.entry_forms[entry[use]], n_forms + 1
        else:
            outcomes, size = c[use], width
        keys = keys[use].astype(np.int64)
        return _smoothed(smooth, table, keys, outcomes, weights[use], size, least)

    views = views_of(counts.states, settings.tag_parts) if settings.guesser else []
    transitions = _bigrams(smooth, *_steps(events, edge), permitted, width, views).astype("f4")

    second, least = settings.order == 2, settings.least_count
    lexical = settings.lexicalised & ~_are_strays(vocabulary, settings.stray_count)[entry]
    common = _history_counts(events, width) >= settings.history_count
    trigrams = level("trigram", a * width + b, has_a & has_c & second)
    word_bigrams = level("word_bigram", entry, has_c & lexical, least)
    word_trigrams = level(
        "word_trigram", entry * width + a, has_a & has_c & common & second & lexical, least
    )
    # What belongs to one word lies together, so that a rare word costs few cache misses.
    owners = np.r_[np.full(len(trigrams.keys), -1), word_bigrams.keys, word_trigrams.keys // width]
    cells, contexts = _cells([trigrams, word_bigrams, word_trigrams], owners)

    emissions = level("emission", b, np.ones(len(b), bool))
    pair_emissions = level("pair_emission", a * width + b, has_a & lexical, least)
    entry_keys = vocabulary.entry_forms * width + vocabulary.entry_states

    emission_backoff = np.ones(edge)
    emission_backoff[emissions.keys] = emissions.backoff

    all_entries = _filled(1 + len(entry_keys), ENTRY, (NO_STATE, 0, NO_ROW, NO_CONTEXT))
    entries = all_entries[1:]
    entries["state"] = vocabulary.entry_states
    entries["context"][word_bigrams.keys] = contexts[1]
    of_item = entry_keys.searchsorted(emissions.outcomes * width + emissions.keys[emissions.rows])
    entries["emission"][of_item] = emissions.probability

    before, state = np.divmod(pair_emissions.keys[pair_emissions.rows], width)
    keys = entry_keys.searchsorted(pair_emissions.outcomes * width + state) * width + before
    order = np.argsort(keys)
    owner, before = np.divmod(keys[order], width)
    entries["histories"], places, size = _lay_out(owner, before, np.arange(len(entries)))
    histories = _filled(size, HISTORY, (NO_STATE, 0, NO_CONTEXT))
    histories["before"][places] = before
    histories["emission"][places] = pair_emissions.probability[order]
    histories["context"][places[keys[order].searchsorted(word_trigrams.keys)]] = contexts[2]

    state_counts = np.bincount(b, weights, edge) + 0.1
    if settings.new_states:  # they count as often as the transitions expect them
        is_new = np.bincount(b, minlength=edge) == 0
        expected = np.r_[state_counts, weights[a == edge].sum()] @ transitions[:, :edge]
        state_counts[is_new] = expected[is_new].clip(0.01)

    inflects = settings.tag_parts and any(map(features_of, counts.states))
    by_form = np.argsort(vocabulary.form_of, kind="stable")
    return Tables(
        transitions,
        trigrams.keys,
        contexts[0],
        pair_emissions.keys,
        pair_emissions.backoff,
        all_entries,
        histories,
        cells,
        emission_backoff,
        state_counts,
        *casings,
        capital_evidence(counts, vocabulary),
        syncretism(vocabulary, views) if inflects else np.empty((0, 0), np.float32),
        np.array([key_of(word) for word in counts.words], np.uint64)[by_form],
        vocabulary.form_of[by_form],
        vocabulary.casing_of[by_form],
        np.frombuffer("".join(vocabulary.forms).encode("utf-32-le", "surrogatepass"), "<u4"),
        np.cumsum([0, *map(len, vocabulary.forms)], dtype=np.int32),
        vocabulary.usual_states,
        1 + vocabulary.entry_starts.astype(np.int32),
        np.r_[0, vocabulary.entry_shares].astype(np.float32),
    )


def _steps(events: Events, edge: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the source, target and weight of each step between known states or sentence edges."""
    _, a, b, c, weights = events
    has_c, opens = c != UNLABELLED, a == edge
    # A sentence's edges are known even where its words have no labels: do not overrate them.
    inner = weights[c != edge].sum()
    labelled = max(weights[has_c & (c != edge)].sum() / inner, 1e-3) if inner else 1.0
    return (
        np.r_[b[has_c], a[opens]].astype(np.int64),
        np.r_[c[has_c], b[opens]].astype(np.int64),
        np.r_[np.where(c == edge, labelled * weights, weights)[has_c], weights[opens]],
    )


def _history_counts(events: Events, width: int) -> np.ndarray:
    """For each event, how often its entry followed the same state."""
    _, history_of = distinct(events.entry * width + events.a + 1)
    return np.bincount(history_of, events.weights)[history_of]


def _are_strays(vocabulary: Vocabulary, most: float) -> np.ndarray:
    """Flag the entries that may be annotation errors: unusual for their form, and seldom seen.

    With contexts of its own, such an entry would win whenever the word met those neighbours again.
    """
    counts, frequency = vocabulary.entry_counts, vocabulary.frequency[vocabulary.entry_forms]
    return (counts <= most) & (counts < STRAY_SHARE * frequency)


def _smoothed(
    smooth: Smoother,
    table: str,
    keys: np.ndarray,
    outcomes: np.ndarray,
    weights: np.ndarray,
    n_outcomes: int,
    least: float = 0,
) -> Level:
    """Sum the weights of each (context's key, outcome), smooth, and drop those below `least`."""
    items, item_of = distinct(keys * n_outcomes + outcomes)
    keys, outcomes = np.divmod(items, n_outcomes)
    is_first = np.diff(keys, prepend=-1) != 0
    rows = Rows(table, is_first.cumsum() - 1, np.bincount(item_of, weights), n_outcomes)
    probability = np.asarray(smooth(rows) if len(items) else [], float)
    if probability.shape != items.shape or not (
        (probability >= 0).all() and (rows.total(probability) < 1 + 1e-6).all()
    ):
        raise ValueError(
            f"The smoothing gave wrong probabilities for the {table} table. It must give one for "
            "each item, none below 0, and at most 1 in all for each context."
        )
    if least:
        kept = rows.counts >= least
        keys, outcomes, probability = keys[kept], outcomes[kept], probability[kept]
        is_first = np.diff(keys, prepend=-1) != 0
        rows = Rows(table, is_first.cumsum() - 1, rows.counts[kept], n_outcomes)
    left = 1 - rows.total(probability)
    backoff = np.where(left > 1e-12, left, LEAST_BACKOFF)
    return Level(keys[is_first], backoff, rows.contexts, outcomes, probability)


def _bigrams(
    smooth: Smoother,
    b: np.ndarray,
    c: np.ndarray,
    weights: np.ndarray,
    permitted: np.ndarray | None,
    width: int,
    views: list[View],
) -> np.ndarray:
    """P(c | b) as a full table, from the steps b to c."""
    from scipy.sparse import csr_array

    def over(lower: np.ndarray, level: Level) -> np.ndarray:
        """The level's probabilities, plus what it leaves over spread as in `lower`."""
        lower[level.keys] *= level.backoff[:, None]
        lower[level.keys[level.rows], level.outcomes] += level.probability
        return lower

    unigram = _smoothed(smooth, "unigram", np.zeros_like(c), c, weights, width)
    base = np.repeat(over(np.full((1, width), 1 / width), unigram), width, axis=0)
    base[-1, -1] = 0  # no sentence is empty
    if permitted is not None:
        base *= permitted
    base /= base.sum(axis=1, keepdims=True).clip(1e-300)
    if views:
        base = by_tag_similarity(base, csr_array((weights, (b, c)), (width, width)), views)
    possible = base > 0  # single precision must keep it so
    bigrams = over(base, _smoothed(smooth, "bigram", b, c, weights, width))
    return np.where(possible, bigrams.clip(1e-36), 0)


def _cells(levels: list[Level], owners: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
    """The levels' items in one array, and each level's contexts."""
    firsts = np.cumsum([0, *(len(level.keys) for level in levels[:-1])])
    rows = np.concatenate([level.rows + first for level, first in zip(levels, firsts, strict=True)])
    states = np.concatenate([level.outcomes for level in levels])
    contexts = np.zeros(len(owners), CONTEXT)
    contexts["backoff"] = np.concatenate([level.backoff for level in levels])
    contexts["row"], places, size = _lay_out(rows, states, np.argsort(owners, kind="stable"))
    cells = _filled(size, CELL, (NO_STATE, 0))
    cells["state"][places] = states
    cells["probability"][places] = np.concatenate([level.probability for level in levels])
    return cells, np.split(contexts, firsts[1:])


def _lay_out(
    rows: np.ndarray, states: np.ndarray, order: np.ndarray
) -> tuple[np.ndarray, np.ndarray, int]:
    """Put sparse rows end to end, in `order`. Return each ROW, each item's place and the length."""
    sizes = row_sizes(rows.searchsorted(np.arange(len(order) + 1)).astype(np.int64), states)
    placed = np.zeros(len(order), ROW)
    placed["size"], placed["start"][order] = sizes, 1 + sizes[order].cumsum() - sizes[order]
    return placed, placed["start"][rows] + states % sizes[rows], 1 + sizes.sum()


def _filled(size: int, dtype: np.dtype, item: tuple) -> np.ndarray:
    return np.full(size, np.array(item, dtype))


def _casings(counts: Counts, vocabulary: Vocabulary, prior: float) -> tuple[np.ndarray, np.ndarray]:
    """P(casing | form, state, opens), backed off to the state's forms, then to all forms."""

    def given(seen: np.ndarray, lower: np.ndarray | float) -> np.ndarray:
        return (seen + prior * lower) / (seen.sum(axis=-1, keepdims=True) + prior)

    word, before, _, _ = counts.events.T
    casing = vocabulary.casing_of[word]
    cased = casing != UNCASED
    cells = (vocabulary.event_entries * 2 + (before == EDGE)) * N_CASINGS + casing
    shape = (len(vocabulary.entry_states), 2, N_CASINGS)
    by_entry = np.bincount(cells[cased], counts.weights[cased], np.prod(shape)).reshape(shape)
    by_state = np.zeros((vocabulary.n_states, 2, N_CASINGS))
    np.add.at(by_state, vocabulary.entry_states, by_entry / by_entry.sum(-1, keepdims=True).clip(1))
    states = given(by_state, given(by_state.sum(axis=0), 1 / N_CASINGS))
    entries = given(by_entry, states[vocabulary.entry_states])
    # UNCASED, OPENING and CLOSING come last, and depend on the state alone.
    others = np.c_[np.ones(len(states)), quote_sides(counts, vocabulary)][:, None].repeat(2, axis=1)
    entries = np.concatenate([entries, others[vocabulary.entry_states]], axis=-1)
    entries = np.pad(entries, [(1, 0), (0, 0), (0, 0)], constant_values=1)
    states = np.concatenate([states, others], axis=-1)
    return entries.astype(np.float32), states.astype(np.float32)
