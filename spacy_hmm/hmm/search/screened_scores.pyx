"""A batch's words put through the screen, a block at a time, just ahead of the search.

Most of the time would go in waiting for memory, so each stage prefetches what the next will read.
"""

cimport cython
from libc.stdint cimport int8_t, int32_t, uint8_t
from libcpp.vector cimport vector

from ...core.buffer cimport Buffer
from ...core.hash_map cimport HashMap
from ...core.prefetch cimport prefetch
from ...lattice.trellis cimport Candidate, Candidates, Pruning, Trellis, check_size
from ..arithmetic cimport padded
from .candidates cimport GUESSES_AT_ONCE, Evidence, Word
from .arcs cimport ArcScores, TableView, prefetch_arc
from .screen cimport Summary

cdef enum:
    STRETCH = 32_000        # words that are summarised at once, which bounds the memory
    BLOCK = 128             # words
    BLOCK_CANDIDATES = 512  # after which a block ends early. A short stretch has room for fewer
    SUMMARIES_AHEAD = 32    # words by which a prefetch runs ahead
    LISTS_AHEAD = 12
    VOTES_AHEAD = 5
    MOST_ARCS_AHEAD = 12    # of a word. Where there are more, the search scores few of them


@cython.final
cdef class ScreenedScores(WordScores):
    """WordScores that narrow a search to what the screen keeps, unless the beam is wide."""

    def __init__(self, Screen screen not None, *words):
        super().__init__(screen.arcs, *words)
        self.screen = screen

    cdef Py_ssize_t narrow(
        self, Trellis trellis, Py_ssize_t start, Py_ssize_t stop, Pruning pruning
    ) except -1:
        if pruning.beam > self.shortlists.ready_beam:
            return stop
        if trellis.own_boundaries.empty():
            trellis.own_boundaries.assign(trellis.boundaries, trellis.boundaries + stop + 1)
            trellis.boundaries = trellis.own_boundaries.data()
        cdef Py_ssize_t end = trellis.next_boundary(min(start + STRETCH, stop) - 1)
        cdef ScreenedStretch stretch = ScreenedStretch.__new__(ScreenedStretch)
        trellis.scores = stretch
        stretch.use(self.arcs, end, self.order)
        stretch.words, stretch.screen, stretch.first = self, self.screen, start
        stretch.crowding = self.arcs.crowding
        stretch.boundary_bias, stretch.boundary_slack = self.boundary_bias, self.boundary_slack
        stretch.boundaries, stretch.beam = &trellis.own_boundaries[start], pruning.beam
        stretch.kept.resize(min(4 * (end - start), BLOCK_CANDIDATES) + self.n_labels)
        with nogil:
            stretch.summarise(trellis, pruning)
        return end


