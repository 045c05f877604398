"""Training: a counted trigram model and a CRF, added up into one set of tables.

The counted model is good at known words and the CRF at new ones, so their sum beats either.
The CRF also learns how far to trust a lexicon, if it is given one.
"""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from ..lattice import dense
from ..lexicon import Lexicon
from .listing import BAND, LENGTHS, LONG, LONGEST, POS, Trie, entries_of, word_before, word_here
from .model import (
    CODE_BITS,
    FIRST_SYMBOL,
    KIND_BITS,
    LABELS,
    MAX_SYMBOLS,
    N_LABELS,
    TRANSITIONS,
    NgramTable,
    SegmentationModel,
)
from .units import Kind, describe, split_units
from .word_list import WordList

MAX_CHARACTERS = 20_000_000
MIN_SHARE_WITH_SPACES = 0.02

KIND = (1 << KIND_BITS) - 1
SYMBOL = (1 << CODE_BITS) - 1 - KIND


class Template(NamedTuple):
    """The bits of a unit's window, or else of its listing, that find a row of one table."""

    mask: int
    masks_listing: bool


ByTemplate = dict[Template, np.ndarray]
BySpelling = dict[tuple[int, ...], int]  # a number for each word, which is spelt in symbols


def _template(first: int, second: int, third: int) -> Template:
    return Template(first << 2 * CODE_BITS | second << CODE_BITS | third, False)


def _listed(*parts: int) -> Template:
    return Template(sum(parts), True)


UNIGRAM = _template(0, 0, SYMBOL)
BIGRAM = _template(0, SYMBOL, SYMBOL)
TRIGRAM = _template(SYMBOL, SYMBOL, SYMBOL)

# Each feature of the CRF is a template, and the bits of the label that it is paired with.
FEATURES = [
    (UNIGRAM, 0b0011),
    (UNIGRAM, 0b0110),
    (_template(0, SYMBOL, 0), 0b0011),
    (BIGRAM, 0b0010),
    (BIGRAM, 0b0111),
    (_template(0, KIND, SYMBOL), 0b0111),
    (_template(0, SYMBOL, KIND), 0b0111),
    (_template(KIND, KIND, KIND), 0b1111),
]
LEXICON_FEATURES = [
    (_listed(word_here(1)), 0b0011),
    (_listed(word_here(2)), 0b0111),
    (_listed(word_here(3)), 0b1111),
    (_listed(word_here(LONG)), 0b1111),
    (_listed(LENGTHS), 0b0011),
    # Listed words that overlap compete, and so does a word with its own parts.
    (_listed(word_before(2, BAND), word_here(2, BAND), word_here(3, BAND)), 0b1111),
    (_listed(word_before(2, POS), word_here(2, POS), word_here(3, POS)), 0b1111),
    (_listed(word_before(1, BAND), word_here(1, BAND), word_here(2, BAND)), 0b0111),
    (_listed(word_before(1, POS), word_here(1, POS), word_here(2, BAND)), 0b0111),
]
DISCOUNTS = (0.5, 0.8, 0.9)
COUNTED_SHARE = 0.4
COUNTED_SHARE_WITH_LEXICON = 0.25  # the CRF then knows most words too
MOST_COVERAGE = 0.7  # the share of new words that training may expect a lexicon to list
# A corpus has few of these, and mostly in names, though in ordinary text each is a word.
STOPS, JOINED_STOP_PENALTY = "?!", 20
STEPS_PER_NAT = 256
EPOCHS, LEARNING_RATE = 5, 0.5
FIRST_SQUARES = 20.0  # damps AdaGrad's steps on rare features, which it would overfit
CHUNK, CHUNKS_PER_BATCH = 64, 8


def _holds_spaces(words: Iterable[str]) -> bool:
    """Whether words with a space inside are common, as in Vietnamese, and not just odd names."""
    counts = Counter(" " in word.strip() for word in words)
    return counts[True] > MIN_SHARE_WITH_SPACES * counts.total()


