"""`Spelling`: the table, saved in each model, that says which spellings are the same word."""

cimport cython
from libcpp cimport bool as cpp_bool
from libcpp.vector cimport vector

from .spelling cimport compose, lower

import re
from collections import Counter, defaultdict
from unicodedata import combining

from .spelling import PLAIN_LETTERS

cdef Py_ssize_t LONGEST_CUT_WORD = 200  # `places` takes quadratic time
cdef double USUAL = 0.005, OFTEN = 50  # the share and the number of words that have a usual mark


@cython.final
cdef class Spelling:
    """Call it on a word for the spelling under which models count it and look it up.

    That spelling keeps the word's letter case, and respelling it again changes nothing. A Spelling
    never changes, so threads may share it. `alphabets.spelling_of` gives that of a language.

    Args:
        letters: What each character is read as, which may be several characters or none.
        composes: Whether words are also put in Unicode's normal form NFC.
        own: The characters that a lemma always takes from its word, such as Turkish "ı".
        script: Those of `letters` that make up a second alphabet, as Cyrillic is for Serbian.
        dotless: Whether "I" is the capital of "ı", and "İ" that of "i".
        distinct: Words, in lower case, that a corpus tells from their other spellings. They are
            not respelt.

    Raises:
        ValueError: The arguments are not such a table.
    """

    def __init__(
        self, dict letters not None, bint composes=True, str own not None="",
        str script not None="", bint dotless=False, distinct=(),
    ):
        self.letters, self.composes, self.dotless = letters, composes, dotless
        self.own, self.script, self.distinct = own, script, frozenset(distinct)
        is_text = all([isinstance(text, str) for text in (*letters, *letters.values(), *distinct)])
        if not (is_text and set(map(len, letters)) <= {1} and all(map(letters.get, script))):
            raise ValueError("its table of spellings is damaged")
        self._by_code = {ord(letter): read for letter, read in letters.items()}
        self._is_listed, self._is_own = _flags("".join(letters)), _flags(own + script)
        self._in_script = {letters[letter]: letter for letter in script}
        self._in_script |= {letters[each].upper(): each for each in script if each.isupper()}
        longest_first = sorted(self._in_script, key=len, reverse=True)
        self._script_pattern = re.compile("|".join(map(re.escape, longest_first)))

    def __call__(self, str word not None):
        return self.respelt(word)

    cdef str respelt(self, str word):
        word = self._composed(word)
        if not _has_any(word, self._is_listed) or self.is_distinct(word):
            return word
        return self._replaced(word) or word  # no word is left empty

    def plain(self, str text not None):
        """Any text with all its listed characters replaced, even those of a `distinct` word."""
        text = self._composed(text)
        return self._replaced(text) if _has_any(text, self._is_listed) else text

    cdef str _composed(self, str word):
        return compose(word) if self.composes else word

    cpdef bint is_distinct(self, str word) except -1:
        """Whether a word, in any letter case, is one that is not respelt."""
        return len(self.distinct) > 0 and self.lower(word) in self.distinct

    cdef str _replaced(self, str word):
        """A composed word with its letters replaced."""
        cdef str replaced = word.translate(self._by_code)
        if len(replaced) > len(word) > 1 and word.isupper():  # "Љ" is "Lj", but "ЉУТ" is "LJUT"
            replaced = replaced.upper()
        # What was removed may have stood between a letter and its mark.
        cdef str composed = self._composed(replaced)
        return replaced if composed == replaced else composed.translate(self._by_code)

    cpdef str lower(self, str word):
        """The word in the language's lower case, and of the same length."""
        return lower(word.replace("I", "ı") if self.dotless else word)

    cpdef str upper(self, str word):
        """The word in the language's capitals."""
        return (word.replace("i", "İ") if self.dotless else word).upper()

    cpdef str written_like(self, str lemma, str word, str letters=""):
        """A lemma as the writer of `word` would spell it: in the same script, above all.

        As far as the two start alike, the lemma takes the word's `own` characters, and any of
        these `letters`.
        """
        cdef bint has_own = _has_any(word, self._is_own) or _has_any(lemma, self._is_own)
        if not (has_own or letters and _has_any(word, self._is_listed)):
            return lemma
        if self.script:
            lemma = self._replaced(lemma)
        cdef Py_ssize_t at = 0
        cdef str letter, read, found, stem = ""
        word = self._composed(word)
        for letter in word:
            read = self.letters.get(letter, letter)
            found = lemma[at : at + len(read)]
            if found != read and lower(self.letters.get(found, found)) != lower(read):
                break
            at += len(read)
            if not (letter in letters or _has_any(letter + found, self._is_own)):
                stem += found
            else:
                stem += self.upper(letter) if found[:1].isupper() else self.lower(letter)
        cdef str ending = lemma[at:]
        if self.script and not set(word).isdisjoint(self.script):
            ending = self._script_pattern.sub(self._letter_of_script, ending)
        # A joiner that stood before the word's ending has nothing left to join.
        return compose(stem + ending).rstrip("\u200c\u200d") or lemma

    def _letter_of_script(self, match):
        return self._in_script[match[0]]

    def places(self, str word not None):
        """For each place where the respelt word can be cut, the same place in the word.

        A mark stays with the letter before it. A very long word has only its two ends.
        """
        cdef str respelt = self(word), start
        cdef bint replaces = respelt != self._composed(word)
        cdef dict places = {}
        for end in range(len(word) if len(word) <= LONGEST_CUT_WORD else 0):
            start = self._composed(word[:end])
            places[len(self._replaced(start) if replaces else start)] = end
        return places | {0: 0, len(respelt): len(word)}

    def cut_like(self, str word not None, pieces):
        """The word, cut where `pieces` cut its respelling. None if one ends within a letter."""
        cdef dict places = self.places(word)
        cdef Py_ssize_t start = 0, end = 0
        cdef list cut = []
        for piece in pieces:
            start, end = end, end + len(piece)
            if end not in places:
                return None
            cut.append(word[places[start] : places[end]])
        return cut

    def keeping_marks(self, counts):
        """A copy that drops no mark which a corpus writes as a matter of course.

        `counts` has pairs of a word and how often it occurs. Such marks say much about unknown
        words, as Arabic's case endings do, and as all the vowels do in a vowelled corpus.
        """
        marks = {mark for mark, read in self.letters.items() if not read and combining(mark)}
        found, total = Counter(), 0
        for word, count in counts if marks else ():
            total += count
            for mark in marks.intersection(self._composed(word)):
                found[mark] += count
        usual = {mark for mark, count in found.items() if count >= max(USUAL * total, OFTEN)}
        letters = {letter: read for letter, read in self.letters.items() if letter not in usual}
        return self.replace(letters=letters) if usual else self

    def keeping_apart(self, counts, double least=2):
        """A copy that keeps the distinctions on which a corpus relies, as Russian "всё" and "все".

        Args:
            counts: Triples of a word, a label, and how often the word has it.
            least: A word stays as it is written if, with each word given its usual label, that
                saves at least so many errors.
        """
        spellings = defaultdict(lambda: defaultdict(Counter))
        for word, label, count in counts:
            word = self.lower(self._composed(word))
            spellings[self(word)][word][label] += count
        distinct = set(self.distinct)
        for plain, words in spellings.items():
            rival = words.get(plain) or max(words.values(), key=Counter.total)
            for word, own in words.items():
                if own is not rival:
                    apart = max(own.values()) + max(rival.values())
                    if apart - max((own + rival).values()) >= least:
                        distinct.add(word)
        return self.replace(distinct=distinct)

    def replace(self, **changes):
        """A copy that is made with some other arguments."""
        return Spelling(**self.to_payload() | changes)

    def to_payload(self):
        """The table as plain data."""
        return {
            "letters": self.letters, "composes": self.composes, "own": self.own,
            "script": self.script, "dotless": self.dotless, "distinct": sorted(self.distinct),
        }

    @staticmethod
    def from_payload(payload):
        """Check and rebuild what `to_payload` gave."""
        return Spelling(**payload)

    def __reduce__(self):
        return Spelling, tuple(self.to_payload().values())


cdef vector[cpp_bool] _flags(str letters) except *:
    cdef vector[cpp_bool] flags
    cdef Py_UCS4 letter
    flags.resize(ord(max(letters, default="\0")) + 1)
    for letter in letters:
        flags[<size_t>letter] = True
    return flags


cdef bint _has_any(str word, vector[cpp_bool]& flags) except -1:
    cdef Py_UCS4 letter
    for letter in word:
        if <size_t>letter < flags.size() and flags[<size_t>letter]:
            return True
    return False


AS_WRITTEN = Spelling({}, composes=False)
PLAIN = Spelling(PLAIN_LETTERS)  # straight apostrophes, nothing invisible, and NFC
