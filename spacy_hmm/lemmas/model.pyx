# cython: boundscheck=True
"""Finding a lemma. Indices are checked here, since the tables may come from a file."""

cimport cython
from libc.stdint cimport int32_t, uint64_t
from libcpp.vector cimport vector

from ..core.hash_map cimport HashMap
from ..core.spelling cimport lower
from .casing cimport first_prefix, recase, shape_of

from collections import Counter

from .casing import N_CASINGS, N_SHAPES
from .contexts import ANYWHERE, contexts_of

# What a known word's count weighs, by how much of its state matches, and if its case does not.
cdef double SAME_STATE = 1, SAME_TAGS = 0.2, SAME_POS = 0.02, OTHER_CASE = 0.02

# What multiplies the votes for a result that is a known lemma, and one of this part of speech.
cdef double KNOWN_LEMMA = 40, KNOWN_LEMMA_OF_POS = 160
cdef Py_ssize_t SHORTEST_TELLING = 3  # any two letters are likely to be some abbreviation


@cython.final
cdef class LemmaModel:
    """The tables that `estimate` gave, ready for use. It never changes, so threads may share it.

    Attributes:
        tables: Those tables, to save.
        states: The (tag, UPOS, features) of the training corpus.

    Raises:
        ValueError, TypeError, LookupError: The tables are malformed.
    """

    cdef readonly dict tables
    cdef readonly list states
    cdef dict known  # lower-case word: [(word, state's number, lemma, count), ...]
    cdef dict parts_of_speech  # lower-case lemma: [UPOS, ...]
    cdef list edits, by_frequency
    cdef tuple prefixes
    cdef dict seeds  # context: {prefix: the key of its empty suffix}
    cdef HashMap[int32_t] suffixes  # a suffix's key: its place in `votes`
    cdef vector[int32_t] votes  # for each suffix: how many numbers follow, then edit, vote, ...

    def __init__(self, dict tables not None):
        self.tables = tables
        self.states = [_strings(parts, 3) for parts in tables["states"]]
        self.edits = [_strings(edit, 4) for edit in tables["edits"]]
        self.prefixes = _strings(tables["prefixes"], len(tables["prefixes"]))
        self.known, self.parts_of_speech = {}, {}
        cdef list totals = [0] * len(self.states), listed
        cdef Py_ssize_t state
        cdef double count
        columns = [tables[name] for name in ("words", "word_states", "lemmas", "counts")]
        for word, state, lemma, count in zip(*columns, strict=True):
            lemma = lemma or word
            _strings((word, lemma), 2)
            _check(lemma and count > 0)
            totals[state] += count
            self.known.setdefault(lower(word), []).append((word, state, lemma, count))
            listed = self.parts_of_speech.setdefault(lower(lemma), [])
            if self.states[state][1] not in listed:
                listed.append(self.states[state][1])
        self.by_frequency = [s for s, _ in Counter(dict(zip(self.states, totals))).most_common()]
        self._read_guessing_tables()

    cdef _read_guessing_tables(self):
        self.seeds = {}
        self.votes.push_back(0)  # the place of a suffix that is not listed
        for context, by_prefix in self.tables["votes"].items():
            self.seeds[context] = {
                prefix: self._add_votes(by_suffix)
                for prefix, by_suffix in by_prefix.items() if by_suffix
            }
        for casings in self.tables["casings"].values():
            _check(type(casings) is list and len(casings) == N_SHAPES)
            _check(all([c is None or (type(c) is int and 0 <= c < N_CASINGS) for c in casings]))

    cdef uint64_t _add_votes(self, dict by_suffix) except 0:
        """Lay a table out flat, since its dicts are slow to reach. Returns its seed."""
        cdef uint64_t key, seed = _extended(<uint64_t>self.votes.size() << 32, 0)
        cdef str suffix
        cdef list votes
        cdef Py_ssize_t i
        for suffix, votes in by_suffix.items():
            key = seed
            for i in range(len(suffix) - 1, -1, -1):
                key = _extended(key, suffix[i])
            self.suffixes.set(key, self.votes.size())
            self.votes.push_back(len(votes))
            _check(len(votes) % 2 == 0)
            for i in range(0, len(votes), 2):
                _check(type(votes[i]) is int and 0 <= votes[i] < len(self.edits))
                self.votes.push_back(votes[i])
                self.votes.push_back(votes[i + 1])
        return seed

    cdef const int32_t* _longest_suffix(self, str word, uint64_t key) noexcept:
        """Its votes, in the table of this seed. Each shorter suffix of a listed one is listed."""
        cdef int32_t place = 0, longer = self.suffixes.get(key)
        cdef Py_ssize_t start = len(word)
        while longer:
            place, start = longer, start - 1
            if start < 0:
                break
            key = _extended(key, word[start])
            longer = self.suffixes.get(key)
        return &self.votes[place]

    def __reduce__(self):
        return LemmaModel, (self.tables,)

    def complete(self, state):
        """A tagger's state in this model's terms, whichever parts that tagger sets or lacks.

        A missing UPOS follows from the tag, and a missing or foreign tag from the other two parts.
        """
        tag, pos, features = state
        with_tag = [known for known in self.by_frequency if known[0] == tag]
        if with_tag and tag:
            is_known = any([known[1] == pos for known in self.states])
            return tag, pos if pos and is_known else with_tag[0][1], features
        alike = [known for known in self.by_frequency if known[1:] == (pos, features)]
        return alike[0] if alike and features else ("", pos, features)

    def for_state(self, state):
        """A function from a word in this (tag, UPOS, features) to its lemma, never empty."""
        return _StateLemmatizer(self, self.complete(state))


