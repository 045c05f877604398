"""Finding listed names among words, however a tokenizer or a corpus has cut them.

A name is known by its characters without whitespace, so "St. Mary's" is found in two words, three
or five, and a Chinese name in any number. It must start and end where words do. Only a space
between two cased letters tells anything: "is a" is not "Isa".
"""

cimport cython
from cpython.unicode cimport Py_UNICODE_ISLOWER, Py_UNICODE_ISSPACE, Py_UNICODE_ISUPPER
from libc.stdint cimport int8_t, int32_t, uint8_t, uint64_t
from libcpp cimport bool as cpp_bool
from libcpp.vector cimport vector

from ..core.hash_map cimport HashMap
from ..core.spelling cimport fold_name, plain_name
from .keys cimport add_field

import numpy as np

LONGEST_NAME = 200  # characters

cdef enum:
    CUT = 127
    BITS_PER_PREFIX = 8
    LONGEST_ACRONYM = 4

NAME_CUT = CUT

cdef uint64_t BASE = 0x9E3779B97F4A7C15ULL


cdef struct Hash:  # of characters c[0..n): the sum of c[i] * BASE^(n - 1 - i), and BASE^n
    uint64_t value
    uint64_t scale

cdef struct Word:
    Hash written
    Hash folded  # without letter case
    uint8_t is_capitalised
    uint8_t starts_cased  # it starts with a cased letter, and is no clitic such as "n't"
    uint8_t ends_cased

cdef struct Entry:  # a name on a list
    uint64_t written
    int32_t list_id
    int32_t next  # the next entry with the same folded characters, or -1
    uint8_t n_spaces
    uint8_t is_acronym  # so it is found only as written: "WHO" is not "Who"

cdef struct Match:  # the fields of gazetteer.NameMatches
    int32_t start
    int32_t stop
    int32_t list_id
    int32_t as_listed
    int32_t capitals
    int32_t neighbours
    int32_t opens_sentence
    int32_t is_shared

cdef Py_ssize_t WORD_SIZE = sizeof(Word) // sizeof(uint64_t)


