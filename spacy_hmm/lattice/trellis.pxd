cimport cython
from libc.stdint cimport int8_t, int32_t, uint8_t
from libcpp.vector cimport vector

from ..core.buffer cimport Buffer

cdef enum:
    MAX_ITEMS = 1 << 26  # nodes or arcs in one search
    WORK_BETWEEN_CHECKS = 1 << 21


cdef struct Pruning:
    double beam          # how many nats a path may fall behind the best. INFINITY when off
    int32_t max_states   # the most candidates, and nodes, that a token keeps. INT32_MAX when off


cdef struct Candidate:   # a label that a token may take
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
    int32_t back         # the node before it on that path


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

    # [label, next], with the sentence boundary last. Added to a candidate's rank, it estimates the
    # score of an arc, so that hopeless arcs are never scored. It is -inf just for impossible ones.
    cdef const float* arc_estimate

    # [label, next] as well, or NULL for all true. Where it is false, nothing after `next` depends
    # on `label`, so a second-order search can merge those nodes and stay exact.
    cdef const uint8_t* has_trigram_context

    # For each of the Lattice's boundaries, what is added to the score of a path that starts a
    # sentence there. NULL if it is 0 throughout.
    cdef const float* boundary_bias

    # How many nats further behind than other nodes such a path may fall. It has paid for the
    # boundary, while those that go on have yet to pay for that, which after a stop costs much.
    cdef float boundary_slack

    # With n arcs to choose from, their beam is multiplied by 1 - crowding * log(n).
    cdef float crowding

    # How many floats `candidates` needs in `scratch`, beyond scratch_size(n_labels).
    cdef Py_ssize_t more_scratch

    # Return token i's likely labels among those allowed (all, if NULL). They lie in `out`, or in the
    # model's own memory until the next call. `out` has room for n_labels items, and `scratch` for
    # scratch_size(n_labels).
    cdef Candidates candidates(
        self, Py_ssize_t i, const uint8_t* allowed, Pruning pruning, Candidate* out, float* scratch
    ) noexcept nogil

    # Replace each step's estimate in `scores` by its log score.
    cdef void score_steps(
        self, const Step* steps, Py_ssize_t n_steps, const Node* nodes, const Candidate* targets,
        double* scores,
    ) noexcept nogil

    # The log score of ending the sentence at `node`.
    cdef double end(self, const Node* node) noexcept nogil

    # Give the trellis fewer candidates and open boundaries from `start` on, if the model can tell
    # which are unlikely. Return the known boundary up to which that holds.
    cdef Py_ssize_t narrow(
        self, Trellis trellis, Py_ssize_t start, Py_ssize_t stop, Pruning pruning
    ) except -1

    # Write the best path as `Trellis.trace` does. A model may override it to search another way.
    cdef int best_path(
        self, Trellis trellis, Py_ssize_t start, Py_ssize_t stop, Pruning pruning, int32_t* path,
        int8_t* starts,
    ) except -1

    cdef inline float bias_at(self, Py_ssize_t i) noexcept nogil:
        if self.boundary_bias == NULL:
            return 0
        return self.boundary_bias[i]


cdef struct PendingNode:  # the best way found so far into a node that may not live
    double score
    int32_t back
    int32_t candidate    # -1 until an arc reaches it


cdef struct Beams:       # how many nats each may fall behind the best
    double arc
    double node
    double history       # behind the best node with the same label
    double ending        # for a node to try ending the sentence


