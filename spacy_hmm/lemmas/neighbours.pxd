cimport cython
from libc.stdint cimport uint64_t
from libcpp.vector cimport vector

from ..core.hash_map cimport HashMap

cdef enum:
    WINDOW = 6  # how many of the following words are read
    EDGE = 1    # the tag of punctuation, and of what lies outside a text


cdef struct Neighbour:  # its keys, from `Homograph.word_key` and `Homograph.tag_key`
    uint64_t word, tag


@cython.final
cdef class Homograph:
    cdef object model  # which owns the weights
    cdef HashMap[float]* weights
    cdef list lemmas
    cdef uint64_t word, state

    cdef uint64_t word_key(self, str written) except 0
    cdef uint64_t tag_key(self, tuple state) except 0
    cdef str choose(self, uint64_t before, const vector[Neighbour]& after)


cdef Homograph homograph(model, HashMap[float]* weights, str word, tuple state, list lemmas)
