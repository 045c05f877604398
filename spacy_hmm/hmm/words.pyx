"""A batch of words, looked up in an HMM."""

from libc.math cimport INFINITY
from libc.stdint cimport INT32_MAX, uint8_t
from libc.string cimport memcpy
from libcpp.unordered_map cimport unordered_map
from libcpp.utility cimport pair

from ..lattice.trellis cimport Pruning, scratch_size
from .arithmetic cimport prefetch
from .decoder cimport Decoder
from .lookup cimport KeyMap, Slot
from .spelling cimport LOWER, UNCASED, UPPER, Casing, append_form, casing

cdef enum:
    AHEAD = 8


cdef class WordScores(DecoderScores):
    """`spell(i)` gives word i, and is called only where its key is unknown.

    Between two known boundaries with all their words in one letter case, the case says nothing
    about any word, and counts only if `literal`.
    """

    def __init__(
        self, Decoder decoder not None, const uint64_t[::1] keys, const int8_t[::1] boundaries,
        spell, int order, bint literal,
    ):
        if boundaries.shape[0] != keys.shape[0] + 1 or order not in (1, 2):
            raise ValueError(f"Expected {keys.shape[0] + 1} boundaries, and an order of 1 or 2.")
        self.use(decoder, keys.shape[0], order)
        self.look_up(&keys[0], &boundaries[0], spell, literal)

    cdef int look_up(
        self, const uint64_t* keys, const int8_t* boundaries, spell, bint literal
    ) except -1:
        cdef Py_ssize_t n = self.n_tokens, i, start = 0
        cdef KeyMap known = self.decoder.shortlists.by_key
        cdef unordered_map[uint64_t, int32_t] met
        cdef vector[pair[int32_t, int32_t]] in_one_case
        cdef const Slot* slot
        cdef int32_t* number
        cdef int casings = 0
        if n >= INT32_MAX // 2:
            raise ValueError(f"A batch holds fewer than {INT32_MAX // 2:,} words.")
        self.shortlists = self.decoder.shortlists
        self.numbers.resize(n)
        for i in range(n):
            known.expect(keys[min(i + AHEAD, n - 1)])
            slot = known.find(keys[i])
            if slot.first >= 0:
                self.numbers[i] = slot.first
                casings |= 1 << slot.second
            else:
                number = &met[keys[i]]
                self.numbers[i] = number[0] = number[0] or self._add_novel(spell(i))
                casings |= 1 << self.word(i).casing
            if boundaries[i + 1] > 0:
                casings &= ~(1 << UNCASED)
                if not literal and (casings == 1 << LOWER or casings == 1 << UPPER):
                    in_one_case.push_back(pair[int32_t, int32_t](start, i + 1))
                start, casings = i + 1, 0
        self._find_forms()
        for stretch in in_one_case:
            self._ignore_case(stretch.first, stretch.second)
        return 0

    def transition(self, Py_ssize_t i, int32_t a, int32_t b, int32_t c):
        """P(c follows | word i has state b, after a). `n_labels` is the sentence boundary."""
        self._check(i, a, b, c)
        entry = 0 if b == self.n_labels else self._candidate(i, b, True).entry
        return self.decoder.transition(a, b, entry, c)

    def emission(self, Py_ssize_t i, int32_t b, int32_t c, bint ruled):
        """P(word i | it has state c, after b), where a rule does or does not bear on the word."""
        self._check(i, b, b, c)
        cdef Candidate candidate = self._candidate(i, c, ruled)
        return self.decoder.emission(b, &candidate)

    cdef _check(self, Py_ssize_t i, int32_t a, int32_t b, int32_t c):
        if not (0 <= i < self.n_tokens and 0 <= min(a, b, c) <= max(a, b, c) <= self.n_labels):
            raise IndexError("No such word or state.")

    cdef Candidate _candidate(self, Py_ssize_t i, int32_t state, bint ruled) except *:
        cdef vector[Candidate] found = vector[Candidate](self.n_labels)
        cdef vector[uint8_t] anything = vector[uint8_t](self.n_labels, True)
        cdef vector[float] scratch = vector[float](scratch_size(self.n_labels))
        cdef const uint8_t* allowed = anything.data() if ruled else NULL
        cdef Pruning off = Pruning(INFINITY, INT32_MAX)
        for k in range(self.candidates(i, allowed, off, found.data(), scratch.data())):
            if found[k].label == state:
                return found[k]
        return Candidate(state, -INFINITY, 0, [0, 0, 0])

    cdef int32_t _add_novel(self, str word) except 0:
        cdef bint folds_case = self.shortlists.lexicon.folds_case
        cdef size_t start = self.letters.size()
        append_form(word, folds_case, self.letters)
        if self.letters.size() > INT32_MAX:
            raise ValueError(f"A batch's unknown words hold at most {INT32_MAX:,} characters.")
        cdef Casing case = casing(word) if folds_case else UNCASED
        self.novel.push_back(Word(-1, case, start, self.letters.size() - start))
        return -<int32_t>self.novel.size()

    cdef void _find_forms(self) noexcept:
        """A novel word may be a known form in a new case. In a loop of its own, lookups overlap."""
        cdef Word* word
        cdef size_t k
        for k in range(self.novel.size()):
            word = &self.novel[k]
            word.form = self.shortlists.lexicon.find(self.letters.data() + word.start, word.length)
            word.length *= word.form < 0

    cdef int _ignore_case(self, Py_ssize_t start, Py_ssize_t stop) except -1:
        cdef Py_ssize_t i
        cdef Word word
        for i in range(start, stop):
            word = self.word(i)[0]
            if word.form >= 0:
                self.numbers[i] = self.shortlists.first_caseless + word.form
            elif word.casing != UNCASED:
                self.numbers[i], word.casing = ~<int32_t>self.novel.size(), UNCASED
                self.novel.push_back(word)
        return 0

    cdef const Candidate* _first_ready(self, Py_ssize_t i) noexcept nogil:
        """A coming word's likeliest candidate, or any at all if it has no ready list."""
        cdef const Word* word = self.word(min(i, self.n_tokens - 1))
        return self.shortlists.ready.data() + word.start * ((word.form >= 0) & (word.length > 0))

    cdef int32_t candidates(
        self, Py_ssize_t i, const uint8_t* allowed, Pruning pruning, Candidate* out, float* scratch
    ) noexcept nogil:
        cdef const Word* word = self.word(i)
        prefetch(self.word(min(i + AHEAD, self.n_tokens - 1)))
        prefetch(self._first_ready(i + 4))
        prefetch(<const char*>self._first_ready(i + 4) + 64)
        self.decoder.expect_entry(self._first_ready(i + 2))
        self.decoder.expect_rows(self._first_ready(i + 1))
        if word.form < 0 or not word.length or allowed or pruning.beam > self.shortlists.ready_beam:
            return self.shortlists.work_out(word, self.letters.data(), allowed, pruning, out, scratch)
        cdef int32_t n = self.shortlists.n_ready(word.start, word.length, pruning)
        memcpy(out, &self.shortlists.ready[word.start], n * sizeof(Candidate))
        return n
