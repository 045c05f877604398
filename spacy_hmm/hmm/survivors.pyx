"""A batch's words put through the screen, a block at a time, just ahead of the search.

Most of the time would go in waiting for memory, so each stage fetches what the next will read.
"""

cimport cython
from libc.stdint cimport int8_t, int32_t, uint8_t, uint32_t
from libcpp.vector cimport vector

from ..core.prefetch cimport prefetch
from ..lattice.trellis cimport Candidate, Candidates, Pruning, Scores, Trellis, Unfilled, check_size
from .arithmetic cimport padded
from .candidates cimport GUESSES_AT_ONCE, Word
from .decoder cimport DecoderScores, TableView, expect_arc
from .screen cimport Column

cdef enum:
    BLOCK = 128             # words
    BLOCK_CANDIDATES = 512  # after which a block ends early
    COLUMNS_AHEAD = 32
    LISTS_AHEAD = 12


@cython.final
cdef class ScreenedWords(WordScores):
    """WordScores whose best path is sought among the Survivors, unless the beam is a wide one."""

    def __init__(self, Screen screen not None, *words):
        super().__init__(screen.decoder, *words)
        self.screen = screen

    cdef Scores screened(self, Trellis trellis, Py_ssize_t start, Py_ssize_t stop, Pruning pruning):
        if pruning.beam > self.shortlists.ready_beam:
            return self
        cdef Survivors survivors = Survivors.__new__(Survivors)
        survivors.use(self.decoder, stop, self.order)
        survivors.words, survivors.screen, survivors.first = self, self.screen, start
        survivors.boundaries, survivors.beam = trellis.boundaries + start, pruning.beam
        survivors.kept.resize(BLOCK_CANDIDATES + self.n_labels)
        with nogil:
            survivors.find_columns(trellis, pruning)
        return survivors


