"""A chunker's input and output. Compiled, since a short Doc leaves no time for NumPy calls."""

from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint64_t
from libcpp.vector cimport vector

from .batch cimport Batch, data_of
from .tokens cimport TaggedWord, read_tagged_words

import numpy as np
from spacy.attrs import TAG
from spacy.tokens import SpanGroup

from ..formats.chunks import KEY, OFFSETS

cdef object empty = np.empty, UINT64 = np.dtype(np.uint64)

cdef enum:  # the labels of an EntityScheme with one type
    BEGIN = 1
    LAST = 3
    UNIT = 4


def read_tags(Batch batch not None, attr):
    """Each word's TAG, or for any other `attr` its POS."""
    cdef vector[TaggedWord] tokens
    cdef Py_ssize_t word, n = len(batch)
    cdef const int64_t* places = _read(batch, tokens)
    cdef bint is_tag = attr == TAG
    keys = empty(n, UINT64)
    cdef uint64_t* tags = <uint64_t*>data_of(keys, 8 * n)
    cdef const TaggedWord* token
    for word in range(n):
        token = &tokens[places[word] if places else word]
        tags[word] = token.state.tag if is_tag else token.state.pos
    return keys


def write_chunks(Batch batch not None, path):
    """Store on each Doc the chunks of a well-formed path, as `formats/chunks.py` describes."""
    cdef vector[TaggedWord] tokens
    cdef const int64_t* places = _read(batch, tokens)
    cdef const int32_t* labels = <int32_t*>data_of(path, 4 * len(batch))
    cdef Py_ssize_t number, word, i, end = 0
    cdef list offsets
    for number, doc in enumerate(batch.docs):
        offsets, end = [], min(end + len(doc), batch.n_tokens)
        for word in range(batch._offsets[number], batch._offsets[number + 1]):
            i = places[word] if places else word
            if labels[word] == BEGIN or labels[word] == UNIT:
                offsets.append(tokens[i].idx)
            if labels[word] == LAST or labels[word] == UNIT:
                offsets.append(tokens[i + 1].idx if i + 1 < end else INT32_MAX)
        doc.spans.data[KEY] = SpanGroup(doc, name=KEY, attrs={OFFSETS: offsets})


cdef const int64_t* _read(Batch batch, vector[TaggedWord]& tokens) except? NULL:
    """Fill `tokens`. Return each word's index among them, or NULL if every token is a word."""
    cdef Py_ssize_t length, first = 0
    batch._check_unchanged()
    tokens.resize(batch.n_tokens + 1)
    for doc in batch.docs:
        length = min(len(doc), batch.n_tokens - first)
        read_tagged_words(doc, length, &tokens[first])
        first += length
    if batch.token_indices is None:
        return NULL
    return <int64_t*>data_of(batch.token_indices, 8 * len(batch))
