from libc.stdint cimport uint64_t


cdef extern from "spacy_hmm/core/hash_map.h" namespace "spacy_hmm" nogil:
    cdef cppclass HashMap[Value]:
        HashMap() except +  # in which an absent key gives 0
        HashMap(Value absent, size_t capacity) except +
        Value get(uint64_t key)
        void set(uint64_t key, Value value) except +
        void prefetch(uint64_t key)