def train(sentences: Iterable[Sequence[str]], lexicon: Lexicon | None = None) -> SegmentationModel:
    """Return a model of `sentences`, each a list of words, which weighs the words of `lexicon`.

    Raises:
        ValueError: The corpus is empty or too large.
    """
    words, tokens = _number_words(sentences)
    for mark in sorted(set(STOPS) - set(words)):  # so that each has a row in the tables
        tokens.extend([len(words), 0, 0])
        words.append(mark)
    syllables = _holds_spaces(words[token] for token in tokens if token)
    symbols, windows, labels = _encode(words, np.asarray(tokens), syllables)
    features, share, trie, listings = FEATURES, COUNTED_SHARE, Trie(), np.empty(0, np.int64)
    if lexicon:
        features, share = FEATURES + LEXICON_FEATURES, COUNTED_SHARE_WITH_LEXICON
        speller = _Speller(symbols, syllables)
        entries = speller.spell_all(entries_of(lexicon))
        symbols, trie = list(speller.numbers), Trie.of(entries)
        counts = dict(zip(words[1:], np.bincount(tokens)[1:].tolist(), strict=True))
        shown = _as_on_new_text(entries, speller.spell_all(counts))
        listings = WordList(Trie.of(shown)).listings(windows)

    keys, rows = {}, {}
    for template in dict.fromkeys([TRIGRAM, *(template for template, _ in features)]):
        masked = (listings if template.masks_listing else windows) & template.mask
        keys[template], rows[template] = _distinct(masked)
    scores = {template: np.zeros((len(keys[template]), N_LABELS), np.float32) for template in keys}
    _add_counted_model(scores, rows, labels, share)
    _add_crf(scores, rows, labels, 1 - share, features)
    stops = [(FIRST_SYMBOL + symbols.index(mark)) << KIND_BITS for mark in STOPS]
    scores[UNIGRAM][np.ix_(np.isin(keys[UNIGRAM], stops), LABELS & 3 != 3)] -= JOINED_STOP_PENALTY

    tables = [
        NgramTable(template.mask, keys[template], _to_integers(own), template.masks_listing)
        for template, own in scores.items()
    ]
    return SegmentationModel(
        symbols, tables, syllables, frozenset(words[1:]), trie=trie, lexicon=lexicon
    )


def _number_words(sentences: Iterable[Sequence[str]]) -> tuple[list[str], array]:
    """The distinct words, and the corpus as their numbers. Two of word 0 pad each sentence."""
    numbers, tokens, n_characters = {"": 0}, array("i", [0, 0]), 0
    for sentence in sentences:
        if words := [word for word in sentence if word.strip()]:
            tokens.extend([numbers.setdefault(word, len(numbers)) for word in words] + [0, 0])
            n_characters += sum(map(len, words))
        if n_characters > MAX_CHARACTERS:
            raise ValueError(f"The corpus exceeds the limit of {MAX_CHARACTERS:,} characters.")
    if not n_characters:
        raise ValueError("The training data holds no words.")
    return list(numbers), tokens


def _encode(
    words: list[str], tokens: np.ndarray, syllables: bool
) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The symbols, and the window and the gold label at each unit of the corpus."""
    spellings = [split_units(word) for word in words]
    frequencies: dict[str, int] = defaultdict(int)
    for spelling, count in zip(spellings, np.bincount(tokens).tolist(), strict=True):
        for unit in spelling:
            frequencies[unit] += count
    described = {unit: describe(unit)[:2] for unit in frequencies}

    counts: Counter[str] = Counter()
    for unit, (form, kind) in described.items():
        if _has_symbol(kind, syllables):
            counts[form] += frequencies[unit]
    symbols = [form for form, _ in counts.most_common(MAX_SYMBOLS)]
    numbers = {form: number for number, form in enumerate(symbols, FIRST_SYMBOL)}
    code = {
        unit: numbers.get(form, kind) << KIND_BITS | kind
        for unit, (form, kind) in described.items()
    }

    spelt = np.array([Kind.BREAK, *(code[unit] for spelling in spellings for unit in spelling)])
    sizes = np.array([1, *map(len, spellings[1:])])
    lengths = sizes[tokens]
    firsts = lengths.cumsum() - lengths
    shifts = np.repeat((sizes.cumsum() - sizes)[tokens] - firsts, lengths)
    codes = spelt[np.arange(len(shifts)) + shifts].astype(np.int64)
    starts = np.zeros(len(codes), np.uint8)
    starts[firsts] = 1
    windows = np.roll(codes, 2) << 2 * CODE_BITS | np.roll(codes, 1) << CODE_BITS | codes
    labels = np.roll(starts, 2) << 3 | np.roll(starts, 1) << 2 | starts << 1 | np.roll(starts, -1)
    return symbols, windows, labels


def _has_symbol(kind: Kind, syllables: bool) -> bool:
    """A number's value says little of its neighbours, nor does a foreign word among characters."""
    is_cased = kind in (Kind.LOWER_CASE, Kind.TITLE_CASE, Kind.UPPER_CASE)
    return syllables if is_cased else kind != Kind.NUMBER


