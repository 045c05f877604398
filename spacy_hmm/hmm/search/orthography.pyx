"""What the way a text is written says beyond its words: spaces, line breaks, quotes and capitals.

A corpus seldom shows these, since it comes as sentences and often without its text. So they are
conventions that hold across languages, and the counts supply what is particular to one.

Saved models are read through this, so a change to what it does needs a new format version.
"""

cimport cython
from libc.stdint cimport uint32_t

from ..estimate.forms cimport (
    ABBREVIATION, APOSTROPHE, CLOSER, CLOSING, EMOJI, LOWER, OPENER, OPENING, QUOTE, STOP, TITLE,
    UNCASED, UPPER, WORD, is_letter,
)
from .candidates cimport Word
from .gaps cimport weigh_gaps
from .text cimport JOINED, NEW_LINE, WRAPPED, Letters, spelling

# Evidence for Title Case, in nats.
cdef float HEADLINE = 3        # what a line needs in all
cdef float LOWER_MINOR = -0.7  # a short, common word in lower case, as half of the styles have it
cdef float LOWER_MAJOR = -7    # any other. A line that falls this low is not read further

cdef enum:
    MINOR_FORMS = 200
    LONGEST_MINOR_FORM = 5
    FEW_QUOTES = 8
    LONGEST_QUOTATION = 120  # words


@cython.final
cdef class Orthography:
    """Reads a batch's words in the light of how they are written. Read-only.

    Args:
        capital_evidence: For each form, -log P(it has a capital | it is inside a sentence).
        emoticon: The form as which an unknown emoji is read, or -1.
        boundary_model: What gives each gap its bias.
    """

    def __init__(
        self, KnownForms forms not None, capital_evidence, int32_t emoticon,
        BoundaryModel boundary_model not None,
    ):
        if len(capital_evidence) != len(forms) or not -1 <= emoticon < len(forms):
            raise ValueError("Expected the same forms as the HMM has.")
        cdef uint32_t quote = c'"', apostrophe = c"'"
        self.forms, self.capital_evidence, self.emoticon = forms, capital_evidence, emoticon
        self.quote, self.apostrophe = forms.find(&quote, 1), forms.find(&apostrophe, 1)
        self.boundary_model = boundary_model

    cdef int read(self, Text* text) except -1:
        """Fill `text.biases`, and change the form or casing of each word that is to be read so."""
        cdef Py_ssize_t i, start = 0
        cdef int marks = 0  # a bit for each that the stretch since `start` has
        text.kinds.resize(text.n)
        for i in range(text.n):
            marks |= 1 << text.words[i].mark
            if text.words[i].mark == EMOJI and text.words[i].form < 0 <= self.emoticon:
                text.words[i].form = self.emoticon
                text.changed.push_back(i)
            if text.boundaries[i + 1] > 0:
                if marks & (1 << QUOTE | 1 << APOSTROPHE):
                    self._side_quotes(text, start, i + 1)
                self._uncase_headlines(text, start, i + 1)
                weigh_gaps(
                    self.boundary_model, text, self.forms, &self.capital_evidence[0], start, i + 1,
                    marks >> STOP & 1,
                )
                start, marks = i + 1, 0
        return 0

    cdef int _side_quotes(self, Text* text, Py_ssize_t start, Py_ssize_t stop) except -1:
        """Tell opening quotes from closing ones: by their spaces, or else by pairing them off.

        Among many, a quote that is never closed would turn all the rest the wrong way. So there the
        words beside a quote have their say, and a quotation lapses if it runs on too long.
        """
        cdef Py_ssize_t i, n_quotes = 0, open_until = start
        cdef bint opens, joined_before, joined_after
        cdef Word* word
        for i in range(start, stop):
            n_quotes += text.words[i].mark == QUOTE
        for i in range(start, stop):
            word = text.words + i
            if word.mark != QUOTE and word.mark != APOSTROPHE:
                continue
            joined_before = i > start and text.spacing[i] == JOINED and word[-1].mark != OPENER
            joined_after = i + 1 < stop and text.spacing[i + 1] == JOINED
            if joined_before != joined_after:
                opens = joined_after
            elif joined_after and not _is_word(word + 1):
                opens = False
            elif word.mark != QUOTE:
                continue
            elif n_quotes <= FEW_QUOTES:
                if n_quotes % 2:
                    continue
                opens = i >= open_until
            elif word.form >= 0 and word.form != self.quote:
                continue  # the model knows its side better than a long count does
            elif i == start or spelling(text, self.forms, i - 1).items[0] == c":":
                opens = True
            elif i + 1 == stop or not _is_word(word + 1):
                opens = False
            else:
                opens = i >= open_until and (_is_word(word - 1) or word[1].casing != LOWER)
            if word.mark == QUOTE:
                open_until = i + opens * LONGEST_QUOTATION
                word.form = self.quote if word.form < 0 else word.form
            if word.form >= 0 and word.form in (self.quote, self.apostrophe):
                word.casing = OPENING if opens else CLOSING
                text.changed.push_back(i)
            word.mark = OPENER if opens else CLOSER
        return 0

    cdef int _uncase_headlines(self, Text* text, Py_ssize_t start, Py_ssize_t stop) except -1:
        """Ignore the capitals of each line or sentence in Title Case.

        The line break after a headline was meant, unless the next line goes on in Title Case.
        """
        cdef Py_ssize_t first, end = start
        cdef bint is_headline = False, follows_headline
        while end < stop:
            first, follows_headline = end, is_headline
            end += 1
            while end < stop and text.spacing[end] < WRAPPED and text.words[end - 1].mark != STOP:
                end += 1
            is_headline = (
                first == start
                or follows_headline
                or text.spacing[first] != WRAPPED
                or text.words[first - 1].mark == STOP
            ) and self._is_headline(text, first, end)
            if is_headline:
                self._uncase(text, first, end)
            elif follows_headline and text.spacing[first] == WRAPPED:
                text.spacing[first] = NEW_LINE
        return 0

    cdef bint _is_headline(self, Text* text, Py_ssize_t start, Py_ssize_t stop) noexcept:
        """By the sum of log P(a word's casing | Title Case) / P(that | an ordinary sentence)."""
        cdef const Word* word
        cdef Py_ssize_t i
        cdef Letters letters
        cdef float evidence = 0
        while start < stop and not _is_word(text.words + start):
            start += 1
        for i in range(start + 1, stop):  # the first word has a capital anyway
            word = text.words + i
            if word.casing == TITLE and word.form >= 0:
                evidence += self.capital_evidence[word.form]
            elif word.casing == LOWER and text.spacing[i] != JOINED:
                letters = spelling(text, self.forms, i)
                if not is_letter(letters.items[0]):
                    continue
                if 0 <= word.form < MINOR_FORMS and letters.n <= LONGEST_MINOR_FORM:
                    evidence += LOWER_MINOR
                else:
                    evidence += LOWER_MAJOR
                if evidence <= LOWER_MAJOR:
                    return False
        return evidence > HEADLINE

    cdef int _uncase(self, Text* text, Py_ssize_t start, Py_ssize_t stop) except -1:
        """Take the casing from each word whose only capital is its first letter."""
        cdef Py_ssize_t i, n
        for i in range(start, stop):
            n = spelling(text, self.forms, i).n
            if text.words[i].casing == TITLE or (text.words[i].casing == UPPER and n == 1):
                text.words[i].casing = UNCASED
                text.changed.push_back(i)
        return 0


cdef inline bint _is_word(const Word* word) noexcept:
    return word.mark == WORD or word.mark == ABBREVIATION
