"""The lexicon's vote: a log-linear model ranks the lemmas that the edits and a lexicon propose.

Saved weights are listed by the keys of these features, so a change needs a new format version.
"""

cimport cython
from libc.math cimport log

from ..core.spelling cimport lower
from .keys cimport extended, key_after, with_pos

cdef enum:  # the kinds of feature
    VOTES = 1, KNOWN, KNOWN_WITH_POS, UNCHANGED, ENDING, LISTED_LEMMA, LISTED_FORM, LISTED_PART
    CASING, TAG_CASING, USUAL_CASING, LISTED_CASING

cdef enum:  # what an analysis is paired with
    LEXICON_POS = 1, LEXICON_FEATURES, SAME_POS, TAG, LEMMA_ENDING, LENGTH

cdef double NO_VOTES = 0.003  # the share of a lemma that no edit gives
cdef Py_ssize_t SHORTEST_HEAD = 2, SHORTEST_PART = 4, LONGEST_PART = 16

# The weights from which training starts, and near which a small corpus leaves them.
PRIOR = {
    VOTES: 1.0,
    KNOWN: 1.5,
    KNOWN_WITH_POS: 1.5,
    LISTED_LEMMA: 3.0,
    LISTED_FORM: 6.0,
    extended(LISTED_FORM, SAME_POS): 4.0,
    LISTED_PART: 2.0,
    extended(LISTED_PART, SAME_POS): 2.0,
    USUAL_CASING: 3.0,
    LISTED_CASING: 2.0,
}


cdef Ranking rank(
    lexicon, HashMap[char]* known, str word, str folded, str tag, str pos, list analyses
):
    """Start on a word, given the keys of the corpus's `known` lemmas and the word's `analyses`."""
    cdef Ranking new = Ranking.__new__(Ranking)
    new.lexicon, new.known, new.tag, new.pos = lexicon, known, tag, pos
    new.word, new.folded, new.analyses = word, folded, analyses
    new.features.reserve(32)
    return new


