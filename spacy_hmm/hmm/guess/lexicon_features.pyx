# cython: boundscheck=True, wraparound=True
"""The features that the guesser takes from a lexicon.

Saved weights are keyed by these features' hashes, so a change here needs a new format version.
"""

cimport cython
from libc.stdint cimport int32_t, uint32_t, uint64_t
from libcpp.vector cimport vector

from ...core.hash_map cimport HashMap
from ...lexicon.compiled cimport Edit, Lexicon

import re
from collections import Counter, defaultdict
from itertools import pairwise

from ...core.states import features_of

cdef enum:
    MOST_TAG_FEATURES = 16
    MOST_LEMMAS = 3
    MOST_RELATIVES = 2
    SHORTEST_HEAD = 4  # the listed word at the end of a compound
    LONGEST_HEAD = 16
    SHORTEST_MODIFIER = 3
    SHORTEST_COMPOUND = 10  # most shorter words that are not listed are names, and look-ups cost
    MOST_RECENT = 1 << 16  # forms, in about 15 MB
    LONGEST_RECENT = 50

cdef enum Template:  # they follow those of known_forms.pyx
    LISTED = 32, UNLISTED, COMPOUND, POS, TAG, TAG_FEATURE
    EDIT, CAPITAL, LEMMA_END, PARADIGM, RELATIVE_POS, RELATIVE_FEATURE

# The nats by which a state gains from agreeing with the lexicon, until the corpus shows otherwise.
POS_PRIOR, FEATURE_PRIOR = 10.0, 3.0

_FEATURE = re.compile("[^|;]+")  # UD parts them with "|", and UniMorph with ";"


cdef struct Relative:  # a known form of some lemma
    uint64_t form
    int32_t state
    int32_t next  # the next commonest form of that lemma, or -1


@cython.final
cdef class LexiconFeatures:
    """A function from any form to the hashes of what a lexicon says of it.

    Even a lexicon with no tags says much: how the form differs from its lemma, how the lemma ends,
    how many forms it has, and which states the corpus gave to the others.

    Args:
        lexicon: The Lexicon.
        letters, starts, usual_states: The known forms, as `KnownForms` takes them.
        states: The states.
    """

    cdef Lexicon lexicon
    cdef bint has_tags
    cdef list forms, usual_states, states
    cdef vector[uint32_t] pos_of_state         # as the feature of a relative
    cdef vector[vector[uint32_t]] features_of_state
    cdef dict of_tag                           # the features of each tag that has been met
    cdef dict recent                           # the results for forms that may come again
    cdef HashMap[int32_t] commonest            # a lemma's hash, to its first place in `relatives`
    cdef vector[Relative] relatives

    def __init__(self, Lexicon lexicon not None, letters, starts, usual_states, list states not None):
        if not 0 <= usual_states.min() <= usual_states.max() < len(states):
            raise ValueError("its words are damaged")
        cdef str text = letters.astype("<u4").tobytes().decode("utf-32-le", "surrogatepass")
        cdef list forms = [text[start:stop] for start, stop in pairwise(starts.tolist())]
        self.lexicon, self.has_tags = lexicon, any(map(any, lexicon.tags))
        self.of_tag, self.recent = {}, {}
        self.forms, self.usual_states, self.states = forms, usual_states.tolist(), states
        self.pos_of_state = [_hashed(RELATIVE_POS, _pos_of(state)) for state in states]
        self.features_of_state = [
            [_hashed(RELATIVE_FEATURE, feature) for feature in _named_features(state)]
            for state in states
        ]
        self.commonest = HashMap[int32_t](-1, len(forms))
        cdef str form
        cdef Edit edit
        cdef uint64_t lemma, key
        cdef int32_t first
        for form, state in zip(reversed(forms), reversed(self.usual_states)):
            key = _hash(0, form, 0, len(form))
            for edit in self.lexicon.edits(form):
                lemma = _lemma_end(form, edit, -1)
                first = self.commonest.get(lemma)
                if first < 0 or self.relatives[first].form != key:
                    self.commonest.set(lemma, self.relatives.size())
                    self.relatives.push_back(Relative(key, state, first))

    def __call__(self, str form not None):
        """The hashes, as the bytes of an array of uint32."""
        found = self.recent.get(form)
        if found is not None:
            return found
        cdef vector[uint32_t] out
        out.reserve(32)
        self._look_up(form, out)
        found = (<char*>out.data())[:out.size() * sizeof(uint32_t)]
        if len(self.recent) >= MOST_RECENT:
            self.recent.clear()
        if len(form) <= LONGEST_RECENT:
            self.recent[form] = found
        return found

    cdef _look_up(self, str form, vector[uint32_t]& out):
        """A form that is not listed may be a compound, which inflects as its head does."""
        cdef list edits = self.lexicon.edits(form)
        out.push_back(_feature(LISTED if edits else UNLISTED, 0))
        if edits:
            return self._describe(form, edits, True, out)
        if len(form) < SHORTEST_COMPOUND:
            return
        cdef Py_ssize_t n, longest = min(len(form) - SHORTEST_MODIFIER, LONGEST_HEAD)
        for n in range(longest, SHORTEST_HEAD - 1, -1):
            if edits := self.lexicon.edits(form[-n:]):
                out.push_back(_feature(COMPOUND, min(n, 7)))
                return self._describe(form[-n:], edits, False, out)

    cdef _describe(self, str form, list edits, bint is_whole, vector[uint32_t]& out):
        """Add to `out` the features of a listed form, the most telling first."""
        cdef uint32_t feature
        for feature in self._tag_features(edits) if self.has_tags else ():
            # The tags of a compound's head are less sure, so they have weights of their own.
            out.push_back(feature if is_whole else _feature(COMPOUND, feature))
        cdef uint64_t[MOST_LEMMAS] lemmas
        cdef Py_ssize_t n = 0, k
        cdef Edit edit
        for edit in edits:
            lemmas[n] = _lemma_end(form, edit, -1)
            for k in range(n):
                if lemmas[k] == lemmas[n]:
                    break
            else:
                self._describe_lemma(form, edit, lemmas[n], out)
                n += 1
                if n == MOST_LEMMAS:
                    break

    cdef _describe_lemma(self, str form, Edit edit, uint64_t lemma, vector[uint32_t]& out):
        cdef Py_ssize_t kept = max(len(form) - edit.cut, 0), n_relatives = 0
        cdef uint32_t feature
        cdef uint64_t key = _mix(_hash(edit.has_capital, form, kept, len(form)), 0)
        out.push_back(_feature(EDIT, _hash(key, edit.ending, 0, len(edit.ending))))
        out.push_back(_feature(CAPITAL, _mix(edit.has_capital, edit.cut == 0 and not edit.ending)))
        out.push_back(_feature(LEMMA_END, _lemma_end(form, edit, 2)))
        out.push_back(_feature(LEMMA_END, _lemma_end(form, edit, 3)))
        out.push_back(_feature(PARADIGM, _mix(edit.has_capital, edit.paradigm_size)))

        # A form is never its own relative, so that in training a known one looks like a new one.
        cdef int32_t place = self.commonest.get(lemma)
        cdef Relative relative
        key = _hash(0, form, 0, len(form))
        while place >= 0 and n_relatives < MOST_RELATIVES:
            relative = self.relatives[place]
            if relative.form != key:
                out.push_back(self.pos_of_state[relative.state])
                if n_relatives == 0:
                    for feature in self.features_of_state[relative.state]:
                        out.push_back(feature)
                n_relatives += 1
            place = relative.next

    cdef list _tag_features(self, list edits):
        """The parts of speech of these analyses, then their whole tags, then each feature."""
        cdef list parts_of_speech = [], tags = [], features = []
        cdef Edit edit
        for edit in edits:
            tag = edit.pos, edit.features
            if tag not in self.of_tag:
                self.of_tag[tag] = _hashes_of_tag(*tag)
            pos, whole, pieces = self.of_tag[tag]
            parts_of_speech += pos
            tags += whole
            features += pieces
        return list(dict.fromkeys(parts_of_speech + tags + features))[:MOST_TAG_FEATURES]

    def priors(self):
        """Weights to add to the fitted ones, as (feature, state, weight).

        Where the lexicon names a tag, UPOS or feature as the corpus does, it is believed, even if
        the two have no word in common. Each known form that belies it takes some of that away.
        """
        if not self.has_tags:
            return []
        agreeing, weights, n_wrong = defaultdict(set), {}, Counter()
        for number, state in enumerate(self.states):
            named = [(_hashed(POS, name), POS_PRIOR) for name in state[:2] if name]
            named += [(_hashed(TAG_FEATURE, name), FEATURE_PRIOR) for name in _named_features(state)]
            for feature, weight in named:
                agreeing[feature].add(number)
                weights[feature] = weight
        for form, state in zip(self.forms, self.usual_states):
            analyses = [self._tag_features([edit]) for edit in self.lexicon.edits(form)]
            belied = [[f for f in own if state not in agreeing.get(f, [state])] for own in analyses]
            n_wrong.update(min(belied, key=len, default=()))  # by the analysis that fits best
        return [
            (feature, state, weights[feature] / (1 + n_wrong[feature]))
            for feature, states in agreeing.items() for state in states
        ]


