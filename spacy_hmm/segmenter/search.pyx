"""Finding words: units are scored from the model's tables, and searched by Viterbi."""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int16_t, int32_t, int64_t, uint64_t
from libc.string cimport memset
from libcpp.algorithm cimport max_element, stable_sort
from libcpp.vector cimport vector

from ..core.hash_map cimport HashMap
from ..core.prefetch cimport prefetch
from .scanner cimport FREE, JOINED, N_PADS, OTHER_SPACE, STARTS, Unit, scan
from .word_list cimport WordList

import numpy as np

from . import model as constants
from .scanner import form_key

MAX_WORD_CHARACTERS = 100
MAX_TEXT_CHARACTERS = 5_000_000

cdef enum:
    N_LABELS = 16
    FIRST_BIT = 8  # of a label: the boundary that the next label no longer holds
    MAX_TABLES = 24
    SMALL_MAP = 8192
    BLOCK = 32
    STRETCH = 2048
    LOOKAHEAD = 128
    PREFIX = 1  # a run of units that begins a user word
    WORD = 2
    UNITS_WORTH_A_THREAD = 200  # on less, threads would spend their time passing the GIL around

cdef int KIND_BITS = constants.KIND_BITS, CODE_BITS = constants.CODE_BITS


cdef struct UserMatch:
    int32_t first
    int32_t stop
    int32_t agreement  # how many of its two ends the model finds by itself


@cython.final
cdef class UserWords:
    cdef readonly dict entries
    cdef HashMap[int32_t] prefixes  # the hash of a run of units, to PREFIX or WORD

    def __cinit__(self):
        self.entries = {}

    @staticmethod
    def check(str word not None):
        if not 0 < len(word) <= MAX_WORD_CHARACTERS or word != " ".join(word.split()):
            raise ValueError(
                f"A word must have 1 to {MAX_WORD_CHARACTERS} characters, and no whitespace but "
                f"single spaces inside it, unlike {word[:MAX_WORD_CHARACTERS]!r}."
            )

    def update(self, entries):
        for word, wanted in entries:
            self.set(word, wanted)

    cdef set(self, str word, bint wanted):
        cdef vector[Unit] units
        UserWords.check(word)
        scan(word, True, units)
        cdef int64_t key = units[N_PADS].form
        for at in range(N_PADS + 1, units.size() - N_PADS):
            self.prefixes.set(key, max(PREFIX, self.prefixes.get(key)))
            key = add_unit(key, units[at])
        self.prefixes.set(key, WORD if wanted else PREFIX)
        self.entries.pop(word, None)
        self.entries[word] = wanted

    cdef vector[UserMatch] find(self, const vector[Unit]& units) except *:
        """Every occurrence of a word: from each unit, a run grows for as long as it begins one."""
        cdef vector[UserMatch] matches
        cdef int32_t first, last, found
        cdef int64_t key
        for first in range(<int32_t>units.size()):
            if units[first].kind == 0:
                continue
            key, last = units[first].form, first
            while found := self.prefixes.get(key):
                last += 1
                if found == WORD:
                    matches.push_back(UserMatch(first, last, 0))
                if units[last].gap == OTHER_SPACE:
                    break
                key = add_unit(key, units[last])
        return matches


cdef inline int64_t add_unit(int64_t key, const Unit& unit) noexcept:
    """The hash of a run of units with one more, and with the whitespace before that."""
    cdef uint64_t mixed = (<uint64_t>key + unit.gap) * 0x9E3779B97F4A7C15ULL
    return (mixed ^ mixed >> 29) + <uint64_t>unit.form


cdef bint comes_first(const UserMatch& a, const UserMatch& b) noexcept nogil:
    if a.agreement != b.agreement:
        return a.agreement > b.agreement
    return a.stop - a.first > b.stop - b.first


cdef bint fix_boundaries(
    vector[UserMatch]& matches, vector[Unit]& units, const int32_t* path
) except -1:
    """Fix the boundaries of the matches, and say whether the path breaks any of them.

    Of matches that overlap, that which cuts fewer of the path's words wins, then the longer.
    """
    cdef vector[char] taken = vector[char](units.size())
    cdef bint broken = False
    cdef UserMatch match
    cdef int32_t at, boundary
    for at in range(<int32_t>matches.size()):
        match = matches[at]
        matches[at].agreement = starts_word(path[match.first]) + starts_word(path[match.stop])
    stable_sort(matches.begin(), matches.end(), comes_first)
    for match in matches:
        for at in range(match.first, match.stop):
            if taken[at]:
                break
        else:
            for at in range(match.first, match.stop + 1):
                if at < match.stop:
                    taken[at] = True
                boundary = JOINED if match.first < at < match.stop else STARTS
                units[at].boundary = boundary
                broken |= starts_word(path[at]) != boundary
    return broken