@cython.final
cdef class Trellis:
    cdef Scores scores
    cdef const int8_t* boundaries      # these three are as in Lattice
    cdef const int32_t* masks
    cdef const uint8_t* allowed
    cdef vector[int8_t] own_boundaries  # a copy, if `Scores.narrow` rules some out
    cdef object stop                   # an Event that abandons the search, or None
    cdef Py_ssize_t work               # since Ctrl-C was last let through
    cdef const uint8_t* has_trigram_context

    # The graph so far.
    cdef vector[Node] nodes
    cdef int32_t n_nodes
    cdef int32_t leader                # the last token's best node
    cdef int32_t n_sources             # how many candidates that token had
    cdef bint keeps_arcs
    cdef bint scores_lone_arcs         # those that every path takes, which matter only to log Z
    cdef vector[Arc] arcs
    cdef vector[Stage] stages
    cdef const int32_t* kept_path      # with `keeps_arcs`: labels never to prune, or NULL
    cdef vector[uint8_t] on_path       # whether each node is reached by those labels
    cdef bint was_narrowed             # whether keeping them cost some token its other labels

    # The token that is being added.
    cdef Buffer[Candidate] targets
    cdef Buffer[Step] steps
    cdef Buffer[double] step_scores
    cdef vector[PendingNode] pending   # by (the previous candidate, the candidate)
    cdef vector[int32_t] touched       # the places in `pending` that an arc has reached
    cdef Buffer[double] best_of        # the best pending score of each candidate
    cdef double top                    # the best of those
    cdef Buffer[float] scratch

    cdef int trace(
        self, Py_ssize_t start, Py_ssize_t stop, Pruning pruning, int32_t* path, int8_t* starts
    ) except -1 nogil
    cdef int search(self, Py_ssize_t start, Py_ssize_t stop, Pruning pruning) except -1 nogil
    cdef int _check_signals(self) except -1 nogil
    cdef Py_ssize_t _grow(self, Py_ssize_t start, Py_ssize_t stop, Pruning pruning) except -1 nogil
    cdef int _close(self, int32_t first, double bias, const Beams& beams) except -1 nogil
    cdef inline int _add_token(
        self, Py_ssize_t i, Py_ssize_t first, Pruning pruning, const Beams& beams,
        int32_t max_nodes,
    ) except -1 nogil
    cdef int _add_keeping_path(
        self, Py_ssize_t i, Py_ssize_t first, Pruning pruning, const Beams& beams
    ) except -1 nogil
    cdef int _mark_path(self, Py_ssize_t i, size_t first_stage) except -1 nogil
    cdef int _advance(
        self, Py_ssize_t first, const Candidate* targets, Py_ssize_t n, const Beams& beams,
        int32_t max_nodes,
    ) except -1 nogil
    cdef inline int _follow(self, Py_ssize_t i, const Candidate* target) except -1 nogil
    cdef Py_ssize_t _list_steps(
        self, Py_ssize_t* first, const Candidate* targets, Py_ssize_t n_targets, double least
    ) noexcept nogil
    cdef Py_ssize_t _relax(
        self, Py_ssize_t n_steps, const Candidate* targets, Py_ssize_t stride, Py_ssize_t n_touched
    ) noexcept nogil
    cdef Py_ssize_t _keep_nodes(
        self, Py_ssize_t n_touched, const Candidate* targets, const Beams& beams
    ) noexcept nogil
    cdef int _record(self, Py_ssize_t n_steps) except -1 nogil
    cdef int _drop_all_but(self, int32_t n_kept, int32_t n_touched) except -1 nogil
    cdef inline int _make_room(self, Py_ssize_t n_pending) except -1 nogil
    cdef int _enlarge(self, Py_ssize_t n_pending) except -1 nogil
    cdef int _finish_stage(self, Py_ssize_t token, size_t first_arc) except -1 nogil

    cdef inline int spend(self, Py_ssize_t work) except -1 nogil:
        """Now and then, let Ctrl-C through."""
        self.work += work
        return self._check_signals() if self.work > WORK_BETWEEN_CHECKS else 0

    cdef inline Py_ssize_t next_boundary(self, Py_ssize_t i) noexcept nogil:
        """The first known sentence boundary after token i."""
        i += 1
        while self.boundaries[i] <= 0:
            i += 1
        return i

    cdef inline const uint8_t* allowed_at(self, Py_ssize_t i) noexcept nogil:
        """A flag for each label that token i may take, or NULL if it may take any."""
        if self.masks == NULL or self.masks[i] < 0:
            return NULL
        return self.allowed + <Py_ssize_t>self.masks[i] * self.scores.n_labels


cdef inline Py_ssize_t scratch_size(int32_t n_labels) noexcept nogil:
    return 4 * (n_labels + 8)


cdef inline int check_size(size_t n_items, const char* what) except -1 nogil:
    return 0 if n_items <= MAX_ITEMS else refuse(what)


cdef int refuse(const char* what) except -1 nogil
cdef Pruning pruning_of(beam, max_states) except *
cdef int32_t keep_best(Candidate* candidates, int32_t n, Pruning pruning) noexcept nogil
