from ..guess.known_forms cimport KnownForms
from .boundary_model cimport BoundaryModel
from .text cimport Text


cdef int weigh_gaps(
    BoundaryModel model, Text* text, KnownForms forms, const float* capital_evidence,
    Py_ssize_t start, Py_ssize_t stop, bint is_punctuated,
) except -1
