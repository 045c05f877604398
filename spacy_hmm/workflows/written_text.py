"""How a corpus's sentences look as raw text: their contractions, their spacing, their offsets."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import Literal

from ..formats import Sentence, entities

Span = tuple[int, int]
Spacing = Literal["words", "syllables", "nothing"]

# Thai, Lao, Tibetan, Myanmar; Khmer; kana; Han
_UNSPACED_SCRIPT = re.compile("[\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")
_LATIN_PAIR = re.compile("[A-Za-z0-9]{2}")


def as_written(sentence: Sentence) -> Sentence:
    """The sentence with each contraction that its parts do not spell, such as "del" for "de el",
    as the one word that a tokenizer will find. It has the annotations of its first part."""
    contractions = [token for token in sentence.multiwords if not sentence.is_spelt(token)]
    if not contractions:
        return sentence
    words = list(sentence.words)
    kept = list(range(len(words)))
    for start, end, text in reversed(contractions):
        words[start:end] = [text]
        del kept[start + 1 : end]
    layers = {name: [values[i] for i in kept] for name, values in sentence.layers.items()}
    if "ent" in layers:
        layers["ent"] = entities.to_iob2(layers["ent"])
    lines = [sentence.lines[i] for i in kept]
    written = Sentence(words, layers, sentence.file, lines)
    if sentence.text:
        written.set_text(sentence.text)
    return written


def contraction_lessons(sentences: Iterable[Sentence]) -> Iterator[Sentence]:
    """Copies, as written, of sentences with contractions, for a tagger to learn those from.

    Only a contraction and its neighbours keep their tags, so the rest is not counted twice.
    """
    for sentence in sentences:
        written = as_written(sentence)
        if written is sentence:
            continue
        shown: set[int] = set()
        merged = 0
        for token in sentence.multiwords:
            if not sentence.is_spelt(token):
                shown.update(range(token.start - merged - 1, token.start - merged + 2))
                merged += token.end - token.start - 1
        layers: dict[str, list[str]] = {
            name: [value if i in shown else "" for i, value in enumerate(written.layer(name))]
            for name in ("tag", "pos", "morph", "lemma")
            if name in written.layers
        }
        yield replace(written, layers=layers)


def find_spacing(sentences: Sequence[Sentence]) -> Spacing:
    """What spaces part in this language: words, syllables as in Vietnamese, or nothing."""
    sample = sentences[:: len(sentences) // 1000 + 1]
    words = [word for sentence in sample for word in sentence.words if word[0].isalpha()]
    spaces = [space for sentence in sample for space in (sentence.spaces or [])[:-1]]
    if sum(" " in word for word in words) > 0.05 * len(words):
        return "syllables"
    has_few_spaces = len(spaces) > 100 and sum(spaces) < 0.25 * len(spaces)
    unspaced = sum(_UNSPACED_SCRIPT.match(word) is not None for word in words)
    return "nothing" if has_few_spaces or 2 * unspaced > len(words) else "words"


def join_words(words: Sequence[str]) -> str:
    """Likely text for words of unknown spacing. In Chinese, spaces part only Latin words."""
    if not any(map(_UNSPACED_SCRIPT.search, words)):
        return " ".join(words)
    gaps = [" " if _LATIN_PAIR.fullmatch(a[-1] + b[0]) else "" for a, b in pairwise(words)]
    return "".join(word + gap for word, gap in zip(words, [*gaps, ""], strict=True))


def with_text(sentences: Sequence[Sentence]) -> list[Sentence]:
    """The sentences that can test a tokenizer.

    Their words are the corpus's own, and their text is given or follows from its spacing.
    """
    sentences = [sentence for sentence in sentences if sentence.has_gold_words]
    spacing = find_spacing(sentences)
    found = []
    for sentence in sentences:
        is_cut_already = spacing == "nothing" and all((sentence.spaces or [])[:-1])
        if is_cut_already or (sentence.text is None and spacing != "words"):
            sentence = replace(sentence)
            sentence.set_text(join_words([token.text for token in sentence.tokens()]))
        if sentence.text is not None:
            found.append(sentence)
    return found


def word_spans(words: Iterable[str]) -> list[Span]:
    """Where each word starts and ends in the text without its whitespace."""
    return list(pairwise(accumulate((len("".join(word.split())) for word in words), initial=0)))
