"""Which states a word may take, and P(word | state): from its counts and from the guesser."""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport exp
from libc.stdint cimport uint64_t
from libc.string cimport memset
from libcpp.algorithm cimport fill_n

from ...lattice.trellis cimport keep_best, scratch_size
from ..arithmetic cimport (
    LONGEST_ROW, NEVER, cutoff, highest, list_at_least, padded, quick_log, row_sum, softmax,
    weigh,
)
from ..estimate.forms cimport CLOSING, OPENING, UNCASED, mark_of

import numpy as np

from ..estimate.writing import QUOTES

cdef enum:
    LONGEST_READY_LIST = 32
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
    of a word under a rule, is made when it is needed. `keys[k]` is the key by which
    `vocabulary.words[k]` will be looked up. `syncretism` is as estimate/syncretism.py gives it.
    """

    def __init__(
        self, vocabulary, Lexicon lexicon not None, tables, Softmax guesser not None, settings,
        const uint64_t[::1] keys, syncretism,
    ):
        if guesser.n_states != vocabulary.n_states or keys.shape[0] != len(vocabulary.words):
            raise ValueError("Expected a guesser for these states, and a key for each word.")
        if syncretism is not None and syncretism.shape != (guesser.n_states, guesser.n_states):
            raise ValueError("Expected the syncretism of these states.")
        self.n_states, self.lexicon, self.guesser = guesser.n_states, lexicon, guesser
        self.is_plain, self.syncretism = settings.is_plain, syncretism
        self.entry_shares = np.r_[0, vocabulary.entry_shares].astype(np.float32)
        self.entries, self.entry_casings = tables.entries, tables.entry_casings
        self.entry_starts = 1 + vocabulary.entry_starts.astype(np.int64)
        self.state_counts = tables.state_counts.astype(np.float32)
        self.state_casings = casings = tables.state_casings.T.copy()
        padding = (0, padded(self.n_states) - self.n_states)
        priors = self.state_counts * (INNER_WORDS * casings[:, 0] + casings[:, 1])
        self.priors = np.pad(priors, [(0, 0), padding])

        # Rare forms and unknown ones share what each state leaves to the guesser. There are
        # taken to be as many unknown forms as rare ones, and to resemble them.
        n_forms = len(self.lexicon)
        self.first_rare = vocabulary.first_rare(settings.rare_count) if settings.guesser else 0
        self.unknown_forms = n_forms - self.first_rare if settings.guesser else 1
        scale = tables.emission_backoff / self._sum_guesses()
        if settings.new_states and settings.guesser:  # their faint guesses must not sum to 1
            is_new = np.bincount(vocabulary.entry_states, minlength=self.n_states) == 0
            scale[is_new] = NEW_STATE_RANK / tables.state_counts[is_new]
        self.guess_scale = np.pad(scale, padding).astype(np.float32)
        self.log_priors = np.log(np.multiply(self.priors, self.guess_scale).clip(TINY))

        cdef const int32_t[::1] form_of = vocabulary.form_of, casing_of = vocabulary.casing_of
        cdef Py_ssize_t k
        cdef vector[uint8_t] marks
        cdef const uint32_t* letters
        for k in range(n_forms):
            letters = lexicon.letters_of(k)
            marks.push_back(mark_of(letters, lexicon.letters_of(k + 1) - letters))
        self.by_key = HashMap[int32_t](-1, 2 * keys.shape[0])  # sparse, for few probes
        for k in np.argsort(form_of, kind="stable").tolist():
            self.by_key.set(keys[k], self.words.size())
            self.words.push_back(Word(form_of[k], casing_of[k], marks[form_of[k]], 0, 0))
        self.first_caseless = self.words.size()
        for k in range(n_forms):
            self.words.push_back(Word(k, UNCASED, marks[k], 0, 0))
        self.first_sided = self.words.size()
        quotes = [k for k in map(vocabulary.number_of, QUOTES) if k >= 0]
        for k in quotes:
            self.words.push_back(Word(k, OPENING, marks[k], 0, 0))
            self.words.push_back(Word(k, CLOSING, marks[k], 0, 0))
        forms = np.r_[np.sort(form_of), :n_forms, np.repeat(quotes, 2)]
        self._list_in_advance(np.argsort(forms, kind="stable"))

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
                spelt[k] = self.lexicon.letters_of(words[k].form)
                lengths[k] = self.lexicon.letters_of(words[k].form + 1) - spelt[k]
            self.lexicon.prefetch(spelt[k], lengths[k])
        for k in range(n_words):
            out[k].n = self.lexicon.features(spelt[k], lengths[k], features[k])
            self.guesser.prefetch(features[k], out[k].n)
        for k in range(n_words):
            self.guesser.find(features[k], out[k].n, out[k].rows)

    cdef void guess(self, const Word* word, const Evidence* evidence, float* out) noexcept nogil:
        """A padded row of P(state | the word's spelling, and any states that it has had)."""
        self.guesser.predict(evidence.rows, evidence.n, out)
        self._relate(word.form, out)

    cdef void _relate(self, int32_t form, float* guess) noexcept nogil:
        """Lean the guess for a known form towards the states that share forms with its own."""
        if form < 0 or self.syncretism is None:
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
        for k in range(caseless.length):
            out[k] = self.ready[caseless.start + k]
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

    cdef _sum_guesses(self):
        """For each state, the sum of its guesses over the rare forms and the unknown ones."""
        cdef vector[float] guess = vector[float](padded(self.n_states))
        cdef double[::1] known = np.zeros(self.n_states), unknown = np.zeros(self.n_states)
        cdef int32_t form, state
        cdef Word word
        cdef Evidence evidence
        for form in range(self.first_rare, len(self.lexicon)):
            PyErr_CheckSignals()
            word.form = form
            self.look_up(&word, 1, NULL, &evidence)
            self.guesser.predict(evidence.rows, evidence.n, guess.data())
            for state in range(self.n_states):
                unknown[state] += guess[state]
            self._relate(form, guess.data())
            for state in range(self.n_states):
                known[state] += guess[state]
        n_rare = len(self.lexicon) - self.first_rare
        return known.base + unknown.base * self.unknown_forms / n_rare

    cdef _list_in_advance(self, const Py_ssize_t[::1] by_form):
        """Make the ready lists. In the order `by_form`, a form's words share one guess."""
        cdef vector[float] scratch = vector[float](scratch_size(self.n_states))
        cdef vector[float] guess = vector[float](padded(self.n_states))
        cdef vector[Candidate] found = vector[Candidate](self.n_states)
        cdef Pruning pruning = Pruning(READY_BEAM, LONGEST_READY_LIST)
        cdef int32_t guessed = -1, n
        cdef Py_ssize_t k
        cdef Word* word
        cdef Evidence evidence
        for k in range(by_form.shape[0]):
            PyErr_CheckSignals()
            word = &self.words[by_form[k]]
            if self.is_guessed(word, NULL) and word.form != guessed:
                self.look_up(word, 1, NULL, &evidence)
                self.guess(word, &evidence, guess.data())
                guessed = word.form
            n = self._rate(word, guess.data(), NULL, pruning, found.data(), scratch.data())
            if n <= LONGEST_READY_LIST or not self.is_plain:
                n = keep_best(found.data(), n, pruning)
                word.start, word.length = self.ready.size(), n
                self.ready.insert(self.ready.end(), found.begin(), found.begin() + n)
        self.ready.resize(self.ready.size() + 1)  # so that there is always one to look ahead to
        self.ready_beam = READY_BEAM

    cdef int32_t _rate(
        self, const Word* word, const float* guess, const uint8_t* allowed, Pruning pruning,
        Candidate* out, float* scratch,
    ) noexcept nogil:
        """Write the allowed states whose P(state, word) is within the beam, and return how many.

        P(form | state) = the form's own smoothed share + the state's backoff * its scaled guess
        P(state, word) is proportional to P(form | state) * P(casing | form, state) * count(state)
        """
        cdef int32_t size = self.n_states, casing = word.casing, state, k, n = 0
        cdef int64_t entry = 0, last = 0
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
            rank[state] = emission[state] * self.state_counts[state] * (
                INNER_WORDS * self.entry_casings[k, 0, casing] + self.entry_casings[k, 1, casing]
            )
        for state in range(size if allowed != NULL else 0):
            rank[state] = rank[state] if allowed[state] else -1
        n = list_at_least(rank, size, max(highest(rank, size), 0) * exp(-pruning.beam), chosen)

        # The chosen states and the form's entries are both in order, so one pass pairs them.
        for k in range(n):
            state = out[k].label = chosen[k]
            while entry < last and self.entries[entry].state < state:
                entry += 1
            out[k].rank = quick_log(rank[state] + 1e-300)
            out[k].values[<int>EMISSION] = emission[state]
            if entry < last and self.entries[entry].state == state:
                out[k].entry = entry
                out[k].values[<int>CASING] = self.entry_casings[entry, 0, casing]
                out[k].values[<int>OPENING_CASING] = self.entry_casings[entry, 1, casing]
            else:
                out[k].entry = 0
                out[k].values[<int>CASING] = self.state_casings[casing, 0, state]
                out[k].values[<int>OPENING_CASING] = self.state_casings[casing, 1, state]
        return n
