"""A word is counted as a form and a letter case, so that "The" and "the" share their counts."""

from ...core.spelling cimport compose, fold_word

cdef extern from "Python.h":
    bint PyUnicode_IS_ASCII(object)
    bint Py_UNICODE_ISALNUM(uint32_t)


cpdef str fold(str word, bint fold_case):
    """The form under which a word is counted."""
    return fold_word(word) if fold_case else compose(word)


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
    for letter in compose(word):
        if c"a" <= letter <= c"z" or (letter > 127 and letter.islower()):
            lower = True
        elif c"A" <= letter <= c"Z" or (letter > 127 and letter.isupper()):
            upper, inner_capital = True, inner_capital or after_letter
        after_letter = c"A" <= letter <= c"Z" or is_letter(letter)
    if not upper:
        return LOWER if lower else UNCASED
    return UPPER if not lower else MIXED if inner_capital else TITLE


cdef Mark mark_of(const uint32_t* form, Py_ssize_t n) noexcept:
    """The kind of a form. Whether a QUOTE or an APOSTROPHE opens or closes depends on the text."""
    cdef Py_ssize_t k, n_stops = 0, n_dots = 0, n_emoji = 0
    cdef Py_UCS4 letter = 0
    for k in range(n):
        if is_letter(form[k]) or Py_UNICODE_ISALNUM(form[k]):
            return ABBREVIATION if form[n - 1] == c"." and is_letter(form[0]) else WORD
        letter = form[k]
        n_stops += letter in ".!?…。！？｡।॥؟۔։።။។\u037e"
        n_dots += (letter == ".") + 3 * (letter == "…")
        n_emoji += _is_emoji(form[k])
    if n_stops == n:
        return ELLIPSIS if n_dots >= max(n, 2) else STOP
    if n > 1:
        return EMOJI if n_emoji else PUNCTUATION
    if letter in '"“”„«»':
        return QUOTE
    if letter in "([{（「『《¿¡":
        return OPENER
    if letter in ")]}）」』》":
        return CLOSER
    return APOSTROPHE if letter == "'" else EMOJI if n_emoji else PUNCTUATION


cdef inline bint _is_emoji(uint32_t letter) noexcept:
    """By Unicode's blocks of pictographs, and the selector that spaCy cuts off from one."""
    return (
        0x1F000 <= letter < 0x1FB00
        or 0x2600 <= letter < 0x27C0
        or 0x231A <= letter < 0x2400
        or 0x2B00 <= letter < 0x2B60
        or letter == 0xFE0F
    )
