# cython: boundscheck=True
"""Finding a lemma. Indices are checked here, since the tables may come from a file."""

cimport cython
from libc.stdint cimport int32_t, uint32_t, uint64_t
from libcpp.algorithm cimport equal
from libcpp.vector cimport vector

from ..core.hash_map cimport HashMap
from ..core.spelling cimport lower
from ..core.spelling_table cimport Spelling
from .keys cimport extended, key_after, with_pos
from .neighbours cimport homograph
from .ranking cimport Ranking, rank

from operator import itemgetter

import numpy as np

from ..core.storage import unpack_array
from .marks import Marks

ANYWHERE = "*"  # the widest context
N_CASINGS, N_SHAPES = 3, 4

# Edits work in lower case. Afterwards the word's case is kept, or the lemma is "lower" or "Title".
cdef enum:
    KEEP, LOWER, TITLE

cdef enum:  # the shapes of words
    IN_LOWER_CASE, CAPITALISED, IN_CAPITALS, MIXED

# What a known word's count weighs, by how much of its state matches, and if its case does not.
cdef double SAME_STATE = 1, SAME_TAGS = 0.2, SAME_POS = 0.02, OTHER_CASE = 0.02

# What multiplies the votes for a result that is a known lemma, and one of this part of speech.
cdef double KNOWN_LEMMA = 40, KNOWN_LEMMA_OF_POS = 160
cdef Py_ssize_t SHORTEST_TELLING = 3  # any two letters are likely to be some abbreviation

cdef double NEARLY_ALL = 0.97
cdef double LEAST_SHARE = 0.005  # of the votes, for a result to be sought in the lexicon
cdef tuple NOUNS = ("NOUN", "PROPN", "X", "")  # what an acronym may be tagged as
cdef Py_ssize_t LONGEST_ACRONYM = 5  # but for rare ones
cdef size_t WORDS_TRIED = 400  # of the corpus's, to find whether a lexicon lists most nouns

cdef Py_ssize_t LONGEST_PREFETCHED = 5

ctypedef vector[uint32_t] Letters


cdef struct Edit:
    Letters cut_start, add_start, cut_end, add_end


cdef struct Entry:  # a row of the tables of known words. Strings are known by their keys.
    uint64_t word, lemma
    double count
    int32_t state
    int32_t next  # the next row with the same word in lower case, or -1


cdef struct StateKeys:
    uint64_t tag, pos, features


cdef struct Candidate:
    uint64_t lemma
    double score
    int32_t source  # the first row or edit that gave this lemma


def contexts_of(state):
    """A state and its parts, under which edits and casings are counted, each with its weight."""
    tag, pos, features = state
    wider = [(f"{tag}\t{pos}", 0.5), (pos, 0.1)]
    return [(f"{tag}\t{pos}\t{features}", 1.0), *wider] if features else wider


cpdef int shape_of(str word, str folded) except -1:
    """0 for "lower", 1 for "Title", 2 for "UPPER" and 3 for "miXed"."""
    if word == folded:
        return IN_LOWER_CASE
    return CAPITALISED if word[1:] == folded[1:] else IN_CAPITALS if word.isupper() else MIXED


cpdef str recase(str lemma, int casing, str word, str folded):
    """A lower-case lemma of `word` in one of the `N_CASINGS` casings."""
    if casing == TITLE:
        return lemma[:1].upper() + lemma[1:]
    if casing == LOWER or word == folded:
        return lemma
    cdef Py_ssize_t n = 0, most = min(len(lemma), len(folded))
    while n < most and lemma[n] == folded[n]:
        n += 1
    return word[:n] + (lemma[n:].upper() if n < len(lemma) and word.isupper() else lemma[n:])


cpdef str first_prefix(str word, tuple prefixes):
    """The first of the prefixes that the word starts with, or ""."""
    cdef str prefix
    for prefix in prefixes:
        if word.startswith(prefix):
            return prefix
    return ""


