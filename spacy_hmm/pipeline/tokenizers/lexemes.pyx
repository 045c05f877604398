"""Make a Vocab's new lexemes in less time, with the same values.

spaCy calls two dozen Python functions for each word that a Vocab has not met, and in new text that
takes longer than cutting it. Most of them need no Python frame.
"""

from libc.stdint cimport uint64_t

from ...docio.tokens cimport lexeme_of

from functools import partial
from operator import getitem, itemgetter

from spacy import attrs, util
from spacy.lang import lex_attrs
from spacy.vectors import Vectors
from spacy.vocab import Vocab

cdef extern from "Python.h":
    bint PyGC_Disable()
    bint PyGC_Enable()

cdef int LANG = attrs.LANG, LOWER = attrs.LOWER, NORM = attrs.NORM
cdef int SHAPE = attrs.SHAPE, PREFIX = attrs.PREFIX, SUFFIX = attrs.SUFFIX


cdef const LexemeC* add_lexeme(vocab, str word, dict keys) except? NULL:
    """As `lexeme_of`, where that is not NULL, and outside a memory zone.

    This is spaCy's own loop over the getters, with fewer calls and fewer strings added. `keys`
    remembers those that many words share.
    """
    getters, add = vocab.lex_attr_getters, vocab.strings.add
    key = orth = add(word)
    is_plain = type(vocab) is Vocab and type(vocab.vectors) is Vectors and type(getters) is dict
    if not is_plain or orth in vocab:
        return lexeme_of(vocab, orth)
    cdef LexemeC new = LexemeC(0, 0, 0, 0, 0, 0, 0, 0, 0, 0)
    cdef int attr
    last = word
    for attr, getter in (<dict>getters).items():
        value = (<_StandIn>getter).get(word) if isinstance(getter, _StandIn) else getter(word)
        if isinstance(value, str):
            if attr == LANG or attr == SHAPE or attr == PREFIX:
                value = keys.get(value) or keys.setdefault(value, add(value))
            else:
                if value != last:
                    last, key = value, orth if value == word else add(value)
                value = key
        if value is not None and not _set(&new, attr, value):
            return lexeme_of(vocab, orth)
    cdef LexemeC* lexeme = _bare_lexeme(vocab, orth)
    new._id, new._length, new.orth = lexeme._id, lexeme._length, lexeme.orth
    lexeme[0] = new
    return lexeme


cdef LexemeC* _bare_lexeme(vocab, orth) except? NULL:
    """With the collector off no Python code can run, so no other thread finds the getters gone."""
    getters, collects = vocab.lex_attr_getters, PyGC_Disable()
    try:
        vocab.lex_attr_getters = None
        return lexeme_of(vocab, orth)
    finally:
        vocab.lex_attr_getters = getters
        if collects:
            PyGC_Enable()


cdef bint _set(LexemeC* lexeme, int attr, uint64_t value) noexcept:
    """Returns whether the attribute is one of those known here."""
    if 0 <= attr < 64:
        lexeme.flags |= <uint64_t>(value != 0) << attr
    elif attr == LANG:
        lexeme.lang = value
    elif attr == LOWER:
        lexeme.lower = value
    elif attr == NORM:
        lexeme.norm = value
    elif attr == SHAPE:
        lexeme.shape = value
    elif attr == PREFIX:
        lexeme.prefix = value
    elif attr == SUFFIX:
        lexeme.suffix = value
    else:
        return False
    return True


cdef class _StandIn:
    """Does what one of spaCy's getters does."""

    cdef object getter

    def __init__(self, getter):
        self.getter = getter

    def __call__(self, str text not None):
        return self.get(text)

    cdef object get(self, str text):
        return self.getter(text)

    def __reduce__(self):
        """As the getter itself, so that a pickled Doc opens without this package."""
        return getitem, ((self.getter,), 0)


cdef class _FalseIfAlphanumeric(_StandIn):
    """For a test, such as `is_punct`, that no run of letters and digits passes."""

    cdef object get(self, str text):
        return False if text.isalnum() else self.getter(text)


