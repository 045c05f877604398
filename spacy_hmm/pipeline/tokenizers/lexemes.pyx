"""Make a Vocab's new lexemes in less time, with the same values.

spaCy calls two dozen Python functions for each word that a Vocab has not met, and in new text that
takes longer than cutting it. Most of them need no Python frame.
"""

from importlib import import_module
from operator import getitem, itemgetter

from spacy.lang import lex_attrs


cdef class _StandIn:
    """A subclass does what one of spaCy's getters does."""

    cdef object getter

    def __init__(self, getter):
        self.getter = getter

    def __reduce__(self):
        """As the getter itself, so that a pickled Doc opens without this package."""
        return getitem, ((self.getter,), 0)


cdef class _FalseIfAlphanumeric(_StandIn):
    """For a test, such as `is_punct`, that no run of letters and digits passes."""

    def __call__(self, str text not None):
        return False if text.isalnum() else self.getter(text)


cdef class _ChineseNumber(_StandIn):
    """spaCy's `like_num` builds a pattern for each word, though a number starts with a numeral."""

    def __call__(self, str text not None):
        # Unicode gives no value to 皕, an old form of 200.
        may_be_number = not text.isalpha() or text[:1].isnumeric() or text == "皕"
        return self.getter(text) if may_be_number else False


cdef class _EnglishNumber(_StandIn):
    """spaCy's `like_num` goes through two lists for each word, though few words are in them."""

    cdef frozenset words

    def __init__(self, getter):
        english = import_module(getter.__module__)
        self.getter, self.words = getter, frozenset(english._num_words + english._ordinal_words)

    def __call__(self, str text not None):
        return text.lower() in self.words if text.isalpha() else self.getter(text)


cdef class _Shape(_StandIn):
    """X, x or d for each letter or digit, and no character more than four times in a row."""

    def __call__(self, str text not None):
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
_NUMBER_TESTS = {
    "spacy.lang.en.lex_attrs": _EnglishNumber,
    "spacy.lang.zh.lex_attrs": _ChineseNumber,
}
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
    if getattr(getter, "__name__", None) == "like_num" and getter.__module__ in _NUMBER_TESTS:
        return _NUMBER_TESTS[getter.__module__](getter)
    return next((equal for own, equal in _EQUALS if own is getter), getter)
