cimport cython
from libcpp cimport bool as cpp_bool
from libcpp.vector cimport vector


@cython.final
cdef class Spelling:
    cdef readonly dict letters
    cdef readonly bint composes, dotless
    cdef readonly str own, script
    cdef readonly frozenset distinct
    cdef dict _by_code, _in_script
    cdef vector[cpp_bool] _is_listed, _is_own  # by code point
    cdef object _script_pattern

    cdef str respelt(self, str word)
    cdef str _composed(self, str word)
    cpdef bint is_distinct(self, str word) except -1
    cdef str _replaced(self, str word)
    cpdef str lower(self, str word)
    cpdef str upper(self, str word)
    cpdef str written_like(self, str lemma, str word, str letters=*)
