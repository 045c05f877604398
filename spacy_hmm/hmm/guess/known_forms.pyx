"""The known forms, and the features of a spelling that the guesser weighs.

Saved weights are keyed by these features' hashes, so a change here needs a new format version.
"""

cimport cython
from libc.stdint cimport uint64_t
from libc.string cimport memcpy

from ..estimate.forms cimport is_letter

import numpy as np

cdef extern from "Python.h" nogil:  # it reads a constant table
    bint Py_UNICODE_ISDIGIT(uint32_t)

cdef extern from "Python.h":
    str PyUnicode_FromKindAndData(int bytes_per_letter, const void* letters, Py_ssize_t n)

cdef enum:
    LONGEST_SUFFIX = 5
    LONGEST_PREFIX = 3
    LONGEST_ENDING = 3   # what two relatives may differ by
    SHORTEST_STEM = 3
    LONGEST_PART = 14    # of a compound
    SHAPE_RUNS = 5
    STATE_BITS = 12

cdef enum Template:
    BIAS = 1, SUFFIX, PREFIX, SHAPE, LENGTH, HAS, RELATIVE, ENDINGS, LAST_PART, FIRST_PART


@cython.final
cdef class KnownForms:
    """The known forms, commonest first, and the usual state of each.

    Two forms are relatives if they share a stem and differ in a short ending, as "walks" and
    "walked" do. A stem remembers two of its forms, so that one of them is not the word itself.

    `lexicon_features`, if given, takes any form and returns more features, as `LexiconFeatures`
    does. It needs the GIL, so it is called before the search: here for the known forms, and
    through `append_listed` for the others.
    """

    def __init__(
        self, letters, starts, const int32_t[::1] usual_states, bint folds_case,
        lexicon_features=None,
    ):
        cdef Py_ssize_t form, n, cut, n_forms = usual_states.shape[0]
        cdef const uint32_t* word
        cdef uint64_t stem
        cdef IntPair relatives
        self.letters, self.starts, self.folds_case = letters, starts, folds_case
        if not (
            len(starts) == n_forms + 1 and np.all(np.diff(starts) > 0)
            and starts.min() == 0 and starts.max() == len(letters)
        ):
            raise ValueError("its words are damaged")
        self.by_ending = HashMap[IntPair](IntPair(-1, -1), n_forms)
        self.by_stem = HashMap[IntPair](IntPair(-1, -1), (LONGEST_ENDING + 1) * n_forms)
        for cut in range(LONGEST_ENDING + 1):
            for form in range(n_forms):
                word = self.letters_of(form)
                n = self.starts[form + 1] - self.starts[form]
                if cut == 0:
                    self.by_ending.set(_backwards(word, n), IntPair(usual_states[form], form))
                if n - cut < SHORTEST_STEM:
                    continue
                stem = _forwards(word, n - cut)
                relatives = self.by_stem.get(stem)
                if relatives.second < 0:
                    relatives.second = _ending(word, n, cut) << STATE_BITS | usual_states[form]
                    if relatives.first < 0:
                        relatives = IntPair(relatives.second, -1)
                    self.by_stem.set(stem, relatives)
        self.lexicon_features = lexicon_features
        for form in range(0 if lexicon_features is None else n_forms):
            self.listed_starts.push_back(self.listed.size())
            n = self.starts[form + 1] - self.starts[form]
            self.append_listed(self.letters_of(form), n, self.listed)

    def __len__(self):
        return self.starts.shape[0] - 1

    def __contains__(self, str form not None):
        cdef vector[uint32_t] letters = [ord(letter) for letter in form]
        return self.find(letters.data(), letters.size()) >= 0

    cdef int32_t find(self, const uint32_t* form, Py_ssize_t n) noexcept nogil:
        """A form's number, or -1."""
        return self.by_ending.get(_backwards(form, n)).second

    def feature_table(self, size_t first):
        """For the forms from `first` on: (where each one's features start, the features)."""
        cdef Py_ssize_t k, n = len(self) - first
        cdef const uint32_t* word
        cdef const uint32_t* end
        cdef Py_ssize_t[::1] starts = np.zeros(n + 1, np.intp)
        cdef uint32_t[::1] features = np.empty(MAX_FEATURES * n, np.uint32)
        for k in range(n):
            word, end = self.letters_of(first + k), self.letters_of(first + k + 1)
            starts[k + 1] = starts[k] + self.features(word, end - word, &features[starts[k]])
            starts[k + 1] += self.copy_listed(first + k, NULL, &features[starts[k + 1]])
        return starts.base, features.base[:starts[n]]

    cdef int append_listed(self, const uint32_t* word, Py_ssize_t n, vector[uint32_t]& out) except -1:
        """Append the number of a form's features from the lexicon, if there is one, and then them."""
        if self.lexicon_features is None:
            return 0
        cdef bytes found = self.lexicon_features(PyUnicode_FromKindAndData(4, word, n))
        cdef Py_ssize_t n_features = min(len(found) // 4, MAX_LISTED_FEATURES)
        cdef const uint32_t* features = <const uint32_t*><const char*>found
        out.push_back(n_features)
        out.insert(out.end(), features, features + n_features)
        return 0

    cdef int copy_listed(self, int32_t form, const uint32_t* appended, uint32_t* out) noexcept nogil:
        """Write a form's features from the lexicon, and return how many there are.

        Those of an unknown form, -1, are where `append_listed` has `appended` them.
        """
        if self.listed.empty():
            return 0
        cdef const uint32_t* listed = appended if form < 0 else &self.listed[self.listed_starts[form]]
        memcpy(out, listed + 1, listed[0] * sizeof(uint32_t))
        return listed[0]

    cdef void prefetch(self, const uint32_t* word, Py_ssize_t n) noexcept nogil:
        """Prefetch the relatives and parts that `features` will look up. Key 0 stands for none."""
        cdef uint64_t stem = 0, tail = 0
        cdef Py_ssize_t k, longest_part = min(n - 2, LONGEST_PART)
        for k in range(1, n + 1):
            stem, tail = _mix(stem, word[k - 1]), _mix(tail, word[n - k])
            self.by_stem.prefetch(stem * (k >= max(n - LONGEST_ENDING, SHORTEST_STEM)))
            self.by_ending.prefetch(tail * (SHORTEST_STEM < k) * (k <= longest_part))

    cdef int features(self, const uint32_t* word, Py_ssize_t n, uint32_t* out) noexcept nogil:
        """Write the hashes of a form's features, and return how many there are.

        A form is never its own relative, so that in training a known one looks like a new one.
        """
        cdef uint32_t* start = out
        cdef uint64_t key = 0, shape = 0, kind, last_kind = 0, has = 0
        cdef uint64_t[LONGEST_ENDING + 1] stems
        cdef uint64_t[LONGEST_PART + 1] tails
        cdef Py_ssize_t k, runs = 0, gap = 0, n_relatives = 0
        cdef Py_ssize_t n_stems = min(n - SHORTEST_STEM, LONGEST_ENDING) + 1
        cdef int32_t ending, other, part = -1
        cdef IntPair relatives

        # Prefixes and suffixes. `stems[k]` and `tails[k]` hash the form cut k letters from its end.
        for k in range(n):
            key = _mix(key, word[k])
            if k < LONGEST_PREFIX:
                out = _put(out, PREFIX, key)
            if n - 1 - k < n_stems:
                stems[n - 1 - k] = key
        tails[0] = 0
        for k in range(1, min(n, LONGEST_PART) + 1):
            tails[k] = _mix(tails[k - 1], word[n - k])
            if k <= LONGEST_SUFFIX:
                out = _put(out, SUFFIX, tails[k])
        out = _put(out, BIAS, 0)
        out = _put(out, LENGTH, min(n, 12))

        # The shape: runs of letters, digits and other characters, and which of those occur.
        for k in range(n):
            kind = c"a" if is_letter(word[k]) else c"0" if Py_UNICODE_ISDIGIT(word[k]) else word[k]
            if kind != last_kind and runs < SHAPE_RUNS:
                shape, runs = _mix(shape, kind), runs + 1
            has |= 1 if kind == c"a" else 2 if kind == c"0" else 4 if kind == c"-" else 8
            gap = k if gap == 0 and (kind == c"-" or kind == c" ") else gap
            last_kind = kind
        out = _put(out, SHAPE, shape)
        out = _put(out, HAS, has)

        # Up to two relatives: this form's ending with the other's state, and with its ending.
        for k in range(n_stems):
            relatives, ending = self.by_stem.get(stems[k]), _ending(word, n, k)
            other = relatives.second if relatives.first >> STATE_BITS == ending else relatives.first
            if other >= 0 and n_relatives < 2:
                out = _put(out, RELATIVE, _mix(tails[k], other & ((1 << STATE_BITS) - 1)))
                out = _put(out, ENDINGS, _mix(tails[k], other >> STATE_BITS))
                n_relatives += 1

        # As a compound: the state of the longest known form at its end, and of its first part.
        for k in range(min(n - 2, LONGEST_PART), 0, -1):
            if part < 0 and (k > SHORTEST_STEM or not is_letter(word[n - k - 1])):
                part = self.by_ending.get(tails[k]).first
        out = _put(out, LAST_PART, part)
        if gap:
            out = _put(out, FIRST_PART, self.by_ending.get(_backwards(word, gap)).first)
        return out - start


cdef inline uint64_t _mix(uint64_t key, uint64_t value) noexcept nogil:
    key = (key + value + 1) * 0xD6E8FEB86659FD93ULL
    return key ^ (key >> 32)


cdef inline uint64_t _forwards(const uint32_t* letters, Py_ssize_t n) noexcept nogil:
    cdef uint64_t key = 0
    cdef Py_ssize_t k
    for k in range(n):
        key = _mix(key, letters[k])
    return key


cdef inline uint64_t _backwards(const uint32_t* letters, Py_ssize_t n) noexcept nogil:
    cdef uint64_t key = 0
    cdef Py_ssize_t k
    for k in range(n - 1, -1, -1):
        key = _mix(key, letters[k])
    return key


cdef inline int32_t _ending(const uint32_t* word, Py_ssize_t n, Py_ssize_t length) noexcept nogil:
    """A hash short enough to share a number with a state."""
    return _backwards(word + n - length, length) >> (33 + STATE_BITS)


cdef inline uint32_t* _put(uint32_t* out, Template kind, uint64_t value) noexcept nogil:
    out[0] = <uint32_t>_mix(_mix(0, kind), value)
    return out + 1
