from ..guess.known_forms cimport KnownForms
from .text cimport Text


cpdef enum Kind:
    LETTERS        # an ordinary word
    NUMBER
    DOTTED         # a word that ends in a period of its own, as "etc." does
    PERIOD         # the stop that also marks abbreviations
    FULL_STOP      # any other, such as the Chinese one
    EXCLAMATION    # or a question mark
    DOTS           # an ellipsis
    COMMA
    COLON          # or a semicolon
    DASH
    BULLET
    OPEN_QUOTE
    OPEN_BRACKET
    CLOSE_QUOTE
    CLOSE_BRACKET
    EITHER_QUOTE   # one whose side the text does not show
    NOTE           # a footnote mark, or a part of one
    ADDRESS        # of a web page or a mailbox, whose letter case says nothing
    SYMBOL         # anything else, such as an emoji


cdef int find_kinds(Text* text, KnownForms forms, Py_ssize_t start, Py_ssize_t stop) except -1


cdef inline bint is_stop(int kind) noexcept:
    """Whether it may be what ends a sentence."""
    return Kind.DOTTED <= kind <= Kind.DOTS


cdef inline bint is_closer(int kind) noexcept:
    return Kind.CLOSE_QUOTE <= kind <= Kind.EITHER_QUOTE