@cython.final
@cython.no_gc
cdef class Ranking:
    """A word's possible lemmas, with features: first in lower case, then the best one's casings."""

    cdef rank_lemmas(self, dict shares):
        """The candidates become the lemmas with these shares of the votes, and the listed ones."""
        self.lemmas = list(shares)
        self._number(self.folded)
        if self.analyses:
            self._add_analyses("", self.analyses, LISTED_FORM)
        else:
            self._add_last_part()
        if len(self.lemmas) == 1:
            return
        cdef str lemma
        cdef uint64_t key
        for i, lemma in enumerate(self.lemmas):
            self._add(i, VOTES, log(<double>shares.get(lemma, 0.0) + NO_VOTES))
            self._add(i, _with_ending(key_after(ENDING, self.pos), lemma, 3))
            key = key_after(0, lemma)
            if len(lemma) > 2 and self.known.get(key):
                self._add(i, KNOWN)
            if self.known.get(with_pos(key, self.pos)):
                self._add(i, KNOWN_WITH_POS)
            if lemma == self.folded:
                key = extended(extended(UNCHANGED, len(self.analyses) > 0), self.word != lemma)
                self._add(i, key)
                self._add(i, key_after(key, self.tag))
            elif not self.analyses and self._is_lemma(lemma):
                self._add(i, LISTED_LEMMA)
                self._add(i, key_after(LISTED_LEMMA, self.pos))

    cdef _add_analyses(self, str head, list analyses, uint64_t kind):
        """Add what the lexicon says of the word, or of its part after `head`.

        Conventions differ. A lexicon may give a participle its verb's lemma, where the corpus has
        an adjective. So there are weights for each part of speech with each ending of a lemma.
        """
        cdef str lemma, pos, features
        cdef uint64_t key
        cdef Py_ssize_t i
        for lemma, pos, features in analyses:
            lemma = head + lower(lemma) if head else lower(lemma)
            i = self._number(lemma)
            self._add(i, kind)
            key = key_after(extended(kind, lemma == self.folded), self.pos)
            self._add(i, key)
            self._add(i, key_after(extended(key, TAG), self.tag))
            self._add(i, _with_ending(extended(key, LEMMA_ENDING), lemma, 2))
            if head:
                self._add(i, extended(extended(kind, LENGTH), len(self.folded) - len(head)))
            if pos:
                self._add(i, key_after(extended(key, LEXICON_POS), pos))
            if pos == self.pos:
                self._add(i, extended(kind, SAME_POS))
            if features:
                key = key_after(extended(kind, LEXICON_FEATURES), self.tag)
                self._add(i, key_after(key, features))

    cdef _add_last_part(self):
        """A compound inflects as its last part does: the longest that the lexicon lists."""
        cdef Py_ssize_t n = len(self.folded), start
        for start in range(max(SHORTEST_HEAD, n - LONGEST_PART), n - SHORTEST_PART + 1):
            if analyses := self.lexicon.analyses(self.folded[start:]):
                self.has_listed_part = True
                return self._add_analyses(self.folded[:start], analyses, LISTED_PART)

    cdef bint _is_lemma(self, str lemma) except -1:
        for analysis in self.lexicon.analyses(lemma):
            if lower(analysis[0]) == lemma:
                return True
        return False

    cdef Py_ssize_t _number(self, str lemma) except -1:
        """The lemma's place among the candidates, to which it is added if it is new."""
        cdef Py_ssize_t i
        for i in range(len(self.lemmas)):
            if <str>self.lemmas[i] == lemma:
                return i
        self.lemmas.append(lemma)
        return len(self.lemmas) - 1

    cdef _add(self, Py_ssize_t candidate, uint64_t key, double value=1):
        """Give a candidate a feature, unless another analysis has given it that already."""
        cdef size_t i
        for i in range(self.features.size()):
            if self.features[i].key == key and self.features[i].candidate == candidate:
                return
        self.features.push_back(Feature(candidate, key, value))

    cdef str best(self, HashMap[float]& weights):
        cdef vector[double] scores = vector[double](len(self.lemmas))
        cdef size_t best = 0, i
        cdef Feature feature
        for feature in self.features:
            scores[feature.candidate] += feature.value * weights.get(feature.key)
        for i in range(scores.size()):
            if scores[i] > scores[best]:
                best = i
        return self.lemmas[best]

    cdef rank_casings(self, str lemma, list spellings, int shape, int usual):
        """The candidates become this lemma's `spellings`, one in each casing.

        `usual` is the casing that words of this `shape` have with these tags. Yet a word that is
        tagged as a common noun may be a name, if no list has it in lower case.
        """
        cdef list listed = [each[0] for each in self.analyses if lower(each[0]) == lemma]
        cdef uint64_t key, evidence = extended(CASING, shape)
        cdef bint is_known = self.known.get(with_pos(key_after(0, lemma), self.pos))
        for fact in (bool(listed), lemma in listed, self.has_listed_part, is_known):
            evidence = extended(evidence, fact)
        self.lemmas = []
        self.features.clear()
        for casing, spelling in enumerate(spellings):
            i = self._number(spelling)
            key = extended(evidence, casing)
            self._add(i, key)
            self._add(i, key_after(key, self.pos))
            self._add(i, key_after(extended(extended(TAG_CASING, shape), casing), self.tag))
            if casing == usual:
                self._add(i, USUAL_CASING)
            if spelling in listed:
                self._add(i, key_after(LISTED_CASING, self.pos))
                self._add(i, LISTED_CASING)

    cdef dict candidates(self):
        """For training: each lemma with its features, as a dict from their keys to their values."""
        cdef dict found = {lemma: {} for lemma in self.lemmas}
        cdef Feature feature
        for feature in self.features:
            found[self.lemmas[feature.candidate]][feature.key] = feature.value
        return found


cdef uint64_t _with_ending(uint64_t key, str lemma, Py_ssize_t length) noexcept:
    cdef Py_ssize_t i
    for i in range(max(len(lemma) - length, 0), len(lemma)):
        key = extended(key, <Py_UCS4>lemma[i])
    return key
