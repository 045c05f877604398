"""How spaCy's rules cut one chunk: a run of characters that are all whitespace, or none."""

from .regex_filter cimport FilteredRegex


cdef class AffixRules:
    """The five patterns of a rule-based tokenizer, each a function, a `Pattern` or None.

    `cut_clitics` gives the words of each token that the patterns leave of a stem.
    """

    cdef FilteredRegex prefix, suffix, infix, token, url
    cdef object cut_clitics

    def __init__(
        self, prefix_search, suffix_search, infix_finditer, token_match, url_match, cut_clitics=None
    ):
        self.cut_clitics = cut_clitics
        self.prefix = FilteredRegex(prefix_search)
        self.suffix = FilteredRegex(suffix_search, backward=True)
        self.infix = FilteredRegex(infix_finditer)
        self.token = FilteredRegex(token_match)
        self.url = FilteredRegex(url_match)

    def finds_affix(self, str string not None):
        """Whether any rule for a prefix, a suffix or an infix matches."""
        return bool(
            _length(self.prefix.run(string))
            or list(self.infix.run(string) or ())
            or _length(self.suffix.run(string))
        )

    def split(self, str chunk not None, dict special_cases not None):
        """The chunk's tokens: strings, and whatever `special_cases` lists for a string.

        Prefixes and suffixes come off in pairs, until the stem that is left is a special case,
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
        elif stem:
            prefixes += self.split_clitics(self.split_infixes(stem))
        suffixes.reverse()
        return prefixes + suffixes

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


cdef inline Py_ssize_t _length(match) except -1:
    return 0 if match is None else match.end() - match.start()
