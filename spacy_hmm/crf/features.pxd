cimport cython
from libc.stdint cimport int8_t, int32_t, uint64_t
from libcpp.vector cimport vector

from ..core.hash_map cimport HashMap
from .keys cimport add_field
from .properties cimport WordReader

cdef enum:
    MAX_SLOTS = 2049  # one more than MAX_TEMPLATES * MAX_ATOMS of templates.py


cdef struct Property:    # as in templates.py
    int32_t kind
    int32_t length
    bint is_looked_up


cdef struct Slot:        # a source at an offset from the token, such as the word before
    int32_t source
    int32_t offset


cdef struct Atom:        # one property of what is in a slot
    int32_t slot
    int32_t property_id


cdef struct Entry:       # all that follows from one string alone
    uint64_t* hashes     # of its properties
    float* gate_sums     # scores.pyx fills in the rest
    float* sums
    int32_t count

ctypedef const Entry* EntryPointer


@cython.final
cdef class TemplateHasher:
    cdef vector[uint64_t] seeds               # the hash of each template's name
    cdef vector[vector[Atom]] atoms           # of each template
    cdef vector[Slot] slots                   # sorted
    cdef readonly list properties             # of each source

    cdef inline uint64_t key(self, size_t template, const EntryPointer* window) noexcept nogil:
        """The key of a template's attribute, given the Entry in each slot."""
        cdef uint64_t key = self.seeds[template]
        cdef const Atom* atoms = self.atoms[template].data()
        cdef size_t k
        for k in range(self.atoms[template].size()):
            key = add_field(key, window[atoms[k].slot].hashes[atoms[k].property_id])
        return key


cdef class Memo:
    cdef vector[Property] properties
    cdef WordReader reader
    cdef HashMap[size_t] addresses        # of the Entries
    cdef vector[vector[uint64_t]] blocks  # which hold them
    cdef size_t n_bytes
    cdef const uint64_t[::1] usual_keys   # these three are as in UsualLabels
    cdef const int32_t[::1] usual_ids
    cdef vector[uint64_t] usual_hashes
    cdef Entry* edge                      # stands for whatever lies beyond a sentence

    cdef void* allocate(self, size_t n_bytes) except NULL
    cdef Entry* new_entry(self) except NULL
    cdef uint64_t hash(self, Property asked) noexcept
    cdef Entry* find(self, uint64_t key, spell, Py_ssize_t place) except NULL


@cython.final
cdef class Tokens:
    cdef Py_ssize_t n
    cdef TemplateHasher hasher
    cdef list memos
    cdef vector[EntryPointer] entries  # by source, then by token
    cdef vector[EntryPointer] edges    # of each source
    cdef vector[int32_t] sentences     # the number of each token's

    cdef int start(
        self, TemplateHasher hasher, list memos, Py_ssize_t n, const int8_t* boundaries
    ) except -1
    cdef int read(self, Py_ssize_t source, const uint64_t* keys, spell) except -1

    cdef inline bint are_together(self, Py_ssize_t i, Py_ssize_t other) noexcept nogil:
        """Whether `other` is a token of the same sentence as token i."""
        return 0 <= other < self.n and self.sentences[other] == self.sentences[i]

    cdef inline void window(self, Py_ssize_t i, EntryPointer* out) noexcept nogil:
        """Write the Entry in each of token i's slots."""
        cdef Slot slot
        cdef size_t k
        for k in range(self.hasher.slots.size()):
            slot = self.hasher.slots[k]
            if self.are_together(i, i + slot.offset):
                out[k] = self.entries[slot.source * self.n + i + slot.offset]
            else:
                out[k] = self.edges[slot.source]
