"""Teach spaCy's rule-based tokenizer where a corpus puts its word boundaries."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import Literal

from spacy.tokenizer import Tokenizer
from spacy.tokens import Doc

from ..formats import Sentence, entities

Span = tuple[int, int]
Spacing = Literal["words", "syllables", "nothing"]

_MAX_EXCEPTION_CHARACTERS = 40
_MIN_RULE_EVIDENCE = 3
_LETTER, _DIGIT = r"[^\W\d_]", r"\d"
# Thai, Lao, Tibetan, Myanmar; Khmer; kana; Han
_UNSPACED_SCRIPT = re.compile("[\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")
_LATIN_PAIR = re.compile("[A-Za-z0-9]{2}")
_INNER_MARK = re.compile(r"(?<=[^\W_])[^\w\s](?=[^\W_])")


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
            for name in ("tag", "pos", "morph")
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
    """The sentences, as written, whose text is given or follows from how the language is spaced."""
    spacing = find_spacing(sentences)
    found = []
    for sentence in map(as_written, sentences):
        is_cut_already = spacing == "nothing" and all((sentence.spaces or [])[:-1])
        if is_cut_already or (sentence.text is None and spacing != "words"):
            sentence = replace(sentence)
            sentence.set_text(join_words(sentence.words))
        if sentence.text is not None:
            found.append(sentence)
    return found


def word_spans(words: Iterable[str]) -> list[Span]:
    """Where each word starts and ends in the text without its whitespace."""
    return list(pairwise(accumulate((len("".join(word.split())) for word in words), initial=0)))


def words_of(doc: Doc) -> list[str]:
    return [token.text for token in doc if not token.is_space]


def learn_exceptions(tokenizer: Tokenizer, sentences: Iterable[Sentence]) -> int:
    """Adapt `tokenizer` to the sentences that have their text. Returns the number of changes."""
    chunks = _count_chunks(sentences)
    return _learn_infixes(tokenizer, chunks) + _learn_special_cases(tokenizer, chunks)


def _count_chunks(sentences: Iterable[Sentence]) -> Counter[tuple[str, ...]]:
    """Runs of words with no space between them: all that the tokenizer ever looks at."""
    chunks: Counter[tuple[str, ...]] = Counter()
    for sentence in map(as_written, sentences):
        if sentence.spaces is not None:
            ends = [i + 1 for i, space in enumerate(sentence.spaces[:-1]) if space]
            bounds = pairwise([0, *ends, len(sentence.words)])
            chunks.update(tuple(sentence.words[start:end]) for start, end in bounds)
    return Counter({words: n for words, n in chunks.items() if len("".join(words).split()) == 1})


def _cuts(words: Iterable[str]) -> set[int]:
    return set(accumulate(map(len, words), initial=0))


def _learn_infixes(tokenizer: Tokenizer, chunks: Counter[tuple[str, ...]]) -> int:
    """Rules such as "split at a slash between digits", which reach words the corpus lacks."""
    pattern = getattr(getattr(tokenizer.infix_finditer, "__self__", None), "pattern", None)
    if pattern is None:
        return 0
    gains: defaultdict[str, Counter[bool]] = defaultdict(Counter)  # of always (never) splitting
    for words in chunks:  # each counted once: rules are for the words that were not seen
        text = "".join(words)
        marks = [match.start() for match in _INNER_MARK.finditer(text)]
        if not marks or (tokenizer.url_match and tokenizer.url_match(text)):
            continue
        gold, found = _cuts(words), _cuts(words_of(tokenizer(text)))
        for i in marks:
            left, right = (_DIGIT if text[j].isdecimal() else _LETTER for j in (i - 1, i + 1))
            context = f"(?<={left}){re.escape(text[i])}(?={right})"
            for split in (True, False):
                gains[context][split] += sum(
                    (split == (j in gold)) - ((j in found) == (j in gold)) for j in (i, i + 1)
                )
    rules = {
        split: sorted(c for c, gain in gains.items() if gain[split] >= 2 * _MIN_RULE_EVIDENCE)
        for split in (True, False)
    }
    rules[False] = [c for c in rules[False] if gains[c][False] > gains[c][True]]
    rules[True] = [c for c in rules[True] if c not in rules[False]]
    if rules[False]:
        pattern = f"(?!{'|'.join(rules[False])})(?:{pattern})"
    if rules[True] or rules[False]:
        tokenizer.infix_finditer = re.compile("|".join([pattern, *rules[True]])).finditer
    return len(rules[True]) + len(rules[False])


def _learn_special_cases(tokenizer: Tokenizer, chunks: Counter[tuple[str, ...]]) -> int:
    """Each string that the tokenizer cuts wrongly gets the cut that it has most often."""
    found = {words: words_of(tokenizer("".join(words))) for words in chunks}
    votes: dict[str, Counter[tuple[str, ...]]] = {}
    for words in chunks:
        text, gold, cuts = "".join(words), _cuts(words), _cuts(found[words])
        disputed = gold ^ cuts
        for start, end in pairwise(sorted(gold & cuts)):
            is_wrong = not disputed.isdisjoint(range(start, end))
            if is_wrong and end - start <= _MAX_EXCEPTION_CHARACTERS:
                votes[text[start:end]] = Counter()
    for words, count in chunks.items():
        for run in _runs(words):
            if (text := "".join(run)) in votes:
                votes[text][run] += count
    learnt = {}
    for text, runs in votes.items():
        run = runs.most_common(1)[0][0]
        if list(run) != words_of(tokenizer(text)):
            learnt[text] = [{"ORTH": word} for word in run]
    if learnt:
        tokenizer.rules = {**tokenizer.rules, **learnt}
    return len(learnt)


def _runs(words: Sequence[str]) -> Iterator[tuple[str, ...]]:
    for start in range(len(words)):
        size = 0
        for end in range(start, len(words)):
            size += len(words[end])
            if size > _MAX_EXCEPTION_CHARACTERS:
                break
            yield tuple(words[start : end + 1])
