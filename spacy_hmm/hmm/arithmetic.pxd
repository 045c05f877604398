from libc.stdint cimport uint32_t


cdef extern from "spacy_hmm/hmm/arithmetic.h" namespace "spacy_hmm" nogil:
    void prefetch(const void* address)
    uint32_t remainder_of(uint32_t column, uint32_t size)
    double quick_log(double x)
    float row_max(const float* row, int n)
    void softmax_of_sum(const float** rows, int n_rows, float* out, int n)
