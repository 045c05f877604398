from libc.stdint cimport int8_t, int32_t, int64_t, uint8_t
from libcpp.vector cimport vector


cdef enum:
    JOINED = 0
    STARTS = 1
    FREE = 2
    N_PADS = 2  # empty units at the ends of a line, so that no window sees into the next

cdef enum:
    NO_SPACE, ONE_SPACE, OTHER_SPACE


cdef struct Unit:
    int64_t form     # the hash of its folded text
    int32_t start
    int32_t end      # equal to `start` for the pads at the ends of a line
    uint8_t kind     # 0 for a pad
    int8_t boundary  # what is fixed about a word starting here: JOINED, STARTS or FREE
    int8_t gap       # the whitespace before it: NO_SPACE, ONE_SPACE or OTHER_SPACE


cdef int scan(str text, bint syllables, vector[Unit]& units) except -1
