"""A Doc's tokens, read and written where they lie.

`to_array` and `from_array` would add half to hmm_tagger's time. To cimport spaCy's structs would tie
a wheel to one build of spaCy, so their layout is restated here and checked on import. Where it
differs, those two methods serve.
"""

from cpython.object cimport PyObject
from libc.stdint cimport uint32_t

from ..core.prefetch cimport prefetch

import numpy as np
from spacy.attrs import (
    ENT_IOB, ENT_TYPE, IDX, IS_ALPHA, IS_ASCII, IS_PUNCT, IS_SPACE, LEMMA, MORPH, ORTH, POS,
    SENT_START, SPACY, TAG,
)
from spacy.lexeme import Lexeme
from spacy.tokens import Doc
from spacy.vocab import Vocab


cdef struct TokenC:
    const LexemeC* lex
    uint64_t morph
    int pos, spacy
    uint64_t tag
    int idx
    uint64_t lemma
    uint64_t _before_edges[4]
    uint32_t l_edge, r_edge
    int sent_start, ent_iob
    uint64_t ent_type
    uint64_t _rest[2]


cdef struct DocC:
    PyObject _base
    void* _before_tokens[9]
    TokenC* tokens
    float _sentiment
    void* _hooks[3]
    int _has_unknown_spaces
    void* _context
    int length, capacity


cdef struct LexemeObjectC:
    PyObject _base
    void* _methods
    LexemeC* lex


cdef enum:
    AHEAD = 32

cdef int SPACE_BIT = IS_SPACE
cdef list ORDINARY = [IS_ALPHA, IS_ASCII, IS_PUNCT]
cdef uint64_t ORDINARY_BITS = sum([1 << flag for flag in ORDINARY])
cdef list ANNOTATIONS = [TAG, POS, MORPH]
ALL_ATTRS = [SENT_START, IDX, ORTH, TAG, POS, MORPH, LEMMA, ENT_IOB, ENT_TYPE]


cdef LexemeC* lexeme_of(vocab, word) except? NULL:
    """Where the lexeme of a string or a key lies, or NULL if that is not known.

    One that is first made in a memory zone is freed with it. Any other lasts as long as the Vocab.
    """
    lexeme = vocab[word]
    return (<LexemeObjectC*>lexeme).lex if in_place and type(lexeme) is Lexeme else NULL


cdef class _Room:
    """A list of words that has a length but no items. spaCy makes room for that many tokens."""

    cdef Py_ssize_t size

    def __len__(self):
        return self.size

    def __iter__(self):
        return iter(())


cdef object _doc_with_room(vocab, Py_ssize_t n):
    cdef _Room room = _Room.__new__(_Room)
    room.size = n
    return Doc(vocab, room, room)


cdef object make_doc(vocab, str text, Py_ssize_t n, const Piece* pieces):
    """A Doc of the text, whose pieces leave out nothing but single spaces.

    spaCy would look up the lexeme of each word. Where all are known, they are written in directly.
    """
    cdef Py_ssize_t i = 0
    while in_place and i < n and pieces[i].lexeme:
        i += 1
    if i < n or n == 0:
        words = [text[pieces[i].start:pieces[i].end] for i in range(n)]
        return Doc(vocab, words, [_has_space_after(text, n, pieces, i) for i in range(n)])
    doc = _doc_with_room(vocab, n)
    cdef DocC* filled = <DocC*>doc
    cdef TokenC* token
    for i in range(n):
        token = &filled.tokens[i]
        token.lex, token.idx, token.l_edge, token.r_edge = pieces[i].lexeme, pieces[i].start, i, i
        token.spacy = _has_space_after(text, n, pieces, i)
    filled.tokens[0].sent_start, filled.length = 1, n
    return doc


cdef inline bint _has_space_after(str text, Py_ssize_t n, const Piece* pieces, Py_ssize_t i):
    return pieces[i].end < (pieces[i + 1].start if i + 1 < n else len(text))


cdef int read_tokens(doc, Py_ssize_t n, uint64_t* keys, int8_t* starts, uint8_t* flags) except -1:
    """The ORTH, SENT_START and flags of each of a Doc's n tokens."""
    cdef const TokenC* tokens = _tokens(doc, n)
    cdef const uint64_t[:, :] array
    cdef Py_ssize_t i
    if tokens:
        for i in range(min(AHEAD, n)):
            _expect(tokens[i].lex)
        for i in range(n):
            _expect(tokens[min(i + AHEAD, n - 1)].lex)
            keys[i], starts[i] = tokens[i].lex.orth, tokens[i].sent_start
            flags[i] = _flags(
                tokens[i].lex.flags >> SPACE_BIT & 1,
                tokens[i].spacy != 0,
                tokens[i].lex.flags & ORDINARY_BITS != 0,
                tokens[i].ent_iob,
            )
    else:
        array = doc.to_array([ORTH, SENT_START, IS_SPACE, SPACY, *ORDINARY, ENT_IOB]).reshape(n, 8)
        for i in range(n):
            keys[i], starts[i] = array[i, 0], array[i, 1]
            flags[i] = _flags(
                array[i, 2], array[i, 3], array[i, 4] | array[i, 5] | array[i, 6], array[i, 7]
            )
    return 0


