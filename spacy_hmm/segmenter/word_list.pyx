"""Find every listed word in a text, and give each unit its listing, which listing.py defines."""

cimport cython
from libcpp.vector cimport vector

import numpy as np

from . import listing, model

cdef int KIND_BITS = model.KIND_BITS, CODE_BITS = model.CODE_BITS
cdef size_t LONG = listing.LONG, LONGEST = listing.LONGEST
cdef int BEFORE = listing.BEFORE, STARTING = listing.STARTING, CONTINUING = listing.CONTINUING
cdef int ENDING = listing.ENDING, ENTRY_BITS = listing.ENTRY_BITS


cdef struct Walk:
    size_t first  # the unit that it began at
    int32_t node


@cython.final
cdef class WordList:
    def __cinit__(self, trie):
        n_nodes = len(trie.symbols)
        first_children = trie.n_roots + np.append(0, np.cumsum(trie.n_children, dtype=np.int64))
        if not (
            len(trie.n_children) == len(trie.entries) == first_children[n_nodes] == n_nodes
            and trie.n_children.min(initial=0) >= 0
            and trie.n_roots >= 0
        ):
            raise ValueError("its word list is damaged")
        self.symbols, self.entries = trie.symbols, trie.entries
        self.first_children = first_children.astype(np.int32)

    def listings(self, windows):
        cdef const uint64_t[::1] given = np.asarray(windows, np.int64).view(np.uint64)
        cdef uint64_t[::1] found = np.zeros(len(given), np.uint64)
        self.describe(&given[0], len(given), &found[0])
        return np.asarray(found).view(np.int64)

    cdef int describe(self, const uint64_t* windows, size_t n, uint64_t* listings) except -1 nogil:
        """Fill in `listings`, which start as zeros, by a walk down the trie from each unit.

        The walks take each step together, so that the processor can overlap their cache misses.
        """
        cdef vector[Walk] walks
        cdef Walk walk
        cdef size_t at, length, n_left
        walks.reserve(n)
        for at in range(n):
            if 0 < symbol_of(windows[at]) < self.first_children[0]:  # the roots end there
                walks.push_back(Walk(at, symbol_of(windows[at])))
        for length in range(1, LONGEST + 1):
            n_left = 0
            for at in range(walks.size()):
                walk = walks[at]
                note_word(listings + walk.first, length, self.entries[walk.node])
                if walk.first + length < n:
                    walk.node = self.child(walk.node, symbol_of(windows[walk.first + length]))
                    walks[n_left] = walk
                    n_left += 1 if walk.node else 0
            walks.resize(n_left)
        for at in range(1, n):
            listings[at] |= (listings[at - 1] & 0xFFFF) << BEFORE
        return 0

    cdef int32_t child(self, int32_t node, int32_t symbol) noexcept nogil:
        """The node's child with this symbol, or 0. The search has no branch to mispredict."""
        cdef int32_t at = self.first_children[node], half
        cdef int32_t size = self.first_children[node + 1] - at
        if size == 0:
            return 0
        while size > 1:
            half = size >> 1
            at = at + half if self.symbols[at + half] <= symbol else at
            size -= half
        return at if self.symbols[at] == symbol else 0


cdef inline int32_t symbol_of(uint64_t window) noexcept nogil:
    """The symbol of a window's last unit."""
    return (window & (1ULL << CODE_BITS) - 1) >> KIND_BITS


cdef inline void note_word(uint64_t* listings, size_t length, uint64_t entry) noexcept nogil:
    """Record a word in the listings of its units. A long word replaces any that came before."""
    cdef size_t at, last = length - 1
    if length < LONG:
        listings[last] |= entry << ENTRY_BITS * last
    elif entry:
        put(listings + last, ENTRY_BITS * (LONG - 1), 0xFF, entry)
        put(listings, STARTING, LONGEST, length)
        for at in range(1, last):
            put(listings + at, CONTINUING, LONGEST, length)
        put(listings + last, ENDING, LONGEST, length)


cdef inline void put(uint64_t* listing, int shift, uint64_t mask, uint64_t value) noexcept nogil:
    listing[0] = listing[0] & ~(mask << shift) | value << shift
