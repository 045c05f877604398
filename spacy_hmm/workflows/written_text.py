"""How a corpus's sentences look as raw text: their contractions, their spacing, their offsets."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import Literal

import regex
from spacy.language import Language

from ..formats import SPAN_LAYERS, WORD_LAYERS, Multiword, Sentence, entities
from ..formats.contractions import as_one, in_words, with_english_multiwords
from ..formats.languages import UNSPACED_SCRIPT
from ..pipeline.contractions import Contractions
from ..pipeline.traits import components_of

Span = tuple[int, int]
Spacing = Literal["words", "syllables", "nothing"]

_LATIN_PAIR = re.compile("[A-Za-z0-9]{2}")
_FUSED = regex.compile(r"[\p{L}\p{M}\p{N}]{2}")
_COMMON_COUNT = 40
_CLITIC_SHARE = 0.15  # multiword tokens to a distinct word: Turkish has 0.04, and Hebrew 0.6


def cuts_clitics(sentences: Sequence[Sentence]) -> bool:
    """Whether a tokenizer should cut every multiword token that its words spell.

    It should where clitics lean on all kinds of words, as in Hebrew, or are mostly marked off by
    punctuation, as in English. Elsewhere "ao" for "a o" stays whole, as "do" for "de o" must.
    """
    found = {(t.text, tuple(s.words[t.start : t.end])) for s in sentences for t in s.multiwords}
    spelt = [words for text, words in found if "".join(words) == text]
    if 2 * sum(map(_is_marked, spelt)) > len(found):
        return True
    return len(spelt) >= _CLITIC_SHARE * len({word for s in sentences for word in s.words})


def _is_marked(words: Sequence[str]) -> bool:
    return not any(are_fused(left, right) for left, right in pairwise(words))


def are_fused(left: str, right: str) -> bool:
    """Whether no punctuation would show where these words meet."""
    return _FUSED.fullmatch(left[-1:] + right[:1]) is not None


def contractions_in(sentence: Sentence, cut_clitics: bool = True) -> list[Multiword]:
    """The multiword tokens that a tokenizer leaves whole."""
    return [
        token
        for token in sentence.multiwords
        if not sentence.is_spelt(token)
        or not (cut_clitics or _is_marked(sentence.words[token.start : token.end]))
    ]


def as_written(sentence: Sentence, whole: Sequence[Multiword] | None = None) -> Sentence:
    """The sentence in a tokenizer's tokens: "del" for "de el" is one, among its `contractions`.

    `whole` lists the multiword tokens that stay so: by default, those that cannot be cut.
    """
    if not (whole := contractions_in(sentence) if whole is None else whole):
        return sentence
    words = sentence.annotated_words()
    inner = {i for start, end, _ in whole for i in range(start + 1, end)}
    kept = [i for i in range(len(words)) if i not in inner]
    place = {word: token for token, word in enumerate(kept)}
    contractions = {place[start]: tuple(words[start:end]) for start, end, _ in whole}
    for start, end, text in whole:
        words[start] = as_one(text, words[start:end])
    texts, *columns = map(list, zip(*(words[i] for i in kept), strict=True))
    layers = {n: c for n, c in zip(WORD_LAYERS, columns, strict=True) if n in sentence.layers}
    for name in sentence.layers.keys() & SPAN_LAYERS:
        layers[name] = entities.to_iob2([sentence.layers[name][i] for i in kept])
    lines = [sentence.lines[i] for i in kept]
    written = Sentence(texts, layers, sentence.file, lines, contractions=contractions)
    written.starts_paragraph = sentence.starts_paragraph
    written.multiwords = [
        Multiword(place[start], place[end - 1] + 1, text)
        for start, end, text in sentence.multiwords
        if place[start] not in contractions
    ]
    if sentence.text and sentence.spaces:
        written.text = sentence.text
        written.spaces = [sentence.spaces[i - 1] for i in [*kept[1:], len(sentence.words)]]
    return written


def all_as_written(sentences: Sequence[Sentence]) -> Iterator[Sentence]:
    """A corpus in the tokens that a tokenizer is to learn of it."""
    cut_clitics = not any(sentence.multiwords for sentence in sentences) or cuts_clitics(sentences)
    return (as_written(each, contractions_in(each, cut_clitics)) for each in sentences)


def contraction_lessons(sentences: Iterable[Sentence]) -> Iterator[Sentence]:
    """Copies of those sentences `as_written` that have contractions, for a tagger to learn from.

    Only a contraction and its neighbours keep their tags, so the rest is not counted twice.
    """
    for written in sentences:
        if shown := {i + step for i in written.contractions for step in (-1, 0, 1)}:
            layers: dict[str, list[str]] = {
                name: [value if i in shown else "" for i, value in enumerate(written.layer(name))]
                for name in WORD_LAYERS
                if name in written.layers
            }
            yield replace(written, layers=layers, starts_paragraph=False)


def in_both_ways(sentences: Sequence[Sentence]) -> Iterator[Sentence]:
    """What a tagger learns from, so as to tag both a corpus's words and raw text's contractions.

    A sentence with only common contractions comes in one way or the other, to count just once.
    """
    written = list(all_as_written(sentences))
    counts = Counter(words for each in written for words in each.contractions.values())
    for sentence, tokens in zip(sentences, written, strict=True):
        if all(counts[words] > _COMMON_COUNT for words in tokens.contractions.values()):
            yield tokens if len(sentence.words) % 2 else sentence
        else:
            yield from (sentence, *contraction_lessons([tokens]))


def in_corpus_words(nlp: Language, texts: Iterable[Sentence]) -> list[Sentence]:
    """A pipeline's tokens of raw text as the words and multiword tokens of its corpus."""
    # The bundled English tokenizer, known by its breaks, needs no component for that.
    if nlp.lang == "en" and getattr(nlp.tokenizer, "break_finditer", None):
        texts = map(with_english_multiwords, texts)
    for component in components_of(nlp, Contractions):
        texts = [replace(text, multiwords=component.group_tokens(text)) for text in texts]
    return list(map(in_words, texts))


def find_spacing(sentences: Sequence[Sentence]) -> Spacing:
    """What spaces part in this language: words, syllables as in Vietnamese, or nothing."""
    sample = sentences[:: len(sentences) // 1000 + 1]
    words = [word for sentence in sample for word in sentence.words if word[0].isalpha()]
    spaces = [space for sentence in sample for space in (sentence.spaces or [])[:-1]]
    if sum(" " in word for word in words) > 0.05 * len(words):
        return "syllables"
    has_few_spaces = len(spaces) > 100 and sum(spaces) < 0.25 * len(spaces)
    unspaced = sum(UNSPACED_SCRIPT.match(word) is not None for word in words)
    return "nothing" if has_few_spaces or 2 * unspaced > len(words) else "words"


def join_words(words: Sequence[str]) -> str:
    """Likely text for words of unknown spacing. In Chinese, spaces part only Latin words."""
    if not any(map(UNSPACED_SCRIPT.search, words)):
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


def without_repeats(sentences: Iterable[Sentence]) -> list[Sentence]:
    """Each sequence of words once. Repeats would make a corpus's words seem easy to foresee."""
    return list({tuple(sentence.words): sentence for sentence in sentences}.values())


def word_spans(words: Iterable[str]) -> list[Span]:
    """Where each word starts and ends in the text without its whitespace."""
    return list(pairwise(accumulate((len("".join(word.split())) for word in words), initial=0)))
