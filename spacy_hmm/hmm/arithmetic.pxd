from libc.stdint cimport int32_t, uint32_t


cdef extern from "spacy_hmm/hmm/arithmetic.h" namespace "spacy_hmm" nogil:
    size_t remainder_of(uint32_t state, size_t size)
    float kept_if(float value, bint condition)
    double quick_log(double x)
    int padded(int n)
    int32_t list_near_top(const float* row, int n, double share, int32_t* places)
    void weigh(
        const float* guess, const float* scale, float floor, const float* prior, int n,
        float* emission, float* rank,
    )
    void softmax_of_sum(const float** rows, int n_rows, float* out, int n)
