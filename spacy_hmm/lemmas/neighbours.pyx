"""Choosing a homograph's lemma by the words around it.

Saved weights are listed by the keys of these features, so a change needs a new format version.
"""

cimport cython

from ..core.spelling cimport lower
from .keys cimport extended, key_after

REACH = WINDOW

cdef enum:
    PASSED_OVER = 2  # an adverb or a space: "has never seen" is like "has seen"
    ORDINARY = 3     # the seed of every other key
    N_FEATURES = 10


cdef Homograph homograph(model, HashMap[float]* weights, str word, tuple state, list lemmas):
    """The chooser for a word in lower case, in this state, among these lemmas."""
    cdef Homograph new = Homograph.__new__(Homograph)
    new.model, new.weights, new.lemmas = model, weights, lemmas
    new.word, new.state = _seed(word, state), _state_key(state)
    return new


@cython.final
cdef class Homograph:
    """A word with several lemmas. A `Neighbour`'s keys are never 0, so that they can be cached."""

    cdef uint64_t word_key(self, str written) except 0:
        return _word_key(self.model.spelling(written))

    cdef uint64_t tag_key(self, tuple state) except 0:
        return _tag_key(self.model.complete(state))

    cdef str choose(self, uint64_t before, const vector[Neighbour]& after):
        """The first lemma has no weights: those of the others are relative to it."""
        cdef uint64_t keys[N_FEATURES]
        cdef Py_ssize_t best = 0, i, k
        cdef double score, best_score = 0
        _describe(self.word, self.state, before, after, keys)
        for i in range(1, len(self.lemmas)):
            score = 0
            for k in range(N_FEATURES):
                score += self.weights.get(extended(keys[k], i))
            if score > best_score:
                best, best_score = i, score
        return self.lemmas[best]


def features_of(sentence, Py_ssize_t place, Py_ssize_t n_lemmas):
    """For training: the keys of a word's features for each lemma, in a list of (word, state, _)."""
    word, state, _ = sentence[place]
    cdef uint64_t keys[N_FEATURES]
    cdef uint64_t before = _tag_key(sentence[place - 1][1]) if place else <uint64_t>EDGE
    cdef vector[Neighbour] after
    for other in sentence[place + 1 : place + 1 + WINDOW]:
        after.push_back(Neighbour(_word_key(other[0]), _tag_key(other[1])))
    _describe(_seed(lower(word), state), _state_key(state), before, after, keys)
    return [[], *[[extended(keys[k], i) for k in range(N_FEATURES)] for i in range(1, n_lemmas)]]


cdef void _describe(
    uint64_t word, uint64_t state, uint64_t before, const vector[Neighbour]& after, uint64_t* keys
) noexcept:
    """Describe a word by its state, by the tag before it, and by the next three of its clause."""
    cdef Neighbour near[3]
    cdef size_t n = 0, i
    for i in range(after.size()):
        if n == 3 or after[i].tag == EDGE:
            break
        if after[i].tag != PASSED_OVER and after[i].word != PASSED_OVER:
            near[n] = after[i]
            n += 1
    for i in range(n, 3):
        near[i] = Neighbour(EDGE, EDGE)
    cdef uint64_t two_tags = _pair(near[0].tag, near[1].tag)
    keys[0], keys[1], keys[2], keys[3], keys[4] = 0, state, before, near[0].tag, two_tags
    keys[5], keys[6], keys[7] = _pair(two_tags, before), _pair(two_tags, near[2].tag), near[0].word
    keys[8], keys[9] = _pair(near[0].word, near[1].tag), _pair(near[0].tag, near[1].word)
    for i in range(N_FEATURES):
        keys[i] = _pair(extended(word, i), keys[i])


cdef inline uint64_t _pair(uint64_t first, uint64_t second) noexcept:
    return extended(extended(first, second >> 32), second & 0xFFFFFFFFU)


cdef uint64_t _seed(str word, tuple state) except? 0:
    return key_after(key_after(ORDINARY, state[1]), word)


cdef uint64_t _state_key(tuple state) except? 0:
    return key_after(key_after(ORDINARY, state[0]), state[2])


cdef uint64_t _word_key(str word) except 0:
    return <uint64_t>PASSED_OVER if word.isspace() else key_after(ORDINARY, lower(word)) | 4


cdef uint64_t _tag_key(tuple state) except 0:
    tag, pos, _ = state
    if pos == "PUNCT":
        return EDGE
    return <uint64_t>PASSED_OVER if pos in ("ADV", "PART") else key_after(ORDINARY, tag or pos) | 4
