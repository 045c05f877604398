from libc.stdint cimport uint64_t
from libcpp.vector cimport vector

from ..core.hash_map cimport HashMap


cdef struct Feature:
    Py_ssize_t candidate
    uint64_t key
    double value


cdef class Ranking:
    cdef object lexicon
    cdef HashMap[char]* known
    cdef str word, folded, tag, pos
    cdef list analyses, lemmas
    cdef bint has_listed_part
    cdef vector[Feature] features

    cdef rank_lemmas(self, dict shares)
    cdef _add_analyses(self, str head, list analyses, uint64_t kind)
    cdef _add_last_part(self)
    cdef bint _is_lemma(self, str lemma) except -1
    cdef Py_ssize_t _number(self, str lemma) except -1
    cdef _add(self, Py_ssize_t candidate, uint64_t key, double value=*)
    cdef dict candidates(self)
    cdef str best(self, HashMap[float]& weights)
    cdef rank_casings(self, str lemma, list spellings, int shape, int usual)


cdef Ranking rank(
    lexicon, HashMap[char]* known, str word, str folded, str tag, str pos, list analyses
)