@cython.final
cdef class NameMatcher:
    cdef vector[Entry] entries
    cdef HashMap[int32_t] first_entry  # by the hash of the folded characters
    # A bit is set for each start of each name, as in a Bloom filter. A hash map of those would be
    # many times larger, and a bit that is set by chance costs only a look at one more word.
    cdef vector[cpp_bool] prefixes

    def __cinit__(self, lists):
        cdef str name, folded
        cdef Py_UCS4 letter
        cdef uint64_t key
        cdef int32_t list_id
        self.first_entry = HashMap[int32_t](-1, sum(map(len, lists)))
        n_prefixes = sum([sum(map(len, names)) for names in lists])
        self.prefixes.resize(1 << (BITS_PER_PREFIX * n_prefixes).bit_length())
        for list_id, names in enumerate(lists):
            for name in names:
                name = plain_name(name)
                folded, key = fold_name(name), 0
                for letter in folded:
                    if not Py_UNICODE_ISSPACE(letter):
                        key = key * BASE + <uint64_t>letter
                        self.prefixes[self.bit_of(key)] = True
                self.entries.push_back(Entry(
                    hash_of(name).value, list_id, self.first_entry.get(key),
                    min(name.count(" "), 255), len(name) <= LONGEST_ACRONYM and name.isupper(),
                ))
                self.first_entry.set(key, self.entries.size() - 1)

    cdef inline size_t bit_of(self, uint64_t key) noexcept nogil:
        return add_field(0, key) & (self.prefixes.size() - 1)

    def find(
        self, const uint64_t[:, ::1] hashed not None, const uint8_t[::1] spaces not None,
        const int8_t[::1] boundaries not None,
    ):
        cdef int32_t start, stop, covered = 0, n_words = hashed.shape[0]
        if (hashed.shape[1], len(spaces), len(boundaries)) != (WORD_SIZE, n_words, n_words + 1):
            raise ValueError("The words, spaces and boundaries do not fit together.")
        cdef const Word* words = <const Word*>&hashed[0, 0]
        cdef vector[Match] matches, longest
        cdef const Word* word
        cdef uint64_t written, folded
        cdef Match match
        cdef int gaps
        # From each word, a span grows for as long as it may be the start of a name. The longest
        # name met on the way is kept, unless it ends within the one that was kept before it.
        with nogil:
            for start in range(n_words):
                written, folded, gaps = 0, 0, 0
                longest.clear()
                for stop in range(start + 1, n_words + 1):
                    word = &words[stop - 1]
                    written = written * word.written.scale + word.written.value
                    folded = folded * word.folded.scale + word.folded.value
                    if word.folded.scale == 1 or not self.prefixes[self.bit_of(folded)]:
                        break
                    self.look_up(start, stop, folded, written, gaps, longest)
                    if stop == n_words or boundaries[stop] > 0:
                        break
                    if spaces[stop - 1] and word.ends_cased and words[stop].starts_cased:
                        gaps += 1
                if longest.empty() or longest[0].stop <= covered:
                    continue
                stop = covered = longest[0].stop
                for match in longest:
                    match.capitals = words[start].is_capitalised
                    match.capitals += 2 * words[stop - 1].is_capitalised
                    if start and not (opens(boundaries[start]) or opens(boundaries[start - 1])):
                        match.neighbours = words[start - 1].is_capitalised
                    if stop < n_words and not opens(boundaries[stop]):
                        match.neighbours += 2 * words[stop].is_capitalised
                    match.opens_sentence = opens(boundaries[start])
                    match.is_shared = longest.size() > 1
                    matches.push_back(match)
        if matches.empty():
            return np.empty((0, 8), np.int32)
        return np.array(<int32_t[: matches.size(), :8]> <int32_t*>matches.data())

    cdef inline int look_up(
        self, int32_t start, int32_t stop, uint64_t folded, uint64_t written, int gaps,
        vector[Match]& found,
    ) except -1 nogil:
        """If the span is a name, put a match for each of its lists in the place of `found`.

        `gaps` counts the span's spaces between cased letters. The name must have as many.
        """
        cdef int32_t at = self.first_entry.get(folded)
        cdef Entry entry
        while at >= 0:
            entry = self.entries[at]
            at = entry.next
            if gaps > entry.n_spaces or (entry.is_acronym and written != entry.written):
                continue
            if not found.empty() and found[0].stop < stop:
                found.clear()
            if found.empty() or found.back().list_id != entry.list_id:  # a list's are together
                found.push_back(Match(start, stop, entry.list_id, 0, 0, 0, 0, 0))
            if written == entry.written:
                found[found.size() - 1].as_listed = True
        return 0


cdef inline bint opens(int8_t boundary) noexcept nogil:
    """Whether a sentence starts at the boundary."""
    return 0 < boundary < CUT


cdef inline Hash hash_of(str text) noexcept:
    cdef Hash result = Hash(0, 1)
    cdef Py_UCS4 letter
    for letter in text:
        if not Py_UNICODE_ISSPACE(letter):
            result = Hash(result.value * BASE + <uint64_t>letter, result.scale * BASE)
    return result


cdef inline bint is_cased(Py_UCS4 letter) noexcept:
    return Py_UNICODE_ISLOWER(letter) or Py_UNICODE_ISUPPER(letter)


def hash_words(list spellings):
    cdef uint64_t[:, ::1] hashed = np.zeros((len(spellings), WORD_SIZE), np.uint64)
    for at in range(hashed.shape[0]):
        (<Word*>&hashed[at, 0])[0] = read_word(spellings[at])
    return hashed.base


cdef Word read_word(str spelling) except *:
    cdef str text = plain_name(spelling[: LONGEST_NAME + 1]) or " "
    cdef Py_ssize_t size = len(text)
    return Word(
        hash_of(text), hash_of(fold_name(text)), Py_UNICODE_ISUPPER(text[0]),
        is_cased(text[0]) and not (size > 1 and text[1] == "'"), is_cased(text[size - 1]),
    )
