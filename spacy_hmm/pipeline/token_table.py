"""A pipeline's results as a table with a row for each token, read with no loop over tokens."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc

from ..docio.tokens import read_all
from ..formats import WORD_LAYERS
from ..formats.chunks import LABEL, Chunk, stored_chunks
from .traits import layers_set_by

if TYPE_CHECKING:
    from pandas import DataFrame

# Each column of strings with the layer that it belongs to, in the order of `read_all`.
_ATTRS = {name: name for name in ("text", *WORD_LAYERS)} | {"ent_iob": "ent", "ent_type": "ent"}
_STRINGS = _ATTRS | {"chunk": "chunk"}
_CHUNK_LABELS = ["O", f"B-{LABEL}", f"I-{LABEL}"]
_IOB = ("", "I", "O", "B")
_CACHED_STRINGS = 100_000

# The columns of a table. One of strings is a code for each row, and the string of each code.
Columns = dict[str, Any]


class ColumnReader:
    """Annotates batches of texts with a pipeline, into columns that are quick to send elsewhere."""

    def __init__(self, nlp: Language) -> None:
        self._nlp = nlp
        self._declared = {"text"}.union(*(layers_set_by(nlp, name) for name in nlp.pipe_names))
        self._spell = lru_cache(_CACHED_STRINGS)(nlp.vocab.strings.__getitem__)

    def __call__(self, texts: Iterable[str], first: int = 0) -> Columns:
        """The columns for these texts, which are numbered from `first`."""
        docs, chunks = self._nlp.pipe(texts), []  # type: ignore[var-annotated]
        lengths, rows = read_all(_noting(docs, chunks) if "chunk" in self._declared else docs)
        is_start, start, *keys = rows.T
        found = {name: self._strings(name, each) for name, each in zip(_ATTRS, keys, strict=True)}
        if "chunk" in self._declared:
            found["chunk"] = _chunk_codes(chunks, len(rows)), _CHUNK_LABELS
        # A custom component may not declare what it sets.
        layers = self._declared | {_STRINGS[name] for name in found if any(found[name][1])}
        n_starts = np.cumsum(is_start == 1)
        codes, words = found["text"]
        return {
            "doc": np.repeat(np.arange(first, first + len(lengths)), lengths),
            "sentence": n_starts - n_starts[np.repeat(np.cumsum(lengths) - lengths, lengths)],
            "start": start.astype(np.int64),
            "end": start.astype(np.int64) + np.fromiter(map(len, words), np.int64)[codes],
            **{name: found[name] for name, layer in _STRINGS.items() if layer in layers},
        }

    def _strings(self, name: str, keys: np.ndarray) -> tuple[np.ndarray, list[str]]:
        codes, distinct = _pandas().factorize(keys)
        spell: Any = _IOB.__getitem__ if name == "ent_iob" else self._spell
        strings = list(map(spell, distinct.tolist()))
        if name == "morph":  # spaCy writes "_" for no features
            strings = [features.removeprefix("_") for features in strings]
        return codes.astype(np.int32), strings


def _noting(docs: Iterable[Doc], chunks: list[Chunk]) -> Iterator[Doc]:
    """Yield the Docs, and add their chunks to a list, as rows of the table."""
    first = 0
    for doc in docs:
        chunks += [(first + start, first + end) for start, end in stored_chunks(doc) or ()]
        first += len(doc)
        yield doc


def _chunk_codes(chunks: list[Chunk], n_rows: int) -> np.ndarray:
    """Each row's index in `_CHUNK_LABELS`."""
    codes = np.zeros(n_rows, np.int32)
    for start, end in chunks:
        codes[start], codes[start + 1 : end] = 1, 2
    return codes


def as_table(columns: Columns) -> "DataFrame":
    """The DataFrame of what a `ColumnReader` gave."""
    pd = _pandas()
    arrays = {
        name: pd.Series(values[1], dtype=str).array.take(values[0]) if name in _STRINGS else values
        for name, values in columns.items()
    }
    return pd.DataFrame(arrays, copy=False)


def joined(tables: Sequence["DataFrame"]) -> "DataFrame":
    """Tables end to end. A column that only some of them have is empty in the others."""
    names = dict.fromkeys(name for table in tables for name in table if name not in _STRINGS)
    names |= dict.fromkeys(name for name in _STRINGS if any(name in table for table in tables))
    alike = [table.reindex(columns=list(names), fill_value="") for table in tables]
    return _pandas().concat(alike, ignore_index=True)


def checked_texts(texts: Iterable[Any]) -> Iterable[str]:
    """The texts, with an empty one for each that is missing, as a cell of a table may be."""
    pd = _pandas()
    if isinstance(texts, pd.DataFrame):
        raise TypeError('Give one column of the table, such as `table["text"]`.')
    for number, text in enumerate([texts] if isinstance(texts, str) else texts):
        if not isinstance(text, str) and pd.isna(text) is not True:
            raise TypeError(f"Text {number:,} should be a string, but is {type(text).__name__}.")
        yield str(text) if isinstance(text, str) else ""


def _pandas() -> Any:
    """It is imported late, so that `from spacy_hmm import *` works without it."""
    try:
        import pandas
    except ImportError as error:
        raise ImportError(
            'This needs pandas: install spacy_hmm with the extra "pandas".'
        ) from error
    return pandas
