# cython: boundscheck=True, wraparound=True
"""The lexicon as a finite-state transducer, from a form to the place of its analyses in a table.

A lemma is stored as an edit of its form. Words that inflect alike then share one line of the
table, and the transducer shares their endings as well as their beginnings.

`ducer` reads the transducer in safe Rust, so damaged bytes raise an error and cannot crash.
"""

cimport cython
from libc.math cimport log2

from ..core.spelling cimport fold_word, lower

import zlib
from heapq import merge
from itertools import groupby, islice
from weakref import WeakValueDictionary

import ducer
import numpy as np

from .records import Analysis, Source

RUN_LENGTH = 200_000  # entries that are sorted at a time

cdef object in_use = WeakValueDictionary()  # the lexicons that this process holds, by a checksum


@cython.final
cdef class Edit:
    """An analysis as the table has it: how a form becomes its lemma, and what is known of that."""

    def __init__(self, str field not None, list tags not None):
        size, cut, has_capital, tag, self.ending = field.split(" ", 4)
        self.paradigm_size, self.cut, self.has_capital = int(size), int(cut), has_capital == "1"
        self.pos, self.features = tags[int(tag)]
        if self.cut < 0:
            raise ValueError(field)

    cdef str lemma(self, str form):
        cdef str lemma = form[:max(len(form) - self.cut, 0)] + self.ending
        return _capitalised(lemma) if self.has_capital else lemma


@cython.final
cdef class Lexicon:
    """Word forms with their analyses. Threads may share one. Make it with `compile`.

    Forms are found in any letter case, and lemmas keep their own.
    """

    def __init__(self, transducer, bytes table not None, tags, source):
        self.transducer, self.table = np.frombuffer(transducer, np.uint8), table
        self.tags, self.source = [tuple(tag) for tag in tags], Source(*source)
        self.parsed = {}
        if not (
            all([len(tag) == 2 for tag in self.tags])
            and all([type(text) is str for row in [self.source, *self.tags] for text in row])
        ):
            raise ValueError("its lexicon is damaged")
        try:
            self.places = ducer.Map(self.transducer)
            len(self.places)  # a damaged count may be too large for Python
        except BaseException as error:
            raise _as_damage(error)

    @staticmethod
    def compile(entries, source=Source(), respell=None):
        """Compile (form, lemma, part of speech, features) entries, which may come in any order.

        The last two may be "". Memory holds the distinct lemmas, but not the entries.

        Args:
            entries: Tuples of four strings.
            source: The name, credit and licence of the list.
            respell: Gives a form or a lemma in the spelling in which words will be looked up.

        Raises:
            ValueError: A form or a lemma is empty, or has a tab, a line break or a NUL in it.
        """
        tags, lemmas, table = {}, {}, bytearray()
        rows, runs = _rows(entries, respell, tags, lemmas), []
        while run := sorted(set(islice(rows, RUN_LENGTH))):
            runs.append(ducer.Set(ducer.Set.build(":memory:", run)))
        transducer = ducer.Map.build(":memory:", _places(merge(*runs), list(tags), lemmas, table))
        return _shared(Lexicon(bytes(transducer), bytes(table), tags, source))

    def __len__(self):
        """The number of forms, with those that differ only in letter case counted once."""
        return len(self.places)

    def __iter__(self):
        """The forms, in their folded spelling and in order."""
        try:
            return iter([key.decode() for key in self.places])
        except BaseException as error:
            raise _as_damage(error)

    def __contains__(self, str word not None):
        return bool(self.edits(fold_word(word)))

    def analyses(self, str word not None):
        """The word's `Analysis` tuples, in a fixed order. An unlisted word has none."""
        cdef str form = fold_word(word)
        cdef Edit edit
        return [
            tuple.__new__(Analysis, (edit.lemma(form), edit.pos, edit.features))
            for edit in self.edits(form)
        ]

    cdef list edits(self, str form):
        """The Edits of a form that is already folded, in a list that must not be changed."""
        key = form.encode("utf-8", "surrogatepass")
        try:
            place = self.places.get(key)
        except BaseException as error:
            raise _as_damage(error)
        if place is None:
            return []
        edits = self.parsed.get(place)
        if edits is None:
            edits = self.parsed[place] = self._parse(place)
        return edits

    cdef list _parse(self, place):
        try:
            line = self.table[place : self.table.index(b"\n", place)].decode()
            return [Edit(field, self.tags) for field in line.split("\t")]
        except (ValueError, IndexError, OverflowError) as error:
            raise _as_damage(error) from error

    def to_payload(self):
        """Plain data for a model file."""
        return {
            "transducer": self.transducer,
            "table": self.table,
            "tags": self.tags,
            "source": tuple(self.source),
        }

    @staticmethod
    def from_payload(payload):
        """Open what `to_payload` gave. Components that saved the same lexicon get one object.

        Raises:
            ValueError: It is damaged. Damage under a sound checksum may show only in a look-up.
        """
        parts = [payload[name] for name in ("transducer", "table", "tags", "source")]
        return _shared(Lexicon(*parts))

    def __reduce__(self):
        return _unpickled, (self.to_payload(),)


