cimport cython
from libc.stdint cimport int8_t, int64_t, uint8_t, uint64_t
from libcpp.vector cimport vector


@cython.final
cdef class Batch:
    cdef readonly list docs
    cdef readonly object token_indices
    cdef readonly Py_ssize_t n_tokens
    cdef readonly bint verbatim, has_entities
    cdef readonly object spelling
    cdef bint _parts_lines
    cdef object _strings  # the Docs' StringStore, if they share one
    cdef bytearray _key_bytes, _boundary_bytes
    cdef uint64_t* _keys
    cdef int8_t* _boundaries
    cdef vector[uint8_t] _spacing
    cdef vector[int64_t] _offsets
    cdef vector[int64_t] _started_early  # the words whose sentence starts at whitespace before them

    cdef Py_ssize_t _read(self, doc, Py_ssize_t room, uint8_t* flags) except -1
    cdef int _check_unchanged(self) except -1
    cdef Py_ssize_t _doc_of(self, Py_ssize_t word) except -1

    cdef inline const uint8_t* _spacing_data(self) noexcept:
        if self.verbatim:
            return NULL
        return self._spacing.data()


cdef void* data_of(array, Py_ssize_t n_bytes) except? NULL
