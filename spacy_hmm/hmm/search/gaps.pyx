"""The features of each gap between two words, by which a BoundaryModel weighs it.

Most gaps are a space before a word in lower case, and have one feature. Only those after a stop or
before a capital have many. Saved weights are keyed by the features' hashes, so a change here needs
a new format version.
"""

cimport cython
from libc.stdint cimport int32_t, uint8_t, uint32_t, uint64_t

from ..estimate.forms cimport (
    ABBREVIATION, CLOSER, ELLIPSIS, LOWER, MIXED, OPENER, QUOTE, STOP, TITLE, UNCASED, UPPER, WORD,
    is_letter,
)
from .candidates cimport Word
from .text cimport JOINED, NEW_LINE, SPACED, WRAPPED, Letters, spelling
from .token_kinds cimport Kind, find_kinds, is_closer, is_stop


cpdef enum Template:  # `_Reader` shows which values each one joins
    RULED_OUT, GLUED, NEIGHBOURS, LINE_BREAK, ENDING, NO_SPACE, UNSEEN, ENCLOSED, SHORT
    CUT_ABBREVIATION, LEAD, LENGTH, STYLE, MARK, SHAPE, RARITY, LAST, LAST_AND_NEXT, BEFORE_LAST
    CLASS_BEFORE_LAST, NEXT, NEXT_CAPITAL, SHAPE_AND_CAPITAL, SECOND, SECOND_CLASS, RUN, SPEECH
    SPEECH_SUFFIX, OPENED_BY, FOOTNOTE, LAST_LETTER, WRAP, PLACE, ASIDE, CLASSES, FIRST, CAPITALS
    LAST_AND_CAPITAL, CLASS_AND_NEXT


cpdef enum Left:  # in outline, what precedes a gap and any closing quotes and brackets
    AFTER_WORD, AFTER_ABBREVIATION, AFTER_STOP, AFTER_CLOSED_STOP, AFTER_ELLIPSIS


cpdef enum Right:  # in outline, what follows a gap and any opening ones
    BEFORE_CAPITAL, BEFORE_LOWER, BEFORE_UNCASED, BEFORE_PUNCTUATION


cpdef enum Start:  # how a token is written, which says whether a sentence may start with it
    SMALL, CAPITAL, ALL_CAPITALS, INNER_CAPITAL, CASELESS, DIGIT, SIGN


cpdef enum Lead:  # what comes before a sentence's first word
    NO_LEAD, QUOTED, BRACKETED, DASHED, LISTED


cpdef enum Opening:  # where a quotation or a bracket opened
    AT_START, AFTER_MARK, IN_PHRASE


cpdef enum Shape:  # what a word's letters say of whether a period after it marks an abbreviation
    ORDINARY, INITIAL, NO_VOWEL, SHORT_AND_UNKNOWN, UNKNOWN


cdef enum:
    MOST_FEATURES = 40
    MOST_OPENERS = 3         # before a sentence's first word
    MOST_LEADING = 6         # with dashes and list markers
    LONGEST_ABBREVIATION = 15
    LONGEST_SHORT_WORD = 4
    LONGEST_ITEM_NUMBER = 3  # digits
    LONGEST_NUMERAL = 8      # Roman
    LONGEST_RUN = 5          # the words that are read after a gap
    LONGEST_ASIDE = 60       # words, after which a quote or a bracket is taken never to close
    MINOR_FORMS = 200        # the commonest

cdef float ODDS_AFTER_STOP = 8  # roughly the HMM's log odds of a boundary there


def feature(int template, uint64_t a=0, uint64_t b=0, uint64_t c=0, uint64_t d=0):
    """The key of the feature that a Template makes of these values."""
    return _feature(template, a, b, c, d)


def outline(int left, int right, int spacing, bint is_bound, bint is_cut, bint is_punctuated):
    """The key of the feature that every gap has.

    Args:
        is_bound: Whether an opening quote or bracket precedes, or a closing one follows.
        is_cut: Whether the gap follows a known abbreviation whose stop is a token of its own.
        is_punctuated: Whether the text around it has any stop.
    """
    return _outline(left, right, spacing, is_bound, is_cut, is_punctuated)