@cython.final
cdef class Survivors(DecoderScores):
    """What is left to the words from `first` on, for one thread. Places count from `first`."""

    cdef ScreenedWords words
    cdef Screen screen
    cdef Py_ssize_t first
    cdef int8_t* boundaries
    cdef double beam
    cdef vector[Column, Unfilled[Column]] columns
    cdef vector[Candidate] worked_out
    cdef Py_ssize_t block_start, block_stop
    cdef vector[Candidate, Unfilled[Candidate]] kept  # the block's
    cdef Py_ssize_t starts[BLOCK + 1]                 # in `kept`

    cdef int find_columns(self, Trellis trellis, Pruning pruning) except -1 nogil:
        """Under the trellis's rules. Words with the same number mostly share one guess."""
        cdef const Column* ready = self.screen.columns.data()
        cdef const int32_t* numbers = self.words.numbers.data() + self.first
        cdef int32_t i, n_words = self.n_tokens - self.first
        cdef vector[int32_t] pending, repeats, met = vector[int32_t](n_words, -1)
        cdef int32_t* earlier
        cdef size_t done = 0
        self.columns.resize(n_words)
        cdef Column* columns = self.columns.data()
        for i in range(min(COLUMNS_AHEAD, n_words)):
            prefetch(ready + max(numbers[i], 0))
        for i in range(n_words):
            prefetch(ready + max(numbers[min(i + COLUMNS_AHEAD, n_words - 1)], 0))
            if trellis.allowed_at(self.first + i):
                pending.push_back(i)
            elif numbers[i] >= 0 and ready[numbers[i]].length:
                columns[i] = ready[numbers[i]]
                columns[i].length = self.words.shortlists.n_ready(
                    columns[i].start, columns[i].length, pruning
                )
            else:
                earlier = &met[<uint32_t>numbers[i] % <uint32_t>n_words]
                if earlier[0] >= 0 and numbers[earlier[0]] == numbers[i]:
                    columns[i].start = earlier[0]  # until that word has its Column
                    repeats.push_back(i)
                else:
                    earlier[0] = i
                    pending.push_back(i)
        self.worked_out.reserve(24 * min(pending.size(), 4096))  # about what an English batch needs
        while done < pending.size():
            done += self._work_out(trellis, &pending[done], pending.size() - done, pruning)
        for i in repeats:
            columns[i] = columns[columns[i].start]
        for i in range(min(LISTS_AHEAD, n_words)):
            self._expect_list(i)
        return 0

    cdef int _work_out(
        self, Trellis trellis, const int32_t* places, Py_ssize_t n_places, Pruning pruning
    ) except -1 nogil:
        """Give Columns to the first few of these words, and return to how many."""
        n_places = min(n_places, GUESSES_AT_ONCE)
        cdef Word[GUESSES_AT_ONCE] words
        cdef Py_ssize_t k, n, size = padded(self.n_labels)
        cdef vector[float, Unfilled[float]] guesses
        cdef Candidate* found = self.kept.data()
        cdef const uint8_t* allowed
        for k in range(n_places):
            words[k] = self.words.word(self.first + places[k])[0]
        guesses.resize(n_places * size)
        self.words.shortlists.guess(words, n_places, self.words.letters.data(), guesses.data())
        for k in range(n_places):
            allowed = trellis.allowed_at(self.first + places[k])
            n = self.words.shortlists.shortlist(
                &words[k], &guesses[k * size], allowed, pruning, found, trellis.scratch.data()
            )
            self.columns[places[k]] = self.screen.column(
                found, ~<int32_t>self.worked_out.size(), n, -1 if allowed else words[k].form
            )
            self.worked_out.insert(self.worked_out.end(), found, found + n)
        check_size(self.worked_out.size(), "candidates")
        trellis.spend(n_places * self.n_labels)
        return n_places

    cdef Candidates candidates(
        self, Py_ssize_t i, const uint8_t* allowed, Pruning pruning, Candidate* out, float* scratch
    ) noexcept nogil:
        i -= self.first
        if not self.block_start <= i < self.block_stop:
            self._sift_block(i, scratch)
            self._expect_arcs()
        cdef const Py_ssize_t* start = &self.starts[i - self.block_start]
        return Candidates(self.kept.data() + start[0], start[1] - start[0])

    cdef void _sift_block(self, Py_ssize_t first, float* scratch) noexcept nogil:
        cdef Py_ssize_t i = first, n = 0, last = self.columns.size() - 1
        cdef Candidate* kept = self.kept.data()
        while i <= min(last, first + BLOCK - 1) and n <= BLOCK_CANDIDATES:
            self._expect_list(min(i + LISTS_AHEAD, last))
            n += self.screen.sift(
                self._list(i), &self.columns[i], self.boundaries + i, self.beam, scratch, kept + n
            )
            i += 1
            self.starts[i - first] = n
        self.block_start, self.block_stop = first, i

    cdef inline const Candidate* _list(self, Py_ssize_t i) noexcept nogil:
        cdef int32_t start = self.columns[i].start
        if start >= 0:
            return self.words.shortlists.ready.data() + start
        return self.worked_out.data() + ~start

    cdef inline void _expect_list(self, Py_ssize_t i) noexcept nogil:
        cdef const char* found = <const char*>self._list(i)
        cdef size_t k, quarter = self.columns[i].length * sizeof(Candidate) // 4
        for k in range(5):
            prefetch(found + k * quarter)
        self.screen.expect(&self.columns[i])

    cdef void _expect_arcs(self) noexcept nogil:
        """Those of the block, as if the word two before had its first state."""
        cdef TableView tables = self.decoder.view
        cdef const Candidate* kept = self.kept.data()
        cdef const Py_ssize_t* starts = self.starts
        cdef Py_ssize_t i, j, k, before, n_words = self.block_stop - self.block_start
        for k in range(starts[n_words]):
            self.decoder.expect_entry(kept + k)
        for i in range(1, n_words):
            before = starts[max(i - 2, 0)]
            if starts[i + 1] - before > 3:  # three words with one state each are not scored
                for j in range(starts[i - 1], starts[i]):
                    for k in range(starts[i], starts[i + 1]):
                        expect_arc(tables, kept[before].label, kept + j, kept + k)
