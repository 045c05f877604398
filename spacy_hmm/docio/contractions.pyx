"""Finding the contractions in tagged Docs, with no Python call for the other tokens."""

cimport cython
from libc.stdint cimport int8_t, uint64_t
from libcpp.vector cimport vector

from ..core.hash_map cimport HashMap
from .tokens cimport TaggedWord, mix, read_tagged_words, state_key, write_starts

from spacy.tokens import Doc

cdef enum:
    CONTEXT = 4  # tokens on each side of a new contraction, for the tagger to see
    MOST_CACHED = 200_000
    NEVER_SPLIT = 1
    MAY_SPLIT = 2


@cython.final
cdef class ContractionCache:
    """Remembers the words of each token under each annotation. When it is full, it starts afresh.

    Threads may share it, since nothing is held across a call that could let another one run.

    Args:
        may_split: Says whether a text is a contraction in any context.
        read: From such a text, its tag, UPOS and features, and whether it has a lemma, gives its
            words, and whether they are yet to be tagged.
    """

    cdef object may_split, read
    cdef HashMap[char] kinds  # by ORTH
    cdef dict readings  # by ORTH and annotation
    cdef Py_ssize_t n_kinds

    def __init__(self, may_split, read):
        self.may_split, self.read, self.readings = may_split, read, {}

    def find(self, docs):
        """Return a list for each Doc of its contractions' (place, ORTH, words), and those that wait.

        A contraction waits if its words are yet to be tagged. It is given as the number of its Doc,
        its index there, a new Doc of its words among their neighbours, and their indices in that.
        """
        cdef list found = [], waiting = [], own
        cdef vector[TaggedWord] tokens
        cdef Py_ssize_t i
        for doc in docs:
            if self.n_kinds + len(self.readings) > MOST_CACHED:
                self.kinds, self.readings, self.n_kinds = HashMap[char](), {}, 0
            own, strings = [], doc.vocab.strings
            found.append(own)
            tokens.resize(len(doc))
            read_tagged_words(doc, tokens.size(), tokens.data())
            for i in range(<Py_ssize_t>tokens.size()):
                self.kinds.prefetch(tokens[i].orth)
            for i in range(<Py_ssize_t>tokens.size()):
                if self._kind(tokens[i].orth, strings) == NEVER_SPLIT:
                    continue
                words, is_new = self._reading(&tokens[i], strings)
                if words and is_new:
                    window, indices = _window(doc, i, [word.text for word in words])
                    waiting.append((len(found) - 1, i, window, indices))
                elif words:
                    own.append(((tokens[i].idx, None), tokens[i].orth, words))
        return found, waiting

    cdef inline char _kind(self, uint64_t orth, strings) except 0:
        cdef char kind = self.kinds.get(orth)
        if not kind:
            kind = MAY_SPLIT if self.may_split(strings[orth]) else NEVER_SPLIT
            self.kinds.set(orth, kind)
            self.n_kinds += 1
        return kind

    cdef tuple _reading(self, const TaggedWord* token, strings):
        key = mix(mix(state_key(token), 1 if token.lemma else 0), token.orth)
        reading = self.readings.get(key)
        if reading is None:
            keys = token.orth, token.state.tag, token.state.pos, token.state.morph
            reading = self.read(*[strings[each] for each in keys], token.lemma != 0)
            self.readings[key] = reading
        return reading


cdef tuple _window(doc, Py_ssize_t i, list words):
    """A sentence of token i's neighbours with the words in its place, and their indices."""
    cdef Py_ssize_t first = max(i - CONTEXT, 0), at = i - first, start = at, end = at + 1
    cdef list near = [doc[j] for j in range(first, min(i + 1 + CONTEXT, len(doc)))]
    while start > 0 and not near[start].is_sent_start:
        start -= 1
    while end < len(near) and not near[end].is_sent_start:
        end += 1
    cdef list tokens = [token.orth for token in near[start:end]]
    cdef list spaces = [token.whitespace_ != "" for token in near[start:end]]
    at -= start
    tokens[at : at + 1] = words
    spaces[at:at] = [True] * (len(words) - 1)
    window = Doc(doc.vocab, tokens, spaces)
    cdef vector[int8_t] inside = vector[int8_t](len(tokens), <int8_t>-1)
    write_starts(window, len(tokens), inside.data())
    return window, range(at, at + len(words))
