"""Lemmas, read from annotated Docs and written to tagged ones."""

cimport cython
from libc.stdint cimport uint64_t
from libcpp.vector cimport vector

from ..core.hash_map cimport HashMap
from ..core.spelling cimport compose, lookup_form
from .batch cimport data_of
from .tokens cimport TaggedWord, mix, read_tagged_words, state_key, write_token_lemmas

from collections import Counter

import numpy as np
from spacy.attrs import LEMMA, MORPH, ORTH, POS, TAG

cdef enum:
    MOST_WORDS = 1 << 18  # that the cache holds, in about 30 MB
    MOST_STATES = 1 << 13
    LONGEST_CACHED = 100
    AHEAD = 8


def is_lemma(str lemma, str word):
    """Whether a corpus gives the word a lemma. It writes nothing or `_` where it does not."""
    return bool(lemma.strip()) and (lemma != "_" or word == "_")


def count_lemmas(docs):
    """How often each (word, (tag, UPOS, features), lemma) occurs. A word needs only its lemma."""
    cdef dict spelt = {}
    counts = Counter()
    for doc in docs:
        for row in map(tuple, doc.to_array([ORTH, TAG, POS, MORPH, LEMMA]).tolist()):
            if row not in spelt:
                word, tag, pos, features, lemma = [doc.vocab.strings[key] for key in row]
                found = lookup_form(word), (tag, pos, features), compose(lemma)
                spelt[row] = found if word.strip() and is_lemma(lemma, word) else None
            counts[spelt[row]] += 1
    del counts[None]
    return counts


@cython.final
cdef class LemmaCache:
    """Remembers the lemma of each word in each state. When it is full, it starts afresh.

    A remembered lemma is only a key, whose string a Doc's Vocab may lack: that may be another
    Vocab, or a memory zone may have dropped it. Whenever either can be so a new "era" starts, and
    each lemma's string is added once an era.

    Threads may share it, since nothing is held across a call that could let another one run.

    Args:
        for_state: From a (tag, UPOS, features), makes a function from a word to its lemma.
    """

    cdef object for_state
    cdef HashMap[uint64_t] lemmas  # by word and state
    cdef HashMap[uint64_t] eras  # by lemma: when its string was last added
    cdef dict spellings  # by lemma
    cdef dict functions  # by state
    cdef Py_ssize_t size
    cdef uint64_t era
    cdef object lasting_vocab  # that of this era, unless it is in a memory zone

    def __init__(self, for_state):
        self.for_state = for_state
        self._clear()

    cdef _clear(self):
        self.lemmas, self.eras = HashMap[uint64_t](), HashMap[uint64_t]()
        self.spellings, self.functions, self.size = {}, {}, 0

    def __len__(self):
        return self.size

    def find(self, docs):
        """(The key of each token's lemma, the Docs with tokens but no tag or UPOS on any)."""
        cdef Py_ssize_t n, first = 0, total = sum([len(doc) for doc in docs])
        keys = np.empty(total, np.uint64)
        cdef uint64_t* found = <uint64_t*>data_of(keys, 8 * total)
        cdef vector[TaggedWord] words
        cdef uint64_t era = 0
        cdef list untagged = []
        vocab = None
        for doc in docs:
            if doc.vocab is not vocab:
                vocab = doc.vocab
                era = self._era_of(vocab)
            n = min(len(doc), total - first)
            words.resize(n)
            read_tagged_words(doc, n, words.data())
            if n and not self._find_all(words.data(), n, found + first, vocab.strings, era):
                untagged.append(doc)
            first += n
        return keys, untagged

    cdef uint64_t _era_of(self, vocab) except 0:
        cdef bint lasts = not vocab.in_memory_zone
        if vocab is not self.lasting_vocab or not lasts:
            self.era += 1
        self.lasting_vocab = vocab if lasts else None
        return self.era

    cdef bint _find_all(
        self, const TaggedWord* words, Py_ssize_t n, uint64_t* found, strings, uint64_t era
    ) except -1:
        """Returns whether any word has a tag or a UPOS."""
        cdef uint64_t lemma, any_tag = 0
        cdef Py_ssize_t i
        for i in range(n):
            found[i] = mix(state_key(&words[i]), words[i].orth)
            any_tag |= words[i].state.tag | words[i].state.pos
            if i < AHEAD:
                self.lemmas.prefetch(found[i])
        for i in range(n):
            self.lemmas.prefetch(found[min(i + AHEAD, n - 1)])
            lemma = self.lemmas.get(found[i])
            if not lemma:
                lemma = self._work_out(&words[i], found[i], strings, era)
            elif lemma != words[i].orth and self.eras.get(lemma) != era:
                strings.add(self.spellings[lemma])
                self.eras.set(lemma, era)
            found[i] = lemma
        return any_tag != 0

    cdef uint64_t _work_out(
        self, const TaggedWord* word, uint64_t key, strings, uint64_t era
    ) except? 0:
        function = self.functions.get(state_key(word))
        if function is None:
            state = strings[word.state.tag], strings[word.state.pos], strings[word.state.morph]
            function = self.functions[state_key(word)] = self.for_state(state)
        cdef str text = strings[word.orth]
        cdef str spelling = text if text.isspace() else function(lookup_form(text))
        cdef uint64_t lemma = word.orth if spelling == text else strings.add(spelling)
        if self.size >= MOST_WORDS or len(self.functions) > MOST_STATES:
            self._clear()
        if len(text) <= LONGEST_CACHED:
            if lemma != word.orth:
                self.spellings[lemma] = spelling
                self.eras.set(lemma, era)
            self.lemmas.set(key, lemma)
            self.size += 1
        return lemma


def write_lemmas(docs, keys, bint overwrite):
    """Give the Docs' tokens the lemmas that `LemmaCache.find` gave, or only those without one."""
    cdef Py_ssize_t n, first = 0, total = sum([len(doc) for doc in docs])
    cdef const uint64_t* lemmas = <uint64_t*>data_of(keys, 8 * total)
    for doc in docs:
        n = min(len(doc), total - first)
        write_token_lemmas(doc, n, lemmas + first, overwrite)
        first += n