cdef str _pos_of(state):
    """A state's UPOS, or its tag if it has none."""
    return "".join(state[1:2]) or state[0]


cdef list _named_features(state):
    return [f"{name}={value}" for name, value in features_of(state).items()]


def _hashes_of_tag(str pos, str features):
    """The features for a tag's part of speech, for the whole of it and for each of its features."""
    return (
        [_hashed(POS, pos)] if pos else [],
        [_hashed(TAG, f"{pos}\t{features}")] if features else [],
        [_hashed(TAG_FEATURE, feature) for feature in _FEATURE.findall(features)],
    )


cdef uint64_t _lemma_end(str form, Edit edit, Py_ssize_t n) except? 0:
    """A hash of the last n letters of the lemma that an Edit gives, or of all if n is -1."""
    cdef Py_ssize_t kept = max(len(form) - edit.cut, 0)
    cdef Py_ssize_t start = 0 if n < 0 else max(kept + len(edit.ending) - n, 0)
    cdef uint64_t key = _hash(edit.has_capital, form, start, kept)
    return _hash(key, edit.ending, max(start - kept, 0), len(edit.ending))


cdef inline uint64_t _mix(uint64_t key, uint64_t value) noexcept:
    key = (key * 31 + value + 1) * 0xD6E8FEB86659FD93ULL
    return key ^ (key >> 32)


cdef uint64_t _hash(uint64_t key, str text, Py_ssize_t start, Py_ssize_t stop) except? 0:
    """The hash of whatever had this `key`, followed by a stretch of text."""
    cdef Py_ssize_t k
    for k in range(start, stop):
        key = _mix(key, <Py_UCS4>text[k])
    return key


cdef inline uint32_t _feature(Template kind, uint64_t value) noexcept:
    return <uint32_t>_mix(_mix(0, kind), value)


cdef uint32_t _hashed(Template kind, str text) except? 0:
    return _feature(kind, _hash(0, text, 0, len(text)))
