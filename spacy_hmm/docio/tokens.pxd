from libc.stdint cimport int8_t, int32_t, uint8_t, uint64_t


cdef struct LexemeC:
    uint64_t flags, _lang, _id, _length, orth


cdef struct Annotation:
    uint64_t tag, pos, morph


cdef struct TaggedWord:
    uint64_t orth
    Annotation state
    uint64_t lemma, idx


cdef struct EntityMark:
    uint64_t iob, type


cdef struct Piece:  # of a text, which is to be a token
    const LexemeC* lexeme  # from `lexeme_of`, or NULL to have it looked up
    int32_t start, end


cdef enum:  # a token's flags
    WHITESPACE = 1
    HAS_SPACE_AFTER = 2
    IS_ORDINARY = 4  # it is alphabetic, ASCII or punctuation, and so cannot be invisible
    IS_TAKEN = 8     # it is in an entity, or blocked

cdef enum:  # ENT_IOB
    IOB_I = 1
    IOB_O = 2
    IOB_B = 3


cdef LexemeC* lexeme_of(vocab, word) except? NULL
cdef object make_doc(vocab, str text, Py_ssize_t n, const Piece* pieces)
cdef int read_tokens(doc, Py_ssize_t n, uint64_t* keys, int8_t* starts, uint8_t* flags) except -1
cdef int write_starts(doc, Py_ssize_t n, const int8_t* starts) except -1
cdef int write_tokens(
    doc, Py_ssize_t n, list attrs, const Annotation* table, const int32_t* rows, bint overwrite
) except -1
cdef int write_entities(doc, Py_ssize_t n, const EntityMark* marks) except -1
cdef int read_tagged_words(doc, Py_ssize_t n, TaggedWord* words) except -1
cdef int write_token_lemmas(doc, Py_ssize_t n, const uint64_t* lemmas, bint overwrite) except -1


cdef inline uint64_t mix(uint64_t key, uint64_t more) noexcept:
    """One key for a pair of keys."""
    return (key ^ key >> 32) * 0x9E3779B97F4A7C15ULL + more


cdef inline uint64_t state_key(const TaggedWord* word) noexcept:
    return mix(mix(word.state.tag, word.state.pos), word.state.morph)
