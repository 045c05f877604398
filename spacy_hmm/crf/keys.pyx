"""Attributes as 64-bit keys, so that tagging builds no strings.

An attribute's name is its template and the template's values, joined by tabs. Its key is a hash of
the hashes of those fields, so `conjoin` reaches the key of a name that it never spells.
"""

from cpython.unicode cimport (
    Py_UNICODE_ISALPHA,
    Py_UNICODE_ISDIGIT,
    Py_UNICODE_ISLOWER,
    Py_UNICODE_ISUPPER,
    Py_UNICODE_TOLOWER,
    PyUnicode_4BYTE_KIND,
    PyUnicode_FromKindAndData,
)
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libcpp.vector cimport vector

import numpy as np

cdef enum:
    WORD, LOWER, PREFIX, SUFFIX, SHAPE, SHORT_SHAPE
    IS_TITLE, IS_UPPER, IS_LOWER, IS_DIGIT, HAS_DIGIT, HAS_HYPHEN

SPELLINGS = (
    "word", "lower", "prefix", "suffix", "shape", "short_shape",
    "is_title", "is_upper", "is_lower", "is_digit", "has_digit", "has_hyphen",
)

cdef uint64_t EMPTY = 0xCBF29CE484222325ULL


cdef inline uint64_t extend(uint64_t field, uint32_t letter) noexcept nogil:
    return (field ^ letter) * 0x100000001B3ULL


cdef inline uint64_t join(uint64_t key, uint64_t field) noexcept nogil:
    key = (key ^ field) * 0x9E3779B97F4A7C15ULL
    key = (key ^ (key >> 32)) * 0xD6E8FEB86659FD93ULL
    return key ^ (key >> 32)


cdef struct Span:
    const uint32_t* start
    size_t size


cdef class _Word:
    """One word at a time, in buffers that are reused."""

    cdef vector[uint32_t] letters, lower, kinds, scratch
    cdef size_t n_upper, n_lower, n_digit, n_hyphen

    cdef int read(self, str word) except -1:
        cdef Py_UCS4 letter, kind
        cdef size_t i = 0
        self.letters.resize(len(word))
        self.lower.resize(len(word))
        self.kinds.resize(len(word))
        self.scratch.resize(len(word) + 1)
        self.n_upper = self.n_lower = self.n_digit = self.n_hyphen = 0
        for letter in word:
            if letter == "\t":
                letter = " "
            if Py_UNICODE_ISLOWER(letter):
                kind = "x"
            elif Py_UNICODE_ISUPPER(letter):
                kind = "X"
            elif Py_UNICODE_ISDIGIT(letter):
                kind = "d"
            elif Py_UNICODE_ISALPHA(letter):
                kind = "c"
            else:
                kind = letter
            self.letters[i] = letter
            self.lower[i] = Py_UNICODE_TOLOWER(letter) if kind == "X" else letter
            self.kinds[i] = kind
            self.n_lower += kind == "x"
            self.n_upper += kind == "X"
            self.n_digit += kind == "d"
            self.n_hyphen += kind == "-"
            i += 1
        return 0

    cdef inline Span spell(self, int spelling, size_t length) noexcept:
        cdef size_t size = self.letters.size()
        length = min(length, size)
        if spelling == WORD:
            return Span(self.letters.data(), size)
        if spelling == LOWER:
            return Span(self.lower.data(), size)
        if spelling == PREFIX:
            return Span(self.lower.data(), length)
        if spelling == SUFFIX:
            return Span(self.lower.data() + size - length, length)
        if spelling == SHAPE or spelling == SHORT_SHAPE:
            return self.shape(4 if spelling == SHAPE else 1)
        self.scratch[0] = c"1" if self.flag(spelling) else c"0"
        return Span(self.scratch.data(), 1)

    cdef inline Span shape(self, size_t longest_run) noexcept:
        cdef size_t i, size = 0, run = 0
        for i in range(self.kinds.size()):
            run = run + 1 if i and self.kinds[i] == self.kinds[i - 1] else 1
            if run <= longest_run:
                self.scratch[size] = self.kinds[i]
                size += 1
        return Span(self.scratch.data(), size)

    cdef inline bint flag(self, int spelling) noexcept:
        if spelling == IS_TITLE:
            return self.n_upper and self.kinds[0] == c"X"
        if spelling == IS_UPPER:
            return self.n_upper and not self.n_lower
        if spelling == IS_LOWER:
            return self.n_lower and not self.n_upper
        if spelling == IS_DIGIT:
            return self.n_digit == self.kinds.size()
        return (self.n_digit if spelling == HAS_DIGIT else self.n_hyphen) > 0


