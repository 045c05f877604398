"""A batch of words, looked up in an HMM."""

from cpython.unicode cimport PyUnicode_4BYTE_KIND, PyUnicode_FromKindAndData
from libc.math cimport INFINITY
from libc.stdint cimport INT32_MAX, uint8_t

from ...core.hash_map cimport HashMap
from ...core.prefetch cimport prefetch
from ...lattice.trellis cimport Candidates, Pruning, scratch_size
from ..arithmetic cimport padded
from ..estimate.forms cimport (
    ABBREVIATION, CLOSING, LOWER, UNCASED, UPPER, WORD, append_form, casing, mark_of,
)
from .arcs cimport ArcTables, emission, transition
from .candidates cimport Evidence
from .records cimport Entry
from .text cimport Text

cdef enum:
    KEYS_AHEAD = 32
    LONGEST_MARK = 40  # characters. A longer word has no stand-in


cdef class WordScores(ArcScores):
    """The HMM's scores for a batch of words.

    `spell(i)` gives word i, and is called only where its key is unknown. `spacing`, if given,
    has a Spacing for each of `boundaries`, and the words are then read by the model's Orthography.

    Between two known boundaries with all their words in one letter case, the case says nothing
    about any word, and counts only if `literal`.
    """

    def __init__(
        self, ArcTables arcs not None, const uint64_t[::1] keys, const int8_t[::1] boundaries,
        spell, int order, bint literal, const uint8_t[::1] spacing=None,
    ):
        if boundaries.shape[0] != keys.shape[0] + 1 or order not in (1, 2):
            raise ValueError(f"Expected {keys.shape[0] + 1} boundaries, and an order of 1 or 2.")
        cdef const uint8_t* gaps = NULL
        if spacing is not None:
            if spacing.shape[0] != boundaries.shape[0]:
                raise ValueError("Expected the spacing of each boundary.")
            gaps = &spacing[0]
        self.use(arcs, keys.shape[0], order)
        self.look_up(&keys[0], &boundaries[0], gaps, spell, literal)

    cdef int look_up(
        self, const uint64_t* keys, const int8_t* boundaries, const uint8_t* spacing, spell,
        bint literal,
    ) except -1:
        """Give every word its number."""
        cdef Py_ssize_t n = self.n_tokens, i, start = 0, n_unknown = 0
        if n >= INT32_MAX // 2:
            raise ValueError(f"A batch holds fewer than {INT32_MAX // 2:,} words.")
        self.shortlists = self.arcs.shortlists
        cdef HashMap[int32_t]* known = &self.shortlists.by_key
        cdef vector[int32_t] unknown_places
        self.numbers.resize(n)
        unknown_places.resize(n + 1)
        for i in range(min(KEYS_AHEAD, n)):
            known.prefetch(keys[i])
        for i in range(n):
            known.prefetch(keys[min(i + KEYS_AHEAD, n - 1)])
            self.numbers[i], unknown_places[n_unknown] = known.get(keys[i]), i
            n_unknown += self.numbers[i] < 0
        if n_unknown:
            self._add_unknown(keys, unknown_places.data(), n_unknown, spell)
        for i in range(0 if literal else n):
            if boundaries[i + 1] > 0:
                if self._is_in_one_case(start, i + 1):
                    self._ignore_case(start, i + 1)
                start = i + 1
        if spacing:
            self._read_as_written(boundaries, spacing)
        return 0 if literal or self.arcs.stand_in is None else _use_stand_ins(self)

    cdef int _read_as_written(self, const int8_t* boundaries, const uint8_t* spacing) except -1:
        """Set the biases of the boundaries, and renumber the words that the Orthography changes."""
        cdef Py_ssize_t i, n = self.n_tokens
        cdef vector[Word] words = vector[Word](n)
        for i in range(n):
            words[i] = self.word(i)[0]
        self.biases.resize(n + 1)
        self.boundary_bias = self.biases.data()
        self.boundary_slack = self.arcs.orthography.boundary_model.slack
        cdef Text text
        text.n, text.words, text.letters = n, words.data(), self.letters.data()
        text.boundaries, text.biases = boundaries, self.biases.data()
        text.spacing.assign(spacing, spacing + n + 1)
        self.arcs.orthography.read(&text)
        for i in text.changed:
            self._replace(i, words[i])
        return 0

    cdef int _replace(self, Py_ssize_t i, Word word) except -1:
        """Read word i as another, which has no letter case."""
        cdef Py_ssize_t number = self.shortlists.first_caseless + word.form
        if word.form < 0:
            number = ~<Py_ssize_t>self.unknown.size()
            self.unknown.push_back(word)
        elif word.casing != UNCASED:
            number = self.shortlists.first_sided + (word.casing == CLOSING)
            number += 2 * (self.shortlists.words[number].form != word.form)
        self.numbers[i] = number
        return 0

    def transition(self, Py_ssize_t i, int32_t a, int32_t b, int32_t c):
        """P(c follows | word i has state b, after a). `n_labels` is the sentence boundary."""
        self._check(i, a, b, c)
        entry = 0 if b == self.n_labels else self._candidate(i, b, True).entry
        return transition(self.arcs.view, a, b, entry, c)

    def emission(self, Py_ssize_t i, int32_t b, int32_t c, bint ruled):
        """P(word i | it has state c, after b), where a rule does or does not bear on the word."""
        self._check(i, b, b, c)
        cdef Candidate candidate = self._candidate(i, c, ruled)
        return emission(self.arcs.view, b, &candidate)

    cdef _check(self, Py_ssize_t i, int32_t a, int32_t b, int32_t c):
        if not (0 <= i < self.n_tokens and 0 <= min(a, b, c) <= max(a, b, c) <= self.n_labels):
            raise IndexError("No such word or state.")

    cdef Candidate _candidate(self, Py_ssize_t i, int32_t state, bint ruled) except *:
        """Word i's candidate for a state, with no pruning. An impossible one has zero values."""
        cdef vector[Candidate] room = vector[Candidate](self.n_labels)
        cdef vector[uint8_t] anything = vector[uint8_t](self.n_labels, True)
        cdef vector[float] scratch = vector[float](scratch_size(self.n_labels))
        cdef const uint8_t* allowed = anything.data() if ruled else NULL
        cdef Pruning off = Pruning(INFINITY, INT32_MAX)
        cdef Candidates found = self.candidates(i, allowed, off, room.data(), scratch.data())
        for k in range(found.n):
            if found.items[k].label == state:
                return found.items[k]
        return Candidate(state, -INFINITY, 0, [0, 0, 0])

    cdef int _add_unknown(
        self, const uint64_t* keys, const int32_t* places, Py_ssize_t n_places, spell
    ) except -1:
        """Number the words at `places`, which the model lacks, or has in another case only."""
        cdef HashMap[int32_t] met = HashMap[int32_t](-1, n_places)
        cdef Word* word
        cdef Py_ssize_t k
        self.unknown.reserve(n_places)
        for k in range(n_places):
            if met.get(keys[places[k]]) < 0:
                met.set(keys[places[k]], self.unknown.size())
                self.unknown.push_back(self._spelt(spell(places[k])))
            self.numbers[places[k]] = ~met.get(keys[places[k]])
        for k in range(self.unknown.size()):  # in a loop of their own, the lookups overlap
            word = &self.unknown[k]
            word.form = self.shortlists.forms.find(self.letters.data() + word.start, word.length)
            word.length *= word.form < 0
        return 0

    cdef Word _spelt(self, str word) except *:
        """A word of no known form, whose letters are added to the batch's."""
        cdef bint folds_case = self.shortlists.forms.folds_case
        cdef size_t start = self.letters.size()
        append_form(word, folds_case, self.letters)
        if self.letters.size() > INT32_MAX:
            raise ValueError(f"A batch's unknown words hold at most {INT32_MAX:,} characters.")
        cdef size_t n = self.letters.size() - start
        cdef uint8_t mark = mark_of(self.letters.data() + start, n)
        self.shortlists.forms.append_listed(self.letters.data() + start, n, self.letters)
        return Word(-1, casing(word) if folds_case else UNCASED, mark, start, n)

    cdef bint _is_in_one_case(self, Py_ssize_t start, Py_ssize_t stop) noexcept:
        cdef int casings = 0
        cdef Py_ssize_t i
        for i in range(start, stop):
            casings = (casings | 1 << self.word(i).casing) & ~(1 << UNCASED)
            if casings not in (0, 1 << LOWER, 1 << UPPER):
                return False
        return casings != 0

    cdef int _ignore_case(self, Py_ssize_t start, Py_ssize_t stop) except -1:
        """Replace each of these words by the same form with no casing."""
        cdef Py_ssize_t i
        cdef Word word
        for i in range(start, stop):
            word = self.word(i)[0]
            if word.form >= 0 or word.casing != UNCASED:
                word.casing = UNCASED
                self._replace(i, word)
        return 0

    cdef Candidates candidates(
        self, Py_ssize_t i, const uint8_t* allowed, Pruning pruning, Candidate* out, float* scratch
    ) noexcept nogil:
        """The word's ready list if that will do, or else one that is made now."""
        cdef const Word* word = self.word(i)
        cdef int32_t n
        cdef Evidence evidence
        _prefetch_after(self, i)
        if word.form < 0 or not word.length or allowed or pruning.beam > self.shortlists.ready_beam:
            if self.shortlists.is_guessed(word, allowed):
                self.shortlists.look_up(word, 1, self.letters.data(), &evidence)
                self.shortlists.guess(word, &evidence, scratch)
            n = self.shortlists.shortlist(
                word, scratch, allowed, pruning, out, scratch + padded(self.n_labels)
            )
            return Candidates(out, n)
        cdef const Candidate* ready = out
        if self.shortlists.is_unfolded(word):
            ready = &self.shortlists.unfolded[word.start]
        else:
            self.shortlists.unfold(word, out)
        return Candidates(ready, self.shortlists.n_ready(ready, word.length, pruning))