cdef int weigh_gaps(
    BoundaryModel model, Text* text, KnownForms forms, const float* capital_evidence,
    Py_ssize_t start, Py_ssize_t stop, bint is_punctuated,
) except -1:
    """Give a bias to each open gap between the known boundaries `start` and `stop`.

    `capital_evidence` has for each form -log P(it has a capital | it is inside a sentence).
    """
    cdef Py_ssize_t i = start + 1
    while i < stop and text.boundaries[i] < 0:
        i += 1
    if i == stop:
        return 0
    find_kinds(text, forms, start, stop)
    cdef _Reader reader = _Reader.__new__(_Reader)
    reader.text, reader.words, reader.kinds = text, text.words, text.kinds.data()
    reader.spacing, reader.forms, reader.capital_evidence = text.spacing.data(), forms, capital_evidence
    reader.start, reader.stop, reader.is_punctuated = start, stop, is_punctuated
    return reader.weigh(model)


@cython.final
cdef class _Reader:
    """Walks along the gaps between two known boundaries. Gap i is the one before word i."""

    cdef Text* text
    cdef const Word* words
    cdef const uint8_t* kinds
    cdef const uint8_t* spacing
    cdef KnownForms forms
    cdef const float* capital_evidence
    cdef Py_ssize_t start, stop
    cdef bint is_punctuated

    # What lies behind the gap.
    cdef int left                    # a Left
    cdef Py_ssize_t last             # the last token that is no closer and no footnote mark
    cdef int ending                  # its Kind
    cdef bint is_closed              # whether a closer follows it
    cdef Py_ssize_t first            # the word that probably started this sentence
    cdef Py_ssize_t marker_end       # the gap after the last list marker or dialogue dash
    cdef bint lacks_word             # whether the line has had only signs and numbers, and no stop
    cdef bint has_list               # whether a line has started with a list marker
    cdef Py_ssize_t next_stop        # the last that `_find_stop` found
    cdef bint is_careless            # whether a sentence has started in lower case
    cdef Py_ssize_t quote, bracket   # the last that opened and has not closed, or -1
    cdef Py_ssize_t closed           # the one that the last closer closed, or -1

    cdef uint64_t[MOST_FEATURES] features
    cdef int n_features

    cdef int weigh(self, BoundaryModel model) except -1:
        cdef Py_ssize_t i
        cdef float* biases = self.text.biases
        cdef float plain_bias = 0
        cdef int plain_casing = -1
        cdef bint may_skip = type(model) is BoundaryModel  # a recorder must see every gap
        self.left, self.last, self.ending = AFTER_WORD, self.start, Kind.LETTERS
        self.quote = self.bracket = -1
        self._begin_sentence(self.start)
        self.has_list = self.marker_end > self.start
        for i in range(self.start + 1, self.stop):
            self._pass(i - 1)
            if self.text.boundaries[i] < 0:
                continue
            if self._is_plain(i):  # these differ only in the next word's casing
                if self.words[i].casing != plain_casing or not may_skip:
                    self._describe(i)
                    model.score(i, self.features, self.n_features, &plain_bias)
                    plain_casing = self.words[i].casing
                biases[i] = plain_bias
                continue
            self._describe(i)
            model.score(i, self.features, self.n_features, biases + i)
            if self.kinds[i - 1] == Kind.DASH:
                self._choose_side_of_dash(i, model.table.get(_feature(RULED_OUT, 0, 0, 0, 0)))
            if biases[i] > -ODDS_AFTER_STOP and i > self.marker_end and self._may_begin(i):
                self._begin_sentence(i)
        return 0

    cdef void _choose_side_of_dash(self, Py_ssize_t after, float ruled_out) noexcept:
        """Rule out the less likely gap beside a dash, which is then never a whole sentence."""
        cdef float* biases = self.text.biases
        cdef Py_ssize_t before = after - 1
        if self.kinds[after] == Kind.DASH:
            return
        while before > self.start and self.kinds[before - 1] == Kind.DASH:
            before -= 1
        if self.text.boundaries[before] != 0:
            return
        cdef float odds = biases[before]
        if is_stop(self.kinds[before - 1]) or is_closer(self.kinds[before - 1]):
            odds += ODDS_AFTER_STOP
        biases[after if odds >= biases[after] else before] += ruled_out

    # Keeping track of what lies behind

    cdef inline void _pass(self, Py_ssize_t i) noexcept:
        """Move past word i."""
        cdef int kind = self.kinds[i]
        self.left = _left_outline(self.words[i].mark, self.left)
        if kind in (Kind.LETTERS, Kind.ADDRESS) or is_stop(kind):
            self.lacks_word = False
        if kind == Kind.NOTE:
            return
        if is_closer(kind):
            self.is_closed = True
            if kind == Kind.CLOSE_BRACKET:
                self.closed, self.bracket = self.bracket, -1
            else:
                self.closed, self.quote = self.quote, -1
            return
        if kind == Kind.OPEN_QUOTE:
            self.quote = i
        elif kind == Kind.OPEN_BRACKET:
            self.bracket = i
        elif kind == Kind.PERIOD and self.ending in (Kind.PERIOD, Kind.DOTS) and not self.is_closed:
            kind = Kind.DOTS  # an ellipsis may have spaces in it
        self.last, self.ending, self.is_closed = i, kind, False

    cdef inline bint _may_begin(self, Py_ssize_t i) noexcept:
        if self.spacing[i] == NEW_LINE or self._is_item_line(i):
            return True
        return is_stop(self.ending) and self.ending != Kind.DOTTED

    cdef void _begin_sentence(self, Py_ssize_t i) noexcept:
        self.first = self.marker_end = i
        self.lacks_word = self._starts_line(i)
        self.is_careless |= self.words[i].casing == LOWER
        if self.kinds[i] != Kind.DASH or self._starts_line(i):
            self.marker_end += self._marker_length(i)
        if self.spacing[i] >= WRAPPED and self.marker_end > i:
            self.has_list = True
        if self.spacing[i] == NEW_LINE:
            self.quote = self.bracket = -1

    # List markers

    cdef inline bint _starts_line(self, Py_ssize_t i) noexcept:
        return i == self.start or self.spacing[i] >= WRAPPED

    cdef Py_ssize_t _marker_length(self, Py_ssize_t i) noexcept:
        """The tokens at word i of any bullets and dashes, and then of any item's number."""
        cdef Py_ssize_t k = i
        while k < min(self.stop, i + MOST_LEADING) and (
            self.kinds[k] in (Kind.DASH, Kind.BULLET, Kind.NOTE)
        ):
            k += 1
        if k == self.stop or (k > i and self.kinds[k - 1] != Kind.BULLET):
            return k - i
        return k - i + self._number_length(k)

    cdef Py_ssize_t _number_length(self, Py_ssize_t i) noexcept:
        """The tokens of an item's number, as in "2." or "(b)", at word i."""
        cdef Py_ssize_t k = i
        if self.kinds[k] == Kind.DOTTED:
            return 1 if self._is_item_number(k) else 0
        if self.kinds[k] == Kind.OPEN_BRACKET:
            k += 1
        if k + 1 < self.stop and self.kinds[k + 1] in (Kind.PERIOD, Kind.CLOSE_BRACKET):
            if self.kinds[k] in (Kind.LETTERS, Kind.NUMBER) and self._is_item_number(k):
                if k + 2 < self.stop and self.kinds[k + 2] in (Kind.PERIOD, Kind.CLOSE_BRACKET):
                    k += 1
                return k + 2 - i
        return 0

    cdef bint _is_item_number(self, Py_ssize_t i) noexcept:
        """Whether word i is like "12", "2.1", "b" or "iv", with or without a period."""
        cdef Letters stem = self._stem(i)
        cdef Py_ssize_t k, n_digits = 0, n_numerals = 0
        for k in range(stem.n):
            if c"0" <= stem.items[k] <= c"9":
                n_digits += 1
            elif stem.items[k] == c"." and n_digits:
                n_digits = 0
            elif <Py_UCS4>stem.items[k] in "ivx" or (
                <Py_UCS4>stem.items[k] in "lc" and self.words[i].casing == UPPER
            ):
                n_numerals += 1
            else:  # one letter, but no Chinese character, nor a word such as Portuguese "é"
                return stem.n == 1 and (stem.items[0] < 0x80 or 0x370 <= stem.items[0] < 0x2E80)
            if n_digits > LONGEST_ITEM_NUMBER:
                return False
        return n_numerals in (0, stem.n) and n_numerals <= LONGEST_NUMERAL

    cdef inline bint _is_item_line(self, Py_ssize_t i) noexcept:
        """Whether a line that seems to have been wrapped is followed by an item of a list."""
        if self.spacing[i] != WRAPPED or not self._marker_length(i):
            return False
        return self.has_list or self.kinds[i] == Kind.BULLET or self.ending == Kind.COLON

    # The features

    cdef inline void _add(
        self, Template template, uint64_t a=0, uint64_t b=0, uint64_t c=0, uint64_t d=0
    ) noexcept:
        self.features[self.n_features] = _feature(template, a, b, c, d)
        self.n_features += 1

    cdef inline bint _is_plain(self, Py_ssize_t i) noexcept:
        """Whether gap i is a space between two words, of which the second has no capital."""
        cdef int casing = self.words[i].casing
        return (
            (self.kinds[i - 1] == Kind.LETTERS) & (self.kinds[i] == Kind.LETTERS)
            & (self.spacing[i] == SPACED) & ((casing == LOWER) | (casing == UNCASED))
            & (i > self.marker_end)
        )

    cdef inline void _describe(self, Py_ssize_t i) noexcept:
        """Fill `features` for gap i."""
        cdef const Word* words = self.words
        cdef int after = self.kinds[i], spacing = self.spacing[i]
        cdef bint is_cut = words[i - 1].mark == STOP and self._is_cut_abbreviation(i - 2)
        self.n_features, self.features[0] = 1, _outline(
            self.left, _right_outline(words + i, self.stop - i), spacing,
            words[i - 1].mark == OPENER or words[i].mark == CLOSER, is_cut, self.is_punctuated,
        )
        if i <= self.marker_end or (after == Kind.NOTE and spacing < WRAPPED):
            self._add(RULED_OUT)
        elif spacing == JOINED and not is_stop(self.ending):
            self._add(GLUED)
        elif not self._is_plain(i):
            self._describe_further(i, is_cut)

    cdef void _describe_further(self, Py_ssize_t i, bint is_cut) noexcept:
        cdef int before = self.kinds[i - 1], after = self.kinds[i], lead = NO_LEAD
        cdef bint is_new_line = self.spacing[i] == NEW_LINE or self._is_item_line(i)
        cdef Py_ssize_t next_word = self._skip_lead(i, is_new_line or is_stop(self.ending), &lead)
        if next_word == self.stop or (
            next_word > i and self.kinds[next_word] in (Kind.PERIOD, Kind.COMMA)
        ):
            self._add(RULED_OUT)
            return
        cdef int start = self._start(next_word)
        if is_new_line:
            self._add(LINE_BREAK, self.ending, start, lead)
            return
        if self.lacks_word or before == Kind.BULLET or before == after == Kind.DASH:
            self._add(RULED_OUT)
        elif (is_cut or before == Kind.DOTTED) and next_word == i and start in (SMALL, DIGIT):
            self._add(RULED_OUT)
        else:
            self._add(NEIGHBOURS, before, after)
            if not self._is_worth_reading(i, start):
                return
            self._add(ENDING, self.ending, self.is_closed, start)
            if lead != NO_LEAD:
                self._add(LEAD, self.ending, self.is_closed, lead, start)
            self._describe_sentence(i)
            self._describe_next(next_word, start)
            if is_stop(self.ending):
                self._describe_stop(i, next_word, start, is_cut)
            else:
                self._describe_last(next_word, start)

    cdef inline bint _is_worth_reading(self, Py_ssize_t i, int start) noexcept:
        """Whether a sentence might well start at word i, so that the words around should count."""
        cdef int after = self.kinds[i]
        if Kind.PERIOD <= after <= Kind.COLON or is_closer(after):
            return False
        if self.ending in (Kind.OPEN_QUOTE, Kind.OPEN_BRACKET):
            return False
        if is_stop(self.ending) or self.ending in (Kind.COLON, Kind.SYMBOL):
            return True
        if self.ending == Kind.ADDRESS or after == Kind.ADDRESS:
            return True
        if start == DIGIT or after == Kind.SYMBOL:
            return self.words[self.last].casing in (TITLE, UPPER)
        return start in (CAPITAL, ALL_CAPITALS)

    cdef void _describe_sentence(self, Py_ssize_t i) noexcept:
        """Add the features of the sentence so far."""
        cdef Py_ssize_t opener = max(self.quote, self.bracket)
        self._add(LENGTH, self.ending, _bit_length(i - self.first))
        if opener >= 0 and i - opener <= LONGEST_ASIDE:
            self._add(ENCLOSED, self.ending, self.kinds[opener])
            self._add(OPENED_BY, self.ending, self._spelt(opener), opener == self.first)

    cdef void _describe_next(self, Py_ssize_t i, int start) noexcept:
        """Add the features of the words from i on, with which a sentence would start."""
        cdef int context = self._context()
        cdef Py_ssize_t k, end = i
        cdef Letters letters
        if self.spacing[i] == WRAPPED and not is_stop(self.ending):
            self._add(WRAP, start, self._capital_band(i))
        self._add(NEXT, context, self._spelt(i), start)
        self._add(NEXT_CAPITAL, context, self._capital_band(i), start)
        if not is_stop(self.ending):
            return
        if i + 1 < self.stop:
            self._add(SECOND_CLASS, context, start, self._class(i + 1))
        while end < min(self.stop, i + LONGEST_RUN) and self.kinds[end] <= Kind.NUMBER:
            end += 1
        self._add(RUN, context, start, end - i, self.kinds[min(end, self.stop - 1)])
        if self.is_closed and self.ending in (Kind.EXCLAMATION, Kind.FULL_STOP):  # a speech tag?
            for k in range(i + 1, end):
                letters = spelling(self.text, self.forms, k)
                self._add(SPEECH, self._spelt(k))
                if letters.n > 2:
                    letters = Letters(letters.items + letters.n - 2, 2)
                    self._add(SPEECH_SUFFIX, _hash(letters), k + 1 == end)

    cdef void _describe_last(self, Py_ssize_t next_word, int start) noexcept:
        """Add the features of the token with which a sentence would end, though it is no stop."""
        cdef Py_ssize_t end = self._find_stop(next_word), length = next_word - self.first
        cdef int written = self._class(self.last), capital = self._capital_band(next_word)
        cdef uint64_t last = self._spelt(self.last)
        self._add(LAST, last, self.is_closed)
        self._add(LAST_AND_CAPITAL, last, start, capital)
        self._add(CLASS_AND_NEXT, self._spelt(next_word), written, start)
        self._add(SHAPE, self.ending, written, start)
        self._add(CAPITALS, self._capital_band(self.last), capital, written, start)
        self._add(FIRST, self._spelt(self.first), min(length, LONGEST_RUN + 1), self.ending)
        self._add(
            PLACE, _bit_length(length), _bit_length(end - next_word), is_stop(self.kinds[end]),
            end + 1 == self.stop,
        )
        if self.last > self.start:
            self._add(BEFORE_LAST, self._spelt(self.last - 1), written)
            if next_word + 1 < self.stop:
                self._add(
                    CLASSES, self._class(self.last - 1), written, start, self._class(next_word + 1)
                )

    cdef void _describe_stop(
        self, Py_ssize_t i, Py_ssize_t next_word, int start, bint is_cut
    ) noexcept:
        """Add the features of a stop, and of the word that it follows or is a part of."""
        cdef int ending = self.ending, context = self._context()
        cdef int capital = self._capital_band(next_word)
        self._add(STYLE, ending, self._start(self.first), start, self.is_careless)
        if self.spacing[i] == JOINED:
            self._add(NO_SPACE, ending, start)
        if is_cut:
            self._add(CUT_ABBREVIATION, start)
        if self.is_closed and self.closed >= 0:
            self._add(ASIDE, ending, self.kinds[self.closed], self._opening(self.closed), start)
        if self.kinds[i - 1] == Kind.NOTE:
            self._add(FOOTNOTE, start)
        if ending != Kind.DOTTED:
            self._add(MARK, self._spelt(self.last), self.is_closed, start)
            if self.words[self.last].form < 0 or (self.is_closed and self.words[i - 1].form < 0):
                self._add(UNSEEN, ending, start)
        cdef Py_ssize_t word = self.last if ending == Kind.DOTTED else self.last - 1
        if word < self.start:
            return
        cdef uint64_t stem = self._spelt(word)
        cdef int shape = self._shape(word), written = self._class(word)
        cdef Py_ssize_t length = min(self._stem(word).n, 8)
        self._add(SHORT, ending, shape, start)
        self._add(SHAPE, ending, written, length, start)
        self._add(RARITY, ending, written, self._frequency_band(word), start)
        self._add(SHAPE_AND_CAPITAL, ending, written, shape, capital)
        self._add(LAST, stem, context, 1)
        self._add(LAST_AND_NEXT, stem, context, written, start)
        if shape != ORDINARY and length:
            self._add(LAST_LETTER, self._stem(word).items[self._stem(word).n - 1], shape, context)
        if word > self.start:
            self._add(CLASS_BEFORE_LAST, self._class(word - 1), written, shape, 1 + ending)
            self._add(BEFORE_LAST, self._spelt(word - 1), written, shape != ORDINARY, context)
        if next_word + 1 < self.stop and (shape != ORDINARY or ending != Kind.PERIOD):
            self._add(SECOND, context, self._spelt(next_word + 1))

    # Their values

    cdef Py_ssize_t _skip_lead(self, Py_ssize_t i, bint may_be_item, int* lead) noexcept:
        """Return the first word from i on, past any marker and openers, and write their Lead."""
        cdef Py_ssize_t k = i
        if may_be_item or self.kinds[i] in (Kind.DASH, Kind.BULLET):
            k += self._marker_length(i)
        if k > i and self.kinds[i] in (Kind.LETTERS, Kind.NUMBER, Kind.DOTTED):
            lead[0] = LISTED
            if self.spacing[i] < WRAPPED:
                return i  # it may as well be the number in "Fig. 4." or an initial
        elif k > i:
            lead[0] = DASHED if self.kinds[i] == Kind.DASH else LISTED
        elif self.kinds[i] in (Kind.OPEN_QUOTE, Kind.OPEN_BRACKET):
            lead[0] = QUOTED if self.kinds[i] == Kind.OPEN_QUOTE else BRACKETED
        while k < min(self.stop, i + MOST_LEADING) and (
            self.kinds[k] in (Kind.OPEN_QUOTE, Kind.OPEN_BRACKET)
        ):
            k += 1
        return k

    cdef inline Py_ssize_t _find_stop(self, Py_ssize_t i) noexcept:
        """The first stop from word i on, or else the last word of its line."""
        cdef Py_ssize_t k = max(i, self.next_stop)
        while k + 1 < self.stop and self.spacing[k + 1] != NEW_LINE:
            if Kind.PERIOD <= self.kinds[k] <= Kind.DOTS:
                break
            k += 1
        self.next_stop = k
        return k

    cdef inline int _opening(self, Py_ssize_t i) noexcept:
        if i <= max(self.first, self.marker_end):
            return AT_START
        return IN_PHRASE if self.kinds[i - 1] <= Kind.NUMBER else AFTER_MARK

    cdef inline int _context(self) noexcept:
        """How the sentence would end, whether or not a tokenizer has cut its period off."""
        return 2 * (Kind.PERIOD if self.ending == Kind.DOTTED else self.ending) + self.is_closed

    cdef inline int _start(self, Py_ssize_t i) noexcept:
        cdef int casing = self.words[i].casing
        if self.kinds[i] == Kind.NUMBER:
            return DIGIT
        if self.kinds[i] > Kind.DOTTED:
            return SIGN
        if casing == LOWER:  # a word such as Afrikaans "'n" starts a sentence as it is
            return CASELESS if spelling(self.text, self.forms, i).items[0] == c"'" else SMALL
        if casing == TITLE:
            return CAPITAL
        if casing == UPPER:
            return ALL_CAPITALS
        if casing == MIXED:
            return INNER_CAPITAL
        return CASELESS if is_letter(spelling(self.text, self.forms, i).items[0]) else DIGIT

    cdef inline int _class(self, Py_ssize_t i) noexcept:
        """A word's Start, or a higher number for each Kind of punctuation."""
        cdef int start = self._start(i)
        return start + self.kinds[i] if start == SIGN else start

    cdef inline Letters _stem(self, Py_ssize_t i) noexcept:
        cdef Letters letters = spelling(self.text, self.forms, i)
        if self.kinds[i] == Kind.DOTTED:
            letters.n -= 1
        return letters

    cdef inline uint64_t _spelt(self, Py_ssize_t i) noexcept:
        """A hash of the word without its period. All digits are alike, as are all addresses."""
        return 0 if self.kinds[i] == Kind.ADDRESS else _hash(self._stem(i))

    cdef int _shape(self, Py_ssize_t i) noexcept:
        if self.kinds[i] not in (Kind.LETTERS, Kind.DOTTED):
            return ORDINARY
        cdef Letters stem = self._stem(i)
        cdef Py_ssize_t k
        if stem.n == 1 and self.words[i].casing != UNCASED:
            return INITIAL
        for k in range(stem.n):
            if not c"a" <= stem.items[k] <= c"z" or <Py_UCS4>stem.items[k] in "aeiouy":
                break
        else:
            if self.words[i].casing != UPPER:
                return NO_VOWEL
        if self.words[i].form >= 0:
            return ORDINARY
        return SHORT_AND_UNKNOWN if stem.n <= LONGEST_SHORT_WORD else UNKNOWN

    cdef inline int _frequency_band(self, Py_ssize_t i) noexcept:
        """0 for an unknown word. The others go by their rank, in powers of four."""
        cdef int32_t form = self.words[i].form
        return 0 if form < 0 else min(max(_bit_length(form) // 2, 3), 7)

    cdef inline int _capital_band(self, Py_ssize_t i) noexcept:
        """0 for an unknown word, and higher the less often a word has a capital in mid-sentence."""
        cdef int32_t form = self.words[i].form
        return 0 if form < 0 else 1 + _bit_length(<Py_ssize_t>(4 * self.capital_evidence[form]))

    cdef bint _is_cut_abbreviation(self, Py_ssize_t i) noexcept:
        """Whether word i and the stop after it are a known form that the tokenizer has cut.

        Where the word alone is commoner, it must not be a minor one, and no capital may follow.
        """
        if i < self.start:
            return False
        cdef Letters word = spelling(self.text, self.forms, i)
        cdef Letters mark = spelling(self.text, self.forms, i + 1)
        cdef uint32_t[LONGEST_ABBREVIATION + 1] joined
        cdef Py_ssize_t k
        if word.n > LONGEST_ABBREVIATION or mark.n > 1 or not is_letter(word.items[0]):
            return False
        for k in range(word.n):
            joined[k] = word.items[k]
        joined[word.n] = mark.items[0]
        cdef int32_t form = self.forms.find(joined, word.n + 1), alone = self.words[i].form
        if 0 <= alone < form:
            return alone >= MINOR_FORMS and self.words[i + 2].casing in (LOWER, UNCASED)
        return form >= 0


cdef inline int _left_outline(int mark, int earlier) noexcept:
    """The Left of the gap after a word with this mark, given that of the gap before the word."""
    if mark == WORD:
        return AFTER_WORD
    if mark == CLOSER or mark == QUOTE:
        return AFTER_CLOSED_STOP if earlier in (AFTER_STOP, AFTER_CLOSED_STOP) else earlier
    if mark == ABBREVIATION:
        return AFTER_ABBREVIATION
    if mark == STOP:
        return AFTER_STOP
    return AFTER_ELLIPSIS if mark == ELLIPSIS else AFTER_WORD


cdef inline int _right_outline(const Word* words, Py_ssize_t n) noexcept:
    """The Right of the gap before these n words."""
    cdef Py_ssize_t k = 0
    while words[k].mark == OPENER and k < min(n - 1, MOST_OPENERS):
        k += 1
    if words[k].mark != WORD and words[k].mark != ABBREVIATION:
        return BEFORE_PUNCTUATION
    if words[k].casing == LOWER:
        return BEFORE_LOWER
    return BEFORE_UNCASED if words[k].casing == UNCASED else BEFORE_CAPITAL


cdef inline uint64_t _outline(
    int left, int right, int spacing, bint is_bound, bint is_cut, bint is_punctuated
) noexcept:
    """The values are few, and so are packed side by side. A wrapped line reads as a space."""
    if spacing == WRAPPED:
        spacing = SPACED
    return left << 7 | right << 5 | spacing << 3 | is_bound << 2 | is_cut << 1 | is_punctuated


cdef inline uint64_t _feature(int template, uint64_t a, uint64_t b, uint64_t c, uint64_t d) noexcept:
    """Only `a` and `b` may be hashes."""
    return _mix(_mix((<uint64_t>template << 24 | c << 12 | d) << 32, a), b)


cdef inline uint64_t _mix(uint64_t key, uint64_t value) noexcept:
    key = (key + value + 1) * 0xD6E8FEB86659FD93ULL
    return key ^ (key >> 32)


cdef inline uint64_t _hash(Letters letters) noexcept:
    cdef uint64_t key = 0
    cdef uint32_t letter
    cdef Py_ssize_t k
    for k in range(letters.n):
        letter = letters.items[k]
        key = _mix(key, c"0" if c"0" <= letter <= c"9" else letter)
    return key


cdef inline int _bit_length(Py_ssize_t number) noexcept:
    cdef int n = 0
    while number > 0:
        number, n = number >> 1, n + 1
    return n
