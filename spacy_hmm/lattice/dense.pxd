from libc.stdint cimport int32_t, int64_t


# One sequence at a time, with nothing checked. Use one per thread: it reuses its buffers.
# Arrays are C-contiguous and shaped as in dense.pyi. Ctrl-C raises KeyboardInterrupt.
cdef extern from "spacy_hmm/lattice/dense.h" namespace "spacy_hmm" nogil:
    cdef cppclass DenseLattice:
        void set_transitions(const double* transitions, int64_t n_labels) except +
        double viterbi(const double* scores, int64_t length, int32_t* path) except +
        double log_partition(const double* scores, int64_t length) except +
        double forward_backward(const double* scores, int64_t length, double* marginals) except +
        # Adds the expected transitions of the forward_backward calls since the last call of
        # this or of set_transitions.
        void collect_transitions(double* counts) except +