def spell(list words, int spelling, size_t length):
    cdef _Word reader = _Word()
    cdef Span span
    spelt = []
    for word in words:
        reader.read(word)
        span = reader.spell(spelling, length)
        spelt.append(PyUnicode_FromKindAndData(PyUnicode_4BYTE_KIND, span.start, span.size))
    return spelt


def hash_spellings(list words, const int32_t[:, ::1] spellings not None):
    if spellings.shape[1] != 2:
        raise ValueError("Each spelling needs a kind and a length.")
    result = np.empty((len(words), spellings.shape[0]), np.uint64)
    cdef uint64_t[:, ::1] hashes = result
    cdef _Word reader = _Word()
    cdef Span span
    cdef Py_ssize_t w, s
    cdef size_t i
    cdef uint64_t field
    for w in range(hashes.shape[0]):
        reader.read(words[w])
        for s in range(hashes.shape[1]):
            span = reader.spell(spellings[s, 0], spellings[s, 1])
            field = EMPTY
            for i in range(span.size):
                field = extend(field, span.start[i])
            hashes[w, s] = field
    return result


def hash_names(list names):
    result = np.empty(len(names), np.uint64)
    cdef uint64_t[::1] keys = result
    cdef uint64_t key, field
    cdef Py_UCS4 letter
    cdef Py_ssize_t i
    cdef str name
    for i in range(keys.shape[0]):
        name, key, field = names[i], 0, EMPTY
        for letter in name:
            if letter == "\t":
                key, field = join(key, field), EMPTY
            else:
                field = extend(field, letter)
        keys[i] = join(key, field)
    return result


def conjoin(
    const uint64_t[:, ::1] fields not None,
    const int32_t[:, ::1] atoms not None,
    const uint64_t[::1] templates not None,
    const int64_t[::1] offsets not None,
    const int64_t[::1] tokens not None,
):
    table, wanted = np.asarray(atoms), np.asarray(tokens)
    if (
        atoms.shape[1] != 3
        or (table[:, :2].view(np.uint32) >= (templates.shape[0], fields.shape[1])).any()
        or offsets.shape[0] == 0
        or offsets[0] != 0
        or offsets[offsets.shape[0] - 1] != fields.shape[0]
        or (wanted.view(np.uint64) >= fields.shape[0]).any()
    ):
        raise ValueError("The atoms, offsets or tokens do not fit the fields.")
    cdef const int64_t[::1] sentences = np.searchsorted(offsets, wanted, side="right").astype(np.int64)
    result = np.empty((tokens.shape[0], templates.shape[0]), np.uint64)
    cdef uint64_t[:, ::1] keys = result
    cdef Py_ssize_t row, a, t
    cdef int64_t start, end, at
    with nogil:
        for row in range(tokens.shape[0]):
            start, end = max(offsets[sentences[row] - 1], 0), offsets[sentences[row]]
            end = min(end, fields.shape[0])
            for t in range(templates.shape[0]):
                keys[row, t] = templates[t]
            for a in range(atoms.shape[0]):
                t, at = atoms[a, 0], tokens[row] + atoms[a, 2]
                keys[row, t] = join(
                    keys[row, t], fields[at, atoms[a, 1]] if start <= at < end else EMPTY
                )
    return result


cdef struct Slot:
    uint32_t check
    int32_t position


cdef class Index:
    cdef vector[Slot] slots
    cdef uint64_t mask

    def __cinit__(self, const uint64_t[::1] keys not None):
        cdef Py_ssize_t i
        self.mask = (4 << int(keys.shape[0]).bit_length()) - 1
        self.slots.assign(self.mask + 1, Slot(0, -1))
        for i in range(keys.shape[0]):
            self.slot(keys[i])[0] = Slot(join(keys[i], 0) >> 32, i)

    cdef inline Slot* slot(self, uint64_t key) noexcept nogil:
        key = join(key, 0)  # some of spaCy's keys are small numbers, not hashes
        cdef uint64_t at = key & self.mask
        while self.slots[at].position >= 0 and self.slots[at].check != key >> 32:
            at = (at + 1) & self.mask
        return &self.slots[at]

    def find(self, const uint64_t[::1] keys not None):
        result = np.empty(keys.shape[0], np.int32)
        cdef int32_t[::1] positions = result
        cdef Py_ssize_t i
        with nogil:
            for i in range(keys.shape[0]):
                positions[i] = self.slot(keys[i]).position
        return result