def _unpickled(payload):
    return Lexicon.from_payload(payload)


cdef Lexicon _shared(Lexicon new):
    """An equal lexicon that is already in memory, or else this one."""
    cdef Lexicon old = in_use.setdefault((zlib.crc32(new.transducer), new.source), new)
    if old is new:
        return new
    is_same = old.table == new.table and old.tags == new.tags
    return old if is_same and np.array_equal(old.transducer, new.transducer) else new


cdef _as_damage(error):
    """A ValueError for what ducer raised. Rust's panic is a BaseException that has no import."""
    if isinstance(error, (KeyboardInterrupt, SystemExit, MemoryError)):
        return error
    return ValueError("The lexicon is damaged.")


def _rows(entries, respell, dict tags, dict lemmas):
    """Yield the bytes of each entry: its folded form, a NUL and its `_field`.

    It numbers the `tags`, and counts the entries of the `lemmas`.
    """
    cdef str form, lemma
    for form, lemma, pos, features in entries:
        if respell is not None:
            form, lemma = respell(form) or form, respell(lemma) or lemma
        if not (_is_storable(form) and _is_storable(lemma)):
            raise ValueError(f"A lexicon cannot hold the form {form!r} with the lemma {lemma!r}.")
        form = fold_word(form)
        tag = tags.setdefault((pos, features), len(tags))
        lemmas[lemma] = lemmas.get(lemma, 0) + 1
        yield f"{form}\0{_field(form, lemma, tag)}".encode()


cdef bint _is_storable(str text) except -1:
    cdef Py_UCS4 letter
    for letter in text:
        if letter in "\0\t\n":
            return False
    return len(text) > 0


cdef str _field(str form, str lemma, Py_ssize_t tag):
    """An Edit as text, but for the size of its paradigm, which is known only at the end."""
    cdef str small = lower(lemma[:1]) + lemma[1:]
    cdef bint has_capital = small != lemma and _capitalised(small) == lemma
    if has_capital:
        lemma = small
    cdef Py_ssize_t kept = 0, most = min(len(form), len(lemma))
    while kept < most and form[kept] == lemma[kept]:
        kept += 1
    return f"{len(form) - kept} {<int>has_capital} {tag} {lemma[kept:]}"


cdef str _capitalised(str word):
    return word[:1].upper() + word[1:]


def _places(rows, list tags, dict lemmas, bytearray table):
    """Yield each form of the sorted `_rows` with the place of its line, and add new lines."""
    cdef dict places = {}, edits = {}
    cdef bytes key, row
    cdef str form, field
    cdef Edit edit
    for key, group in groupby(rows, _form_of):
        form, fields = key.decode(), {}  # as a dict, since two runs may have had the same entry
        for row in group:
            field = row[len(key) + 1:].decode()
            if field not in edits:
                edits[field] = Edit(f"0 {field}", tags)
            edit = edits[field]
            fields[f"{<int>(2 * log2(lemmas[edit.lemma(form)]))} {field}"] = None
        line = "\t".join(fields)
        if line not in places:
            places[line] = len(table)
            table.extend(f"{line}\n".encode())
        yield key, places[line]


def _form_of(bytes row):
    return row[:row.index(0)]
