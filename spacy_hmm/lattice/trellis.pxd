cimport cython
from libc.stdint cimport int8_t, int32_t, uint8_t
from libcpp.vector cimport vector

cdef extern from "spacy_hmm/lattice/unfilled.h" namespace "spacy_hmm" nogil:
    cdef cppclass Unfilled[T]:
        pass

cdef enum:
    MAX_ITEMS = 1 << 26
    WORK_BETWEEN_CHECKS = 1 << 21


cdef struct Pruning:
    double beam          # INFINITY when off
    int32_t max_states   # INT32_MAX when off


cdef struct Candidate:
    int32_t label
    float rank           # the log score of the label before its neighbours are seen
    int32_t entry        # `entry` and `values` are the model's own notes
    float values[3]


cdef struct Candidates:
    const Candidate* items
    Py_ssize_t n


cdef struct Node:
    double score         # of the best path that ends here, less the token's best
    int32_t label        # n_labels at a sentence boundary
    int32_t before       # the label before it on that path
    int32_t candidate    # its place in the token's list, or -1 at a sentence boundary
    int32_t entry        # that candidate's, or 0
    int32_t back


cdef struct Step:        # an arc that is yet to be scored
    int32_t source       # a node
    int32_t target       # a place in the token's list


cdef struct Arc:
    double score
    int32_t source
    int32_t target


cdef struct Stage:       # one token's nodes, or one boundary node, and the arcs into them
    int32_t token        # -1 at a sentence boundary
    int32_t nodes_end
    int32_t arcs_end


cdef class Trellis


cdef class Scores:
    cdef readonly Py_ssize_t n_tokens
    cdef readonly int32_t n_labels
    cdef readonly int order

    # [label, next], with the sentence boundary last. A candidate's rank plus its affinity with the
    # label before is the estimate of that arc. It is -inf exactly where the arc is impossible.
    cdef const float* affinity

    # Laid out alike, or NULL. Where it is 0, nothing after `next` depends on `label`, so a
    # second-order search can merge those nodes and stay exact.
    cdef const uint8_t* memorable

    # Token i's likely labels among those allowed (all, if NULL): in `out`, or in the model's memory
    # until the next call. `out` has room for n_labels, and `scratch` for scratch_size(n_labels).
    cdef Candidates candidates(
        self, Py_ssize_t i, const uint8_t* allowed, Pruning pruning, Candidate* out, float* scratch
    ) noexcept nogil

    # Replace each step's estimate in `scores` by its log score.
    cdef void refine(
        self, const Step* steps, Py_ssize_t n_steps, const Node* nodes, const Candidate* targets,
        double* scores,
    ) noexcept nogil

    # The log score of ending the sentence at `node`.
    cdef double end(self, const Node* node) noexcept nogil

    # The scores in which to seek the best path over tokens [start, stop): by default, these. A
    # model may give fewer candidates, and set the trellis's boundaries within from 0 to -1, each by
    # the time that it gives those of the token before.
    cdef Scores screened(self, Trellis trellis, Py_ssize_t start, Py_ssize_t stop, Pruning pruning)


cdef struct Rival:       # the best way found so far into a node that may not live
    double score
    int32_t back
    int32_t candidate    # -1 until an arc reaches it


cdef struct Widths:      # in nats behind the best
    double arc
    double node
    double history       # behind the best node with the same label
    double ending        # for a node to try ending the sentence


@cython.final
cdef class Trellis:
    cdef Scores scores
    cdef int8_t* boundaries
    cdef const int32_t* masks
    cdef const uint8_t* allowed
    cdef object stop
    cdef const uint8_t* memorable
    cdef bint keeps_arcs
    cdef Py_ssize_t work
    cdef int32_t n_nodes
    cdef int32_t leader
    cdef double top                # the best score among the token's Rivals
    cdef vector[Node, Unfilled[Node]] nodes
    cdef vector[Arc] arcs
    cdef vector[Stage] stages
    cdef vector[Candidate, Unfilled[Candidate]] targets
    cdef int32_t n_sources
    cdef vector[Rival] rivals
    cdef vector[int32_t] touched
    cdef vector[Step, Unfilled[Step]] steps
    cdef vector[double] step_scores
    cdef vector[double] best_of
    cdef vector[float] scratch

    cdef int search(self, Py_ssize_t start, Py_ssize_t stop, Pruning pruning) except -1 nogil
    cdef int _check_signals(self) except -1 nogil
    cdef Py_ssize_t _grow(self, Py_ssize_t start, Py_ssize_t stop, Pruning pruning) except -1 nogil
    cdef int _close(self, int32_t first, const Widths& widths) except -1 nogil
    cdef inline int _add_token(
        self, Py_ssize_t i, Py_ssize_t first, Pruning pruning, const Widths& widths,
        int32_t max_nodes,
    ) except -1 nogil
    cdef int _advance(
        self, Py_ssize_t first, const Candidate* targets, Py_ssize_t n, const Widths& widths,
        int32_t max_nodes,
    ) except -1 nogil
    cdef inline int _follow(self, const Candidate* target) except -1 nogil
    cdef Py_ssize_t _propose(
        self, Py_ssize_t* first, const Candidate* targets, Py_ssize_t n_targets, double least
    ) noexcept nogil
    cdef Py_ssize_t _compete(
        self, Py_ssize_t n_steps, const Candidate* targets, Py_ssize_t stride, Py_ssize_t n_touched
    ) noexcept nogil
    cdef Py_ssize_t _settle(
        self, Py_ssize_t n_touched, const Candidate* targets, const Widths& widths
    ) noexcept nogil
    cdef int _record(self, Py_ssize_t n_steps) except -1 nogil
    cdef int _drop_all_but(self, int32_t n_kept, int32_t n_touched) except -1 nogil
    cdef inline int _make_room(self, Py_ssize_t n_rivals) except -1 nogil
    cdef int _enlarge(self, Py_ssize_t n_rivals) except -1 nogil
    cdef int _finish_stage(self, Py_ssize_t token, size_t first_arc) except -1 nogil

    cdef inline int spend(self, Py_ssize_t work) except -1 nogil:
        """Now and then, let Ctrl-C through."""
        self.work += work
        return self._check_signals() if self.work > WORK_BETWEEN_CHECKS else 0

    cdef inline const uint8_t* allowed_at(self, Py_ssize_t i) noexcept nogil:
        if self.masks == NULL or self.masks[i] < 0:
            return NULL
        return self.allowed + <Py_ssize_t>self.masks[i] * self.scores.n_labels


cdef inline Py_ssize_t scratch_size(int32_t n_labels) noexcept nogil:
    return 4 * (n_labels + 8)


cdef inline int check_size(size_t n_items, const char* what) except -1 nogil:
    return 0 if n_items <= MAX_ITEMS else refuse(what)


cdef int refuse(const char* what) except -1 nogil
cdef int32_t keep_best(Candidate* candidates, int32_t n, Pruning pruning) noexcept nogil
