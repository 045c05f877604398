"""Whether a corpus's tags are its own (XPOS) or the universal ones (UPOS)."""

from collections import Counter
from collections.abc import Iterable

from .sentence import Sentence, Tagset, are_upos

TagCounts = Counter[tuple[str, str]]  # of the words with each XPOS and UPOS; "" where one is absent


def count_tags(sentences: Iterable[Sentence]) -> TagCounts:
    """How many words have each pair of an XPOS and a UPOS."""
    counts: TagCounts = Counter()
    for sentence in sentences:
        counts.update(zip(sentence.layer("tag"), sentence.layer("pos"), strict=True))
    return counts


def count_tagged(counts: TagCounts) -> tuple[int, int, int]:
    """How many words there are, how many have an XPOS, and how many have a UPOS."""
    n_xpos = sum(count for (xpos, _), count in counts.items() if xpos)
    n_upos = sum(count for (_, upos), count in counts.items() if upos)
    return counts.total(), n_xpos, n_upos


def choose_tagset(counts: TagCounts, least_xpos: float = 0.5) -> Tagset:
    """XPOS, unless its share of the words is below `least_xpos` and more words have a UPOS.

    A corpus that has one column of tags, all of them universal ones, is of UPOS too.
    """
    n_words, n_xpos, n_upos = count_tagged(counts)
    if not n_upos:
        return "upos" if are_upos(xpos for xpos, _ in counts) else "xpos"
    return "upos" if n_xpos < min(least_xpos * n_words, n_upos) else "xpos"
