cdef extern from "spacy_hmm/core/buffer.h" namespace "spacy_hmm" nogil:
    cdef cppclass Buffer[T]:
        T& operator[](size_t index)
        T* data()
        size_t size()
        void resize(size_t size) except +