cdef inline uint8_t _flags(bint is_space, bint has_space_after, bint is_ordinary, int iob) noexcept:
    return (
        WHITESPACE * is_space | HAS_SPACE_AFTER * has_space_after | IS_ORDINARY * is_ordinary
        | IS_TAKEN * _is_taken(iob)
    )


cdef inline bint _is_taken(int iob) noexcept:
    return iob == IOB_B or iob == IOB_I


cdef inline void _expect(const LexemeC* lexeme) noexcept:
    prefetch(&lexeme.flags)
    prefetch(&lexeme.orth)


cdef int read_tagged_words(doc, Py_ssize_t n, TaggedWord* words) except -1:
    """The ORTH, TAG, POS, MORPH, LEMMA and IDX of each of a Doc's n tokens."""
    cdef const TokenC* tokens = _tokens(doc, n)
    cdef const uint64_t[:, ::1] array
    cdef Py_ssize_t i
    if tokens:
        for i in range(n):
            words[i].orth = tokens[i].lex.orth
            words[i].state = Annotation(tokens[i].tag, tokens[i].pos, tokens[i].morph)
            words[i].lemma, words[i].idx = tokens[i].lemma, tokens[i].idx
    else:
        array = doc.to_array([ORTH, *ANNOTATIONS, LEMMA, IDX]).reshape(n, 6)
        for i in range(n):
            words[i] = (<TaggedWord*>&array[i, 0])[0]
    return 0


def read_all(docs):
    """Return each Doc's length, and an array of `ALL_ATTRS` with a row for each of their tokens."""
    cdef const TokenC* tokens
    cdef uint64_t[:, ::1] rows = np.empty((1024, len(ALL_ATTRS)), np.uint64)
    cdef uint64_t* row
    cdef Py_ssize_t i, n, total = 0
    cdef list lengths = []
    for doc in docs:
        n = len(doc)
        if total + n > rows.shape[0]:
            rows = np.concatenate([rows, np.empty((total + n, rows.shape[1]), np.uint64)])
        tokens = _tokens(doc, n)
        if tokens:
            for i in range(n):
                row = &rows[total + i, 0]
                row[0], row[1], row[2] = tokens[i].sent_start, tokens[i].idx, tokens[i].lex.orth
                row[3], row[4], row[5] = tokens[i].tag, tokens[i].pos, tokens[i].morph
                row[6], row[7], row[8] = tokens[i].lemma, tokens[i].ent_iob, tokens[i].ent_type
        else:
            rows.base[total : total + n] = doc.to_array(ALL_ATTRS)
        lengths.append(n)
        total += n
    return np.array(lengths, np.int64), rows.base[:total]


cdef int write_token_lemmas(doc, Py_ssize_t n, const uint64_t* lemmas, bint overwrite) except -1:
    """Give token i `lemmas[i]`, whose string the Doc's Vocab must hold."""
    cdef TokenC* tokens = _tokens(doc, n)
    cdef uint64_t[::1] array
    cdef Py_ssize_t i
    if tokens:
        for i in range(n):
            if overwrite or not tokens[i].lemma:
                tokens[i].lemma = lemmas[i]
    elif n:
        array = doc.to_array(LEMMA)
        for i in range(n):
            if overwrite or not array[i]:
                array[i] = lemmas[i]
        doc.from_array([LEMMA], array.base)
    return 0


cdef int write_tokens(
    doc, Py_ssize_t n, list attrs, const Annotation* table, const int32_t* rows, bint overwrite
) except -1:
    """Give token i those of TAG, POS and MORPH in `table[rows[i]]` that are among `attrs`.

    The Doc's Vocab must hold the strings and the morphological analyses.
    """
    cdef TokenC* tokens = _tokens(doc, n)
    if not tokens:
        return _write_array(doc, n, attrs, table, rows, overwrite)
    cdef bint has_tag = TAG in attrs, has_pos = POS in attrs, has_morph = MORPH in attrs
    cdef Py_ssize_t i
    for i in range(n):
        if has_tag and (overwrite or not tokens[i].tag):
            tokens[i].tag = table[rows[i]].tag
        if has_pos and (overwrite or not tokens[i].pos):
            tokens[i].pos = table[rows[i]].pos
        if has_morph and (overwrite or not tokens[i].morph):
            tokens[i].morph = table[rows[i]].morph
    return 0