@cython.final
cdef class ScreenedStretch(ArcScores):
    """The scores of the words from `first` on, with only the candidates that the screen keeps.

    It serves one trellis, and changes as that moves on. Places count from `first`.
    """

    cdef ScreenedScores words
    cdef Screen screen
    cdef Py_ssize_t first
    cdef int8_t* boundaries
    cdef double beam
    cdef vector[Summary] summaries
    cdef vector[Candidate] worked_out  # the lists that were not unfolded already
    cdef Py_ssize_t block_start, block_stop
    cdef Buffer[Candidate] kept        # the block's candidates
    cdef Py_ssize_t starts[BLOCK + 1]  # of each word's in `kept`

    cdef int summarise(self, Trellis trellis, Pruning pruning) except -1 nogil:
        """Give each word a Summary, under the trellis's masks.

        Most words have one ready. The others are worked out, and their repeats copy the result.
        """
        cdef const Summary* ready = self.screen.summaries.data()
        cdef const int32_t* numbers = self.words.numbers.data() + self.first
        cdef int32_t i, n_words = self.n_tokens - self.first
        cdef vector[int32_t] folded, pending, repeats
        cdef HashMap[int32_t] met  # a word's number, to one more than its first place
        cdef size_t done = 0
        self.summaries.resize(n_words)
        cdef Summary* summaries = self.summaries.data()
        for i in range(min(SUMMARIES_AHEAD, n_words)):
            prefetch(ready + max(numbers[i], 0))
        for i in range(n_words):
            prefetch(ready + max(numbers[min(i + SUMMARIES_AHEAD, n_words - 1)], 0))
            if trellis.allowed_at(self.first + i):
                pending.push_back(i)
            elif numbers[i] >= 0 and ready[numbers[i]].length:
                summaries[i] = ready[numbers[i]]
                summaries[i].length = self.words.shortlists.n_ready(
                    self._list(i), summaries[i].length, pruning
                )
            elif met.get(numbers[i]):
                repeats.push_back(i)
            else:
                met.set(numbers[i], i + 1)
                prefetch(self.words.word(self.first + i))
                if numbers[i] >= 0:
                    folded.push_back(i)
                else:
                    pending.push_back(i)
        # This is about what an English batch needs.
        self.worked_out.reserve(24 * min(pending.size() + folded.size(), 4096))
        for i in folded:
            if not self._unfold(i, pruning):
                pending.push_back(i)
        while done < pending.size():
            done += self._work_out(trellis, &pending[done], pending.size() - done, pruning)
        for i in repeats:
            summaries[i] = summaries[met.get(numbers[i]) - 1]
        for i in range(min(LISTS_AHEAD, n_words)):
            self._prefetch_list(i)
        return 0

    cdef int _unfold(self, Py_ssize_t i, Pruning pruning) except -1 nogil:
        """Give a known word its ready list and its Summary. Returns 0 if it has no such list."""
        cdef const Word* word = self.words.word(self.first + i)
        cdef Candidate* found = self.kept.data()
        self.words.shortlists.unfold(word, found)
        self._keep_list(i, found, word.length, word.form)
        self.summaries[i].length = self.words.shortlists.n_ready(found, word.length, pruning)
        return word.length

    cdef int _keep_list(
        self, Py_ssize_t i, const Candidate* found, int32_t n, int32_t form
    ) except -1 nogil:
        self.summaries[i] = self.screen.summarise(found, ~<int32_t>self.worked_out.size(), n, form)
        self.worked_out.insert(self.worked_out.end(), found, found + n)
        return check_size(self.worked_out.size(), "candidates")

    cdef int _work_out(
        self, Trellis trellis, const int32_t* places, Py_ssize_t n_places, Pruning pruning
    ) except -1 nogil:
        """Make the lists and Summaries of the first few of these words. Returns of how many."""
        n_places = min(n_places, GUESSES_AT_ONCE)
        cdef Word[GUESSES_AT_ONCE] words
        cdef Evidence[GUESSES_AT_ONCE] evidence
        cdef Py_ssize_t k, n
        cdef Candidate* found = self.kept.data()
        cdef float* scratch = trellis.scratch.data()
        cdef const uint8_t* allowed
        for k in range(n_places):
            words[k] = self.words.word(self.first + places[k])[0]
        self.words.shortlists.look_up(words, n_places, self.words.letters.data(), evidence)
        for k in range(n_places):
            allowed = trellis.allowed_at(self.first + places[k])
            if allowed or self.words.shortlists.whole_lists:
                self.words.shortlists.guess(&words[k], &evidence[k], scratch)
                n = self.words.shortlists.shortlist(
                    &words[k], scratch, allowed, pruning, found, scratch + padded(self.n_labels)
                )
            elif words[k].form >= 0:
                n = self.words.shortlists.recased_list(&words[k], pruning, found)
            else:
                n = self.words.shortlists.quick_list(
                    &words[k], &evidence[k], pruning, found, scratch
                )
            self._keep_list(places[k], found, n, -1 if allowed else words[k].form)
        trellis.spend(n_places * self.n_labels)
        return n_places

    cdef Candidates candidates(
        self, Py_ssize_t i, const uint8_t* allowed, Pruning pruning, Candidate* out, float* scratch
    ) noexcept nogil:
        i -= self.first
        if not self.block_start <= i < self.block_stop:
            self._sift_block(i, scratch)
            self._prefetch_arcs()
        cdef const Py_ssize_t* start = &self.starts[i - self.block_start]
        return Candidates(self.kept.data() + start[0], start[1] - start[0])

    cdef void _sift_block(self, Py_ssize_t first, float* scratch) noexcept nogil:
        """Put the words from `first` on through the screen, until the block is full."""
        cdef Py_ssize_t i = first, n = 0, last = self.summaries.size() - 1
        cdef Py_ssize_t room = self.kept.size() - self.n_labels
        cdef Candidate* kept = self.kept.data()
        while i <= min(last, first + BLOCK - 1) and n <= room:
            self._prefetch_list(min(i + LISTS_AHEAD, last))
            if i + VOTES_AHEAD < last and self.summaries[i + VOTES_AHEAD].length > 1:
                self.screen.prefetch(self._list(i + VOTES_AHEAD), &self.summaries[i + VOTES_AHEAD])
            n += self.screen.sift(
                self._list(i), &self.summaries[i], self.boundaries + i,
                self.bias_at(self.first + i + 1), self.beam, scratch, kept + n,
            )
            i += 1
            self.starts[i - first] = n
        self.block_start, self.block_stop = first, i

    cdef inline const Candidate* _list(self, Py_ssize_t i) noexcept nogil:
        cdef int32_t start = self.summaries[i].start
        if start >= 0:
            return &self.words.shortlists.unfolded[start]
        return self.worked_out.data() + ~start

    cdef inline void _prefetch_list(self, Py_ssize_t i) noexcept nogil:
        """Prefetch word i's list."""
        cdef const char* found = <const char*>self._list(i)
        cdef size_t k, quarter = self.summaries[i].length * sizeof(Candidate) // 4
        for k in range(5):
            prefetch(found + k * quarter)

    cdef void _prefetch_arcs(self) noexcept nogil:
        """Prefetch the table rows for this block's arcs. The state two words back is guessed."""
        cdef TableView tables = self.arcs.view
        cdef const Candidate* kept = self.kept.data()
        cdef const Py_ssize_t* starts = self.starts
        cdef Py_ssize_t i, j, k, before, n_arcs, n_words = self.block_stop - self.block_start
        for k in range(starts[n_words]):
            prefetch(tables.entries + kept[k].entry)
        for i in range(1, n_words):
            before = starts[max(i - 2, 0)]
            n_arcs = (starts[i] - starts[i - 1]) * (starts[i + 1] - starts[i])
            # Three words with one state each are not scored.
            if (starts[i + 1] - before > 3) & (n_arcs <= MOST_ARCS_AHEAD):
                for j in range(starts[i - 1], starts[i]):
                    for k in range(starts[i], starts[i + 1]):
                        prefetch_arc(tables, kept[before].label, kept + j, kept + k)
