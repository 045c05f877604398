"""Docs to flat arrays and back. Compiled, since a short Doc leaves no time for NumPy calls."""

cimport cython
from cpython.buffer cimport PyBUF_C_CONTIGUOUS, PyBuffer_Release, PyObject_GetBuffer
from cpython.bytearray cimport PyByteArray_AS_STRING, PyByteArray_FromStringAndSize
from libc.stdint cimport int32_t
from libcpp.algorithm cimport fill_n

from ..core.spelling cimport is_invisible
from ..hmm.search.text cimport JOINED, NEW_LINE, SPACED, WRAPPED
from .tokens cimport (
    HAS_SPACE_AFTER, IOB_I, IOB_O, IS_ORDINARY, IS_TAKEN, WHITESPACE, Annotation, EntityMark,
    read_tokens, write_entities, write_starts, write_tokens,
)

import numpy as np
from spacy.attrs import IDX, IS_SPACE

from ..core.spelling_table import AS_WRITTEN, PLAIN

cdef object empty = np.empty, UINT64 = np.dtype(np.uint64)

cdef double FULL_LINE = 0.7  # of the longest near it: in a proportional font, full lines differ
cdef enum:
    NARROWEST_PAGE = 40
    WIDEST_PAGE = 200


cdef int _count_line_breaks(str whitespace):
    """Unicode's paragraph separator counts as two."""
    cdef Py_UCS4 letter, last = 0
    cdef int n = 0
    for letter in whitespace:
        n += (letter in "\r\x85\u2028") + (letter == "\n" and last != "\r")
        n += 2 * (letter == "\u2029")
        last = letter
    return n


cdef struct LineBreak:  # by the first word after it
    Py_ssize_t token, word


cdef int _judge_line_breaks(doc, vector[LineBreak]& breaks, uint8_t* spacing, int scale) except -1:
    """Set each break's Spacing. It was meant if the next word would have fitted on the line.

    The lines on either side show how much fits. A character is `scale` columns wide.
    """
    cdef const uint64_t[::1] places = doc.to_array(IDX)
    cdef Py_ssize_t k, token, room, end = places[places.shape[0] - 1] + len(doc[len(doc) - 1])
    cdef vector[Py_ssize_t] widths = vector[Py_ssize_t](breaks.size() + 2)  # after an empty one
    cdef Py_ssize_t start = 0, next_word
    for k in range(<Py_ssize_t>breaks.size()):
        widths[k + 1] = scale * (places[breaks[k].token] - start)
        start = places[breaks[k].token]
    widths[breaks.size() + 1] = scale * (end - start)
    for k in range(<Py_ssize_t>breaks.size()):
        token = breaks[k].token
        next_word = scale * len(doc[token])
        room = max(widths[k], widths[k + 1], widths[k + 2], NARROWEST_PAGE)
        spacing[breaks[k].word] = WRAPPED
        if widths[k + 1] + next_word < FULL_LINE * room or widths[k + 1] > WIDEST_PAGE:
            spacing[breaks[k].word] = NEW_LINE
    return 0


