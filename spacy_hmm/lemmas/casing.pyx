"""Edits work in lower case. These functions describe a word's letter case, and restore it."""

# What can become of the letter case: the word's is kept, or the lemma is "lower" or "Title".
cdef enum:
    KEEP, LOWER, TITLE

N_CASINGS, N_SHAPES = 3, 4


cpdef int shape_of(str word, str folded) except -1:
    """0 for "lower", 1 for "Title", 2 for "UPPER" and 3 for "miXed"."""
    if word == folded:
        return 0
    return 1 if word[1:] == folded[1:] else 2 if word.isupper() else 3


cpdef str recase(str lemma, int casing, str word, str folded):
    """A lower-case lemma of `word` in one of the `N_CASINGS` casings."""
    if casing == TITLE:
        return lemma[:1].upper() + lemma[1:]
    if casing == LOWER or word == folded:
        return lemma
    cdef Py_ssize_t n = 0, most = min(len(lemma), len(folded))
    while n < most and lemma[n] == folded[n]:
        n += 1
    return word[:n] + (lemma[n:].upper() if n < len(lemma) and word.isupper() else lemma[n:])


cpdef str first_prefix(str word, tuple prefixes):
    """The first of the prefixes that the word starts with, or ""."""
    cdef str prefix
    for prefix in prefixes:
        if word.startswith(prefix):
            return prefix
    return ""
