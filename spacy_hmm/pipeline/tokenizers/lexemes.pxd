from ...docio.tokens cimport LexemeC


cdef const LexemeC* add_lexeme(vocab, str word, dict keys) except? NULL