@cython.final
cdef class Batch:
    """The words of some Docs, end to end. Whitespace tokens are not words, and are left out.

    An empty line starts a sentence, a token that shows nothing is whitespace, and words are spelt
    by the `spelling`. None of that holds if `verbatim`, as models saved by 0.1 read text.
    With `parts_lines`, a line break that was meant starts a sentence too, unless the Doc says not.

    Attributes:
        keys: Each word's ORTH.
        boundaries: Before each word and at the end: 1 where a sentence starts, -1 where none
            does, and 0 where the Doc does not say.
        spacing: In the same places, a Spacing of hmm/search/text.pxd. None if `verbatim`.
        offsets: Where each Doc's words start, and the total.
        token_indices: Each word's index among all the tokens, or None if there is no whitespace.
        has_entities: Whether any token was in an entity, or blocked, when it was read.
    """

    def __init__(self, docs, bint verbatim=False, bint parts_lines=False, spelling=PLAIN):
        cdef vector[uint8_t] flags
        cdef Py_ssize_t first_token = 0
        self.docs, self.verbatim, self._parts_lines = list(docs), verbatim, parts_lines
        self.spelling = AS_WRITTEN if verbatim else spelling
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
        flags.resize(self.n_tokens + 1)
        self._spacing.resize(self.n_tokens + 1, SPACED)
        self._offsets.reserve(len(self.docs) + 1)
        self._offsets.push_back(0)
        for doc in self.docs:
            first_token += self._read(doc, self.n_tokens - first_token, &flags[first_token])
        self._boundaries[self._offsets.back()] = 1
        if len(self) < self.n_tokens:
            is_space = np.asarray(<uint8_t[:self.n_tokens]>flags.data()) & WHITESPACE
            self.token_indices = np.flatnonzero(is_space == 0)

    cdef Py_ssize_t _read(self, doc, Py_ssize_t room, uint8_t* flags) except -1:
        """Add a Doc's words, and write its tokens' flags. Returns its length."""
        cdef Py_ssize_t i, n = 0, n_joined = 0, length = min(len(doc), room)
        cdef uint64_t* keys = self._keys + self._offsets.back()
        cdef int8_t* boundaries = self._boundaries + self._offsets.back()
        cdef uint8_t* spacing = &self._spacing[self._offsets.back()]
        cdef int8_t start = 1
        cdef uint8_t gap = SPACED
        cdef int line_breaks = 0  # since the last word
        cdef vector[LineBreak] lines
        cdef str text
        read_tokens(doc, length, keys, boundaries, flags)
        if IS_SPACE not in doc.vocab.lex_attr_getters:  # a bare Vocab sets no flags
            for i in range(length):
                if doc.vocab.strings[keys[i]].isspace():
                    flags[i] |= WHITESPACE
        for i in range(length):
            if flags[i] & (WHITESPACE | IS_ORDINARY) != IS_ORDINARY and not self.verbatim:
                text = doc.vocab.strings[keys[i]]
                if flags[i] & WHITESPACE:
                    line_breaks, gap = line_breaks + _count_line_breaks(text), SPACED
                elif is_invisible(text):
                    flags[i] |= WHITESPACE
            self.has_entities |= flags[i] & IS_TAKEN != 0
            start = max(start, boundaries[i])  # whitespace hands its boundary on
            if flags[i] & WHITESPACE:
                gap = SPACED if flags[i] & HAS_SPACE_AFTER else gap
                if i == 0 or boundaries[i] > 0:
                    self._started_early.push_back(self._offsets.back() + n)
                continue
            if line_breaks:
                lines.push_back(LineBreak(i, n))
                start = 1 if line_breaks > 1 else start
            keys[n], boundaries[n], spacing[n] = keys[i], start, gap
            n, n_joined = n + 1, n_joined + (gap == JOINED)
            start, gap, line_breaks = -1, SPACED if flags[i] & HAS_SPACE_AFTER else JOINED, 0
        cdef bint is_unspaced = 3 * n_joined > 2 * n  # as Chinese is, where joining says nothing
        if is_unspaced:
            fill_n(spacing, n, SPACED)
        if not lines.empty():
            _judge_line_breaks(doc, lines, spacing, 2 if is_unspaced else 1)
        if self._parts_lines:
            for line in lines:
                if spacing[line.word] == NEW_LINE and boundaries[line.word] == 0:
                    boundaries[line.word] = 1
        self._offsets.push_back(self._offsets.back() + n)
        return length

    @property
    def spacing(self):
        if self.verbatim:
            return None
        return np.frombuffer((<char*>self._spacing.data())[:len(self) + 1], np.uint8)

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
        """One word, in the spelling under which it is looked up."""
        strings = self._strings
        if strings is None or not 0 <= word < self._offsets.back():
            strings = self.docs[self._doc_of(word)].vocab.strings
        return self.spelling(strings[self._keys[word]])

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

    def mark_entities(self, table, path):
        """Give word i the ENT_IOB and ENT_TYPE in row `path[i]` of `table`, unless it is taken.

        Whitespace is outside, except within an entity. `table` holds uint64, and `path` int32.
        """
        cdef Py_ssize_t i, word = 0, first = 0, n_words = len(self), n_rows = len(table)
        cdef const EntityMark* rows = <EntityMark*>data_of(table, sizeof(EntityMark) * n_rows)
        cdef const int32_t* labels = <int32_t*>data_of(path, 4 * n_words)
        cdef const int64_t* places = NULL
        cdef vector[EntityMark] marks = vector[EntityMark](self.n_tokens + 1, EntityMark(IOB_O, 0))
        if self.token_indices is not None:
            places = <int64_t*>data_of(self.token_indices, 8 * n_words)
        for word in range(n_words):
            if not 0 <= labels[word] < n_rows:
                raise IndexError(labels[word])
            i = places[word] if places else word
            marks[i] = rows[labels[word]]
            if marks[i].iob == IOB_I:
                fill_n(&marks[first], i - first, marks[i])
            first = i + 1
        self._check_unchanged()
        first = 0
        for doc in self.docs:
            i = min(len(doc), self.n_tokens - first)
            write_entities(doc, i, &marks[first])
            first += i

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
            if starts[i]:
                marks[i if places is None else places[i]] = 1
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
