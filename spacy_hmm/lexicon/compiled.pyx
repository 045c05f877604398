# cython: boundscheck=True, wraparound=True
"""The lexicon as a finite-state transducer, from a form to the place of its analyses in a table.

A lemma is stored as an edit of its form. Words that inflect alike then share one line of the
table, and the transducer shares their endings as well as their beginnings.

`ducer` reads the transducer in safe Rust, so damaged bytes raise an error and cannot crash.
"""

cimport cython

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
cdef class Lexicon:
    """Word forms with their analyses. Threads may share one. Make it with `compile`.

    Forms are found in any letter case, and lemmas keep their own.
    """

    cdef readonly object source
    cdef object transducer, places  # its bytes, and the ducer.Map that reads them
    cdef bytes table                # a line for each set of analyses, in the form of `_field`
    cdef list tags                  # each distinct (part of speech, features)
    cdef dict parsed                # the lines that have been read, by their place
    cdef object __weakref__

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
        except BaseException as error:
            raise _as_damage(error)

    @staticmethod
    def compile(entries, source=Source(), respell=None):
        """Compile (form, lemma, part of speech, features) entries, which may come in any order.

        The last two may be "". Only the compiled form is held in memory, not the entries.

        Args:
            entries: Tuples of four strings.
            source: The name, credit and licence of the list.
            respell: Gives a form or a lemma in the spelling in which words will be looked up.

        Raises:
            ValueError: A form or a lemma is empty, or has a tab, a line break or a NUL in it.
        """
        tags, table = {}, bytearray()
        rows, runs = _rows(entries, respell, tags), []
        while run := sorted(set(islice(rows, RUN_LENGTH))):
            runs.append(ducer.Set(ducer.Set.build(":memory:", run)))
        transducer = ducer.Map.build(":memory:", _places(merge(*runs), table))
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
        return bool(self._edits(fold_word(word)))

    def analyses(self, str word not None):
        """The word's `Analysis` tuples, in a fixed order. An unlisted word has none."""
        cdef str form = fold_word(word), ending, lemma
        cdef Py_ssize_t cut
        cdef list found = []
        for cut, ending, has_capital, pos, features in self._edits(form):
            lemma = form[:len(form) - cut] + ending
            lemma = _capitalised(lemma) if has_capital else lemma
            found.append(tuple.__new__(Analysis, (lemma, pos, features)))
        return found

    cdef list _edits(self, str form):
        """For each analysis: (letters to cut, ending to add, capital or not, pos, features)."""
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
        cdef list edits = []
        try:
            for field in self.table[place : self.table.index(b"\n", place)].decode().split("\t"):
                cut, has_capital, tag, ending = field.split(" ", 3)
                if not 0 <= int(cut) < 1 << 31:
                    raise ValueError(cut)
                edits.append((int(cut), ending, has_capital == "1", *self.tags[int(tag)]))
        except (ValueError, IndexError) as error:
            raise ValueError("The lexicon is damaged.") from error
        return edits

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


def _rows(entries, respell, dict tags):
    """Yield the bytes of each entry: its folded form, a NUL and its `_field`. Number the `tags`."""
    cdef str form, lemma
    for form, lemma, pos, features in entries:
        if respell is not None:
            form, lemma = respell(form), respell(lemma)
        if not (_is_storable(form) and _is_storable(lemma)):
            raise ValueError(f"A lexicon cannot hold the form {form!r} with the lemma {lemma!r}.")
        form = fold_word(form)
        tag = tags.setdefault((pos, features), len(tags))
        yield f"{form}\0{_field(form, lemma, tag)}".encode()


cdef bint _is_storable(str text) except -1:
    cdef Py_UCS4 letter
    for letter in text:
        if letter in "\0\t\n":
            return False
    return len(text) > 0


cdef str _field(str form, str lemma, Py_ssize_t tag):
    """An analysis as text: letters to cut, 1 for a capital or 0, the tag's number, the ending."""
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


def _places(rows, bytearray table):
    """Yield each form of the sorted `_rows` with the place of its line, and add new lines."""
    cdef dict places = {}
    for form, group in groupby(rows, _form_of):
        fields = [row[len(form) + 1:] for row in group]
        line = b"\t".join(dict.fromkeys(fields))  # two runs may have had the same entry
        if line not in places:
            places[line] = len(table)
            table.extend(line + b"\n")
        yield form, places[line]


def _form_of(bytes row):
    return row[:row.index(0)]
