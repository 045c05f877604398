"""Attributes as 64-bit keys, so that tagging builds no strings.

An attribute's name is its template and the template's values, joined by tabs. Its key is a hash of
the hashes of those fields, so a TemplateHasher reaches the key of a name that it never spells.
"""

from libc.stdint cimport int32_t, uint8_t, uint64_t

from ..core.hash_map cimport HashMap

import numpy as np

cdef enum:
    LOOKAHEAD = 16


def hash_names(list names):
    cdef uint64_t[::1] keys = np.empty(len(names), np.uint64)
    cdef Py_ssize_t i
    for i in range(keys.shape[0]):
        keys[i] = key_of(names[i])
    return keys.base


def hash_lines(const uint8_t[::1] lines not None):
    cdef uint64_t[::1] keys = np.empty(np.count_nonzero(np.equal(lines, ord("\n"))), np.uint64)
    cdef const char* text = <const char*>&lines[0]
    cdef Py_ssize_t i, start = 0, end = 0
    for i in range(keys.shape[0]):
        while text[end] != c"\n":
            end += 1
        keys[i] = key_of(text[start:end].decode("utf-8"))
        start = end = end + 1
    return keys.base


cdef inline uint64_t key_of(str name) except? 0:
    cdef uint64_t key = 0, field = empty_field()
    cdef Py_UCS4 letter
    for letter in name:
        if letter == "\t":
            key, field = add_field(key, field), empty_field()
        else:
            field = add_letter(field, letter)
    return add_field(key, field)


cdef class KeyIndex:
    cdef HashMap[int32_t] positions

    def __cinit__(self, const uint64_t[::1] keys not None):
        cdef Py_ssize_t i
        self.positions = HashMap[int32_t](-1, keys.shape[0])
        for i in range(keys.shape[0]):
            self.positions.set(keys[i], i)

    def find(self, const uint64_t[::1] keys not None):
        result = np.empty(keys.shape[0], np.int32)
        cdef int32_t[::1] positions = result
        cdef Py_ssize_t i
        # The map is larger than the cache, so each slot is fetched some lookups ahead.
        with nogil:
            for i in range(keys.shape[0]):
                self.positions.prefetch(keys[min(i + LOOKAHEAD, keys.shape[0] - 1)])
                positions[i] = self.positions.get(keys[i])
        return result
