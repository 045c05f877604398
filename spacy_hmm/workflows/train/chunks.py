"""A corpus as a rule-based tokenizer meets it: runs of words with no space between them."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from spacy.tokenizer import Tokenizer

from ...core.alphabets import without_marks
from ...core.spelling import starts_with_mark
from ...formats import Sentence
from ..written_text import all_as_written

Chunk = tuple[str, ...]

# Where two words were surely written together: after "l'" or "il-", or before "'s" or "-se".
_CLITIC_JOINT = re.compile(r"[^\W\d_]['’-] [^\W\d_]|[^\W\d_] ['’-][^\W\d_]")


class Chunks(NamedTuple):
    """How often a corpus has each chunk.

    Attributes:
        seen: Chunks of the corpus's text. In a sentence without its text, each word is one.
        guessed: Neighbours that were likely written together, in sentences without their text.
    """

    seen: Counter[Chunk]
    guessed: Counter[Chunk]


def count_chunks(sentences: Sequence[Sentence], tokenizer: Tokenizer) -> Chunks:
    """The corpus's chunks, as a tokenizer reads them, and with either apostrophe.

    Words are guessed to be written together if one is a clitic, or if `tokenizer` would part them
    just so. Without those, "Mr." would seem to show that no full stop is ever cut off.
    """
    seen: Counter[Chunk] = Counter()
    neighbours: Counter[Chunk] = Counter()
    for sentence in all_as_written(sentences):
        words = sentence.words
        if _shows_spacing(sentence):
            ends = [i + 1 for i, space in enumerate((sentence.spaces or [])[:-1]) if space]
            seen.update(tuple(words[i:j]) for i, j in pairwise([0, *ends, len(words)]))
            continue
        seen.update(zip(words))
        for i in (i for i, word in enumerate(words) if not word.isalnum()):
            runs = (words[max(i - 1, 0) : i + 1], words[i : i + 2], words[max(i - 1, 0) : i + 2])
            neighbours.update({tuple(run) for run in runs if len(run) > 1})
    neighbours = _with_both_apostrophes(neighbours)
    found = cut_all(tokenizer, ["".join(run) for run in neighbours])
    guessed = {
        run: count
        for (run, count), cut in zip(neighbours.items(), found, strict=True)
        if run == cut or (len(run) == 2 and _CLITIC_JOINT.search(" ".join(run)))
    }
    return Chunks(_with_both_apostrophes(seen), Counter(guessed))


def _shows_spacing(sentence: Sentence) -> bool:
    """A text with a space after every word may be no more than the words joined."""
    return sentence.spaces is not None and not all(sentence.spaces[:-1])


def _with_both_apostrophes(chunks: Counter[Chunk]) -> Counter[Chunk]:
    """Each chunk and its twin, but for those with a word that no tokenizer could give."""
    both: Counter[Chunk] = Counter()
    for words, count in chunks.items():
        if not "".join(words).isascii():
            words = _as_read(words)
        text = "".join(words)
        if not text or any(word.split(" ") != word.split() for word in words):
            continue
        both[words] += count
        for old, new in ("'’", "’'"):
            if old in text:
                both[tuple(word.replace(old, new) for word in words)] += count
    return both


def _as_read(words: Chunk) -> Chunk:
    """The words without optional marks. One that starts with a mark joins the one before it."""
    joined: list[str] = []
    for word in words:
        joined.append(joined.pop() + word if joined and starts_with_mark(word) else word)
    return tuple(map(without_marks(), joined))


def boundaries(words: Iterable[str]) -> set[int]:
    """Where words that are written together start and end."""
    return set(accumulate(map(len, words), initial=0))


def cut_all(tokenizer: Tokenizer, texts: Sequence[str]) -> list[Chunk]:
    """The tokens of each text, which has no whitespace but single spaces within it.

    One Doc serves them all, which saves time.
    """
    whole = "\n".join(texts)
    doc = tokenizer(whole)
    starts, lengths = (doc.to_array(name).tolist() for name in ("IDX", "LENGTH"))
    tokens = "\t".join([whole[i : i + n] for i, n in zip(starts, lengths, strict=True)])
    return [tuple(line.split("\t")) for line in tokens.split("\t\n\t")] if texts else []