@cython.final
cdef class LemmaModel:
    """The tables that `train` gave, and their lexicon. It never changes, so threads may share it.

    `states` lists the (tag, UPOS, features) of the corpus. Malformed tables raise a ValueError, a
    TypeError or a LookupError.
    """

    cdef readonly dict tables
    cdef readonly list states
    cdef readonly object lexicon, marks
    cdef readonly Spelling spelling
    cdef str kept_letters  # those that `spelling` replaces, but the corpus's lemmas keep
    cdef str clitic_marks  # those that join a pronoun to its verb
    cdef bint lists_most_nouns  # whether the lexicon does, or is only a list of terms
    cdef dict as_in_corpus  # by (UPOS, plain spelling), the lemmas that the corpus spells otherwise
    cdef HashMap[float] weights  # of the features of a `Ranking` or a `Homograph`
    cdef vector[StateKeys] state_keys
    cdef vector[Entry] entries
    cdef HashMap[int32_t] first_entry  # by the key of a word in lower case
    cdef HashMap[char] lemmas  # the key of each lemma in lower case, alone and with each UPOS
    cdef vector[Edit] edits
    cdef dict by_tag, by_features  # the commonest state with each tag, or (UPOS, features)
    cdef set parts_of_speech
    cdef tuple prefixes
    cdef dict seeds  # context: {prefix: the key of its empty suffix}
    cdef HashMap[int32_t] suffixes  # a suffix's key: its place in `votes`
    cdef vector[int32_t] votes  # for each suffix: how many numbers follow, then edit, vote, ...

    def __init__(self, dict tables not None, lexicon=None):
        self.tables, self.lexicon = tables, lexicon
        self.marks = Marks.from_payload(tables["marks"])
        self.spelling = Spelling.from_payload(tables["spelling"])
        letters = tables["kept_letters"], tables.get("clitic_marks", "")  # older models have none
        self.kept_letters, self.clitic_marks = _strings(letters, 2)
        self.states = [_strings(parts, 3) for parts in tables["states"]]
        for state in self.states:
            self.state_keys.push_back(_keys_of(state))
        for a, b, c, d in [_strings(edit, 4) for edit in tables["edits"]]:
            self.edits.push_back(Edit(_letters(a), _letters(b), _letters(c), _letters(d)))
        self.prefixes = _strings(tables["prefixes"], len(tables["prefixes"]))
        self._read_known_words()
        self._read_guessing_tables()
        self._read_weights()
        self.lists_most_nouns = lexicon is not None and self._lists_most_nouns()

    cdef bint _lists_most_nouns(self) except -1:
        cdef size_t row, step = self.entries.size() // WORDS_TRIED + 1
        listed = [
            len(self.lexicon.analyses(self.tables["words"][row])) > 0
            for row in range(0, self.entries.size(), step)
            if self.states[self.entries[row].state][1] in ("NOUN", "")
        ]
        return 2 * sum(listed) > len(listed)

    cdef _read_known_words(self):
        cdef list words, states, lemmas, counts
        words, states, lemmas, counts = [
            self.tables[name] for name in ("words", "word_states", "lemmas", "counts")
        ]
        _check(len(words) == len(states) == len(lemmas) == len(counts))
        cdef vector[double] totals = vector[double](len(self.states))
        cdef str word, lemma, plain
        cdef Entry entry
        cdef uint64_t key
        cdef int32_t row
        self.as_in_corpus, plain_spelling = {}, self.spelling.plain
        self.entries.resize(len(words))
        self.first_entry = HashMap[int32_t](-1, len(words))
        for row in range(len(words) - 1, -1, -1):
            word, lemma = words[row], lemmas[row] or words[row]
            entry.state, entry.count = states[row], counts[row]
            _check(word is not None and lemma and entry.count > 0)
            _check(0 <= entry.state < len(self.states))
            totals[entry.state] += entry.count
            key = key_after(0, lower(word))
            entry.word, entry.lemma = key_after(0, word), key_after(0, lemma)
            entry.next = self.first_entry.get(key)
            self.entries[row] = entry
            self.first_entry.set(key, row)
            plain = plain_spelling(lemma)
            if plain != lemma:
                self.as_in_corpus[self.states[entry.state][1], plain] = lemma
            key = key_after(0, lower(plain))
            self.lemmas.set(key, True)
            self.lemmas.set(with_pos(key, self.states[entry.state][1]), True)
        ranked = sorted(zip(totals, self.states), key=itemgetter(0), reverse=True)
        self.by_tag = {state[0]: state for _, state in reversed(ranked)}
        self.by_features = {state[1:]: state for _, state in reversed(ranked)}
        self.parts_of_speech = {state[1] for state in self.states}

    cdef _read_guessing_tables(self):
        self.seeds = {}
        self.votes.push_back(0)  # the place of a suffix that is not listed
        for context, by_prefix in self.tables["votes"].items():
            self.seeds[context] = {
                prefix: self._add_votes(suffixes, packed)
                for prefix, (suffixes, packed) in by_prefix.items() if suffixes
            }
        for casings in self.tables["casings"].values():
            _check(type(casings) is list and len(casings) == N_SHAPES)
            _check(all([c is None or (type(c) is int and 0 <= c < N_CASINGS) for c in casings]))

    cdef _read_weights(self):
        cdef const uint64_t[::1] keys
        cdef const float[::1] values
        cdef Py_ssize_t i
        for packed_keys, packed_values in self.tables["weights"], self.tables["homograph_weights"]:
            keys = unpack_array(packed_keys, np.uint64)
            values = unpack_array(packed_values, np.float32)
            _check(len(keys) == len(values))
            for i in range(len(keys)):
                self.weights.set(keys[i], values[i])
        for by_word in self.tables["homographs"].values():
            for lemmas in by_word.values():
                _check(len(lemmas) > 0 and all(_strings(lemmas, len(lemmas))))

    cdef uint64_t _add_votes(self, list suffixes, bytes packed) except 0:
        """Add a table that `pack_votes` gave, and return its seed."""
        cdef uint64_t key, seed = extended(<uint64_t>self.votes.size() << 32, 0)
        cdef const int32_t[::1] numbers = unpack_array(packed, np.int32)
        cdef Py_ssize_t at = 0, i, n
        cdef str suffix
        for suffix in suffixes:
            key = seed
            for i in range(len(suffix) - 1, -1, -1):
                key = extended(key, <Py_UCS4>suffix[i])
            self.suffixes.set(key, self.votes.size())
            n = numbers[at]
            _check(n >= 0 and n % 2 == 0)
            self.votes.push_back(n)
            for i in range(at + 1, at + n, 2):
                _check(0 <= numbers[i] < <Py_ssize_t>self.edits.size())
                self.votes.push_back(numbers[i])
                self.votes.push_back(numbers[i + 1])
            at += 1 + n
        return seed

    cdef const int32_t* _longest_suffix(self, const Letters& word, uint64_t key) noexcept:
        """Its votes, in the table of this seed. Each shorter suffix of a listed one is listed."""
        cdef Py_ssize_t start = word.size(), i
        cdef uint64_t ahead = key
        for i in range(min(start, LONGEST_PREFETCHED)):  # so that the waits for memory overlap
            ahead = extended(ahead, word[start - 1 - i])
            self.suffixes.prefetch(ahead)
        cdef int32_t place = 0, longer = self.suffixes.get(key)
        while longer:
            place, start = longer, start - 1
            if start < 0:
                break
            key = extended(key, word[start])
            longer = self.suffixes.get(key)
        return &self.votes[place]

    cdef uint64_t _edited_key(self, Letters& word, int32_t number) noexcept:
        """The key of what an edit gives, or 0 if it does not fit or would leave nothing."""
        cdef Edit* edit = &self.edits[number]
        cdef Py_ssize_t start = edit.cut_start.size(), end = word.size() - edit.cut_end.size(), i
        if not (
            start < end
            and equal(edit.cut_end.begin(), edit.cut_end.end(), word.begin() + end)
            and equal(edit.cut_start.begin(), edit.cut_start.end(), word.begin())
        ):
            return 0
        cdef uint64_t key = 0
        for letter in edit.add_start:
            key = extended(key, letter)
        for i in range(start, end):
            key = extended(key, word[i])
        for letter in edit.add_end:
            key = extended(key, letter)
        return key

    cdef str _edited(self, str word, int32_t number):
        cut_start, add_start, cut_end, add_end = self.tables["edits"][number]
        return add_start + word[len(cut_start) : len(word) - len(cut_end)] + add_end

    def __reduce__(self):
        return LemmaModel, (self.tables, self.lexicon)

    def complete(self, state):
        """A tagger's state in this model's terms, whichever parts that tagger sets or lacks.

        A missing UPOS follows from the tag, and a missing or foreign tag from the other two parts.
        """
        tag, pos, features = state
        if tag and tag in self.by_tag:
            is_known = pos and pos in self.parts_of_speech
            return tag, pos if is_known else self.by_tag[tag][1], features
        alike = self.by_features.get((pos, features))
        return alike if alike and features else ("", pos, features)

    def for_state(self, state):
        """A function from a word in this (tag, UPOS, features) to its lemma, never empty.

        For a homograph it gives a `Homograph` instead, which needs the word's neighbours.
        """
        return _StateLemmatizer(self, self.complete(state))

    def usual_state(self, str word not None):
        """The state in which the corpus most often has this word, or else an empty one."""
        word = self.spelling(word)
        cdef int32_t row = self.first_entry.get(key_after(0, lower(word)))
        cdef uint64_t spelling = key_after(0, word)
        cdef vector[Candidate] candidates
        cdef Entry entry
        while row >= 0:
            entry = self.entries[row]
            entry.count *= 1 if entry.word == spelling else OTHER_CASE
            _vote(candidates, Candidate(entry.state, entry.count, entry.state))
            row = entry.next
        row = _best_source(candidates)
        return self.states[row] if row >= 0 else ("", "", "")

    cdef str _spelt_out(self, str guess, str written, str pos):
        """A guess, which is in the plain spelling, as the corpus would spell it for this word."""
        if self.as_in_corpus and (pos, guess) in self.as_in_corpus:
            return self.spelling.written_like(self.as_in_corpus[pos, guess], written)
        if not self.kept_letters:
            return self.spelling.written_like(guess, written)
        cdef bint is_known = self.lemmas.get(with_pos(key_after(0, lower(guess)), pos))
        return self.spelling.written_like(guess, written, "" if is_known else self.kept_letters)


