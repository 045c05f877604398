cimport cython
from libc.stdint cimport int32_t, uint64_t
from libcpp.vector cimport vector

from .arithmetic cimport prefetch


cdef struct Slot:
    uint64_t key
    int32_t first    # -1 in an empty slot
    int32_t second


@cython.final
cdef class KeyMap:
    cdef vector[Slot] slots
    cdef int shift
    cdef size_t mask

    cdef void add(self, uint64_t key, int32_t value) noexcept nogil

    cdef inline size_t home(self, uint64_t key) noexcept nogil:
        return (key * 0x9E3779B97F4A7C15ULL) >> self.shift

    cdef inline void expect(self, uint64_t key) noexcept nogil:
        prefetch(&self.slots[self.home(key)])

    cdef inline Slot* find(self, uint64_t key) noexcept nogil:
        """The key's slot, or the empty one where it would go."""
        cdef size_t at = self.home(key)
        while self.slots[at].key != key and self.slots[at].first >= 0:
            at = (at + 1) & self.mask
        return &self.slots[at]
