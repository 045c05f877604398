"""Make a Vocab's new lexemes in less time, with the same values.

spaCy calls two dozen Python functions for each word that a Vocab has not met, and in new text that
takes longer than cutting it. Most of them need no Python frame.
"""

from operator import getitem, itemgetter

from spacy.lang import lex_attrs


cdef class _FalseIfAlphanumeric:
    """Stands for a test, such as `is_punct`, that no run of letters and digits passes."""

    cdef object test

    def __init__(self, test):
        self.test = test

    def __call__(self, str text not None):
        return False if text.isalnum() else self.test(text)

    def __reduce__(self):
        """As the test itself, so that a pickled Doc opens without this package."""
        return getitem, ((self.test,), 0)


_COMPILED = {
    lex_attrs.lower: str.lower,
    lex_attrs.prefix: itemgetter(0),
    lex_attrs.suffix: itemgetter(slice(-3, None)),
    lex_attrs.is_alpha: str.isalpha,
    lex_attrs.is_ascii: str.isascii,
    lex_attrs.is_digit: str.isdigit,
    lex_attrs.is_lower: str.islower,
    lex_attrs.is_space: str.isspace,
    lex_attrs.is_title: str.istitle,
    lex_attrs.is_upper: str.isupper,
} | {
    test: _FalseIfAlphanumeric(test)
    for test in (
        lex_attrs.is_bracket,
        lex_attrs.is_currency,
        lex_attrs.is_left_punct,
        lex_attrs.is_punct,
        lex_attrs.is_quote,
        lex_attrs.is_right_punct,
        lex_attrs.like_email,
        lex_attrs.like_url,
    )
}


def use_compiled_getters(vocab):
    """Replace those of spaCy's own getters that have a compiled equal. Any other stays."""
    by_identity = {id(getter): compiled for getter, compiled in _COMPILED.items()}
    vocab.lex_attr_getters = {
        attr: by_identity.get(id(getter), getter) for attr, getter in vocab.lex_attr_getters.items()
    }