cdef StateKeys _keys_of(tuple state) except *:
    return StateKeys(key_after(0, state[0]), key_after(0, state[1]), key_after(0, state[2]))


cdef Letters _letters(str text) except *:
    cdef Letters letters
    cdef Py_UCS4 letter
    letters.reserve(len(text))
    for letter in text:
        letters.push_back(letter)
    return letters


cdef int _vote(vector[Candidate]& candidates, Candidate new) except -1:
    cdef size_t i
    for i in range(candidates.size()):
        if candidates[i].lemma == new.lemma:
            candidates[i].score += new.score
            return 0
    candidates.push_back(new)
    return 0


cdef int32_t _best_source(vector[Candidate]& candidates) noexcept:
    """The source of the first candidate with the highest score, or -1 if none is above 0."""
    cdef Candidate best = Candidate(0, 0, -1), candidate
    for candidate in candidates:
        if candidate.score > best.score:
            best = candidate
    return best.source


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
    cdef str tag, pos, features
    cdef StateKeys keys
    cdef bint has_contexts
    cdef list voters  # (a context's seeds by prefix, its weight)
    cdef list casings  # for each shape of word
    cdef dict homographs
    cdef bint seldom_changes

    def __init__(self, LemmaModel model not None, tuple state not None):
        votes, casings = model.seeds, model.tables["casings"]
        contexts = [(name, weight) for name, weight in contexts_of(state) if name in votes]
        self.tag, self.pos, self.features = state
        self.keys = _keys_of(state)
        self.model, self.has_contexts = model, bool(contexts)
        self.homographs = model.tables["homographs"].get(self.pos, {})
        voting = contexts or [(ANYWHERE, 1)]
        self.voters = [(votes.get(name, {}), weight) for name, weight in voting]
        rows = [casings[name] for name, _ in [*contexts, (ANYWHERE, 1)] if name in casings]
        self.casings = [KEEP] * N_SHAPES
        for row in reversed(rows):  # the narrowest context that has seen a shape decides
            self.casings = [wider if own is None else own for own, wider in zip(row, self.casings)]
        self.seldom_changes = model.lexicon is not None and self._seldom_changes()

    cdef bint _seldom_changes(self) except -1:
        """Whether nearly all words in this state are their own lemmas, whatever their ending."""
        cdef double unchanged = 0, total = 0, weight
        cdef const int32_t* votes
        cdef Py_ssize_t i
        for by_prefix, weight in self.voters:
            votes = self.model._longest_suffix(Letters(), by_prefix.get("", 0))
            for i in range(1, votes[0], 2):
                total += weight * votes[i + 1]
                if not any(self.model.tables["edits"][votes[i]]):
                    unchanged += weight * votes[i + 1]
        return unchanged > NEARLY_ALL * total

    def __call__(self, str written not None):
        cdef Spelling spelling = self.model.spelling
        cdef bint is_distinct = spelling.is_distinct(written)
        cdef str word = spelling.respelt(written)
        cdef str folded = spelling.lower(word) if is_distinct else lower(word)
        if self.homographs and folded in self.homographs:
            state = self.tag, self.pos, self.features
            lemmas = [spelling.written_like(each, written) for each in self.homographs[folded]]
            return homograph(self.model, &self.model.weights, folded, state, lemmas)
        cdef int shape = shape_of(word, folded)
        cdef bint is_acronym = shape == IN_CAPITALS and self._is_acronym(word, folded)
        cdef str lemma = self._look_up(word, folded, 0 if is_acronym else OTHER_CASE)
        if lemma is not None:
            if self.model.lexicon is not None and not lemma.islower():
                lemma = self._recased(lemma, word, folded, shape)
            return lemma if is_distinct else spelling.written_like(lemma, written)
        lemma = word if is_acronym else self._unknown(word, folded, shape)
        return self.model._spelt_out(lemma, written, self.pos)

    cdef str _recased(self, str lemma, str word, str folded, int shape):
        """Check a known lemma's capitals, since a corpus may only have "Turkey" for "turkey"."""
        if lemma == word or self._look_up(word, folded, 0) is not None:
            return lemma
        cdef list analyses = self.model.lexicon.analyses(folded)
        if not (analyses or self.model.lists_most_nouns):
            return lemma
        cdef str small = lower(lemma)
        if self._is_lower_case(shape):
            return small if any([analysis[0] == small for analysis in analyses]) else lemma
        cdef Ranking ranking = self._ranking(word, folded, analyses)
        self._rank_casings(ranking, small, shape)
        return ranking.best(self.model.weights)

    cdef str _unknown(self, str word, str folded, int shape):
        """The lemma of a word that the corpus lacks."""
        cdef str lemma
        if self.pos == "PRON" and folded[:1] and folded[0] in self.model.clitic_marks:
            clitic = folded.rpartition(folded[0])[2]  # the "il" of French "-t-il"
            if lemma := self._look_up(clitic, clitic, OTHER_CASE):
                return lemma
        if self.model.lexicon is None or folded[:1].isdigit():
            return recase(self._guess(folded), self.casings[shape], word, folded)
        if self.seldom_changes and self.pos == "PROPN":  # as in English. Most new words are names
            return recase(folded, self.casings[shape], word, folded)
        cdef list analyses = self.model.lexicon.analyses(folded)
        lemma = self._undisputed(folded, analyses)
        if lemma is not None and self._is_lower_case(shape):
            return lemma
        cdef Ranking ranking = self._ranking(word, folded, analyses)
        if lemma is None:
            ranking.rank_lemmas(self._shares(folded))
            lemma = ranking.best(self.model.weights)
        if self._is_lower_case(shape):
            return lemma
        self._rank_casings(ranking, lemma, shape)
        return ranking.best(self.model.weights)

    cdef str _undisputed(self, str folded, list analyses):
        """The lemma in lower case if the lexicon and the edits agree, which saves ranking."""
        if not analyses:
            return None
        cdef str lemma = lower(analyses[0][0])
        if self.seldom_changes:  # only a reading of this part of speech can dispute the word itself
            if lemma == folded or all([self._is_other_pos(each[1]) for each in analyses]):
                return folded
            return None
        for i in range(1, len(analyses)):
            if lower(analyses[i][0]) != lemma:
                return None
        cdef vector[Candidate] candidates = self._edits_of(folded)
        cdef int32_t edit = _best_source(candidates)
        return lemma if edit >= 0 and self.model._edited(folded, edit) == lemma else None

    def candidates(self, str word not None, str lemma not None):
        """For training: each choice on the way to this lemma, as ({option: features}, right)."""
        cdef str folded = lower(word)
        cdef Ranking ranking = self._ranking(word, folded, self.model.lexicon.analyses(folded))
        cdef int shape = shape_of(word, folded)
        ranking.rank_lemmas(self._shares(folded))
        choices = [(ranking.candidates(), lower(lemma))]
        if not self._is_lower_case(shape):
            self._rank_casings(ranking, lower(lemma), shape)
            choices.append((ranking.candidates(), lemma))
        return choices

    cdef bint _is_other_pos(self, str pos) except -1:
        return len(pos) > 0 and pos != self.pos and pos in self.model.parts_of_speech

    cdef Ranking _ranking(self, str word, str folded, list analyses):
        lexicon = self.model.lexicon
        return rank(lexicon, &self.model.lemmas, word, folded, self.tag, self.pos, analyses)

    cdef bint _is_lower_case(self, int shape) except -1:
        """Whether a word of this shape can only have a lemma in lower case."""
        return shape == IN_LOWER_CASE and self.casings[shape] != TITLE

    cdef _rank_casings(self, Ranking ranking, str lemma, int shape):
        spellings = [recase(lemma, c, ranking.word, ranking.folded) for c in (KEEP, LOWER, TITLE)]
        ranking.rank_casings(lemma, spellings, shape, self.casings[shape])

    cdef bint _is_acronym(self, str word, str folded) except -1:
        """Whether a noun in capitals is listed just so, or is neither a word nor a likely name."""
        if self.model.lexicon is None or self.pos not in NOUNS:
            return False
        if analyses := self.model.lexicon.analyses(word):
            return any([analysis[0] == word for analysis in analyses])
        if not self.model.lists_most_nouns or self._look_up(folded, folded, 0) is not None:
            return False
        # A lexicon has few names, so this may be an inflected one.
        cdef str lemma = self._look_up(word, folded, OTHER_CASE)
        if lemma is not None:
            return lower(lemma) == folded
        return self.pos != "PROPN" or self.seldom_changes or len(word) <= LONGEST_ACRONYM

    cdef str _look_up(self, str word, str folded, double other_case):
        """The lemma that the corpus gives this word in states like this one, or None.

        `other_case` is what an occurrence weighs if its letter case differs.
        """
        cdef vector[Candidate] candidates
        cdef uint64_t in_lower_case = key_after(0, folded), spelling = key_after(0, word)
        cdef int32_t row = self.model.first_entry.get(in_lower_case)
        cdef Entry entry
        cdef double weight
        while row >= 0:
            entry = self.model.entries[row]
            weight = self._closeness(self.model.state_keys[entry.state])
            if entry.word != spelling:
                weight *= other_case
            if weight:
                _vote(candidates, Candidate(entry.lemma, entry.count * weight, row))
            row = entry.next
        row = _best_source(candidates)
        if row < 0:
            return None
        # Most lemmas are at hand, and the table's strings are slow to fetch from memory.
        if self.model.entries[row].lemma == spelling:
            return word
        if self.model.entries[row].lemma == in_lower_case:
            return folded
        return self.model.tables["lemmas"][row] or self.model.tables["words"][row]

    cdef double _closeness(self, const StateKeys& other) noexcept:
        if self.keys.pos != other.pos:
            return 0 if self.has_contexts else SAME_POS
        if self.keys.tag != other.tag:
            return SAME_POS
        return SAME_STATE if self.keys.features == other.features else SAME_TAGS

    cdef vector[Candidate] _edits_of(self, str word) except *:
        """The results of the edits for which the word's longest known suffixes vote."""
        cdef vector[Candidate] candidates
        cdef dict by_prefix
        cdef const int32_t* votes
        cdef str prefix = first_prefix(word, self.model.prefixes)
        cdef double weight
        cdef uint64_t lemma, seed
        cdef Py_ssize_t i
        cdef Letters letters = _letters(word)
        for by_prefix, weight in self.voters:
            seed = by_prefix.get(prefix) or by_prefix.get("", 0)
            votes = self.model._longest_suffix(letters, seed)
            for i in range(1, votes[0], 2):
                if lemma := self.model._edited_key(letters, votes[i]):
                    self.model.lemmas.prefetch(lemma)
                    _vote(candidates, Candidate(lemma, weight * votes[i + 1], votes[i]))
        return candidates

    cdef str _guess(self, str word):
        """With no lexicon, only the corpus's own lemmas can bear out an edit."""
        cdef vector[Candidate] candidates = self._edits_of(word)
        cdef uint64_t lemma
        cdef Py_ssize_t i
        for i in range(<Py_ssize_t>candidates.size()):
            lemma = candidates[i].lemma
            if not self.model.lemmas.get(lemma):
                continue
            if self.model.lemmas.get(with_pos(lemma, self.pos)):
                candidates[i].score *= KNOWN_LEMMA_OF_POS
            elif len(self.model._edited(word, candidates[i].source)) >= SHORTEST_TELLING:
                candidates[i].score *= KNOWN_LEMMA
        i = _best_source(candidates)
        return word if i < 0 else self.model._edited(word, i)

    cdef dict _shares(self, str folded):
        """The lemmas that the edits propose, each with its share of the votes."""
        cdef vector[Candidate] candidates = self._edits_of(folded)
        cdef Candidate candidate
        cdef double total = 0
        cdef dict shares = {}
        for candidate in candidates:
            total += candidate.score
        for candidate in candidates:
            if candidate.score > LEAST_SHARE * total or self.model.lemmas.get(candidate.lemma):
                share = candidate.score / total if total > 0 else 0
                shares[self.model._edited(folded, candidate.source)] = max(share, 0)
        return shares
