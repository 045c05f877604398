# A batch of words, as the modules that read how it is written pass it to each other.

from libc.stdint cimport int8_t, int32_t, uint8_t, uint32_t
from libcpp.vector cimport vector

from ..guess.known_forms cimport KnownForms
from .candidates cimport Word


cdef enum Spacing:  # what lies between two words
    JOINED
    SPACED          # also where the text does not tell
    WRAPPED         # a line break after a full line
    NEW_LINE        # one that the writer meant


cdef struct Text:
    Py_ssize_t n
    Word* words
    const uint32_t* letters     # of the unknown forms
    const int8_t* boundaries    # these three have an item before each word, and one at the end
    vector[uint8_t] spacing
    float* biases
    vector[uint8_t] kinds       # each word's Kind, as in token_kinds.pxd
    vector[int32_t] changed     # the words whose form or casing is no longer what was written


cdef struct Letters:
    const uint32_t* items
    Py_ssize_t n


cdef inline Letters spelling(const Text* text, KnownForms forms, Py_ssize_t i) noexcept:
    """The letters of word i's form."""
    cdef const Word* word = text.words + i
    if word.form < 0:
        return Letters(text.letters + word.start, word.length)
    cdef const uint32_t* first = forms.letters_of(word.form)
    return Letters(first, forms.letters_of(word.form + 1) - first)
