"""The keys of the attributes that templates give to a run of tokens.

A template reads *sources*: the words, an earlier tagger's tags, or the HMM's labels. A string's
properties are hashed once, and remembered under the string's own key.
"""

cimport cython
from libc.stdint cimport INT32_MAX, int64_t
from libcpp.algorithm cimport lower_bound

from .keys cimport empty_field
from .properties cimport WORD

import numpy as np

from .keys import hash_names

cdef enum:
    BLOCK_SIZE = 8192  # in words of 8 bytes
    LOOKAHEAD = 16


@cython.final
cdef class TemplateHasher:
    def __cinit__(self, list names, list atoms, list properties):
        read = {(source, offset) for each in atoms for source, _, offset in each}
        slots = sorted(read | {(0, 0)})
        if len(names) != len(atoms) or not properties or len(slots) > MAX_SLOTS:
            raise ValueError("Expected the atoms of each template, and not too many.")
        self.seeds, self.properties = hash_names(names), properties
        self.atoms.resize(len(atoms))
        for source, offset in slots:
            self.slots.push_back(Slot(source, offset))
        for template, each in enumerate(atoms):
            for source, property_id, offset in each:
                if min(source, property_id) < 0 or property_id >= len(properties[source]):
                    raise ValueError("An atom is out of range.")
                self.atoms[template].push_back(Atom(slots.index((source, offset)), property_id))

    def keys(
        self, list sources, const int8_t[::1] boundaries not None,
        const int64_t[::1] label_starts not None,
    ):
        cdef Tokens tokens = Tokens(self, [*map(Memo, self.properties)], sources, boundaries)
        if label_starts.shape[0] != tokens.n + 1:
            raise ValueError("The candidates do not fit the tokens.")
        cdef const Py_ssize_t[::1] chosen = np.flatnonzero(np.diff(label_starts) > 1)
        cdef uint64_t[:, ::1] keys = np.empty((chosen.shape[0], self.seeds.size()), np.uint64)
        cdef EntryPointer[MAX_SLOTS] window
        cdef Py_ssize_t k, template
        with nogil:
            for k in range(keys.shape[0]):
                tokens.window(chosen[k], window)
                for template in range(keys.shape[1]):
                    keys[k, template] = self.key(template, window)
        return chosen.base, keys.base


cdef class Memo:
    """The Entries of one source's strings, with the hashes of these properties.

    Those that are looked up need `usual`, a UsualLabels.

    It only grows, and only under the GIL. An Entry never moves, so any thread may go on reading it.
    """

    def __init__(self, list properties, usual=None):
        self.reader = WordReader()
        for kind, length, is_looked_up in properties:
            if is_looked_up and usual is None:
                raise ValueError("it lacks the usual labels of its words")
            self.properties.push_back(Property(kind, length, is_looked_up))
        if usual is not None:
            self.usual_keys, self.usual_ids = usual.keys, usual.ids
            for value in usual.values:
                self.reader.read(value)
                self.usual_hashes.push_back(self.reader.hash(WORD, 0))
        self.edge = self.new_entry()
        for k in range(self.properties.size()):
            self.edge.hashes[k] = empty_field()

    cdef void* allocate(self, size_t n_bytes) except NULL:
        """Return zeroed memory that lasts as long as the Memo."""
        cdef size_t size = n_bytes // 8 + 1
        if self.blocks.empty() or self.blocks.back().size() + size > self.blocks.back().capacity():
            self.blocks.resize(self.blocks.size() + 1)
            self.blocks.back().reserve(max(size, <size_t>BLOCK_SIZE))
        cdef vector[uint64_t]* block = &self.blocks.back()
        block.resize(block.size() + size)
        self.n_bytes += 8 * size
        return block.data() + block.size() - size

    cdef Entry* new_entry(self) except NULL:
        cdef Entry* entry = <Entry*>self.allocate(sizeof(Entry) + 8 * self.properties.size())
        entry.hashes = <uint64_t*>(entry + 1)
        return entry

    cdef uint64_t hash(self, Property asked) noexcept:
        """The hash of a property of the word that the reader has read."""
        cdef uint64_t value = self.reader.hash(asked.kind, asked.length)
        if not asked.is_looked_up:
            return value
        cdef uint64_t key = add_field(0, value) + asked.kind
        cdef const uint64_t* keys = &self.usual_keys[0]
        cdef Py_ssize_t n = self.usual_keys.shape[0], at = lower_bound(keys, keys + n, key) - keys
        return self.usual_hashes[self.usual_ids[at] if at < n and keys[at] == key else 0]

    cdef Entry* find(self, uint64_t key, spell, Py_ssize_t place) except NULL:
        """Return the Entry of a key. Only if it is new, `spell(place)` must give its string."""
        cdef Entry* entry = <Entry*>self.addresses.get(key)
        cdef size_t k
        if entry == NULL:
            self.reader.read(spell(place))
            entry = self.new_entry()
            for k in range(self.properties.size()):
                entry.hashes[k] = self.hash(self.properties[k])
            self.addresses.set(key, <size_t>entry)
        return entry


@cython.final
cdef class Tokens:
    """A run of tokens, with the Entry of each in each source.

    A source is a `Strings`. A sentence starts wherever `boundaries` is positive.
    """

    def __init__(
        self, TemplateHasher hasher not None, list memos, list sources,
        const int8_t[::1] boundaries not None,
    ):
        cdef const uint64_t[::1] keys
        if not len(sources) == len(memos) == len(hasher.properties) or not boundaries.shape[0]:
            raise ValueError("The sources and boundaries do not fit the templates.")
        self.start(hasher, memos, boundaries.shape[0] - 1, &boundaries[0])
        for source, (keys, spell) in enumerate(sources):
            if keys.shape[0] != self.n:
                raise ValueError("A source does not fit the tokens.")
            self.read(source, &keys[0], spell)

    cdef int start(
        self, TemplateHasher hasher, list memos, Py_ssize_t n, const int8_t* boundaries
    ) except -1:
        """Make room for n tokens. Each source must then be `read`."""
        cdef Py_ssize_t i, sentence = 0
        cdef Memo memo
        if n >= INT32_MAX:
            raise ValueError(f"A batch holds at most {INT32_MAX - 1:,} tokens.")
        self.hasher, self.memos, self.n = hasher, memos, n
        self.entries.resize(n * len(memos))
        self.sentences.resize(n)
        for memo in memos:
            self.edges.push_back(memo.edge)
        for i in range(n):
            sentence += boundaries[i] > 0
            self.sentences[i] = sentence
        return 0

    cdef int read(self, Py_ssize_t source, const uint64_t* keys, spell) except -1:
        cdef Memo memo = self.memos[source]
        cdef Py_ssize_t i
        for i in range(min(LOOKAHEAD, self.n)):
            memo.addresses.prefetch(keys[i])
        for i in range(self.n):
            memo.addresses.prefetch(keys[min(i + LOOKAHEAD, self.n - 1)])
            self.entries[source * self.n + i] = memo.find(keys[i], spell, i)
        return 0
