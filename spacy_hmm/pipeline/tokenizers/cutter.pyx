"""spaCy's algorithm for cutting a text into tokens, with a cache that serves every chunk.

The first pass cuts each chunk (a run of whitespace, or of anything else) by itself. The second
looks for special cases that the first cut apart, such as ":)" in "good:)", or that hold a space.
"""

from cpython.unicode cimport Py_UNICODE_ISSPACE, PyUnicode_DATA, PyUnicode_KIND, PyUnicode_READ
from libc.stdint cimport int32_t, uint32_t, uint64_t
from libcpp.algorithm cimport sort
from libcpp.utility cimport pair
from libcpp.vector cimport vector

from ...core.hash_map cimport HashMap
from ...core.prefetch cimport prefetch
from ...docio.tokens cimport LexemeC, Piece, make_doc
from .doc_maker cimport DocMaker

import secrets


cdef struct Token:
    const LexemeC* lexeme  # or NULL if it was new in a memory zone
    int32_t start, length  # in characters; in the cache, `start` counts from the chunk's
    int32_t norm  # an index into `norms`, or 0
    int32_t symbol  # the number of its text in the second pass's trie, or 0


cdef struct Chunk:
    uint64_t key  # a hash of its characters
    Py_ssize_t start, end


ctypedef pair[int32_t, int32_t] Pair

cdef enum:
    BLOCK = 32
    COUNT_BITS = 8  # the cache maps a chunk to (its first token << COUNT_BITS | how many)
    MAX_CACHED_LENGTH = (1 << COUNT_BITS) - 1

cdef uint64_t SEED = secrets.randbits(64)  # so that no text can choose chunks whose hashes collide


