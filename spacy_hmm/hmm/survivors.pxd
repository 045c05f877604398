cimport cython

from .screen cimport Screen
from .words cimport WordScores


@cython.final
cdef class ScreenedWords(WordScores):
    cdef Screen screen
