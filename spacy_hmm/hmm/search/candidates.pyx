"""Which states a word may take, and P(word | state): from its counts and from the guesser."""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport exp
from libc.stdint cimport INT32_MAX, uint64_t
from libc.string cimport memset
from libcpp.algorithm cimport fill_n

from ...lattice.trellis cimport keep_best, scratch_size
from ..arithmetic cimport (
    LONGEST_ROW, NEVER, cutoff, highest, list_at_least, padded, quick_log, row_sum, softmax,
    weigh,
)
from ..estimate.forms cimport CLOSING, OPENING, UNCASED, mark_of
from .records cimport is_probability

import numpy as np

from ..estimate.writing import QUOTES
from .ready_lists import ReadyLists

CANDIDATE = np.dtype([("label", "i4"), ("rank", "f4"), ("entry", "i4"), ("values", "f4", 3)])

cdef enum:
    LONGEST_READY_LIST = 32
    MOST_UNFOLDED = 1 << 17      # candidates
    LONGEST_QUICK_LIST = 24
    SHORTER_QUICK_LIST = 14
    MANY_STATES = 800            # from which each arc waits for memory, and that one is used
    MOST_RESCORED = 40           # of an unknown word's states, by their parts

cdef double READY_BEAM = 8.0
cdef double UNKNOWN_BEAM = 0.75  # a guess spreads so thinly that its tail is long and useless
cdef double QUICK_BEAM = 0.6     # the same for `quick_list`
cdef float PARTS_MARGIN = 2      # nats by which its parts may bring a state into that beam
cdef double NEW_STATE_RANK = 0.6  # over its guess. That of any other state is about half
cdef float TINY = 1e-30          # keeps single precision from making a possible state impossible
cdef float INNER_WORDS = 9       # for each that opens a sentence, roughly