cdef class Cutter:
    """Makes a Doc of a text, by patterns that never change.

    `special_cases` gives each string's tokens as pairs of text and norm, which may be empty. The
    cache is emptied when it has `max_cached_tokens`.
    """

    cdef DocMaker maker
    cdef object rules  # an `AffixRules`
    cdef dict special_cases, symbols, norm_numbers
    cdef list norms
    cdef bint faster_heuristics
    cdef size_t n_clearings  # of the cache
    cdef HashMap[uint64_t] cache
    cdef vector[Token] cached
    cdef size_t max_cached_tokens
    cdef HashMap[int32_t] trie  # (node, symbol) to the next node; the root is 0
    cdef vector[char] ends_case  # for each node

    def __init__(
        self, vocab, rules, dict special_cases, bint faster_heuristics, size_t max_cached_tokens
    ):
        self.maker, self.rules, self.max_cached_tokens = DocMaker(vocab), rules, max_cached_tokens
        self.special_cases, self.symbols, self.norms, self.norm_numbers = {}, {}, [""], {"": 0}
        self.faster_heuristics = faster_heuristics
        self.ends_case.push_back(False)
        for string, tokens in special_cases.items():
            self.add_special_case(string, tokens)

    def add_special_case(self, str string not None, list tokens not None):
        """Add or replace one. Only one thread may do so at a time, though others may be cutting."""
        for _, norm in tokens:
            if norm not in self.norm_numbers:
                self.norm_numbers[norm] = len(self.norms)
                self.norms.append(norm)
        self.special_cases[string] = [(text, self.norm_numbers[norm]) for text, norm in tokens]
        if (
            not self.faster_heuristics or " " in string or self.rules.finds_affix(string)
            or self.rules.hides(string)
        ):
            self.add_to_trie(string)
        self.clear_cache()

    @property
    def cached_tokens(self):
        return self.cached.size()

    def __call__(self, str text not None):
        if len(text) >= 1 << 30:
            raise ValueError(f"A text of {len(text):,} characters is too long. The limit is 2**30.")
        cdef vector[Token] tokens
        if self.maker.forget_if_reloaded():
            self.clear_cache()
        cdef bint can_keep = self.maker.can_keep()
        tokens.reserve(len(text) // 4)
        self.cut_chunks(tokens, text, can_keep)
        self.apply_special_cases(tokens, text, can_keep)
        return self.to_doc(tokens, text)

    cdef int clear_cache(self) except -1:
        if not self.cached.empty():
            self.cache = HashMap[uint64_t]()
            self.cached.clear()
        self.n_clearings += 1
        return 0

    cdef int cut_chunks(self, vector[Token]& tokens, str text, bint can_keep) except -1:
        """The first pass. Chunks are looked up in blocks, so that waits for memory overlap."""
        cdef Chunk[BLOCK] block
        cdef Py_ssize_t start = 0, i, n
        while start < len(text):
            n = 0
            while n < BLOCK and start < len(text):
                block[n] = _read_chunk(text, start)
                self.cache.prefetch(block[n].key)
                start = _next_chunk(text, block[n].end)
                n += 1
            for i in range(n):
                prefetch(self.cached.data() + (self.cache.get(block[i].key) >> COUNT_BITS))
            for i in range(n):
                self.add_chunk(tokens, text, block[i], can_keep)
        return 0

    cdef int add_chunk(self, vector[Token]& tokens, str text, Chunk chunk, bint can_keep) except -1:
        """Append a chunk's tokens from the cache, or else cut it and put them there."""
        cdef Py_ssize_t start = chunk.start, end = chunk.end
        cdef uint64_t entry = self.cache.get(chunk.key)
        cdef size_t i, first = entry >> COUNT_BITS, known = tokens.size()
        if entry and (self.cached[first].lexeme or not can_keep):
            for i in range(first, first + (entry & MAX_CACHED_LENGTH)):
                tokens.push_back(_shifted(self.cached[i], start))
            return 0
        cdef size_t n_clearings = self.n_clearings
        parts = self.rules.split(text[start:end], self.special_cases)
        self.add_parts(tokens, parts, start, can_keep)
        if n_clearings != self.n_clearings:  # another thread may have added a special case
            return 0
        if end - start <= MAX_CACHED_LENGTH and tokens.size() - known <= self.max_cached_tokens:
            # No Python code runs from here on, so no other thread sees half an entry.
            if self.cached.size() + tokens.size() - known > self.max_cached_tokens:
                self.clear_cache()
            first = self.cached.size()
            for i in range(known, tokens.size()):
                self.cached.push_back(_shifted(tokens[i], -start))
            self.cache.set(chunk.key, <uint64_t>first << COUNT_BITS | (tokens.size() - known))
        return 0

    cdef int add_parts(
        self, vector[Token]& tokens, list parts, Py_ssize_t start, bint can_keep
    ) except -1:
        """Append a token for each part: a string, or a special case's pair of string and norm."""
        cdef Token token
        for part in parts:
            text, token.norm = part if type(part) is tuple else (part, 0)
            token.lexeme = self.maker.find(text, can_keep)
            token.start, token.length = start, len(text)
            token.symbol = self.symbols.get(text, 0)
            tokens.push_back(token)
            start += token.length
        return 0

    cdef int add_to_trie(self, str string) except -1:
        """Let the second pass find a special case, by the tokens that affix rules make of it."""
        cdef Py_ssize_t start = 0, end
        cdef uint64_t edge
        cdef int32_t node = 0
        while start < len(string):
            end = _read_chunk(string, start).end
            for part in self.rules.split(string[start:end], {}):
                edge = _edge(node, self.symbols.setdefault(part, len(self.symbols) + 1))
                if not self.trie.get(edge):
                    self.trie.set(edge, self.ends_case.size())
                    self.ends_case.push_back(False)
                node = self.trie.get(edge)
            start = _next_chunk(string, end)
        self.ends_case[node] = True
        return 0

    cdef vector[Pair] find_special_cases(self, vector[Token]& tokens) except *:
        """The first and last token of each run that the trie holds, whatever spaces lie within.

        As in spaCy, longer runs go first, and then earlier ones. A run is dropped if either of its
        ends lies in one that went before, even in one that was dropped.
        """
        cdef vector[Pair] found, kept
        cdef int32_t first, last, node, n = tokens.size()
        for first in range(n):
            node = 0
            for last in range(first, n):
                node = tokens[last].symbol and self.trie.get(_edge(node, tokens[last].symbol))
                if not node:
                    break
                if self.ends_case[node]:
                    found.push_back(Pair(first - last, first))
        if found.empty():
            return kept
        cdef vector[char] seen = vector[char](n)
        sort(found.begin(), found.end())
        for run in found:
            first, last = run.second, run.second - run.first
            if not (seen[first] or seen[last]):
                kept.push_back(Pair(first, last))
            for node in range(first, last + 1):
                seen[node] = True
        sort(kept.begin(), kept.end())
        return kept

    cdef int apply_special_cases(self, vector[Token]& tokens, str text, bint can_keep) except -1:
        """The second pass: a run whose text is a special case gives way to its tokens."""
        cdef vector[Pair] runs = self.find_special_cases(tokens)
        cdef vector[Token] result
        cdef int32_t done = 0, start
        for run in runs:
            start = tokens[run.first].start
            parts = self.special_cases.get(text[start:_end(tokens[run.second])])
            if parts is not None:
                result.insert(result.end(), tokens.begin() + done, tokens.begin() + run.first)
                self.add_parts(result, parts, start, can_keep)
                done = run.second + 1
        if done:
            result.insert(result.end(), tokens.begin() + done, tokens.end())
            tokens.swap(result)
        return 0

    cdef object to_doc(self, vector[Token]& tokens, str text):
        cdef Py_ssize_t i, n = tokens.size()
        cdef vector[Piece] pieces = vector[Piece](n)
        for i in range(n):
            pieces[i] = Piece(tokens[i].lexeme, tokens[i].start, _end(tokens[i]))
        doc = make_doc(self.maker.vocab, text, n, pieces.data())
        for i in range(n):
            if tokens[i].norm:
                doc[i].norm_ = self.norms[tokens[i].norm]
        return doc


cdef inline Chunk _read_chunk(str text, Py_ssize_t start) noexcept:
    """The chunk that begins at `start`."""
    cdef unsigned int kind = PyUnicode_KIND(text)
    cdef void* data = PyUnicode_DATA(text)
    cdef bint is_space = Py_UNICODE_ISSPACE(PyUnicode_READ(kind, data, start))
    cdef uint64_t mixed = SEED
    cdef Py_UCS4 character
    cdef Py_ssize_t end = start, n = len(text)
    while end < n:
        character = PyUnicode_READ(kind, data, end)
        if Py_UNICODE_ISSPACE(character) != is_space:
            break
        mixed = (mixed ^ <uint64_t>character) * 0x9E3779B97F4A7C15ULL
        mixed ^= mixed >> 29
        end += 1
    return Chunk(mixed, start, end)


cdef inline Py_ssize_t _next_chunk(str text, Py_ssize_t end) noexcept:
    """Where the chunk after `end` begins. One plain space after a token is part of no chunk."""
    return end + 1 if end < len(text) and text[end] == " " else end


cdef inline Token _shifted(Token token, Py_ssize_t characters) noexcept:
    token.start += characters
    return token


cdef inline int32_t _end(const Token& token) noexcept:
    return token.start + token.length


cdef inline uint64_t _edge(uint32_t node, uint32_t symbol) noexcept:
    return <uint64_t>node << 32 | symbol
