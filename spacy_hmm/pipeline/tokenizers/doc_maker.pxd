from ...core.hash_map cimport HashMap


cdef class DocMaker:
    cdef readonly object vocab
    cdef HashMap[size_t] lexemes  # by the word's hash
    cdef str witness  # a word whose lexeme moves if the Vocab is loaded anew, as they all then do

    cdef bint forget_if_reloaded(self) except -1
    cdef bint can_keep(self) except -1
    cdef const void* find(self, str word, bint can_keep) except? NULL
    cdef int keep(self, str word, const void* lexeme) except -1
