cimport cython

from .screen cimport Screen
from .word_scores cimport WordScores


@cython.final
cdef class ScreenedScores(WordScores):
    cdef Screen screen
