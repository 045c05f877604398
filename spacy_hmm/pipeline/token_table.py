"""A pipeline's results as a table with a row for each token, read with no loop over tokens."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from spacy import attrs
from spacy.language import Language

from .traits import layers_set_by

try:
    import pandas as pd
    from pandas import DataFrame
except ImportError as error:
    raise ImportError('This needs pandas: install spacy_hmm with the extra "pandas".') from error

# Each column of strings, with its attribute and the layer that it belongs to.
_STRINGS = {
    "text": (attrs.ORTH, "text"),
    "tag": (attrs.TAG, "tag"),
    "pos": (attrs.POS, "pos"),
    "morph": (attrs.MORPH, "morph"),
    "lemma": (attrs.LEMMA, "lemma"),
    "ent_iob": (attrs.ENT_IOB, "ent"),
    "ent_type": (attrs.ENT_TYPE, "ent"),
}
_ATTRS: list[Any] = [attrs.SENT_START, attrs.IDX, attrs.LENGTH, *(a for a, _ in _STRINGS.values())]
_IOB = ("", "I", "O", "B")

# The columns of a table. One of strings is a code for each row, and the string of each code.
Columns = dict[str, Any]


def read_columns(nlp: Language, texts: Sequence[str], first: int = 0) -> Columns:
    """Annotate texts, which are numbered from `first`. The result is quick to send to a process."""
    arrays = [doc.to_array(_ATTRS) for doc in nlp.pipe(texts)]
    lengths = np.fromiter(map(len, arrays), np.int64, len(arrays))
    rows = np.concatenate([np.empty((0, len(_ATTRS)), np.uint64), *arrays])
    is_start, start, length, *keys = rows.T
    n_starts = np.cumsum(is_start == 1)
    first_token = np.repeat(np.cumsum(lengths) - lengths, lengths)
    columns: Columns = {
        "doc": np.repeat(np.arange(first, first + len(arrays)), lengths),
        "sentence": n_starts - n_starts[first_token],
        "start": start.astype(np.int64),
        "end": (start + length).astype(np.int64),
    }
    # A custom component may not declare what it sets.
    layers = {layer for (_, layer), some in zip(_STRINGS.values(), keys, strict=True) if some.any()}
    layers.update(["text"], *(layers_set_by(nlp, name) for name in nlp.pipe_names))
    for (name, (_, layer)), values in zip(_STRINGS.items(), keys, strict=True):
        if layer in layers:
            codes, distinct = pd.factorize(values)
            spellings: Any = _IOB if name == "ent_iob" else nlp.vocab.strings
            strings = [spellings[key] for key in distinct.tolist()]
            if name == "morph":
                strings = [features.removeprefix("_") for features in strings]
            columns[name] = codes.astype(np.int32), strings
    return columns


def as_table(columns: Columns) -> DataFrame:
    """The DataFrame of what `read_columns` gave."""
    arrays = {
        name: pd.Series(values[1], dtype=str).array.take(values[0]) if name in _STRINGS else values
        for name, values in columns.items()
    }
    return DataFrame(arrays, copy=False)


def joined(tables: Sequence[DataFrame]) -> DataFrame:
    """Tables end to end. A column that only some of them have is empty in the others."""
    names = dict.fromkeys(name for table in tables for name in table if name not in _STRINGS)
    names |= dict.fromkeys(name for name in _STRINGS if any(name in table for table in tables))
    alike = [table.reindex(columns=list(names), fill_value="") for table in tables]
    return pd.concat(alike, ignore_index=True)


def checked_texts(texts: Iterable[Any]) -> Iterable[str]:
    """The texts, with an empty one for each that is missing, as a cell of a table may be."""
    if isinstance(texts, DataFrame):
        raise TypeError('Give one column of the table, such as `table["text"]`.')
    for number, text in enumerate([texts] if isinstance(texts, str) else texts):
        if not isinstance(text, str) and pd.isna(text) is not True:
            raise TypeError(f"Text {number:,} should be a string, but is {type(text).__name__}.")
        yield str(text) if isinstance(text, str) else ""