@cython.final
cdef class Shortlists:
    """Each word's candidate states. Read-only, and shared by threads.

    A known word's list is made in advance, and is then called ready. That of an unknown word, or
    of a word under a rule, is made when it is needed. Only the commonest words' ready lists are
    held unfolded, since the others would take much memory and are seldom read.

    Args:
        first_rare: The first form that may take a state which it never had.
        lists: The `lists` of an earlier Shortlists with the same arguments, or None to make them.
    """

    def __init__(
        self, KnownForms forms not None, tables, Softmax guesser not None, settings,
        int32_t first_rare, lists,
    ):
        self.n_states, self.forms, self.guesser = guesser.n_states, forms, guesser
        self.first_rare, self.whole_lists = first_rare, settings.whole_lists
        self.entries, self.entry_casings = tables.entries, tables.entry_casings
        self.entry_starts, self.entry_shares = tables.entry_starts, tables.entry_shares
        self.syncretism = tables.syncretism
        self.state_counts = tables.state_counts.astype(np.float32)
        self.state_casings = casings = tables.state_casings.T.copy()
        self._check_tables(tables)
        padding = (0, padded(self.n_states) - self.n_states)
        priors = self.state_counts * (INNER_WORDS * casings[:, 0] + casings[:, 1])
        self.priors = np.pad(priors, [(0, 0), padding])
        self._number_words(tables)

        # Rare forms and unknown ones share what each state leaves to the guesser. There are
        # taken to be as many unknown forms as rare ones, and to resemble them.
        self.unknown_forms = len(forms) - first_rare if settings.guesser else 1
        has_new_states = settings.new_states and settings.guesser
        scale = lists.guess_scale if lists else self._scale_guesses(tables, has_new_states)
        self.guess_scale = np.pad(scale.reshape(self.n_states), padding)
        self.log_priors = np.log(np.multiply(self.priors, self.guess_scale).clip(TINY))
        self.lists = lists or self._list_in_advance(scale)
        self._use_lists(self.lists)

    def __contains__(self, uint64_t key):
        return self.by_key.get(key) >= 0

    cdef _check_tables(self, tables):
        """Refuse tables that do not fit each other, as those of a damaged file may not."""
        cdef Py_ssize_t k, n = self.n_states, n_entries = self.entries.shape[0]
        starts = np.asarray(self.entry_starts)
        cdef bint is_sound = (
            0 <= self.first_rare < len(self.forms) == len(starts) - 1
            and starts.min() == 1 and starts.max() == n_entries and np.all(np.diff(starts) > 0)
            and self.entry_shares.shape[0] == n_entries
            and tables.state_counts.shape == tables.emission_backoff.shape == (n,)
            and np.shape(self.entry_casings) == (n_entries, 2, CLOSING + 1)
            and np.shape(self.state_casings) == (CLOSING + 1, 2, n)
            and np.shape(self.syncretism) in ((0, 0), (n, n))
        )
        for k in range(1, n_entries):
            is_sound &= self.entries[k].state < n and is_probability(self.entries[k].emission)
        if not is_sound:
            raise ValueError("its tables are damaged")

    cdef _number_words(self, tables):
        """Fill `words` and `by_key`."""
        cdef const uint64_t[::1] keys = tables.word_keys
        cdef const int32_t[::1] forms = tables.word_forms, casings = tables.word_casings
        if not (len(keys) == len(forms) == len(casings) and np.max(forms) < len(self.forms)):
            raise ValueError("its words are damaged")
        cdef vector[Word] caseless
        cdef const uint32_t* letters
        cdef Py_ssize_t k
        cdef uint32_t quote
        for k in range(len(self.forms)):
            letters = self.forms.letters_of(k)
            mark = mark_of(letters, self.forms.letters_of(k + 1) - letters)
            caseless.push_back(Word(k, UNCASED, mark, 0, 0))
        self.by_key = HashMap[int32_t](-1, len(keys))
        self.words.reserve(len(keys) + caseless.size() + 2 * len(QUOTES))
        for k in range(keys.shape[0]):
            self.by_key.set(keys[k], k)
            self.words.push_back(Word(forms[k], casings[k], caseless[forms[k]].mark, 0, 0))
        self.first_caseless = self.words.size()
        self.words.insert(self.words.end(), caseless.begin(), caseless.end())
        self.first_sided = self.words.size()
        for quote in map(ord, QUOTES):
            k = self.forms.find(&quote, 1)
            if k >= 0:
                self.words.push_back(Word(k, OPENING, caseless[k].mark, 0, 0))
                self.words.push_back(Word(k, CLOSING, caseless[k].mark, 0, 0))

    cdef void look_up(
        self, const Word* words, Py_ssize_t n_words, const uint32_t* letters, Evidence* out
    ) noexcept nogil:
        """The Evidence of each of up to GUESSES_AT_ONCE words.

        The words go through each step together, so that their cache misses overlap.
        """
        cdef const uint32_t* spelt[GUESSES_AT_ONCE]
        cdef Py_ssize_t[GUESSES_AT_ONCE] lengths
        cdef Py_ssize_t k
        cdef uint32_t features[GUESSES_AT_ONCE][MAX_FEATURES]
        for k in range(n_words):
            if words[k].form < 0:
                spelt[k], lengths[k] = letters + words[k].start, words[k].length
            else:
                spelt[k] = self.forms.letters_of(words[k].form)
                lengths[k] = self.forms.letters_of(words[k].form + 1) - spelt[k]
            self.forms.prefetch(spelt[k], lengths[k])
        for k in range(n_words):
            out[k].n = self.forms.features(spelt[k], lengths[k], features[k])
            out[k].n += self.forms.copy_listed(
                words[k].form, spelt[k] + lengths[k], features[k] + out[k].n
            )
            self.guesser.prefetch(features[k], out[k].n)
        for k in range(n_words):
            self.guesser.find(features[k], out[k].n, out[k].rows)

    cdef void guess(self, const Word* word, const Evidence* evidence, float* out) noexcept nogil:
        """A padded row of P(state | the word's spelling, and any states that it has had)."""
        self.guesser.predict(evidence.rows, evidence.n, out)
        self._relate(word.form, out)

    cdef void _relate(self, int32_t form, float* guess) noexcept nogil:
        """Lean the guess for a known form towards the states that share forms with its own."""
        if form < 0 or not self.syncretism.shape[0]:
            return
        cdef float[LONGEST_ROW] related
        cdef const float* row
        cdef float share
        cdef Py_ssize_t k, state, n = self.n_states
        memset(related, 0, padded(n) * sizeof(float))
        for k in range(self.entry_starts[form], self.entry_starts[form + 1]):
            row, share = &self.syncretism[self.entries[k].state, 0], self.entry_shares[k]
            for state in range(n):
                related[state] += share * row[state] * guess[state]
        share = 1 / max(row_sum(related, n), TINY)
        for state in range(n):
            guess[state] = share * related[state]

    cdef int32_t quick_list(
        self, const Word* word, const Evidence* evidence, Pruning pruning, Candidate* out,
        float* scratch,
    ) noexcept nogil:
        """Make an unknown word's list, for the best path alone, and return its length.

        That path is the same if all the word's emissions are scaled alike. So the guess is never
        normalised, and only the listed states leave the log domain.
        """
        cdef int32_t* states = <int32_t*><void*>(scratch + padded(self.n_states))
        cdef float* ranks = scratch
        cdef float least, beam = QUICK_BEAM * pruning.beam
        cdef int most = LONGEST_QUICK_LIST if self.n_states < MANY_STATES else SHORTER_QUICK_LIST
        cdef int32_t k, n_scored, state, casing = word.casing, n = self.guesser.near_best(
            evidence.rows, evidence.n, &self.log_priors[casing, 0], beam + PARTS_MARGIN,
            MOST_RESCORED, ranks, states,
        )
        fill_n(ranks + n, padded(n) - n, NEVER)
        least, n_scored, n = cutoff(ranks, n, beam, most), n, 0
        for k in range(n_scored):
            out[n].label, out[n].rank, ranks[n] = states[k], ranks[k], ranks[k]
            n += out[n].rank >= least
        softmax(ranks, n)
        for k in range(n):
            state, out[k].entry = out[k].label, 0
            out[k].values[<int>EMISSION] = ranks[k] / max(self.priors[casing, state], TINY)
            out[k].values[<int>CASING] = self.state_casings[casing, 0, state]
            out[k].values[<int>OPENING_CASING] = self.state_casings[casing, 1, state]
        return n if n <= pruning.max_states else keep_best(out, n, pruning)

    cdef int32_t recased_list(self, const Word* word, Pruning pruning, Candidate* out) noexcept nogil:
        """Make the list of a known form in a new casing from its caseless one. Returns its length."""
        cdef const Word* caseless = &self.words[self.first_caseless + word.form]
        cdef int32_t k, opens
        cdef float* casings
        self.unfold(caseless, out)
        for k in range(caseless.length):
            casings = out[k].values + <int>CASING
            for opens in range(2):
                casings[opens] = (
                    self.entry_casings[out[k].entry, opens, word.casing] if out[k].entry
                    else self.state_casings[word.casing, opens, out[k].label]
                )
            out[k].rank += quick_log(INNER_WORDS * casings[0] + casings[1] + TINY)
        k = keep_best(out, caseless.length, pruning)
        while k > 1 and out[k - 1].rank < out[0].rank - pruning.beam:
            k -= 1
        return k

    cdef int32_t shortlist(
        self, const Word* word, const float* guess, const uint8_t* allowed, Pruning pruning,
        Candidate* out, float* scratch,
    ) noexcept nogil:
        """Make a word's list, and return its length. `guess` is read if the word `is_guessed`."""
        if word.form < 0:
            pruning.beam *= UNKNOWN_BEAM
        cdef int32_t n = self._rate(word, guess, allowed, pruning, out, scratch)
        if word.form < 0 and n <= pruning.max_states:
            return n  # only a known form, which may also have a ready list, needs that list's order
        return keep_best(out, n, pruning)

    cdef _scale_guesses(self, tables, bint has_new_states):
        """For each state, what it leaves to the guesser, over the sum of its guesses."""
        cdef vector[float] guess = vector[float](padded(self.n_states))
        cdef double[::1] known = np.zeros(self.n_states), unknown = np.zeros(self.n_states)
        cdef int32_t form, state
        cdef Word word
        cdef Evidence evidence
        for form in range(self.first_rare, len(self.forms)):
            PyErr_CheckSignals()
            word.form = form
            self.look_up(&word, 1, NULL, &evidence)
            self.guesser.predict(evidence.rows, evidence.n, guess.data())
            for state in range(self.n_states):
                unknown[state] += guess[state]
            self._relate(form, guess.data())
            for state in range(self.n_states):
                known[state] += guess[state]
        n_rare = len(self.forms) - self.first_rare
        scale = tables.emission_backoff / (known.base + unknown.base * self.unknown_forms / n_rare)
        if has_new_states:  # their faint guesses must not sum to 1
            is_new = np.bincount(tables.entries["state"][1:], minlength=self.n_states) == 0
            scale[is_new] = NEW_STATE_RANK / tables.state_counts[is_new]
        return scale.astype(np.float32)

    cdef _list_in_advance(self, guess_scale):
        """Make the ReadyLists. They go in the order of the forms, whose words share one guess."""
        cdef vector[float] scratch = vector[float](scratch_size(self.n_states))
        cdef vector[float] guess = vector[float](padded(self.n_states))
        cdef vector[Candidate] found = vector[Candidate](self.n_states)
        cdef Pruning pruning = Pruning(READY_BEAM, LONGEST_READY_LIST)
        cdef const Py_ssize_t[::1] order = _by_form(self.words)
        cdef uint8_t[::1] lengths = np.zeros(order.shape[0], np.uint8)
        cdef uint16_t[::1] states = np.empty(order.shape[0] * LONGEST_READY_LIST, np.uint16)
        cdef float[::1] emissions = np.empty(states.shape[0], np.float32)
        cdef int32_t guessed = -1, n
        cdef Py_ssize_t j, k, size = 0
        cdef Word* word
        cdef Evidence evidence
        for k in range(order.shape[0]):
            PyErr_CheckSignals()
            word = &self.words[order[k]]
            if self.is_guessed(word, NULL) and word.form != guessed:
                self.look_up(word, 1, NULL, &evidence)
                self.guess(word, &evidence, guess.data())
                guessed = word.form
            n = self._rate(word, guess.data(), NULL, pruning, found.data(), scratch.data())
            if n <= LONGEST_READY_LIST or not self.whole_lists:
                lengths[k] = keep_best(found.data(), n, pruning)
            for j in range(lengths[k]):
                states[size], emissions[size] = found[j].label, found[j].values[<int>EMISSION]
                size += 1
        return ReadyLists(guess_scale, lengths.base, states.base[:size], emissions.base[:size])

    cdef _use_lists(self, lists):
        """Check the ReadyLists, give each word its own, and unfold the first of them."""
        cdef const Py_ssize_t[::1] order = _by_form(self.words)
        cdef const uint8_t[::1] lengths = lists.lengths
        self.list_states, self.list_emissions = lists.states, lists.emissions
        if not (
            lengths.shape[0] == order.shape[0] and (self.whole_lists or lists.lengths.all())
            and lists.lengths.sum() == len(lists.states) == len(lists.emissions) < INT32_MAX
            and lists.lengths.max() <= min(self.n_states, LONGEST_READY_LIST)
            and lists.states.max(initial=0) < self.n_states
        ):
            raise ValueError("its lists of states are damaged")
        # The room to spare is for the last list, and so that there is always one to look ahead to.
        cdef int32_t size = 0, most = min(len(lists.states), MOST_UNFOLDED)
        cdef Candidate[::1] unfolded = np.zeros(most + LONGEST_READY_LIST, CANDIDATE)
        cdef Py_ssize_t k
        cdef Word* word
        for k in range(order.shape[0]):
            word = &self.words[order[k]]
            word.start, word.length = size, lengths[k]
            size += word.length
            if word.start < most:
                self.unfold(word, &unfolded[word.start])
        self.unfolded, self.n_unfolded, self.ready_beam = unfolded, most, READY_BEAM

    cdef void unfold(self, const Word* word, Candidate* out) noexcept nogil:
        """Write a known word's ready list, which is kept as its states and their emissions."""
        cdef int32_t k, state, entry, own
        for k in range(word.length):
            state, own = self.list_states[word.start + k], 0
            for entry in range(self.entry_starts[word.form], self.entry_starts[word.form + 1]):
                own = entry if self.entries[entry].state == state else own
            out[k] = self._candidate(state, own, word.casing, self.list_emissions[word.start + k])

    cdef int32_t _rate(
        self, const Word* word, const float* guess, const uint8_t* allowed, Pruning pruning,
        Candidate* out, float* scratch,
    ) noexcept nogil:
        """Write the allowed states whose P(state, word) is within the beam, and return how many.

        P(form | state) = the form's own smoothed share + the state's backoff * its scaled guess
        P(state, word) is proportional to P(form | state) * P(casing | form, state) * count(state)
        """
        cdef int32_t size = self.n_states, casing = word.casing, state, k, n = 0
        cdef int32_t entry = 0, last = 0, own
        cdef float* emission = scratch
        cdef float* rank = emission + padded(size)
        cdef int32_t* chosen = <int32_t*><void*>(rank + padded(size))
        cdef float tiny = TINY
        if self.is_guessed(word, allowed):
            weigh(guess, &self.guess_scale[0], tiny, &self.priors[casing, 0], size, emission, rank)
        else:
            memset(emission, 0, size * sizeof(float))
            fill_n(rank, padded(size), -1)
        if word.form >= 0:
            entry, last = self.entry_starts[word.form], self.entry_starts[word.form + 1]
        for k in range(entry, last):
            state = self.entries[k].state
            emission[state] += self.entries[k].emission + tiny
            rank[state] = self._weight(state, k, casing, emission[state])
        for state in range(size if allowed != NULL else 0):
            rank[state] = rank[state] if allowed[state] else -1
        n = list_at_least(rank, size, max(highest(rank, size), 0) * exp(-pruning.beam), chosen)

        # The chosen states and the form's entries are both in order, so one pass pairs them.
        for k in range(n):
            state = chosen[k]
            while entry < last and self.entries[entry].state < state:
                entry += 1
            own = entry if entry < last and self.entries[entry].state == state else 0
            out[k] = self._candidate(state, own, casing, emission[state])
        return n

    cdef inline float _weight(
        self, int32_t state, int32_t entry, int32_t casing, float emission
    ) noexcept nogil:
        """P(state, word) up to a constant. `entry` is 0 if the form never had the state."""
        if not entry:
            return emission * self.priors[casing, state]
        return emission * self.state_counts[state] * (
            INNER_WORDS * self.entry_casings[entry, 0, casing] + self.entry_casings[entry, 1, casing]
        )

    cdef inline Candidate _candidate(
        self, int32_t state, int32_t entry, int32_t casing, float emission
    ) noexcept nogil:
        cdef Candidate found
        cdef int opens
        found.label, found.entry, found.values[<int>EMISSION] = state, entry, emission
        found.rank = quick_log(self._weight(state, entry, casing, emission) + 1e-300)
        for opens in range(2):
            found.values[<int>CASING + opens] = (
                self.entry_casings[entry, opens, casing] if entry
                else self.state_casings[casing, opens, state]
            )
        return found


cdef _by_form(const vector[Word]& words):
    """The places of the words, in the order of their forms."""
    cdef int32_t[::1] forms = np.empty(words.size(), np.int32)
    cdef size_t k
    for k in range(words.size()):
        forms[k] = words[k].form
    return np.argsort(forms, kind="stable")
