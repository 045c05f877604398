from libc.stdint cimport int32_t, uint32_t


cdef extern from "spacy_hmm/hmm/arithmetic.h" namespace "spacy_hmm" nogil:
    enum:
        LONGEST_ROW
    const float NEVER
    size_t remainder_of(uint32_t state, size_t size)
    float kept_if(float value, bint condition)
    double quick_log(double x)
    int padded(int n)
    int foldable(int n)
    float row_sum(const float* row, int n)
    float highest(const float* row, int n)
    int32_t list_at_least(const float* row, int n, float least, int32_t* places)
    float cutoff(const float* row, int n, float beam, int most)
    int32_t list_best(const float* row, int n, float beam, int most, int32_t* places)
    void weigh(
        const float* guess, const float* scale, float floor, const float* prior, int n,
        float* emission, float* rank,
    )
    void add_rows(const float** rows, int n_rows, float* out, int n)
    void softmax(float* row, int n)
