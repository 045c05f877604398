"""Recognise the format of a text file from its first lines."""

from collections.abc import Sequence

from ..core.options import option
from . import columns, conllu, inline, jsonl
from .entities import look_like_entities
from .lines import CorpusError
from .table import Dialect, find_dialect


def detect(name: str, sample: Sequence[str], untagged: bool) -> str:
    """`untagged` allows lines of words alone, which could otherwise be text given by mistake."""
    if jsonl.recognise(sample):
        return "jsonl"
    dialect = find_dialect(sample)
    if conllu.recognise(sample, dialect):
        return "conllu"
    if columns.find_header(sample, dialect) is not None:
        return "columns"

    shares = {kind: inline.share_tagged(sample, mark) for kind, mark in inline.SEPARATORS.items()}
    best = max(shares, key=shares.__getitem__)
    # Every row of two columns may have a "_" in its tag, or a "/" in its word.
    if shares[best] > (0.9 if dialect.share == 1 and dialect.delimiter == "\t" else 0.5):
        if shares["slash"] == shares["underscore"]:
            raise CorpusError(
                f"{name}: could be word/TAG or word_TAG. Choose with "
                f"{option('input_format', 'slash')} or {option('input_format', 'underscore')}."
            )
        return best
    if _is_table(sample, dialect, untagged):
        return "columns"
    if untagged:
        return "words"
    raise CorpusError(
        f"{name} holds no tagged words in CoNLL-U, columns, word/TAG, word_TAG, JSONL or DocBin. "
        f"If it is one of those, name it with {option('input_format')}."
    )


def _is_table(sample: Sequence[str], dialect: Dialect, untagged: bool) -> bool:
    if dialect.delimiter == "\t":
        return True
    if not untagged:
        return dialect.share >= 0.5
    rows = [dialect.split(line) for line in sample if line.strip()]
    if dialect.share < 0.9:
        return False
    if any(look_like_entities(row[i] for row in rows if i < len(row)) for i in (-1, 2)):
        return True
    # Short lines of words alone can be as even as a table, but tags are ASCII.
    return dialect.width == 2 and all(row[-1].isascii() for row in rows)
