"""What templates can ask of a word: its lower case, affixes, shape and flags."""

cimport cython
from cpython.unicode cimport (
    Py_UNICODE_ISALPHA,
    Py_UNICODE_ISDIGIT,
    Py_UNICODE_ISLOWER,
    Py_UNICODE_ISUPPER,
    Py_UNICODE_TOLOWER,
    PyUnicode_4BYTE_KIND,
    PyUnicode_FromKindAndData,
)

from ..core.spelling cimport compose
from .keys cimport add_letter, empty_field

PROPERTIES = (
    "word", "lower", "prefix", "suffix", "shape", "short_shape",
    "is_title", "is_upper", "is_lower", "is_digit", "has_digit", "has_hyphen",
)


@cython.final
cdef class WordReader:
    """One word at a time, in buffers that are reused."""

    cdef int read(self, str word) except -1:
        """Note each letter, its lower case and its class, and count the classes.

        A class is x, X, d, c for a letter without case, or else the character itself. A tab is read
        as a space, since tabs part the fields of an attribute's name.
        """
        cdef Py_UCS4 letter, letter_class
        cdef size_t i = 0
        word = compose(word)
        self.letters.resize(len(word))
        self.lower.resize(len(word))
        self.classes.resize(len(word))
        self.scratch.resize(len(word) + 1)
        self.n_upper = self.n_lower = self.n_digit = self.n_hyphen = 0
        for letter in word:
            if letter == "\t":
                letter = " "
            if Py_UNICODE_ISLOWER(letter):
                letter_class = "x"
            elif Py_UNICODE_ISUPPER(letter):
                letter_class = "X"
            elif Py_UNICODE_ISDIGIT(letter):
                letter_class = "d"
            elif Py_UNICODE_ISALPHA(letter):
                letter_class = "c"
            else:
                letter_class = letter
            self.letters[i] = letter
            self.lower[i] = Py_UNICODE_TOLOWER(letter) if letter_class == "X" else letter
            self.classes[i] = letter_class
            self.n_lower += letter_class == "x"
            self.n_upper += letter_class == "X"
            self.n_digit += letter_class == "d"
            self.n_hyphen += letter_class == "-"
            i += 1
        return 0

    cdef uint64_t hash(self, int kind, size_t length) noexcept:
        """Hash a property as `hash_names` hashes a field, without making a string of it."""
        cdef Letters value = self.value(kind, length)
        cdef uint64_t field = empty_field()
        cdef size_t i
        for i in range(value.size):
            field = add_letter(field, value.start[i])
        return field

    cdef inline Letters value(self, int kind, size_t length) noexcept:
        """One property of the word, which is valid until the next call."""
        cdef size_t size = self.letters.size()
        length = min(length, size)
        if kind == WORD:
            return Letters(self.letters.data(), size)
        if kind == LOWER:
            return Letters(self.lower.data(), size)
        if kind == PREFIX:
            return Letters(self.lower.data(), length)
        if kind == SUFFIX:
            return Letters(self.lower.data() + size - length, length)
        if kind == SHAPE or kind == SHORT_SHAPE:
            return self.shape(4 if kind == SHAPE else 1)
        self.scratch[0] = c"1" if self.flag(kind) else c"0"
        return Letters(self.scratch.data(), 1)

    cdef inline Letters shape(self, size_t longest_run) noexcept:
        """The letters' classes, with each run of one class cut to `longest_run`."""
        cdef size_t i, size = 0, run = 0
        for i in range(self.classes.size()):
            run = run + 1 if i and self.classes[i] == self.classes[i - 1] else 1
            if run <= longest_run:
                self.scratch[size] = self.classes[i]
                size += 1
        return Letters(self.scratch.data(), size)

    cdef inline bint flag(self, int kind) noexcept:
        if kind == IS_TITLE:
            return self.n_upper and self.classes[0] == c"X"
        if kind == IS_UPPER:
            return self.n_upper and not self.n_lower
        if kind == IS_LOWER:
            return self.n_lower and not self.n_upper
        if kind == IS_DIGIT:
            return self.n_digit == self.classes.size()
        return (self.n_digit if kind == HAS_DIGIT else self.n_hyphen) > 0


def property_values(list words, int kind, size_t length):
    cdef WordReader reader = WordReader()
    cdef Letters value
    values = []
    for word in words:
        reader.read(word)
        value = reader.value(kind, length)
        values.append(PyUnicode_FromKindAndData(PyUnicode_4BYTE_KIND, value.start, value.size))
    return values