class _Speller:
    """Spells words in symbols. It adds to `numbers` those that the corpus lacks."""

    def __init__(self, symbols: list[str], syllables: bool) -> None:
        self.numbers = {form: number for number, form in enumerate(symbols, FIRST_SYMBOL)}
        self.syllables = syllables

    def spell_all(self, values: dict[str, int]) -> BySpelling:
        """The same values by spelling, without the words that a trie cannot hold."""
        number = cache(self._number)
        spelt = {tuple(map(number, split_units(word))): value for word, value in values.items()}
        return {key: value for key, value in spelt.items() if 0 < len(key) <= LONGEST and all(key)}

    def _number(self, unit: str) -> int:
        """The unit's symbol, or 0 if it can have none."""
        form, kind, _ = describe(unit)
        if _has_symbol(kind, self.syllables) and len(self.numbers) < MAX_SYMBOLS:
            self.numbers.setdefault(form, FIRST_SYMBOL + len(self.numbers))
        return self.numbers.get(form, 0)


def _as_on_new_text(entries: BySpelling, counts: BySpelling) -> BySpelling:
    """The lexicon without some of the corpus's rarest words, which stand in for new ones.

    Many a lexicon was made from the corpus, in whole or in part. Shown all of it, the CRF would
    learn that what is not listed is no word. So the fewer words the lexicon has beyond the corpus,
    the more of the corpus's rarest words are hidden.
    """
    least = min(counts.values(), default=0)
    rare = [word for word, count in counts.items() if count == least]
    listed = [word for word in rare if word in entries]
    if not listed:
        return entries
    n_added = len(entries.keys() - counts.keys())
    kept = min(n_added / (n_added + len(listed)), MOST_COVERAGE * len(rare) / len(listed))
    draws = np.random.RandomState(0).rand(len(listed))
    return entries | {word: 0 for word, draw in zip(listed, draws, strict=True) if draw >= kept}


def _add_counted_model(
    scores: ByTemplate, rows: ByTemplate, labels: np.ndarray, share: float
) -> None:
    """Interpolated Kneser-Ney over (unit, BMES tag) pairs, as a sum of scores of n-grams.

    P(z | context) = discounted count + backoff(context) * P(z | shorter context). Its log is the
    lower order's, plus log backoff, which goes to the context's own row one position earlier,
    plus a gain that is 0 for n-grams never seen.
    """
    templates, bits = [UNIGRAM, BIGRAM, TRIGRAM], [0b0011, 0b0111, 0b1111]
    events = [
        rows[template].astype(np.int64) * N_LABELS + (labels & mask)
        for template, mask in zip(templates, bits, strict=True)
    ]
    # One position stands for each event. Below the top order, an event's count is the number of
    # distinct events of the order above that end in it.
    positions = np.arange(len(labels))
    tallies: list[tuple[np.ndarray, np.ndarray, np.ndarray]] = []
    for event in reversed(events):
        seen, numbers = _distinct(event[positions])
        representatives = np.empty(len(seen), int)
        representatives[numbers] = positions
        positions = representatives
        tallies.insert(0, (seen, positions, np.bincount(numbers)))

    def add(order: int, cells: np.ndarray, values: np.ndarray) -> None:
        for unused in range(0, N_LABELS, bits[order] + 1):
            scores[templates[order]].reshape(-1)[cells + unused] += share * values

    probabilities = np.empty(0)
    for order, (seen, positions, counts) in enumerate(tallies):
        if order:
            lower_seen = tallies[order - 1][0]
            lower = probabilities[np.searchsorted(lower_seen, events[order - 1][positions])]
            contexts, context = _distinct(events[order - 1][positions - 1])
        else:
            lower = np.full(len(seen), 1 / (4 * len(scores[UNIGRAM])))
            context = np.zeros(len(seen), int)
        totals = np.bincount(context, counts)
        backoff = DISCOUNTS[order] * np.bincount(context) / totals
        inherited = backoff[context] * lower
        probabilities = (counts - DISCOUNTS[order]) / totals[context] + inherited
        add(order, seen, np.log(probabilities / inherited))
        if order:
            add(order - 1, contexts, np.log(backoff))