cdef inline int starts_word(int32_t label) noexcept nogil:
    """Whether a word starts at the unit that has this label."""
    return label >> 1 & 1


@cython.final
cdef class WordSplitter:
    cdef readonly object model
    cdef bint syllables
    cdef HashMap[int32_t] symbols
    cdef WordList word_list
    cdef vector[int64_t] templates
    cdef vector[char] masks_listing
    cdef vector[HashMap[int32_t]] rows  # for each table, from a masked window to its row
    cdef const int16_t[:, ::1] scores  # a row of zeros, and then those of each table in turn

    def __cinit__(self, model):
        cdef const int64_t[::1] keys
        cdef int32_t row = 1
        cdef Py_ssize_t at, capacity
        self.model, self.syllables = model, model.syllables
        self.word_list = WordList(model.trie)
        numbers = {form: n for n, form in enumerate(model.symbols, constants.FIRST_SYMBOL)}
        numbers |= {variant: numbers[form] for variant, form in model.variants.items()}
        for form, number in numbers.items():
            self.symbols.set(<int64_t>form_key(form), number)
        for table in model.tables:
            keys = table.keys
            if table.scores.shape != (len(keys), N_LABELS) or self.rows.size() == MAX_TABLES:
                raise ValueError("There are too many tables, or one lacks a row for some key.")
            self.templates.push_back(table.template)
            self.masks_listing.push_back(table.masks_listing)
            # Spare slots make a look-up's branches predictable, while the map fits in the cache.
            capacity = max(len(keys), min(8 * len(keys), SMALL_MAP))
            self.rows.push_back(HashMap[int32_t](0, capacity))
            for at in range(len(keys)):
                self.rows.back().set(keys[at], row + at)
            row += len(keys)
        # Aligned, so that no row lies across two cache lines, of which only one is prefetched.
        room = np.zeros((row + 1) * N_LABELS, np.int16)
        scores = room[-room.ctypes.data // 2 % N_LABELS:][:row * N_LABELS].reshape(row, N_LABELS)
        np.concatenate([scores[:0], *[table.scores for table in model.tables]], out=scores[1:])
        self.scores = scores

    def split(self, str text not None, UserWords user_words=None):
        cdef vector[Unit] units
        cdef vector[UserMatch] matches
        cdef vector[int32_t] path
        if len(text) > MAX_TEXT_CHARACTERS:
            raise ValueError(
                f"A line of {len(text):,} characters exceeds the limit of {MAX_TEXT_CHARACTERS:,}."
            )
        units.reserve(len(text) + 2 * N_PADS)
        scan(text, self.syllables, units)
        if units.size() < UNITS_WORTH_A_THREAD:
            self.search(units, path)
        else:
            with nogil:
                self.search(units, path)
        if user_words is not None and user_words.entries:
            matches = user_words.find(units)
            if not matches.empty() and fix_boundaries(matches, units, path.data()):
                self.search(units, path)
        return cut_text(text, units, path)

    cdef int search(self, const vector[Unit]& units, vector[int32_t]& path) except -1 nogil:
        """The best labels among those that keep the fixed boundaries, a line at a time.

        So that the lattice stays in the cache, a very long line is settled in stretches, each
        searched together with the LOOKAHEAD units after it.
        """
        cdef vector[double] scores
        cdef vector[uint64_t] windows = vector[uint64_t](units.size())
        cdef vector[uint64_t] listings = vector[uint64_t](units.size())
        cdef uint64_t window = 0, symbol
        cdef size_t at, stop, settled = N_PADS - 1
        cdef int boundary
        # A window is the codes of a unit and the two before it. Templates mask any older bits.
        for at in range(units.size()):
            symbol = self.symbols.get(units[at].form) or units[at].kind
            window = windows[at] = window << CODE_BITS | symbol << KIND_BITS | units[at].kind
        self.word_list.describe(windows.data(), units.size(), listings.data())
        path.assign(units.size(), N_LABELS - 1)
        # Each round runs Viterbi from the last unit whose label is `settled` to the next pads. A
        # label's lowest bit is the boundary after its unit, so a fixed boundary goes there.
        while settled + 1 < units.size():
            stop = settled + 1 + N_PADS
            while (units[stop - 1].kind or units[stop - 2].kind) and stop - settled < STRETCH:
                stop += 1
            scores.resize((stop - settled) * N_LABELS)
            self.score(&windows[settled], &listings[settled], stop - settled, scores.data())
            keep_only(&scores[0], N_LABELS - 1, path[settled])
            for at in range(settled + 1, stop):
                boundary = units[at + 1].boundary if at + 1 < units.size() else STARTS
                if boundary != FREE:
                    keep_only(&scores[(at - settled) * N_LABELS], 1, boundary)
            viterbi(scores.data(), stop - settled, &path[settled])
            settled = stop - 1 - (LOOKAHEAD if stop - settled == STRETCH else 0)
        return 0

    cdef void score(
        self, const uint64_t* windows, const uint64_t* listings, size_t n, double* out
    ) noexcept nogil:
        """Most of the time goes to cache misses, so each block asks for its rows before it reads."""
        cdef const int16_t* found[BLOCK][MAX_TABLES]
        cdef const uint64_t* masked
        cdef size_t n_tables = self.rows.size(), start = 0, size, t, k, row
        while start < n:
            size = min(<size_t>BLOCK, n - start)
            for t in range(n_tables):
                if not self.masks_listing[t]:  # those tables are small enough to stay in the cache
                    for k in range(size):
                        self.rows[t].prefetch(windows[start + k] & self.templates[t])
            for t in range(n_tables):
                masked = listings if self.masks_listing[t] else windows
                for k in range(size):
                    row = self.rows[t].get(masked[start + k] & self.templates[t])
                    found[k][t] = &self.scores[row, 0]
                    prefetch(found[k][t])
            for k in range(size):
                add_rows(found[k], n_tables, out + (start + k) * N_LABELS)
            start += size


cdef inline void add_rows(const int16_t** rows, size_t n_rows, double* out) noexcept nogil:
    cdef int32_t[N_LABELS] totals
    cdef size_t t, j
    memset(totals, 0, sizeof(totals))
    for t in range(n_rows):
        for j in range(N_LABELS):
            totals[j] += rows[t][j]
    for j in range(N_LABELS):
        out[j] = totals[j]


cdef void viterbi(double* scores, size_t n, int32_t* path) noexcept nogil:
    """Write the best path. Each score is replaced by that of the best path that ends in it.

    A label can follow only two others, which differ in their first bit. The dense lattice would
    try all sixteen, and take longer than the scoring does.
    """
    cdef double* row
    cdef double best
    cdef size_t at
    cdef int label, kept
    for at in range(1, n):
        row = scores + at * N_LABELS
        for kept in range(FIRST_BIT):
            best = max(row[kept - N_LABELS], row[kept + FIRST_BIT - N_LABELS])
            row[2 * kept] += best
            row[2 * kept + 1] += best
    row = scores + (n - 1) * N_LABELS
    path[n - 1] = label = max_element(row, row + N_LABELS) - row
    for at in reversed(range(n - 1)):
        row, kept = scores + at * N_LABELS, label >> 1
        path[at] = label = kept + FIRST_BIT if row[kept + FIRST_BIT] > row[kept] else kept


cdef inline void keep_only(double* scores, int bits, int value) noexcept nogil:
    """Rule out the labels whose given `bits` differ from `value`."""
    cdef int label
    for label in range(N_LABELS):
        if label & bits != value:
            scores[label] = -INFINITY


cdef tuple cut_text(str text, const vector[Unit]& units, const vector[int32_t]& path):
    """As in spaCy's tokenizer, one space trails a word, and other whitespace is a token."""
    cdef list words = [], spaces = []
    cdef Py_ssize_t done = 0, start = 0, length = len(text)
    cdef size_t at
    cdef bint space
    for at in range(units.size()):
        if units[at].kind == 0:
            continue
        if starts_word(path[at]):
            start = units[at].start
            if done < start:
                words.append(text[done:start])
                spaces.append(False)
        if starts_word(path[at + 1]):
            done = units[at].end
            space = done < length and text[done] == " "
            words.append(text[start:done])
            spaces.append(space)
            if space:
                done += 1
    if done < length:
        words.append(text[done:])
        spaces.append(False)
    return words, spaces
