"""Lemmas, read from annotated Docs and written to tagged ones."""

cimport cython
from libc.stdint cimport uint64_t
from libcpp.vector cimport vector

from ..core.hash_map cimport HashMap
from ..core.spelling cimport compose, lookup_form
from ..lemmas.neighbours cimport EDGE, WINDOW, Homograph, Neighbour
from .batch cimport data_of
from .tokens cimport TaggedWord, mix, read_tagged_words, state_key, write_token_lemmas

import numpy as np
from spacy.attrs import DEP, LEMMA, MORPH, ORTH, POS, TAG

from ..formats.typos import find_typos

cdef enum:
    MOST_WORDS = 1 << 18  # that the cache holds, in about 30 MB
    MOST_STATES = 1 << 13
    LONGEST_CACHED = 100
    AHEAD = 8

cdef uint64_t HOMOGRAPH = ~<uint64_t>0  # in place of a lemma's key


def is_lemma(str lemma, str word):
    """Whether a corpus gives the word a lemma. It writes nothing or `_` where it does not."""
    return bool(lemma.strip()) and (lemma != "_" or word == "_")


def read_lemmas(docs, bint keep_typos=False):
    """For each Doc, a list of (word, (tag, UPOS, features), lemma). A lemma is "" if not given.

    Unless asked to `keep_typos`, that also goes for a misspelt word, whose lemma is another word's.
    """
    cdef dict spelt = {}
    cdef list sentences = [], sentence
    for doc in docs:
        strings, sentence = doc.vocab.strings, []
        for row in map(tuple, doc.to_array([ORTH, TAG, POS, MORPH, LEMMA]).tolist()):
            if row not in spelt:
                word, tag, pos, features, lemma = [strings[key] for key in row]
                lemma = compose(lemma) if word.strip() and is_lemma(lemma, word) else ""
                spelt[row] = lookup_form(word), (tag, pos, features), lemma
            sentence.append(spelt[row])
        if not keep_typos:
            deps = [token.dep_ for token in doc] if doc.has_annotation(DEP) else ()
            for i in find_typos([state[2] for _, state, _ in sentence], deps):
                sentence[i] = *sentence[i][:2], ""
        sentences.append(sentence)
    return sentences