cdef inline bint _is_figure(Py_UCS4 letter) noexcept:
    return "0" <= letter <= "9" or "¼" <= letter <= "¾" or "⅐" <= letter <= "⅞"


cdef int _use_stand_ins(WordScores words) except -1:
    """Give each unknown mark or number the form of its stand-in.

    That comes last, since where a sentence ends is judged by the marks that were written.
    """
    cdef Word* word
    cdef const uint32_t* letters
    cdef vector[uint32_t] stand_in
    cdef size_t k
    for k in range(words.unknown.size()):
        word = &words.unknown[k]
        if word.form >= 0 or not 0 < word.length <= LONGEST_MARK:
            continue
        letters = words.letters.data() + word.start
        if word.mark == WORD or word.mark == ABBREVIATION:
            if not (words.arcs.has_numeral and _is_figure(letters[word.length - 1])):
                continue
        form = PyUnicode_FromKindAndData(PyUnicode_4BYTE_KIND, letters, word.length)
        if form := words.arcs.stand_in(form):
            stand_in.clear()
            append_form(form, words.shortlists.forms.folds_case, stand_in)
            word.form = words.shortlists.forms.find(stand_in.data(), stand_in.size())
            if word.form >= 0:
                word.length = 0
    return 0


cdef inline void _prefetch_after(WordScores words, Py_ssize_t i) noexcept nogil:
    """Prefetch for the words after i: a word, then its list, its entry and that entry's rows.

    Each of those is found through the one before, so each is fetched for a nearer word.
    """
    cdef const Entry* entries = words.arcs.view.entries
    cdef const char* ready = <const char*>_likeliest(words, i + 4)
    prefetch(words.word(min(i + 8, words.n_tokens - 1)))
    prefetch(ready)
    prefetch(ready + 64)
    prefetch(entries + _likeliest(words, i + 2).entry)
    cdef const Entry* entry = entries + _likeliest(words, i + 1).entry
    prefetch(words.arcs.view.histories + entry.histories.start)
    prefetch(words.arcs.view.cells + entry.context.row.start)


cdef inline const Candidate* _likeliest(WordScores words, Py_ssize_t i) noexcept nogil:
    """A coming word's first candidate, or any at all if its list is not unfolded."""
    cdef const Word* word = words.word(min(i, words.n_tokens - 1))
    return &words.shortlists.unfolded[word.start if words.shortlists.is_unfolded(word) else 0]
