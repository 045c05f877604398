# The items of the arrays that tables.py builds.

from libc.stdint cimport int32_t, uint16_t


cdef packed struct Row:
    int32_t start
    uint16_t size

cdef packed struct Context:
    float backoff
    Row row

cdef packed struct Cell:
    uint16_t column
    float probability

cdef packed struct Pair:
    float transition
    float emission_backoff
    Context context

cdef packed struct Entry:
    uint16_t state
    float emission
    Row histories
    Context context

cdef packed struct History:
    uint16_t column
    float emission
    Context context
