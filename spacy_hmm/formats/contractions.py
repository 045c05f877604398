"""Contractions, each of which is one token to spaCy and several words to UD."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import accumulate

from spacy.tokens import Doc

from .entities import spread
from .extensions import WORDS
from .sentence import SPAN_LAYERS, WORD_LAYERS, Multiword, Sentence, Word, sort_features

_CONTENT_WORDS = {"NOUN", "PROPN", "VERB", "ADJ", "ADV", "NUM"}
_APOSTROPHE = re.compile("['’‘ʼ´`′]")


def contractions_of(doc: Doc) -> dict[int, tuple[Word, ...]]:
    """The words of each token that has some, by its index."""
    stored = {start for start, _ in WORDS.places(doc)}
    starts = doc.to_array("IDX").tolist() if stored else ()
    return {i: w for i, start in enumerate(starts) if start in stored and (w := WORDS.get(doc[i]))}


def head_of(words: Sequence[Word]) -> int:
    """The index of the word that stands for a contraction: the first with content, or else 0."""
    return next((i for i, word in enumerate(words) if word.pos in _CONTENT_WORDS), 0)


def as_one(text: str, words: Sequence[Word]) -> Word:
    """A contraction's annotation as a token, which is that of its head.

    Function words pool their features, so that "da" shows the gender of the noun to come.
    """
    head = words[head_of(words)]._replace(text=text)
    if head.pos in _CONTENT_WORDS:
        return head
    features = {item.partition("=")[0]: item for w in words[::-1] for item in w.morph.split("|")}
    return head._replace(morph=sort_features("|".join(filter(None, features.values()))))


def group_tokens(tokens: Sentence, is_joint: Callable[[int], bool]) -> list[Multiword]:
    """The runs of touching tokens in which `is_joint` holds for the index of each but the first."""
    starts = set(tokens.sentence_starts or ())
    runs: list[Multiword] = []
    for i, has_space in enumerate((tokens.spaces or [])[:-1], 1):
        if not has_space and i not in starts and is_joint(i):
            start = runs.pop().start if runs and runs[-1].end == i else i - 1
            runs.append(Multiword(start, i + 1, "".join(tokens.words[start : i + 1])))
    return runs


def with_english_multiwords(tokens: Sentence) -> Sentence:
    """The text with the multiword tokens of UD's English, such as "don't", "gonna" and "boys'".

    One that came with multiword tokens of its own keeps just those.
    """
    words, tags = tokens.words, tokens.layers.get("tag")

    def is_joint(i: int) -> bool:
        host, clitic = words[i - 1], words[i]
        if not any(map(str.isalnum, host)):
            return False
        if _APOSTROPHE.fullmatch(clitic):  # which may also close a quotation
            return tags is not None and tags[i] == "POS"
        if _APOSTROPHE.match(clitic):
            return clitic[1:].isalpha()
        return host[-1].isalpha() and clitic[0].isalpha()

    return replace(tokens, multiwords=tokens.multiwords or group_tokens(tokens, is_joint))


def in_words(tokens: Sentence) -> Sentence:
    """A sentence with each of its `contractions` as a multiword token.

    A contraction's head takes its place in the tree, and its other words hang from that as `dep`.
    """
    if not tokens.contractions:
        return tokens
    sizes = [1] * len(tokens.words)
    for i, parts in tokens.contractions.items():
        sizes[i] = len(parts)
    firsts = list(accumulate(sizes, initial=0))
    owners = [i for i, size in enumerate(sizes) for _ in range(size)]
    places = firsts[:-1]  # of the word that stands for each token
    words = [tokens.words[i] for i in owners]
    layers = {name: [values[i] for i in owners] for name, values in tokens.layers.items()}
    multiwords = [Multiword(firsts[a], firsts[b], text) for a, b, text in tokens.multiwords]
    joined = {i for a, b, _ in tokens.multiwords for i in range(a, b)}
    for i, parts in tokens.contractions.items():
        start, end = firsts[i], firsts[i + 1]
        words[start:end], *columns = zip(*parts, strict=True)
        for name, column in zip(WORD_LAYERS, columns, strict=True):
            if name in layers:
                layers[name][start:end] = column
        for name in layers.keys() & SPAN_LAYERS:
            layers[name][start:end] = spread(layers[name][start], end - start)
        if i not in joined:
            multiwords.append(Multiword(start, end, tokens.words[i]))
        places[i] += head_of(parts)
    sentence = replace(tokens, words=words, layers=layers, multiwords=sorted(multiwords))
    sentence.contractions, sentence.lines = {}, [tokens.lines[i] for i in owners]
    sentence.spaces = tokens.spaces and [tokens.spaces[i] for i in owners]
    if tokens.sentence_starts:
        sentence.sentence_starts = [firsts[i] for i in tokens.sentence_starts]
    if tokens.heads is not None:
        sentence.heads = [places[tokens.heads[i]] for i in owners]
        for word, i in enumerate(owners):
            if word != places[i]:
                sentence.heads[word], layers["dep"][word] = places[i], "dep"
    return sentence
