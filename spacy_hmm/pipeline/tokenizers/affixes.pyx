"""How spaCy's rules cut one chunk: a run of characters that are all whitespace, or none."""

from .regex_filter cimport FilteredRegex

from ...core.spelling import starts_with_mark

cdef extern from "Python.h":
    bint PyUnicode_IS_ASCII(object)


cdef class AffixRules:
    """The patterns of a rule-based tokenizer, each a function, a `Pattern` or None.

    A stem is parted at the end of each match of `break_finditer`, and each part is cut as a chunk.
    `cut_clitics` gives the words of each token that the patterns leave of a stem.
    With a `spelling`, the rules read each chunk respelt, and never part a mark from its letter.
    """

    cdef FilteredRegex prefix, suffix, infix, token, url, breaks
    cdef object cut_clitics, spelling

    def __init__(
        self,
        prefix_search,
        suffix_search,
        infix_finditer,
        token_match,
        url_match,
        break_finditer=None,
        cut_clitics=None,
        spelling=None,
    ):
        self.cut_clitics, self.spelling = cut_clitics, spelling
        self.prefix = FilteredRegex(prefix_search)
        self.suffix = FilteredRegex(suffix_search, backward=True)
        self.infix = FilteredRegex(infix_finditer)
        self.token = FilteredRegex(token_match)
        self.url = FilteredRegex(url_match)
        self.breaks = FilteredRegex(break_finditer)

    def finds_affix(self, str string not None):
        """Whether any rule for a prefix, a suffix, an infix or a break matches."""
        return bool(
            _length(self.prefix.run(string))
            or list(self.infix.run(string) or ())
            or _length(self.suffix.run(string))
            or self.break_up(string)
        )

    def hides(self, str string not None):
        """Whether respelling keeps `split` from finding this special case beside an affix."""
        if self.spelling is None or PyUnicode_IS_ASCII(string):
            return False
        return self.spelling(string) != string

    def split(self, str chunk not None, dict special_cases not None):
        """The chunk's tokens: strings, and whatever `special_cases` lists for a string."""
        if self.spelling is None or PyUnicode_IS_ASCII(chunk) or chunk in special_cases:
            return self.split_affixes(chunk, special_cases, True)
        cdef str respelt = self.spelling(chunk)
        cdef list parts = self.split_affixes(respelt, special_cases, True)
        if respelt != chunk:
            texts = self.spelling.cut_like(chunk, map(_text, parts))
            if texts is None:  # the chunk is too long to be aligned
                parts = self.split_affixes(chunk, special_cases, True)
            else:
                parts = list(map(_with_text, parts, texts))
        return parts if len(parts) == 1 else _with_marks_joined(parts)

    cdef list split_affixes(self, str chunk, dict special_cases, bint may_break):
        """Prefixes and suffixes come off in pairs, until the stem that is left is a special case,
        matches `token_match` or has no more. One comes off alone if that leaves a special case.
        """
        cdef list prefixes = [], suffixes = []
        cdef Py_ssize_t before, after, n
        cdef str stem = chunk
        while stem and stem not in special_cases and not self.token.run(stem):
            n, before = len(stem), _length(self.prefix.run(stem))
            after = 0
            if not (before and stem[before:] in special_cases):
                after = _length(self.suffix.run(stem[before:]))
                if after and stem[:n - after] in special_cases:
                    before = 0
            if not (before or after):
                break
            if before:
                prefixes.append(stem[:before])
            if after:
                suffixes.append(stem[n - after:])
            stem = stem[before:n - after]
        if stem in special_cases:
            prefixes += special_cases[stem]
        elif may_break and (parts := self.break_up(stem)):
            for part in parts:
                prefixes += self.split_affixes(part, special_cases, False)
        elif stem:
            prefixes += self.split_clitics(self.split_infixes(stem))
        suffixes.reverse()
        return prefixes + suffixes

    cdef list break_up(self, str stem):
        """The parts between the stem's breaks, or None if it has no break."""
        matches = self.breaks.run(stem)
        if not matches:
            return None
        cdef list parts = []
        cdef Py_ssize_t done = 0, end
        for match in matches:
            end = match.end()
            if done < end < len(stem):
                parts.append(stem[done:end])
                done = end
        if not parts or self.token.run(stem) or self.url.run(stem):
            return None
        return [*parts, stem[done:]]

    cdef list split_infixes(self, str stem):
        cdef list parts = []
        cdef Py_ssize_t done = 0, start, end
        matches = self.infix.run(stem)
        if not matches or self.token.run(stem) or self.url.run(stem):
            return [stem]
        for match in matches:
            start, end = match.start(), match.end()
            if start:  # spaCy takes no infix at the very start
                parts += [stem[done:start], stem[start:end]]
                done = end
        parts.append(stem[done:])
        return [part for part in parts if part]

    cdef list split_clitics(self, list parts):
        if self.cut_clitics is None:
            return parts
        cdef list words = []
        for part in parts:
            words += (part,) if self.token.run(part) or self.url.run(part) else self.cut_clitics(part)
        return words


cpdef str _text(part):
    """A part is a string, or a special case's pair of a string and its norm."""
    return part[0] if type(part) is tuple else part


cpdef object _with_text(part, str text):
    return (text, part[1]) if type(part) is tuple else text


cdef list _with_marks_joined(list parts):
    """Each part that starts with a mark becomes the end of the one before it."""
    cdef list joined = []
    for part in parts:
        if joined and starts_with_mark(_text(part)):
            joined[len(joined) - 1] = _text(joined[len(joined) - 1]) + _text(part)
        else:
            joined.append(part)
    return joined


cdef inline Py_ssize_t _length(match) except -1:
    return 0 if match is None else match.end() - match.start()
