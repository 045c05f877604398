"""What part each token can play at a sentence's edge, by Unicode's properties and its neighbours.

Saved weights are keyed by these kinds, so a change here needs a new format version.
"""

from libc.stdint cimport uint8_t, uint32_t

from ..estimate.forms cimport ABBREVIATION, CLOSER, ELLIPSIS, EMOJI, OPENER, UNCASED, WORD, is_letter
from .candidates cimport Word
from .text cimport JOINED, SPACED, Letters, spelling

from functools import lru_cache
from unicodedata import category, name

cdef enum:
    LONGEST_DASH = 2         # a longer row of hyphens or stars is a rule across the page
    LONGEST_NOTE = 8         # tokens within its brackets
    LONGEST_NOTE_NUMBER = 3  # digits

_LISTED = {
    ".．": Kind.PERIOD,
    "!?‼‽⁇⁈⁉": Kind.EXCLAMATION,
    "…": Kind.DOTS,
    ",，、،": Kind.COMMA,
    ":;：；؛·": Kind.COLON,
    "*+#•‣⁃◦▪▫■□●○◆◇►▶→✓✔❖➢➤\uf0a7\uf0b7": Kind.BULLET,  # the last two are Microsoft Word's
    "「『": Kind.OPEN_QUOTE,
    "」』": Kind.CLOSE_QUOTE,
    "¿¡": Kind.OPEN_BRACKET,
    "\"'＂": Kind.EITHER_QUOTE,
    "†‡⁰¹²³⁴⁵⁶⁷⁸⁹": Kind.NOTE,
}
_BY_CATEGORY = {
    "Nd": Kind.NUMBER,
    "No": Kind.NUMBER,
    "Pd": Kind.DASH,
    "Pi": Kind.OPEN_QUOTE,
    "Pf": Kind.CLOSE_QUOTE,
    "Ps": Kind.OPEN_BRACKET,
    "Pe": Kind.CLOSE_BRACKET,
}


@lru_cache(maxsize=4096)
def _kind_of_character(code):
    """The Kind of a token that starts with this character, which is no letter."""
    character = chr(code)
    for characters, kind in _LISTED.items():
        if character in characters:
            return kind
    if code > 127 and category(character) == "Po":
        import regex  # which is slow to import, and which English text does not need

        if regex.match(r"\p{Sentence_Terminal}|[།༎]", character):  # Tibetan's lack the property
            is_plain = not name(character, "").endswith(("QUESTION MARK", "EXCLAMATION MARK"))
            return Kind.FULL_STOP if is_plain else Kind.EXCLAMATION
    return _BY_CATEGORY.get(category(character), Kind.SYMBOL)


cdef uint8_t[128] ASCII_KINDS = [_kind_of_character(code) for code in range(128)]


cdef int find_kinds(Text* text, KnownForms forms, Py_ssize_t start, Py_ssize_t stop) except -1:
    """Fill `text.kinds` for these words, whose quotes have their sides already."""
    cdef uint8_t* kinds = text.kinds.data()
    cdef const Word* word
    cdef Py_ssize_t i, k, note_length
    cdef bint is_address
    for i in range(start, stop):
        word = text.words + i
        if word.mark == WORD and word.casing != UNCASED:  # most words
            is_address = word.form < 0 and _is_address(spelling(text, forms, i))
            kinds[i] = Kind.ADDRESS if is_address else Kind.LETTERS
        else:
            kinds[i] = _kind_of(word, spelling(text, forms, i))
        if kinds[i] == Kind.COLON and i > start and _is_greek_question_mark(text, forms, start, i):
            kinds[i] = Kind.EXCLAMATION

    cdef bint follows_stop = False
    for i in range(start, stop):
        if follows_stop and kinds[i] != Kind.NOTE:
            note_length = _note_length(text, forms, i, stop)
            for k in range(i, i + note_length):
                kinds[k] = Kind.NOTE
        if not (is_closer(kinds[i]) or kinds[i] == Kind.NOTE):
            follows_stop = is_stop(kinds[i])
    return 0


cdef inline int _first_kind(uint32_t character) except -1:
    if character < 128:
        return ASCII_KINDS[character]
    return _kind_of_character(character)


