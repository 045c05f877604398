"""A word is counted as a form and a letter case, so that "The" and "the" share their counts."""

from unicodedata import normalize

cdef extern from "Python.h":
    bint PyUnicode_IS_ASCII(object)


cpdef str fold(str word, bint fold_case):
    """The form under which a word is counted."""
    if not PyUnicode_IS_ASCII(word):
        word = normalize("NFC", word)
        return normalize("NFC", word.casefold()) if fold_case else word
    return word.lower() if fold_case else word


cdef int append_form(str word, bint fold_case, vector[uint32_t]& letters) except -1:
    """Append the letters of `fold(word, fold_case)`."""
    cdef Py_UCS4 letter
    if not PyUnicode_IS_ASCII(word):
        word, fold_case = fold(word, fold_case), False
    for letter in word:
        letters.push_back(<uint32_t>letter | (fold_case and c"A" <= letter <= c"Z") << 5)
    return 0


cpdef Casing casing(str word) except *:
    """A word's letter case. It is MIXED if it has small letters, and a capital after a letter."""
    cdef bint lower = False, upper = False, inner_capital = False, after_letter = False
    cdef Py_UCS4 letter
    if not PyUnicode_IS_ASCII(word):
        word = normalize("NFC", word)
    for letter in word:
        if c"a" <= letter <= c"z" or (letter > 127 and letter.islower()):
            lower = True
        elif c"A" <= letter <= c"Z" or (letter > 127 and letter.isupper()):
            upper, inner_capital = True, inner_capital or after_letter
        after_letter = c"A" <= letter <= c"Z" or is_letter(letter)
    if not upper:
        return LOWER if lower else UNCASED
    return UPPER if not lower else MIXED if inner_capital else TITLE
