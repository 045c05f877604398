cimport cython
from libc.stdint cimport int32_t, uint32_t
from libcpp.utility cimport pair
from libcpp.vector cimport vector

from ...core.hash_map cimport HashMap

ctypedef pair[int32_t, int32_t] IntPair

cdef enum:
    MAX_FEATURES = 48
    MAX_LISTED_FEATURES = 28  # of those, from a lexicon


@cython.final
cdef class KnownForms:
    cdef readonly bint folds_case
    cdef const uint32_t[::1] letters
    cdef const int32_t[::1] starts
    cdef HashMap[IntPair] by_stem    # a stem, to the ending and usual state of two forms with it
    cdef HashMap[IntPair] by_ending  # a form, read backwards, to its usual state and its number
    cdef object lexicon_features     # or None
    cdef vector[uint32_t] listed     # each form's features from the lexicon, after their number
    cdef vector[size_t] listed_starts

    cdef int32_t find(self, const uint32_t* form, Py_ssize_t n) noexcept nogil
    cdef void prefetch(self, const uint32_t* word, Py_ssize_t n) noexcept nogil
    cdef int features(self, const uint32_t* word, Py_ssize_t n, uint32_t* out) noexcept nogil
    cdef int append_listed(self, const uint32_t* word, Py_ssize_t n, vector[uint32_t]& out) except -1
    cdef int copy_listed(self, int32_t form, const uint32_t* appended, uint32_t* out) noexcept nogil

    cdef inline const uint32_t* letters_of(self, Py_ssize_t form) noexcept nogil:
        """They end where those of the next form begin."""
        return &self.letters[self.starts[form]]
