"""Recognise the format of a file from its first bytes or lines."""

import re
from collections.abc import Sequence

from ...core.options import option
from ..entities import look_like_entities
from ..lines import CorpusError
from ..table import Dialect, find_dialect
from . import columns, conllu, inline, jsonl, sentence_rows

_UNREAD_BINARY = {
    b"PK\x03\x04": "is a ZIP archive or a workbook. Unpack it, or save it as CSV.",
    b"\x1f\x8b": "is compressed with gzip. Unpack it.",
    b"PAR1\x15": "is a Parquet file. Write it as JSON, as a data set's `to_json` does.",
}
_UNREAD_TEXT = {
    r"\A\W*FORMAT=WebAnno|\A\W*(?:Text=.*\n)?1-1\t0-\d+\t": "is WebAnno TSV, which is not read. "
    "Export it as CoNLL-U for tags, or as CoNLL 2002 for entities.",
    r"\A(?:[TRENAM#*]\d*\t.*\n)*T\d+\t\S+ \d+ \d+[\t;]": "is brat's standoff format, which is not "
    "read. Convert it to columns with brat's anntoconll.py.",
    r"\A(?:[*#%;].*\n)*\s*\((?:[\w$=-]*\s*\()+[^\s()/_]+ [^\s()]+\s*\)": "holds bracketed trees, "
    "which are not read. Write their words as word/TAG, a sentence to a line.",
}


def refuse_binary(name: str, start: bytes) -> None:
    """Raise a CorpusError that names the format, if these bytes begin one that is not read."""
    for signature, cause in _UNREAD_BINARY.items():
        if start.startswith(signature):
            raise CorpusError(f"{name} {cause}")


def detect(name: str, sample: Sequence[str], untagged: bool, has_roles: bool) -> str:
    """One of `FORMATS`, or a CorpusError.

    `untagged` allows lines of words alone, which could otherwise be text given by mistake.
    `has_roles` says that the user named the columns, so that anything but JSON is a table.
    """
    if jsonl.recognise(sample):
        return "jsonl"
    start = "\n".join(line[:200] for line in sample[:100] if line.strip())
    for pattern, cause in _UNREAD_TEXT.items():
        if re.search(pattern, start):
            raise CorpusError(f"{name} {cause}")
    # Label Studio's CSV can pass for CoNLL-U, since its rows are as wide and start with a number.
    if has_roles or (sentence_rows.LABEL_STUDIO in start and sentence_rows.find(sample)):
        return "columns"
    dialect = find_dialect(sample)
    if conllu.recognise(sample, dialect):
        return "conllu"
    if columns.header_of(sample, dialect) or sentence_rows.find(sample):
        return "columns"

    shares = {kind: inline.share_tagged(sample, mark) for kind, mark in inline.SEPARATORS.items()}
    best = max(shares, key=shares.__getitem__)
    if re.match(r"\s*<[?!]?\w[^<>]*>", start) and start.count("</") + start.count("/>") > 2:
        raise CorpusError(f"{name} is XML, which is not read. Export it as CoNLL-U or as columns.")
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
        f"{name} holds no tagged words in CoNLL-U, columns, word/TAG, word_TAG, JSON or DocBin. "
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