cdef inline uint64_t _extended(uint64_t key, Py_UCS4 letter) noexcept:
    """The key of a suffix with one more letter before it."""
    key = (key ^ <uint64_t>letter) * 0x9E3779B97F4A7C15ULL + 1
    return key ^ key >> 29


cdef tuple _strings(values, Py_ssize_t n):
    _check(len(values) == n and all([type(value) is str for value in values]))
    return tuple(values)


cdef _check(bint is_sound):
    if not is_sound:
        raise ValueError("its tables are damaged")


@cython.final
cdef class _StateLemmatizer:
    """Does once what depends on the state alone."""

    cdef LemmaModel model
    cdef str pos
    cdef list closeness  # of each of the model's states to this one
    cdef list voters  # (a context's seeds by prefix, its weight)
    cdef list casings  # for each shape of word

    def __init__(self, LemmaModel model not None, tuple state not None):
        votes, casings = model.seeds, model.tables["casings"]
        contexts = [(name, weight) for name, weight in contexts_of(state) if name in votes]
        self.model, self.pos = model, state[1]
        self.closeness = [
            SAME_STATE if other == state
            else SAME_TAGS if other[:2] == state[:2]
            else SAME_POS if other[1] == state[1] or not contexts
            else 0.0
            for other in model.states
        ]
        self.voters = [(votes.get(name, {}), weight) for name, weight in contexts or [(ANYWHERE, 1)]]
        rows = [casings[name] for name, _ in [*contexts, (ANYWHERE, 1)] if name in casings]
        self.casings = [
            [*[row[shape] for row in rows if row[shape] is not None], 0][0]
            for shape in range(N_SHAPES)
        ]

    def __call__(self, str word not None):
        cdef str folded = lower(word)
        cdef str lemma = self._look_up(word, folded)
        if lemma is not None:
            return lemma
        return recase(self._guess(folded), self.casings[shape_of(word, folded)], word, folded)

    cdef str _look_up(self, str word, str folded):
        """The lemma that the corpus gives this word in states like this one, or None."""
        cdef list entries = self.model.known.get(folded)
        if entries is None:
            return None
        cdef dict scores = {}
        cdef double count, closeness
        for spelling, state, lemma, count in entries:
            closeness = self.closeness[state]
            if closeness:
                count *= closeness if spelling == word else closeness * OTHER_CASE
                scores[lemma] = <double>scores.get(lemma, 0.0) + count
        cdef double score, most = 0
        best = None
        for lemma, score in scores.items():
            if score > most:
                best, most = lemma, score
        return best

    cdef str _guess(self, str word):
        """The result of the edits for which the word's longest known suffixes vote."""
        cdef dict scores = {}, by_prefix
        cdef list listed
        cdef const int32_t* votes
        cdef str prefix = first_prefix(word, self.model.prefixes)
        cdef double weight, score, most = 0
        cdef Py_ssize_t i
        for by_prefix, weight in self.voters:
            votes = self.model._longest_suffix(word, by_prefix.get(prefix) or by_prefix.get("", 0))
            for i in range(1, votes[0], 2):
                lemma = _edited(word, self.model.edits[votes[i]])
                if lemma is not None:
                    scores[lemma] = <double>scores.get(lemma, 0.0) + weight * votes[i + 1]
        best = word
        for lemma, score in scores.items():
            listed = self.model.parts_of_speech.get(lemma)
            if listed is not None and self.pos in listed:
                score *= KNOWN_LEMMA_OF_POS
            elif listed is not None and len(lemma) >= SHORTEST_TELLING:
                score *= KNOWN_LEMMA
            if score > most:
                best, most = lemma, score
        return best


cdef str _edited(str word, tuple edit):
    """None if the edit does not fit the word, or would leave nothing of it."""
    cdef str cut_start, add_start, cut_end, add_end
    cut_start, add_start, cut_end, add_end = edit
    cdef Py_ssize_t start = len(cut_start), end = len(word) - len(cut_end)
    if start < end and word.endswith(cut_end) and word.startswith(cut_start):
        return add_start + word[start:end] + add_end
    return None
