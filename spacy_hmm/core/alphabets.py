"""Which spellings are the same word in each language.

Training saves a language's table in the model, so a change here affects new models only.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from unicodedata import category, decimal, normalize

from .spelling import PLAIN_LETTERS, compose
from .spelling_table import Spelling

Letters = dict[str, str]

GRAVE, ACUTE, MACRON, BREVE, DOT, DIAERESIS = "\u0300\u0301\u0304\u0306\u0307\u0308"
JOINERS = "\u200c\u200d"
SERBIAN_CYRILLIC = "абвгдђежзијклљмнњопрстћуфхцчџш"
SERBIAN_LATIN = "a b v g d đ e ž z i j k l lj m n nj o p r s t ć u f h c č dž š"
TURKIC = ("tr", "az")
RARE = 1e-4  # occurrences of a letter, for each word


@cache
def spelling_of(lang: str) -> Spelling:
    """The table for a language's code. Any code has at least what holds for every language."""
    letters = _in_every_language() | _with_capitals(_in_language(lang))
    # What a letter is read as may be listed too, as a full-width "ｖ" is "v", and so "u" in Latin.
    table = str.maketrans(letters)
    letters = {letter: read.translate(table) for letter, read in letters.items()}
    digits = "".join(filter(str.isdecimal, letters))
    return Spelling(
        letters,
        own=digits + ("ıIiİ" if lang in TURKIC else ""),
        script=SERBIAN_CYRILLIC + SERBIAN_CYRILLIC.upper() if lang in ("sr", "bs") else "",
        dotless=lang in TURKIC,
        distinct=("`", "``", "```"),  # alone, these are opening quotes and no apostrophes
    )


@cache
def without_marks() -> Spelling:
    """NFC, without the optional marks that it leaves: stress, vowel points and emoji's variants."""
    blocks = (0x0300, 0x036F), (0x0591, 0x05C7), (0x0610, 0x06FF), (0xFE00, 0xFE0F)
    return Spelling(_dropping("".join(_marks(first, last) for first, last in blocks)))


def for_cutting(lang: str, words: Sequence[str]) -> Spelling:
    """The spelling for a tokenizer whose rules were fitted to these words.

    It is `without_marks`, and reads the letters that the words hardly use as those that they do.
    """
    found, letters = Counter("".join(words)), _with_capitals(_in_language(lang))
    lacking = {
        letter: read
        for letter, read in letters.items()
        if letter.isalpha() and found[letter.lower()] + found[letter.upper()] < RARE * len(words)
    }
    return without_marks().replace(letters=without_marks().letters | lacking)


def _in_every_language() -> Letters:
    """Apostrophes, hyphens, digits, typesetters' variants, and the marks that most text omits."""
    digits = {digit: str(decimal(digit)) for digit in _between(0x80, 0xFFFF) if digit.isdecimal()}
    # Ligatures, full-width and half-width forms, and the joined shapes of Arabic letters. The rest
    # of Unicode's compatibility mapping loses meaning: "m²" is not "m2".
    variants = [*"ĲĳĿŀŉſ", *_between(0x01C4, 0x01CC), *_between(0xFB00, 0xFFEF)]
    plain = {variant: normalize("NFKC", variant) for variant in variants}
    plain = {old: new for old, new in plain.items() if new != compose(old) and " " not in new}
    # Stress marks on Cyrillic vowels, with which NFC does not compose them; the vowel marks of
    # Hebrew and Arabic; and the tatweel, which stretches a word.
    omitted = _dropping(ACUTE + GRAVE + _marks(0x0591, 0x06FF) + "\N{ARABIC TATWEEL}")
    return plain | digits | omitted | PLAIN_LETTERS | _pairs("`´′\u2010\u2011İ", "'''--I")


def _in_language(lang: str) -> Letters:
    """The small letters and the marks that the language's writers use in place of others."""
    match lang:
        case "ar":
            return _pairs("یکہھٱأإآ", "يكههاااا")
        case "fa":
            return _pairs("يىكۀةہھأإ", "ییکههههاا")
        case "ur":
            return _pairs("يىكهة", "ییکہۃ")
        case "he":
            return _pairs("׳״־", "'\"-")
        case "hi" | "mr" | "ne":
            return _dropping(JOINERS) | _pairs("\u0901", "\u0902")  # two signs for a nasal
        case "ta":
            return _dropping(JOINERS)
        case "ru":
            return _pairs("ёѐѝ", "ееи")
        case "sr" | "bs":
            return dict(zip(SERBIAN_CYRILLIC, SERBIAN_LATIN.split(), strict=True))
        case "tr" | "az":
            # With one i for both, any way of changing letter case gives the same word. The dot is
            # what Python leaves of "İ" in lower case.
            return _dropping(DOT) | _pairs("ıâîûș", "iaiuş")
        case "ro":
            return _pairs("şţ", "șț")
        case "fr":
            return {"œ": "oe"}
        case "la":
            lengths = _replacing_marks(_dropping(MACRON + BREVE + DIAERESIS), 0xE0, 0x233)
            return lengths | _pairs("vj", "ui") | {"æ": "ae", "œ": "oe"}
        case "grc":
            # A grave accent is an acute one before another word. Editors mark elision in many ways.
            marks = _dropping(MACRON + BREVE) | {GRAVE: ACUTE}
            elision = dict.fromkeys("\u0313\u1fbd\u1fbf", "'")
            return _replacing_marks(marks, 0x1F00, 0x1FFF) | elision
    return {}


def _between(first: int, last: int) -> Iterator[str]:
    return map(chr, range(first, last + 1))


def _marks(first: int, last: int) -> str:
    return "".join(mark for mark in _between(first, last) if category(mark) == "Mn")


def _pairs(letters: str, read_as: str) -> Letters:
    return dict(zip(letters, read_as, strict=True))


def _dropping(letters: str) -> Letters:
    return dict.fromkeys(letters, "")


def _replacing_marks(marks: Letters, first: int, last: int) -> Letters:
    """Replace marks where they stand alone, and within the composed letters of a range."""
    table, letters = str.maketrans(marks), filter(str.isalpha, _between(first, last))
    replaced = {letter: compose(normalize("NFD", letter).translate(table)) for letter in letters}
    return marks | {old: new for old, new in replaced.items() if new != compose(old)}


def _with_capitals(letters: Letters) -> Letters:
    capitals = {letter.upper(): read.capitalize() for letter, read in letters.items()}
    return {old: new for old, new in (capitals | letters).items() if len(old) == 1 and old != new}
