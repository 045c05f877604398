"""Make Docs from lexemes that were looked up once, which spaCy would do for every token."""

cimport cython
from libcpp.vector cimport vector

from ...docio.tokens cimport Piece, lexeme_of, make_doc

from ...docio import tokens


@cython.final
cdef class DocMaker:
    """Remembers where a Vocab keeps each word's lexeme."""

    def __init__(self, vocab):
        self.vocab = vocab

    def __call__(self, str text not None, list words not None, list spaces not None):
        """What `Doc(vocab, words, spaces)` gives, for words and spaces that spell the text."""
        cdef vector[Piece] pieces
        cdef Py_ssize_t start = 0
        cdef str word
        self.forget_if_reloaded()
        cdef bint can_keep = self.can_keep(), has_space
        pieces.reserve(len(words))
        for word, has_space in zip(words, spaces, strict=True):
            pieces.push_back(Piece(self.find(word, can_keep), start, start + len(word)))
            start += len(word) + (1 if has_space else 0)
        if start != len(text):
            raise ValueError("The words and spaces do not spell the text.")
        return make_doc(self.vocab, text, pieces.size(), pieces.data())

    cdef bint forget_if_reloaded(self) except -1:
        """Call it before each text. Returns whether all that `find` has given is out of date."""
        witness = self.witness
        if witness is None or lexeme_of(self.vocab, witness) == self.find(witness, False):
            return False
        self.lexemes, self.witness = HashMap[size_t](), None
        return True

    cdef bint can_keep(self) except -1:
        """Whether new lexemes can be kept. A memory zone frees those that are made in it."""
        return tokens.in_place and not self.vocab.in_memory_zone

    cdef const LexemeC* find(self, str word, bint can_keep) except? NULL:
        """The word's lexeme, which lasts as long as the Vocab, or else NULL."""
        cdef const LexemeC* lexeme = <const LexemeC*>self.lexemes.get(_key(word))
        if can_keep and not lexeme:
            lexeme = lexeme_of(self.vocab, word)
            if not self.can_keep():  # a getter let another thread open a zone
                return NULL
            self.lexemes.set(_key(word), <size_t>lexeme)
            if self.witness is None:
                self.witness = word
        return lexeme


cdef inline size_t _key(str word) except? 0:
    """Python hashes a string's bytes, which are the same for "no" and "潮"."""
    return <size_t>hash(word) + len(word)