cdef class _Language(_StandIn):
    cdef object get(self, str text):
        return self.getter.keywords["lang"]


cdef class _IsStop(_StandIn):
    cdef object get(self, str text):
        return text.lower() in self.getter.keywords["stops"]


cdef class _Norm(_StandIn):
    """The norm in spaCy's one table of exceptions, or else the lower case."""

    cdef dict exceptions

    def __init__(self, getter):
        self.getter, self.exceptions = getter, getter.args[1][0]

    cdef object get(self, str text):
        return self.exceptions[text] if text in self.exceptions else text.lower()


cdef class _LikeNumber(_StandIn):
    """A word of letters alone is no number unless it starts as one in the getter's lists does."""

    cdef frozenset starts
    cdef Py_ssize_t length

    def __init__(self, getter, Py_ssize_t length):
        lists = [words for name, words in getter.__globals__.items() if name.endswith("_words")]
        self.getter, self.length = getter, length
        self.starts = frozenset([word[:length].lower() for words in lists for word in words])

    cdef object get(self, str text):
        if text.isalpha() and text.lower()[:self.length] not in self.starts:
            return False
        return self.getter(text)


cdef class _Shape(_StandIn):
    """X, x or d for each letter or digit, and no character more than four times in a row."""

    cdef object get(self, str text):
        cdef Py_UCS4 character, last = 0
        cdef int repeats = 0
        cdef list shape = []
        if len(text) >= 100:
            return self.getter(text)
        for character in text:
            if character.isalpha():
                character = "X" if character.isupper() else "x"
            elif character.isdigit():
                character = "d"
            repeats = repeats + 1 if character == last else 1
            last = character
            if repeats <= 4:
                shape.append(character)
        return "".join(shape)


_MARK_TESTS = (
    lex_attrs.is_bracket,
    lex_attrs.is_currency,
    lex_attrs.is_left_punct,
    lex_attrs.is_punct,
    lex_attrs.is_quote,
    lex_attrs.is_right_punct,
    lex_attrs.like_email,
    lex_attrs.like_url,
)
# The modules whose `like_num` has that property, and the length of their shortest number.
_NUMBER_MODULES = {"spacy.lang.en.lex_attrs": 3, "spacy.lang.zh.lex_attrs": 1}
_EQUALS = [
    (lex_attrs.lower, str.lower),
    (lex_attrs.prefix, itemgetter(0)),
    (lex_attrs.suffix, itemgetter(slice(-3, None))),
    (lex_attrs.is_alpha, str.isalpha),
    (lex_attrs.is_ascii, str.isascii),
    (lex_attrs.is_digit, str.isdigit),
    (lex_attrs.is_lower, str.islower),
    (lex_attrs.is_space, str.isspace),
    (lex_attrs.is_title, str.istitle),
    (lex_attrs.is_upper, str.isupper),
    (lex_attrs.word_shape, _Shape(lex_attrs.word_shape)),
    *[(test, _FalseIfAlphanumeric(test)) for test in _MARK_TESTS],
]


def use_compiled_getters(vocab):
    """Replace those of spaCy's own getters that have a compiled equal. Any other stays."""
    vocab.lex_attr_getters = {attr: _compiled(f) for attr, f in vocab.lex_attr_getters.items()}


def _compiled(getter):
    if isinstance(getter, partial):
        if getter.func is lex_attrs.get_lang and "lang" in getter.keywords:
            return _Language(getter)
        if getter.func is lex_attrs.is_stop and "stops" in getter.keywords:
            return _IsStop(getter)
        if getter.func is util._get_attr_unless_lookup and getter.args[0] is lex_attrs.lower:
            if [type(table) for table in getter.args[1]] == [dict]:
                return _Norm(getter)
    module = getattr(getter, "__module__", None)
    if module in _NUMBER_MODULES and getter.__name__ == "like_num":
        return _LikeNumber(getter, _NUMBER_MODULES[module])
    return next((equal for own, equal in _EQUALS if own is getter), getter)
