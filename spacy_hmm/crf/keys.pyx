"""Attributes as 64-bit keys, so that tagging builds no strings.

An attribute's name is its template and the template's values, joined by tabs. Its key is a hash of
the hashes of those fields, so a TemplateHasher reaches the key of a name that it never spells.
"""

from libc.stdint cimport int8_t, int32_t, int64_t, uint64_t
from libcpp.vector cimport vector

from ..core.hash_map cimport HashMap

import numpy as np

cdef enum:
    LOOKAHEAD = 16

ctypedef const uint64_t* Hashes  # of one token's properties

cdef struct Atom:  # one property of the token at an offset, as part of a template
    int32_t template_id
    int32_t source
    int32_t property_id
    int32_t offset


def hash_names(list names):
    result = np.empty(len(names), np.uint64)
    cdef uint64_t[::1] keys = result
    cdef uint64_t key, field
    cdef Py_UCS4 letter
    cdef Py_ssize_t i
    cdef str name
    for i in range(keys.shape[0]):
        name, key, field = names[i], 0, empty_field()
        for letter in name:
            if letter == "\t":
                key, field = add_field(key, field), empty_field()
            else:
                field = add_letter(field, letter)
        keys[i] = add_field(key, field)
    return result


cdef class TemplateHasher:
    cdef vector[uint64_t] templates
    cdef vector[Atom] atoms
    cdef vector[int32_t] widths  # how many properties are read of each source

    def __cinit__(self, list names, list atoms):
        self.templates = hash_names(names)
        cdef Atom atom
        for atom.template_id, atom.source, atom.property_id, atom.offset in atoms:
            if not 0 <= atom.template_id < len(names) or min(atom.source, atom.property_id) < 0:
                raise ValueError("An atom is out of range.")
            self.atoms.push_back(atom)
            self.widths.resize(max(self.widths.size(), <size_t>atom.source + 1))
            self.widths[atom.source] = max(self.widths[atom.source], atom.property_id + 1)

    def keys(
        self, list sources, const int8_t[::1] boundaries not None,
        const int64_t[::1] label_starts not None,
    ):
        cdef Py_ssize_t n_tokens = boundaries.shape[0] - 1, n_templates = self.templates.size()
        if n_tokens < 0 or len(label_starts) != n_tokens + 1 or len(sources) != self.widths.size():
            raise ValueError("The sources, boundaries and candidates do not fit together.")
        cdef vector[vector[Hashes]] rows = vector[vector[Hashes]](len(sources))
        cdef Py_ssize_t token, t, at, start = 0, end = 0
        for t in range(len(sources)):
            table, ids, others = sources[t]
            _point_at_rows(table, ids, others, n_tokens, self.widths[t], rows[t])
        cdef int64_t[::1] starts = np.zeros(n_tokens + 1, np.int64)
        for token in range(n_tokens):
            has_choice = label_starts[token + 1] - label_starts[token] > 1
            starts[token + 1] = starts[token] + n_templates * has_choice
        cdef uint64_t[::1] result = np.empty(starts[n_tokens], np.uint64)
        cdef uint64_t* keys
        cdef uint64_t field
        cdef Atom atom
        # Each of a token's keys starts as the hash of a template's name, and takes in the hash of
        # each of that template's atoms in turn. The token's sentence runs from `start` to `end`.
        with nogil:
            for token in range(n_tokens):
                if token == end:
                    start, end = end, end + 1
                    while end < n_tokens and boundaries[end] <= 0:
                        end += 1
                if starts[token] == starts[token + 1]:
                    continue
                keys = &result[starts[token]]
                for t in range(n_templates):
                    keys[t] = self.templates[t]
                for atom in self.atoms:
                    at = token + atom.offset
                    field = empty_field()
                    if start <= at < end:
                        field = rows[atom.source][at][atom.property_id]
                    keys[atom.template_id] = add_field(keys[atom.template_id], field)
        return starts.base, result.base


cdef int _point_at_rows(
    const uint64_t[:, ::1] table, const int32_t[::1] ids, const uint64_t[:, ::1] others,
    Py_ssize_t n_tokens, int32_t width, vector[Hashes]& rows,
) except -1:
    """Point each token at its row of hashes, in the table or among the others."""
    cdef Py_ssize_t token, n_others = 0
    if ids.shape[0] != n_tokens or min(table.shape[1], others.shape[1]) < width:
        raise ValueError("A source does not fit the tokens or the templates.")
    rows.resize(n_tokens)
    for token in range(n_tokens):
        if ids[token] >= table.shape[0] or (ids[token] < 0 and n_others == others.shape[0]):
            raise ValueError("A token's row is out of range.")
        rows[token] = &table[ids[token], 0] if ids[token] >= 0 else &others[n_others, 0]
        n_others += ids[token] < 0
    return 0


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
