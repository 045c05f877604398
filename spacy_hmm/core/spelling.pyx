"""Unicode's forms and letter case, for any language. A `Spelling` adds a language's own ways.

Saved models hold words in these spellings, so a change here needs new format versions. That is
also why the `fold` functions differ: each serves the models that were saved with it.
"""

from itertools import groupby
from unicodedata import category, combining, is_normalized, normalize

cdef extern from "Python.h":
    bint PyUnicode_IS_ASCII(object)

# The soft hyphen, the zero-width space, the two simple marks of direction, the word joiner and
# the byte-order mark. The zero-width joiners are part of the spelling in Persian and in India.
cdef str INVISIBLE_IN_NAMES = "\u00ad\u200b\u200e\u200f\u2060\ufeff"
cdef str DIRECTION_CONTROLS = "\u061c\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"
cdef str INVISIBLE = INVISIBLE_IN_NAMES + DIRECTION_CONTROLS

cdef dict VISIBLE = str.maketrans("", "", INVISIBLE)
PLAIN_LETTERS = dict.fromkeys("‘’ʼ", "'") | dict.fromkeys(INVISIBLE, "")
cdef dict PLAIN = str.maketrans(PLAIN_LETTERS)
cdef dict PLAIN_NAME = str.maketrans("‘’ʼ“”‐–—", "'''\"\"---", INVISIBLE_IN_NAMES)

cdef Py_ssize_t LONG_WORD = 200


cpdef str compose(str word, str form="NFC"):
    """The word in Unicode's normal form NFC or NFKC."""
    if PyUnicode_IS_ASCII(word) or form == "NFC" and _has_only_whole_letters(word):
        return word
    if len(word) > LONG_WORD and not is_normalized(form, word):
        # `normalize` would take quadratic time to sort a pile of marks, so they are sorted here.
        letters = "".join([normalize(form.replace("C", "D"), letter) for letter in word])
        runs = groupby(letters, _is_mark)
        word = "".join([letter for _, run in runs for letter in sorted(run, key=combining)])
    return normalize(form, word)


cdef bint _has_only_whole_letters(str word) except -1:
    """A quick test for NFC, by the main blocks of Latin, Greek, Cyrillic and Chinese."""
    cdef Py_UCS4 letter
    for letter in word:
        if not (letter < 0x300 or 0x388 <= letter <= 0x482 or 0x4E00 <= letter <= 0x9FFF):
            return False
    return True


def _is_mark(letter):
    return combining(letter) != 0


def starts_with_mark(str text not None):
    """Whether the first character is an accent, a vowel sign or another that needs one before it."""
    return len(text) > 0 and <Py_UCS4>text[0] >= 0x300 and category(text[0]).startswith("M")


def without_invisible(str text):
    """The text without the characters that show nothing."""
    return text.translate(VISIBLE)


cpdef bint is_invisible(str token) except -1:
    """Whether a token shows nothing. On their own, the zero-width joiners show nothing either."""
    cdef Py_UCS4 letter
    for letter in token:
        if letter not in "\u200c\u200d" and letter not in INVISIBLE:
            return False
    return True


cpdef str lookup_form(str word):
    """The word in NFC, with straight apostrophes and nothing invisible, unless it all is."""
    if PyUnicode_IS_ASCII(word):
        return word
    cdef Py_UCS4 letter
    for letter in word:
        # Most alphabets lie between these few characters, and so need no look-up.
        if letter in "\u00ad\u02bc\u061c" or letter >= 0x200B and <unsigned int>letter in PLAIN:
            return compose(word.translate(PLAIN) or word)
    return compose(word)


cpdef str plain_name(str text):
    """As a gazetteer reads text: in NFKC, with plain quotes and dashes, and nothing invisible."""
    return text if PyUnicode_IS_ASCII(text) else compose(text, "NFKC").translate(PLAIN_NAME)


cpdef str lower(str word):
    """The word in lower case, and of the same length. Python would make two letters of "İ"."""
    cdef str lowered = word.lower()
    return lowered if len(lowered) == len(word) else word.replace("İ", "i").lower()


cpdef str fold_token(str token):
    """For clitics and boundaries: `lower`, with one kind of apostrophe and one of sigma."""
    if PyUnicode_IS_ASCII(token):
        return token.lower()
    return lower(token).replace("’", "'").replace("ς", "σ")


cpdef str fold_word(str word):
    """For the HMM: Unicode's case folding, in NFC."""
    return word.lower() if PyUnicode_IS_ASCII(word) else compose(compose(word).casefold())


cpdef str fold_name(str text):
    """For gazetteers: Unicode's case folding, with the Turkish dotted and dotless i as plain i."""
    if PyUnicode_IS_ASCII(text):
        return text.lower()
    return text.casefold().replace("ı", "i").replace("i\u0307", "i")
