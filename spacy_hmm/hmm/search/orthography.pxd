cimport cython
from libc.stdint cimport int32_t

from ..guess.known_forms cimport KnownForms
from .boundary_model cimport BoundaryModel
from .text cimport Text


@cython.final
cdef class Orthography:
    cdef KnownForms forms
    cdef const float[::1] capital_evidence
    cdef int32_t quote, apostrophe, emoticon  # forms, or -1
    cdef BoundaryModel boundary_model

    cdef int read(self, Text* text) except -1
    cdef int _side_quotes(self, Text* text, Py_ssize_t start, Py_ssize_t stop) except -1
    cdef int _uncase_headlines(self, Text* text, Py_ssize_t start, Py_ssize_t stop) except -1
    cdef bint _is_headline(self, Text* text, Py_ssize_t start, Py_ssize_t stop) noexcept
    cdef int _uncase(self, Text* text, Py_ssize_t start, Py_ssize_t stop) except -1
