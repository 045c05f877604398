cdef extern from "spacy_hmm/core/prefetch.h" namespace "spacy_hmm" nogil:
    void prefetch(const void* address)
