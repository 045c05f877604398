"""Docs to flat arrays and back. Compiled, since a short Doc leaves no time for NumPy calls."""

cimport cython
from cpython.buffer cimport PyBUF_C_CONTIGUOUS, PyBuffer_Release, PyObject_GetBuffer
from cpython.bytearray cimport PyByteArray_AS_STRING, PyByteArray_FromStringAndSize
from libc.stdint cimport int32_t

from .tokens cimport Annotation, read_tokens, write_starts, write_tokens

import numpy as np
from spacy.attrs import IS_SPACE

cdef object empty = np.empty, UINT64 = np.dtype(np.uint64)

# Curly apostrophes, and characters that show nothing: the soft hyphen, the zero-width space, the
# word joiner, the byte-order mark and the marks of direction. The zero-width joiners stay, since
# they are part of the spelling in Persian and in the scripts of India.
cdef dict PLAIN = str.maketrans(
    "\u2018\u2019\u02bc",
    "'''",
    "\u00ad\u200b\u2060\ufeff\u061c\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069",
)


cpdef str plain_spelling(str word):
    """The word with straight apostrophes, and without invisible characters unless it is all such."""
    cdef Py_UCS4 letter
    for letter in word:
        if letter > 127 and <unsigned int>letter in PLAIN:
            return word.translate(PLAIN) or word
    return word


cdef int _count_line_breaks(str whitespace):
    """Unicode's paragraph separator counts as two."""
    cdef Py_UCS4 letter, last = 0
    cdef int n = 0
    for letter in whitespace:
        n += (letter in "\r\x85\u2028") + (letter == "\n" and last != "\r")
        n += 2 * (letter == "\u2029")
        last = letter
    return n


