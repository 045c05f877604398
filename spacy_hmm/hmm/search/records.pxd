# The items of the arrays that estimate/tables.py builds.

from libc.stdint cimport int32_t, uint16_t


cdef packed struct Row:      # a sparse row, whose item for a state lies at start + state % size
    int32_t start
    uint16_t size

# P(state | context) = the state's cell in `row`, if any, + backoff * P(state | a simpler context)
cdef packed struct Context:
    float backoff
    Row row

cdef packed struct Cell:
    uint16_t state
    float probability

cdef packed struct Pair:     # two states in a row
    float transition
    float emission_backoff
    Context context

cdef packed struct Entry:    # a form with a state that it has had
    uint16_t state
    float emission
    Row histories
    Context context

cdef packed struct History:  # an entry with the state before it
    uint16_t before
    float emission
    Context context


cdef inline bint is_probability(float value) noexcept nogil:
    """Whether it lies within the bounds of PROBABILITY, in estimate/tables.py."""
    return (0 <= value) & (value <= 2)