cdef int _write_array(
    doc, Py_ssize_t n, list attrs, const Annotation* table, const int32_t* rows, bint overwrite
) except -1:
    cdef uint64_t[:, ::1] values = np.empty((n, 3), np.uint64)
    cdef Py_ssize_t i
    for i in range(n):
        (<Annotation*>&values[i, 0])[0] = table[rows[i]]
    array = values.base[:, [ANNOTATIONS.index(attr) for attr in attrs]]
    if not overwrite:
        preset = doc.to_array(attrs).reshape(array.shape)
        np.copyto(array, preset, where=preset != 0)
    doc.from_array(attrs, array)
    return 0


cdef int write_entities(doc, Py_ssize_t n, const EntityMark* marks) except -1:
    """Give token i `marks[i]`, unless it is taken. The Doc's Vocab must hold the types."""
    cdef TokenC* tokens = _tokens(doc, n)
    cdef uint64_t[:, ::1] array
    cdef Py_ssize_t i
    if tokens:
        for i in range(n):
            if not _is_taken(tokens[i].ent_iob):
                tokens[i].ent_iob, tokens[i].ent_type = marks[i].iob, marks[i].type
    elif n:
        array = doc.to_array([ENT_IOB, ENT_TYPE])
        for i in range(n):
            if not _is_taken(array[i, 0]):
                array[i, 0], array[i, 1] = marks[i].iob, marks[i].type
        doc.from_array([ENT_IOB, ENT_TYPE], array.base)
    return 0


cdef int write_starts(doc, Py_ssize_t n, const int8_t* starts) except -1:
    """Set SENT_START to `starts[i]`, which is 1 or -1, at each token i that has none yet."""
    cdef TokenC* tokens = _tokens(doc, n)
    cdef uint64_t[::1] array
    cdef Py_ssize_t i
    if tokens:
        for i in range(n):
            tokens[i].sent_start = tokens[i].sent_start or starts[i]
    elif n:
        array = doc.to_array(SENT_START)
        for i in range(n):
            array[i] = <int8_t>array[i] or starts[i]
        doc.from_array([SENT_START], array.base)
    return 0


cdef TokenC* _tokens(doc, Py_ssize_t n) except? NULL:
    """The Doc's TokenC array, or NULL if its layout is unverified."""
    if len(doc) != n:
        raise ValueError("A Doc was changed while it was being tagged.")
    return (<DocC*>doc).tokens if in_place and type(doc) is Doc else NULL


def has_expected_layout(doc):
    """Whether a Doc's memory, read as above, says what its Tokens do.

    The tokens are read only if they lie in the Doc's pool, and their lexemes only if all else fits.
    """
    if type(doc).__basicsize__ < sizeof(DocC):
        return False
    cdef const TokenC* tokens = (<DocC*>doc).tokens
    first, last = <size_t>tokens, <size_t>tokens + len(doc) * sizeof(TokenC)
    blocks = getattr(doc.mem, "addresses", {}).items()
    try:
        empty = _doc_with_room(doc.vocab, 99)
    except TypeError:
        return False
    if ((<DocC*>doc).length, len(empty), (<DocC*>empty).capacity) != (len(doc), 0, 99):
        return False
    if not any([start <= first and last <= start + size for start, size in blocks]):
        return False
    attrs = [TAG, POS, MORPH, SENT_START, LEMMA, SPACY, IDX, ENT_IOB, ENT_TYPE, ORTH, IS_SPACE]
    rows = doc.to_array(attrs).tolist()
    cdef Py_ssize_t i
    for i, row in enumerate(rows):
        found = [tokens[i].tag, tokens[i].pos, tokens[i].morph, <uint64_t>tokens[i].sent_start]
        found += [tokens[i].lemma, tokens[i].spacy, tokens[i].idx]
        if row[:9] != [*found, tokens[i].ent_iob, tokens[i].ent_type]:
            return False
        if (tokens[i].l_edge, tokens[i].r_edge) != (doc[i].left_edge.i, doc[i].right_edge.i):
            return False
    for i, row in enumerate(rows):
        if row[9:] != [tokens[i].lex.orth, tokens[i].lex.flags >> SPACE_BIT & 1]:
            return False
        lexeme = doc.vocab[row[9]]
        if type(lexeme).__basicsize__ < sizeof(LexemeObjectC):
            return False
        if (<LexemeObjectC*>lexeme).lex != tokens[i].lex:
            return False
    return True


def _sample():
    return Doc(
        Vocab(lex_attr_getters={IS_SPACE: str.isspace}),
        words=["Two", " ", "words"],
        spaces=[False, False, True],
        tags=["a", "b", "c"],
        pos=["NUM", "SPACE", "NOUN"],
        morphs=["A=1", "B=2", "C=3"],
        lemmas=["two", " ", "word"],
        sent_starts=[True, False, True],
        ents=["B-X", "I-X", "O"],
    )


in_place = has_expected_layout(_sample())