@cython.final
cdef class Batch:
    """The words of some Docs, end to end. Whitespace tokens are not words, and are left out.

    An empty line starts a sentence, and words are spelt as by `plain_spelling`. Neither holds if
    `verbatim`, which is how models saved by 0.1 read text.

    Attributes:
        keys: Each word's ORTH.
        boundaries: Before each word and at the end: 1 where a sentence starts, -1 where none
            does, and 0 where the Doc does not say.
        offsets: Where each Doc's words start, and the total.
        token_indices: Each word's index among all the tokens, or None if there is no whitespace.
    """

    def __init__(self, docs, bint verbatim=False):
        cdef vector[uint8_t] spaces
        cdef Py_ssize_t first_token = 0
        self.docs, self.verbatim = list(docs), verbatim
        for doc in self.docs:
            if isinstance(doc, str):
                raise TypeError("Expected a Doc, got a string. Make one with `nlp.make_doc(text)`.")
            self.n_tokens += len(doc)
        if self.docs and all([doc.vocab is self.docs[0].vocab for doc in self.docs]):
            self._strings = self.docs[0].vocab.strings
        self._key_bytes = PyByteArray_FromStringAndSize(NULL, 8 * self.n_tokens)
        self._boundary_bytes = PyByteArray_FromStringAndSize(NULL, self.n_tokens + 1)
        self._keys = <uint64_t*><void*>PyByteArray_AS_STRING(self._key_bytes)
        self._boundaries = <int8_t*>PyByteArray_AS_STRING(self._boundary_bytes)
        spaces.resize(self.n_tokens + 1)
        self._offsets.reserve(len(self.docs) + 1)
        self._offsets.push_back(0)
        for doc in self.docs:
            first_token += self._read(doc, self.n_tokens - first_token, &spaces[first_token])
        self._boundaries[self._offsets.back()] = 1
        if len(self) < self.n_tokens:
            self.token_indices = np.flatnonzero(np.asarray(<uint8_t[:self.n_tokens]>spaces.data()) == 0)

    cdef Py_ssize_t _read(self, doc, Py_ssize_t room, uint8_t* spaces) except -1:
        """Add a Doc's words, and flag its whitespace in `spaces`. Returns its length."""
        cdef Py_ssize_t i, n = 0, length = min(len(doc), room)
        cdef uint64_t* keys = self._keys + self._offsets.back()
        cdef int8_t* boundaries = self._boundaries + self._offsets.back()
        cdef int8_t start = 1
        cdef int line_breaks = 0  # since the last word
        read_tokens(doc, length, keys, boundaries, spaces)
        if IS_SPACE not in doc.vocab.lex_attr_getters:  # a bare Vocab sets no flags
            for i in range(length):
                spaces[i] = doc.vocab.strings[keys[i]].isspace()
        for i in range(length):
            start = max(start, boundaries[i])  # whitespace hands its boundary on
            if not spaces[i]:
                keys[n], boundaries[n], start, line_breaks = keys[i], start, -1, 0
                n += 1
                continue
            if i == 0 or boundaries[i] > 0:
                self._started_early.push_back(self._offsets.back() + n)
            if not self.verbatim:
                line_breaks += _count_line_breaks(doc.vocab.strings[keys[i]])
                start = 1 if line_breaks > 1 else start
        self._offsets.push_back(self._offsets.back() + n)
        return length

    @property
    def keys(self):
        return np.frombuffer(self._key_bytes, UINT64, len(self))

    @property
    def boundaries(self):
        return np.frombuffer(self._boundary_bytes, np.int8, len(self) + 1)

    @property
    def offsets(self):
        return np.array(self._offsets, np.int64)

    def __len__(self):
        return self._offsets.back()

    cdef Py_ssize_t _doc_of(self, Py_ssize_t word) except -1:
        cdef Py_ssize_t low = 0, high = len(self.docs), middle
        if not 0 <= word < self._offsets[high]:
            raise IndexError(word)
        while high - low > 1:
            middle = (low + high) // 2
            if self._offsets[middle] <= word:
                low = middle
            else:
                high = middle
        return low

    def text(self, Py_ssize_t word):
        """The spelling of one word."""
        strings = self._strings
        if strings is None or not 0 <= word < self._offsets.back():
            strings = self.docs[self._doc_of(word)].vocab.strings
        spelling = strings[self._keys[word]]
        return spelling if self.verbatim else plain_spelling(spelling)

    def token(self, Py_ssize_t word):
        """The Token of one word. Slow: meant for messages."""
        cdef Py_ssize_t d = self._doc_of(word)
        if self.token_indices is None:
            return self.docs[d][word - self._offsets[d]]
        return self.docs[d][self.token_indices[word] - sum(map(len, self.docs[:d]))]

    def types(self):
        """(The spelling of each distinct key, each word's index among them)."""
        _, first, indices = np.unique(self.keys, return_index=True, return_inverse=True)
        return [self.text(word) for word in first.tolist()], indices.astype(np.int32)

    def read(self, list attrs):
        """The words' attributes, of shape (words, attrs)."""
        values = np.concatenate(
            [empty((0, len(attrs)), UINT64)]
            + [doc.to_array(attrs).reshape(-1, len(attrs)) for doc in self.docs]
        )
        return values if self.token_indices is None else values[self.token_indices]

    def words_to_tokens(self, values, filler):
        """From a row per word to a row per token, with `filler` at whitespace."""
        if self.token_indices is None:
            return values
        rows = empty((self.n_tokens, *values.shape[1:]), values.dtype)
        rows[:] = filler
        rows[self.token_indices] = values
        return rows

    def split(self, rows):
        """From a row per token to one array per Doc."""
        cdef Py_ssize_t start = 0, stop
        cdef list pieces = []
        for doc in self.docs:
            stop = start + len(doc)
            pieces.append(rows[start:stop])
            start = stop
        return pieces

    def write(self, list attrs, rows):
        """Set attributes from a uint64 array of shape (tokens, attrs)."""
        for doc, piece in zip(self.docs, self.split(rows)):
            doc.from_array(attrs, piece)

    def annotate(self, list attrs, table, path, bint overwrite):
        """Give word i the `attrs` in row `path[i]` of `table`, and whitespace its last row.

        `table` holds uint64, in columns of TAG, POS and MORPH, and `path` holds int32.
        """
        cdef Py_ssize_t i, length, first = 0, n_rows = len(table)
        cdef const Annotation* annotations = <Annotation*>data_of(table, sizeof(Annotation) * n_rows)
        if self.token_indices is not None:
            path = self.words_to_tokens(path, n_rows - 1)
        cdef const int32_t* rows = <int32_t*>data_of(path, 4 * self.n_tokens)
        for i in range(self.n_tokens):
            if not 0 <= rows[i] < n_rows:
                raise IndexError(rows[i])
        self._check_unchanged()
        for doc in self.docs:
            length = min(len(doc), self.n_tokens - first)
            write_tokens(doc, length, attrs, annotations, rows + first, overwrite)
            first += length

    def mark_sentences(self, const int8_t[::1] starts not None):
        """Start a sentence at each word where `starts` is not 0, unless the Doc says otherwise.

        Whitespace stays with the sentence before it, or at the start of a Doc with the first.
        """
        cdef Py_ssize_t i, length, first = 0
        cdef const int64_t[::1] places = self.token_indices
        cdef vector[int8_t] marks = vector[int8_t](self.n_tokens + 1, -1)
        if starts.shape[0] != len(self):
            raise ValueError(f"Expected a flag for each of {len(self)} words.")
        self._check_unchanged()
        for i in range(starts.shape[0]):
            marks[i if places is None else places[i]] = 2 * (starts[i] != 0) - 1
        for i in self._started_early:
            if i < starts.shape[0]:
                marks[places[i]] = -1
        for doc in self.docs:
            length, marks[first] = min(len(doc), self.n_tokens - first), 1
            write_starts(doc, length, &marks[first])
            first += length

    cdef int _check_unchanged(self) except -1:
        if sum([len(doc) for doc in self.docs]) != self.n_tokens:
            raise ValueError("A Doc was changed after it was read.")
        return 0


cdef void* data_of(array, Py_ssize_t n_bytes) except? NULL:
    """That of an array which outlives the pointer. A memoryview takes several times as long."""
    cdef Py_buffer buffer
    PyObject_GetBuffer(array, &buffer, PyBUF_C_CONTIGUOUS)
    cdef void* data = buffer.buf
    cdef bint fits = buffer.len == n_bytes
    PyBuffer_Release(&buffer)
    if not fits:
        raise ValueError(f"Expected an array of {n_bytes} bytes.")
    return data
