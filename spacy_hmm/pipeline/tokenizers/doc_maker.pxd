from ...core.hash_map cimport HashMap
from ...docio.tokens cimport LexemeC


cdef class DocMaker:
    cdef readonly object vocab
    cdef HashMap[size_t] lexemes  # by a hash of the word
    cdef str witness  # a word whose lexeme moves if the Vocab is loaded anew, as they all then do

    cdef bint forget_if_reloaded(self) except -1
    cdef bint can_keep(self) except -1
    cdef const LexemeC* find(self, str word, bint can_keep) except? NULL
