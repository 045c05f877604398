cimport cython
from libc.stdint cimport int8_t, int32_t, uint8_t
from libcpp.vector cimport vector


cdef struct Pruning:
    double beam          # INFINITY when off
    int32_t max_states   # INT32_MAX when off


cdef struct Candidate:
    int32_t label
    float rank           # higher is likelier, before the neighbours are seen
    int32_t entry        # `entry` and `values` are the model's own notes
    float values[3]


cdef struct Node:
    double score         # of the best path that ends here, less the column's best
    int32_t label        # n_labels at a sentence boundary
    int32_t before       # the previous label, on a second-order lattice
    int32_t candidate    # -1 at a sentence boundary
    int32_t back


cdef struct Column:
    int32_t boundary     # the boundary node before this token, or -1
    int32_t first_node
    int32_t last_node
    int32_t first_candidate
    int32_t last_candidate


cdef struct Arc:
    double score
    int32_t source
    int32_t target


cdef class Scores:
    cdef readonly Py_ssize_t n_tokens
    cdef readonly int32_t n_labels
    cdef readonly int order

    # Write token i's likely labels among those allowed (all, if NULL), and return how many.
    # `out` has room for n_labels, and `scratch` for 4 * (n_labels + 1).
    cdef int32_t candidates(
        self, Py_ssize_t i, const uint8_t* allowed, Pruning pruning, Candidate* out, float* scratch
    ) noexcept nogil

    # out[k * n_targets + j] = log score of going from nodes[k] to targets[j] at token i.
    # The nodes share `source`, their candidate at token i - 1, which is NULL at a boundary.
    cdef void arcs(
        self, Py_ssize_t i, const Candidate* source, const Node* nodes, int32_t n_nodes,
        const Candidate* targets, int32_t n_targets, double* out
    ) noexcept nogil

    # The log score of ending the sentence at `node`, whose candidate is `source`.
    cdef double end(self, const Candidate* source, const Node* node) noexcept nogil


@cython.final
cdef class Trellis:
    cdef Scores scores
    cdef const int8_t* boundaries
    cdef const int32_t* masks
    cdef const uint8_t* allowed
    cdef object stop
    cdef Py_ssize_t work
    cdef Py_ssize_t start
    cdef vector[Node] nodes
    cdef vector[Candidate] candidates
    cdef vector[Column] columns
    cdef vector[Arc] arcs
    cdef vector[Candidate] offered
    cdef vector[Node] fresh
    cdef vector[double] weights
    cdef vector[float] scratch
    cdef vector[int32_t] targets
    cdef vector[int32_t] group_of

    cdef int search(self, Py_ssize_t start, Py_ssize_t stop, Pruning pruning) except -1 nogil
    cdef int list_arcs(self, Py_ssize_t column) except -1 nogil
    cdef int spend(self, Py_ssize_t work) except -1 nogil
    cdef Py_ssize_t _grow(self, Py_ssize_t start, Py_ssize_t stop, Pruning pruning) except -1 nogil
    cdef int32_t _close(self, int32_t first, double floor) except -2 nogil
    cdef int32_t _advance(
        self, Py_ssize_t i, int32_t first, Pruning offer, Pruning pruning
    ) except -1 nogil
    cdef int32_t _weigh(
        self, Py_ssize_t i, int32_t first, int32_t last, const Candidate* targets, int32_t n_targets
    ) except -1 nogil


cdef int32_t keep_best(Candidate* candidates, int32_t n, Pruning pruning) noexcept nogil
