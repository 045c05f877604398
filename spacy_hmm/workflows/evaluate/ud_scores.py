"""The measures of the CoNLL 2018 shared task, by which Universal Dependencies scores raw text.

A token is a stretch of the text. It is one word, or several if it is a multiword token. Both sides
are placed in the text without its whitespace, their words are aligned, and an annotation is right
only on an aligned word.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from spacy.scorer import PRFScore

from ...formats import Sentence
from ..written_text import Span, word_spans

# The features that UFeats compares. The shared task fixed this list.
_UNIVERSAL_FEATURES = frozenset([
    "Abbr", "Animacy", "Aspect", "Case", "Definite", "Degree", "Evident", "Foreign", "Gender",
    "Mood", "NumType", "Number", "Person", "Polarity", "Polite", "Poss", "PronType", "Reflex",
    "Tense", "VerbForm", "Voice",
])  # fmt: skip


class _Word(NamedTuple):
    """A word, with the place of its token."""

    start: int
    end: int
    form: str
    in_multiword: bool


def ud_scores(
    pairs: Iterable[tuple[Sentence, Sentence]], layers: Mapping[str, tuple[str, str]]
) -> dict[str, PRFScore]:
    """Score Tokens, Sentences and Words, and the annotations that `layers` names.

    `pairs` has the gold and the predicted annotation of each text. `layers` has the gold and the
    predicted layer to compare, for any of UPOS, XPOS, UFeats, Lemmas, UAS and LAS.
    """
    scores: defaultdict[str, PRFScore] = defaultdict(PRFScore)
    for gold, found in pairs:
        gold_words, found_words = _placed_words(gold), _placed_words(found)
        scores["Tokens"].score_set(_token_spans(found_words), _token_spans(gold_words))
        scores["Sentences"].score_set(
            _sentence_spans(found, found_words), _sentence_spans(gold, gold_words)
        )
        aligned = dict(_align(gold_words, found_words))
        n_right = {"Words": len(aligned)}
        for name, (gold_layer, found_layer) in layers.items():
            wanted, given, agree = gold.layer(gold_layer), found.layer(found_layer), _AGREE[name]
            judged = _with_right_heads(gold, found, aligned) if gold_layer == "dep" else aligned
            n_right[name] = sum(agree(wanted[g], given[f]) for g, f in judged.items())
        for name, n in n_right.items():
            scores[name] += PRFScore(tp=n, fp=len(found_words) - n, fn=len(gold_words) - n)
    return dict(scores)


def _universal(features: str) -> set[str]:
    return {item for item in features.split("|") if item.partition("=")[0] in _UNIVERSAL_FEATURES}


_AGREE: dict[str, Callable[[str, str], bool]] = {
    "UPOS": str.__eq__,
    "XPOS": str.__eq__,
    "UFeats": lambda gold, found: gold == found or _universal(gold) == _universal(found),
    "Lemmas": lambda gold, found: gold in ("", found),
    "UAS": lambda gold, found: True,
    "LAS": lambda gold, found: gold.partition(":")[0] == found.partition(":")[0],
}


def _with_right_heads(gold: Sentence, found: Sentence, aligned: dict[int, int]) -> dict[int, int]:
    """A root is its own head, so it needs no special case."""
    if gold.heads is None or found.heads is None:
        return {}
    return {g: f for g, f in aligned.items() if aligned.get(gold.heads[g]) == found.heads[f]}


def _placed_words(sentence: Sentence) -> list[_Word]:
    tokens = sentence.tokens()
    return [
        _Word(*span, word.lower(), token.end - token.start > 1)
        for token, span in zip(tokens, word_spans(token.text for token in tokens), strict=True)
        for word in sentence.words[token.start : token.end]
    ]


def _token_spans(words: list[_Word]) -> set[Span]:
    return {(word.start, word.end) for word in words}


def _sentence_spans(sentence: Sentence, words: list[_Word]) -> set[Span]:
    bounds = pairwise([*(sentence.sentence_starts or [0]), len(words)])
    return {(words[start].start, words[end - 1].end) for start, end in bounds if start < end}


def _align(gold: list[_Word], found: list[_Word]) -> Iterator[tuple[int, int]]:
    """Pair words by their place or, where a multiword token gives them none, by their spelling."""
    g = f = 0
    while g < len(gold) and f < len(found):
        a, b = gold[g], found[f]
        if a.in_multiword or b.in_multiword:
            # A plain word that began before the multiword token takes no part.
            first_g = g + 1 if not a.in_multiword and a.start < b.start else g
            first_f = f + 1 if not b.in_multiword and b.start < a.start else f
            g, f = _end_of_overlap(gold, found, first_g, first_f, (a if a.in_multiword else b).end)
            forms = ([word.form for word in side] for side in (gold[first_g:g], found[first_f:f]))
            yield from ((first_g + i, first_f + j) for i, j in _common_subsequence(*forms))
        elif (a.start, a.end) == (b.start, b.end):
            yield g, f
            g, f = g + 1, f + 1
        elif a.start <= b.start:
            g += 1
        else:
            f += 1


def _end_of_overlap(gold: list[_Word], found: list[_Word], g: int, f: int, end: int) -> Span:
    """Step past the words up to the offset `end`, which each multiword token met may extend."""

    def is_within(words: list[_Word], i: int) -> bool:
        if i >= len(words):
            return False
        return words[i].start < end if words[i].in_multiword else words[i].end <= end

    while is_within(gold, g) or is_within(found, f):
        if f >= len(found) or (g < len(gold) and gold[g].start <= found[f].start):
            word, g = gold[g], g + 1
        else:
            word, f = found[f], f + 1
        if word.in_multiword:
            end = max(end, word.end)
    return g, f


def _common_subsequence(a: Sequence[str], b: Sequence[str]) -> Iterator[tuple[int, int]]:
    """The index pairs of a longest common subsequence."""
    longest = [[0] * (len(b) + 1) for _ in range(len(a) + 1)]  # of a[i:] and b[j:]
    for i in reversed(range(len(a))):
        for j in reversed(range(len(b))):
            skipping = max(longest[i + 1][j], longest[i][j + 1])
            longest[i][j] = longest[i + 1][j + 1] + 1 if a[i] == b[j] else skipping
    i = j = 0
    while i < len(a) and j < len(b):
        if a[i] == b[j]:
            yield i, j
            i, j = i + 1, j + 1
        elif longest[i][j] == longest[i + 1][j]:
            i += 1
        else:
            j += 1