def _add_crf(
    scores: ByTemplate,
    rows: ByTemplate,
    labels: np.ndarray,
    share: float,
    wanted: list[tuple[Template, int]],
) -> None:
    """A CRF over the `wanted` features, trained by AdaGrad on short chunks in random order."""
    features = [_Feature(rows[template], bits) for template, bits in wanted]
    chunk = min(CHUNK, len(labels))
    random = np.random.RandomState(0)
    for _ in range(EPOCHS):
        starts = random.permutation(np.arange(0, len(labels), chunk)) + random.randint(chunk)
        for batch in np.array_split(starts, -(-len(starts) // CHUNKS_PER_BATCH)):
            positions = (batch[:, None] + np.arange(chunk)).ravel() % len(labels)
            emissions = sum(feature.scores(positions) for feature in features)
            offsets = np.arange(len(batch) + 1) * chunk
            _, gradient, _ = dense.forward_backward(emissions, TRANSITIONS, offsets)
            gradient[np.arange(len(positions)), labels[positions]] -= 1
            for feature in features:
                feature.update(positions, gradient)
    for (template, _), feature in zip(wanted, features, strict=True):
        scores[template] += share * feature.weights @ feature.to_labels


class _Feature:
    """A weight for each row of a template's table and each value of some bits of the label."""

    def __init__(self, rows: np.ndarray, bits: int) -> None:
        self.rows = rows
        self.to_labels = (np.unique(LABELS & bits)[:, None] == LABELS & bits).astype(float)
        self.weights = np.zeros((rows.max() + 1, len(self.to_labels)))
        self.squares = np.full(len(self.weights), FIRST_SQUARES)

    def scores(self, positions: np.ndarray) -> np.ndarray:
        """What it adds to each label at these positions of the corpus."""
        return self.weights.take(self.rows[positions], axis=0) @ self.to_labels

    def update(self, positions: np.ndarray, by_label: np.ndarray) -> None:
        """Take an AdaGrad step, given the gradient of the labels' scores at these positions."""
        rows, gradient = self.rows[positions], by_label @ self.to_labels.T
        np.add.at(self.squares, rows, np.einsum("ij,ij->i", gradient, gradient))
        gradient *= (LEARNING_RATE / np.sqrt(self.squares[rows]))[:, None]
        cells = rows[:, None] * gradient.shape[1] + np.arange(gradient.shape[1])
        np.subtract.at(self.weights.reshape(-1), cells.ravel(), gradient.ravel())


def _distinct(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """As np.unique with its inverse, but in steps short enough for Ctrl-C."""
    ordered = np.sort(values)
    distinct = ordered[np.append(True, ordered[1:] != ordered[:-1])]
    pieces = np.array_split(values, len(values) // 500_000 + 1)
    return distinct, np.concatenate([distinct.searchsorted(p).astype(np.int32) for p in pieces])


def _to_integers(scores: np.ndarray) -> np.ndarray:
    scores *= STEPS_PER_NAT
    return scores.round(out=scores).clip(-32767, 32767, out=scores).astype(np.int16)
