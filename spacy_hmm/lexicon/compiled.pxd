cimport cython


@cython.final
cdef class Edit:
    cdef Py_ssize_t cut     # how many letters come off the end of the folded form
    cdef str ending         # what takes their place
    cdef bint has_capital   # whether the lemma then begins with one
    cdef str pos, features
    cdef int paradigm_size  # twice the binary logarithm of how many entries have that lemma

    cdef str lemma(self, str form)


@cython.final
cdef class Lexicon:
    cdef readonly object source
    cdef object transducer, places  # its bytes, and the ducer.Map that reads them
    cdef bytes table                # a line for each set of edits, with a field for each edit
    cdef list tags                  # each distinct (part of speech, features)
    cdef dict parsed                # the lines that have been read, by their place
    cdef object __weakref__

    cdef list edits(self, str form)
    cdef list _parse(self, place)