cdef int _kind_of(const Word* word, Letters letters) except -1:
    cdef Py_UCS4 first = letters.items[0], last = letters.items[letters.n - 1]
    if word.mark == ABBREVIATION:
        return Kind.DOTTED
    if is_letter(first):
        return Kind.LETTERS
    if word.mark == EMOJI:
        return Kind.BULLET if _first_kind(first) == Kind.BULLET else Kind.SYMBOL
    if word.mark == ELLIPSIS:
        return Kind.DOTS
    cdef int kind = _first_kind(first)
    if word.mark == WORD:
        if kind == Kind.NOTE or (first == "[" and last == "]"):
            return Kind.NOTE
        if kind == Kind.NUMBER:
            return Kind.DOTTED if last == "." else Kind.NUMBER
        return Kind.LETTERS
    if word.mark == OPENER:
        return kind if first in "([{（《¿¡" else Kind.OPEN_QUOTE
    if word.mark == CLOSER:
        return kind if first in ")]}）》" else Kind.CLOSE_QUOTE
    if is_stop(kind):
        return _first_kind(last) if is_stop(_first_kind(last)) else kind
    if first != last or letters.n > LONGEST_DASH:
        return Kind.SYMBOL
    return kind


cdef bint _is_address(Letters letters) noexcept:
    cdef Py_ssize_t k
    for k in range(1, letters.n - 1):
        if letters.items[k] == c"@" or letters.items[k] == letters.items[k - 1] == c"/":
            return True
    return False


cdef bint _is_greek_question_mark(
    const Text* text, KnownForms forms, Py_ssize_t start, Py_ssize_t i
) noexcept:
    """It is written as a semicolon. The word before it may have a quote or be a number."""
    cdef uint32_t letter
    cdef Py_ssize_t k
    if spelling(text, forms, i).items[0] != c";":
        return False
    for k in range(i - 1, max(start, i - 4) - 1, -1):
        letter = spelling(text, forms, k).items[0]
        if is_letter(letter):
            is_greek = 0x370 <= letter < 0x400 or 0x1F00 <= letter < 0x2000
            if is_greek and spelling(text, forms, k).n > 1:  # a lone one is a symbol in a formula
                return True
    return False


cdef inline bint _is_wide(Letters letters) noexcept:
    return letters.items[0] >= 0x3000


cdef Py_ssize_t _note_length(
    const Text* text, KnownForms forms, Py_ssize_t i, Py_ssize_t stop
) noexcept:
    """The tokens of a footnote mark that starts at token i, just after a stop. 0 if there is none.

    It is a star or small numbers that are joined to the stop, or a few words in square brackets.
    Those must be numbers if there is a space before them.
    """
    cdef const uint8_t* kinds = text.kinds.data()
    cdef bint is_joined = text.spacing[i] == JOINED
    cdef Py_ssize_t k = 0
    cdef Letters letters
    if text.spacing[i] > SPACED or kinds[i] == Kind.LETTERS:
        return 0
    letters = spelling(text, forms, i)
    if kinds[i] == Kind.NUMBER:
        while k < letters.n and c"0" <= letters.items[k] <= c"9":
            k += 1
        # No space follows a Chinese stop, so a number there starts the next sentence.
        if not is_joined or k > LONGEST_NOTE_NUMBER or _is_wide(spelling(text, forms, i - 1)):
            return 0
        k = i + 1
        while (
            k + 1 < stop and kinds[k] in (Kind.DASH, Kind.COMMA) and kinds[k + 1] == Kind.NUMBER
            and text.spacing[k] == text.spacing[k + 1] == JOINED
        ):
            k += 2
        return k - i
    if letters.items[0] == c"*":
        return 1 if is_joined else 0
    if letters.items[0] != c"[":
        return 0
    for k in range(i + 1, min(i + LONGEST_NOTE + 2, stop)):
        if kinds[k] == Kind.CLOSE_BRACKET:
            return k + 1 - i
        if is_stop(kinds[k]) or (kinds[k] == Kind.LETTERS and not is_joined):
            break
    return 0
