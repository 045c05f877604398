"""The writers' loops over words, which in Python would take longer than the tagging did."""

from cpython.unicode cimport PyUnicode_AsUTF8AndSize, PyUnicode_DecodeUTF8, PyUnicode_Find
from libc.stdint cimport int32_t, uint64_t
from libcpp.string cimport string
from libcpp.vector cimport vector

from ...core.hash_map cimport HashMap


class UnwritableCell(ValueError):
    """A cell that a table cannot hold. Its arguments are the index of its row, and its text."""


cdef class Spellings:
    """Turns columns of keys into strings, and calls `spell` once for each distinct key."""

    cdef object spell
    cdef list strings
    cdef HashMap[int32_t] numbers  # of each key's string, from 1

    def __init__(self, spell):
        self.spell, self.strings = spell, [None]

    def __call__(self, const uint64_t[::1] keys not None):
        cdef list column = [None] * keys.shape[0]
        cdef Py_ssize_t i
        cdef int32_t number
        for i in range(keys.shape[0]):
            number = self.numbers.get(keys[i])
            if not number:
                number = len(self.strings)
                self.strings.append(self.spell(keys[i]))
                self.numbers.set(keys[i], number)
            column[i] = self.strings[number]
        return column


def locate(list words not None, str text not None):
    """Return the offset of each word's start, that of its end, and the whitespace after it."""
    cdef list starts = [], ends = [], gaps = []
    cdef Py_ssize_t start, end = 0
    cdef str word
    cdef bint skips
    for word in words:
        # spaCy gives the first space after a word to that word, and not to a token of whitespace.
        skips = end and word and word[0] == " " and text.startswith(f" {word}", end)
        start = PyUnicode_Find(text, word, end + skips, len(text), 1)
        if start < 0:
            raise ValueError(f"The text lacks the word {word!r}.")
        if starts:
            gaps.append(text[end:start])
        end = start + len(word)
        starts.append(start)
        ends.append(end)
    if starts:
        gaps.append(text[end:])
    return starts, ends, gaps


def table_rows(list columns not None, Py_ssize_t start, Py_ssize_t end):
    """The rows from `start` up to `end` as lines, each with its number from 1 and then its cells.

    A column is a list of strings, or None for an empty one. An empty cell is written "_".

    Raises:
        UnwritableCell: A cell holds a tab or a line break, or has a space at either end.
    """
    cdef string out
    cdef const char* data
    cdef Py_ssize_t row, size, i
    for row in range(start, end):
        _append_number(out, row - start + 1)
        for column in columns:
            out.push_back(b"\t")
            size = 0
            if column is not None:
                cell = column[row]
                data = PyUnicode_AsUTF8AndSize(cell, &size)
            if size == 0:
                out.push_back(b"_")
                continue
            if data[0] == b" " or data[size - 1] == b" ":
                raise UnwritableCell(row, cell)
            for i in range(size):
                if data[i] == b"\t" or data[i] == b"\n" or data[i] == b"\r":
                    raise UnwritableCell(row, cell)
            out.append(data, size)
        out.push_back(b"\n")
    return PyUnicode_DecodeUTF8(out.data(), out.size(), NULL)


def json_rows(dict columns not None, Py_ssize_t n_rows):
    """A JSON array with an object for each row: its "id" from 0, and its value under each key.

    A column is a list of strings, or of numbers that are not negative. Bytes are JSON already, and
    None leaves the key out.
    """
    cdef string out = b"["
    cdef vector[string] keys = [f', "{key}": '.encode() for key in columns]
    cdef list values = list(columns.values())
    cdef Py_ssize_t row, i
    for row in range(n_rows):
        if row:
            out.append(b", ", 2)
        out.append(b'{"id": ', 7)
        _append_number(out, row)
        for i in range(len(values)):
            value = values[i][row]
            if value is None:
                continue
            out.append(keys[i])
            if isinstance(value, str):
                _append_json_string(out, value)
            elif isinstance(value, bytes):
                out.append(<string>value)
            else:
                _append_number(out, value)
        out.push_back(b"}")
    out.push_back(b"]")
    return PyUnicode_DecodeUTF8(out.data(), out.size(), NULL)


cdef int _append_number(string& out, size_t number) except -1:
    if number >= 10:
        _append_number(out, number // 10)
    out.push_back(<char>(ord("0") + number % 10))
    return 0


cdef int _append_json_string(string& out, text) except -1:
    """Copy the runs of ordinary bytes whole, and escape the quotes, backslashes and controls."""
    cdef const char* hexadecimal = b"0123456789abcdef"
    cdef Py_ssize_t size, i, copied = 0
    cdef const char* data = PyUnicode_AsUTF8AndSize(text, &size)
    cdef unsigned char byte
    out.push_back(b'"')
    for i in range(size):
        byte = data[i]
        if byte >= 0x20 and byte != b'"' and byte != b"\\":
            continue
        out.append(data + copied, i - copied)
        out.push_back(b"\\")
        copied = i
        if byte < 0x20:
            out.append(b"u00", 3)
            out.push_back(hexadecimal[byte >> 4])
            out.push_back(hexadecimal[byte & 15])
            copied = i + 1
    out.append(data + copied, size - copied)
    out.push_back(b'"')
    return 0
