"""Text to an array of units. units.py defines them; this adds a short cut for plain characters."""

from cpython.exc cimport PyErr_CheckSignals
from cpython.unicode cimport Py_UNICODE_ISLINEBREAK, Py_UNICODE_ISSPACE
from libc.stdlib cimport calloc

from functools import lru_cache

from . import units as rules

# A unit's description is one number: the hash of its folded text, above these FLAG_BITS bits.
cdef enum:
    KIND = 15  # the bits of its `Kind`
    ALONE = 16  # it is always a word by itself
    PLAIN = 32  # this character is a whole unit, unless the next attaches to it
    ATTACHES = 64
    FILLED = 128  # so that no description is 0
    FLAG_BITS = 8
    LONGEST_CACHED = 32

# Each character's description, which is worked out when the character is first met.
cdef int64_t* descriptions = <int64_t*>calloc(0x110000, sizeof(int64_t))
if descriptions == NULL:
    raise MemoryError
cdef object match_unit = rules.UNIT.match


def form_key(str form):
    # Python hashes only a string's bytes, which are the same for "no" and "潮".
    return hash((form, len(form))) >> FLAG_BITS


def _describe(str unit):
    form, kind, alone = rules.describe(unit)
    return form_key(form) << FLAG_BITS | FILLED | (ALONE if alone else 0) | kind


cdef object describe_cached = lru_cache(1 << 14)(_describe)


cdef inline int64_t describe_character(Py_UCS4 character) except? -1:
    cdef int64_t* description = descriptions + <int32_t>character
    if not description[0]:
        description[0] = (
            _describe(character)
            | (PLAIN if rules.is_plain(character) else 0)
            | (ATTACHES if rules.attaches(character) else 0)
        )
    return description[0]


cdef int scan(str text, bint syllables, vector[Unit]& units) except -1:
    """Append the units of a text, with two pads at its ends and at each line break.

    A plain character is a unit as it stands, and only the rest needs the rules' regular expression.
    A word is bound to start at the start of a line, after whitespace that no word may hold, and on
    both sides of a unit that stands alone.
    """
    cdef int32_t at = 0, end, length = len(text)
    cdef int64_t description
    cdef int8_t gap = NO_SPACE
    cdef int8_t widest_inner_gap = ONE_SPACE if syllables else NO_SPACE
    cdef bint after_word = True
    cdef Py_UCS4 character
    pad(units, 0)
    while at < length:
        character = text[at]
        if Py_UNICODE_ISSPACE(character):
            gap = ONE_SPACE if gap == NO_SPACE and character == " " else OTHER_SPACE
            if Py_UNICODE_ISLINEBREAK(character) and units.back().kind:
                pad(units, at)
                after_word = True
            at += 1
            continue
        description, end = describe_character(character), at + 1
        if not description & PLAIN or end < length and describe_character(text[end]) & ATTACHES:
            end = unit_end(text, at)
            unit = text[at:end]
            description = describe_cached(unit) if end - at <= LONGEST_CACHED else _describe(unit)
            PyErr_CheckSignals()
        units.push_back(Unit(
            description >> FLAG_BITS, at, end, description & KIND,
            STARTS if after_word or description & ALONE or gap > widest_inner_gap else FREE, gap,
        ))
        at, gap, after_word = end, NO_SPACE, description & ALONE
    pad(units, length)
    return 0


cdef int32_t unit_end(str text, int32_t start) except -1:
    """Most units here are ASCII words or numbers that an ideograph or a space plainly ends."""
    cdef int32_t end = start
    cdef Py_UCS4 character = 0
    while end < len(text):
        character = text[end]
        if not ("0" <= character <= "9" or "a" <= character <= "z" or "A" <= character <= "Z"):
            break
        end += 1
    if end > start and (character == " " or "\u4e00" <= character <= "\u9fff"):
        return end
    return match_unit(text, start).end()


cdef int pad(vector[Unit]& units, int32_t at) except -1:
    units.insert(units.end(), <size_t>N_PADS, Unit(0, at, at, 0, STARTS, OTHER_SPACE))
    return 0
