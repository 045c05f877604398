"""Teach spaCy's rule-based tokenizer where a corpus puts its word boundaries."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, pairwise

from spacy.tokenizer import Tokenizer
from spacy.tokens import Doc

from ..formats import Sentence
from .written_text import as_written

_MAX_EXCEPTION_CHARACTERS = 40
_MIN_RULE_EVIDENCE = 3
_LETTER, _DIGIT = r"[^\W\d_]", r"\d"
_INNER_MARK = re.compile(r"(?<=[^\W_])[^\w\s](?=[^\W_])")


def _words_of(doc: Doc) -> list[str]:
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
        gold, found = _cuts(words), _cuts(_words_of(tokenizer(text)))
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
    found = {words: _words_of(tokenizer("".join(words))) for words in chunks}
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
        if list(run) != _words_of(tokenizer(text)):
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
