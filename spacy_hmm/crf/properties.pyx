"""What templates can ask of a word: its lower case, affixes, shape and flags."""

from cpython.unicode cimport (
    Py_UNICODE_ISALPHA,
    Py_UNICODE_ISDIGIT,
    Py_UNICODE_ISLOWER,
    Py_UNICODE_ISUPPER,
    Py_UNICODE_TOLOWER,
    PyUnicode_4BYTE_KIND,
    PyUnicode_FromKindAndData,
)
from libc.stdint cimport int32_t, uint32_t, uint64_t
from libcpp.vector cimport vector

from .keys cimport empty_field, extend

import numpy as np

cdef enum:
    WORD, LOWER, PREFIX, SUFFIX, SHAPE, SHORT_SHAPE
    IS_TITLE, IS_UPPER, IS_LOWER, IS_DIGIT, HAS_DIGIT, HAS_HYPHEN

SPELLINGS = (
    "word", "lower", "prefix", "suffix", "shape", "short_shape",
    "is_title", "is_upper", "is_lower", "is_digit", "has_digit", "has_hyphen",
)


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
            field = empty_field()
            for i in range(span.size):
                field = extend(field, span.start[i])
            hashes[w, s] = field
    return result