@cython.final
cdef class LemmaCache:
    """Remembers the lemma of each word in each state. When it is full, it starts afresh.

    A remembered lemma is only a key, whose string a Doc's Vocab may lack: that may be another
    Vocab, or a memory zone may have dropped it. Whenever either can be so a new "era" starts, and
    each lemma's string is added once an era.

    Threads may share it, since nothing is held across a call that could let another one run.

    Args:
        for_state: From a (tag, UPOS, features), makes a function from a word to its lemma, or
            to None for the word as written, or to a `Homograph`.
    """

    cdef object for_state
    cdef HashMap[uint64_t] lemmas  # by word and state
    cdef HashMap[uint64_t] eras  # by lemma: when its string was last added
    cdef dict spellings  # by lemma
    cdef dict functions  # by state
    cdef dict homographs  # by word and state
    cdef HashMap[uint64_t] word_keys, tag_keys  # of their neighbours, by word and by state
    cdef Py_ssize_t size
    cdef uint64_t era
    cdef object lasting_vocab  # that of this era, unless it is in a memory zone

    def __init__(self, for_state):
        self.for_state = for_state
        self._clear()

    cdef _clear(self):
        self.word_keys, self.tag_keys = HashMap[uint64_t](), HashMap[uint64_t]()
        self.lemmas, self.eras = HashMap[uint64_t](), HashMap[uint64_t]()
        self.spellings, self.functions, self.homographs, self.size = {}, {}, {}, 0

    def __len__(self):
        return self.size

    def find(self, docs):
        """Return the key of each token's lemma."""
        cdef Py_ssize_t n, first = 0, total = sum([len(doc) for doc in docs])
        keys = np.empty(total, np.uint64)
        cdef uint64_t* found = <uint64_t*>data_of(keys, 8 * total)
        cdef vector[TaggedWord] words
        cdef uint64_t era = 0
        vocab = None
        for doc in docs:
            if doc.vocab is not vocab:
                vocab = doc.vocab
                era = self._era_of(vocab)
            n = min(len(doc), total - first)
            words.resize(n)
            read_tagged_words(doc, n, words.data())
            self._find_all(words.data(), n, found + first, vocab.strings, era)
            first += n
        return keys

    cdef uint64_t _era_of(self, vocab) except 0:
        cdef bint lasts = not vocab.in_memory_zone
        if vocab is not self.lasting_vocab or not lasts:
            self.era += 1
        self.lasting_vocab = vocab if lasts else None
        return self.era

    cdef int _find_all(
        self, const TaggedWord* words, Py_ssize_t n, uint64_t* found, strings, uint64_t era
    ) except -1:
        cdef uint64_t lemma
        cdef Py_ssize_t i
        for i in range(n):
            found[i] = mix(state_key(&words[i]), words[i].orth)
            if i < AHEAD:
                self.lemmas.prefetch(found[i])
        for i in range(n):
            self.lemmas.prefetch(found[min(i + AHEAD, n - 1)])
            lemma = self.lemmas.get(found[i])
            if not lemma:
                lemma = self._work_out(words, i, n, found[i], strings, era)
            elif lemma == HOMOGRAPH:
                lemma = self._choose(self.homographs[found[i]], words, i, n, strings)
            elif lemma != words[i].orth and self.eras.get(lemma) != era:
                strings.add(self.spellings[lemma])
                self.eras.set(lemma, era)
            found[i] = lemma
        return 0

    cdef uint64_t _work_out(
        self,
        const TaggedWord* words,
        Py_ssize_t i,
        Py_ssize_t n,
        uint64_t key,
        strings,
        uint64_t era,
    ) except? 0:
        cdef const TaggedWord* word = &words[i]
        function = self.functions.get(state_key(word))
        if function is None:
            function = self.functions[state_key(word)] = self.for_state(_state_of(word, strings))
        cdef str text = strings[word.orth]
        found = text if text.isspace() else function(lookup_form(text))
        if type(found) is Homograph:
            self.homographs[key] = found
            self.lemmas.set(key, HOMOGRAPH)
            return self._choose(found, words, i, n, strings)
        cdef str spelling = found or text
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

    cdef uint64_t _choose(
        self, Homograph homograph, const TaggedWord* words, Py_ssize_t i, Py_ssize_t n, strings
    ) except? 0:
        cdef uint64_t before = EDGE, word, tag
        cdef vector[Neighbour] after
        cdef Py_ssize_t j
        if i > 0:
            before = self._tag_key(homograph, &words[i - 1], strings)
        after.reserve(WINDOW)
        for j in range(i + 1, min(i + 1 + WINDOW, n)):
            if (tag := self._tag_key(homograph, &words[j], strings)) == EDGE:
                break
            if not (word := self.word_keys.get(words[j].orth)):
                word = homograph.word_key(strings[words[j].orth])
                self.word_keys.set(words[j].orth, word)
            after.push_back(Neighbour(word, tag))
        return strings.add(homograph.choose(before, after))

    cdef uint64_t _tag_key(self, Homograph homograph, const TaggedWord* word, strings) except 0:
        cdef uint64_t key = self.tag_keys.get(state_key(word))
        if not key:
            key = homograph.tag_key(_state_of(word, strings))
            self.tag_keys.set(state_key(word), key)
        return key


cdef tuple _state_of(const TaggedWord* word, strings):
    return strings[word.state.tag], strings[word.state.pos], strings[word.state.morph]


def write_lemmas(docs, keys, bint overwrite):
    """Give the Docs' tokens the lemmas that `LemmaCache.find` gave, or only those without one."""
    cdef Py_ssize_t n, first = 0, total = sum([len(doc) for doc in docs])
    cdef const uint64_t* lemmas = <uint64_t*>data_of(keys, 8 * total)
    for doc in docs:
        n = min(len(doc), total - first)
        write_token_lemmas(doc, n, lemmas + first, overwrite)
        first += n
