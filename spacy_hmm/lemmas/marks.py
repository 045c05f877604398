"""Marks that a corpus writes into its lemmas, and that are no part of any word."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple
from unicodedata import category

LEAST_COUNT = 3  # distinct words that must show a mark
LONGEST_ENDING = 2  # letters after a mark, on average, for those to be endings and not words
SUFFIX_ODDS = 4  # a suffix is in so many words after the first part, for each that it starts

# A lemma may well restore these: "etc." for "etc", "e-mail" for "email", a straight quote.
_SPELLING = "-.'\"’"
_HOMONYM_NUMBER = re.compile(r"(?<=[^\W\d_])(?:[-_#^]?\d{1,2}|\([IVX]{1,4}\))$")


class Marks(NamedTuple):
    """The characters that are marks in one corpus, by what they stand for.

    Attributes:
        joints: Those that stand for nothing, as in "jäsen#maa" and "$.".
        spaces: Those that part the words of an abbreviation, as in "nota_bene".
        endings: Those that part a stem from its endings, as in "고향+은".
        has_numbers: Whether homonyms are numbered, as in "stát-1" and "an(II)".
        suffixes: The parts that are endings. Any other belongs to the stem, as in "종교+개혁+을".
    """

    joints: str = ""
    spaces: str = ""
    endings: str = ""
    has_numbers: bool = False
    suffixes: frozenset[str] = frozenset()

    def strip(self, word: str, lemma: str) -> str:
        """Return a word's lemma without the marks. One that the word itself has is left alone."""
        if self.has_numbers:
            lemma = _without_number(word, lemma)
        marks = [mark for mark in self.joints + self.spaces + self.endings if mark in lemma]
        for mark in marks:
            if lemma.count(mark) <= word.count(mark):
                continue
            parts = [part for part in lemma.split(mark) if part]
            if mark in word or not parts or not any(map(str.isalnum, word)):
                return word
            if mark in self.endings:
                lemma = self._stem(parts, word)
            else:
                lemma = _joined(parts, " " if mark in self.spaces else "", word)
        return lemma if lemma.strip() else word

    def _stem(self, parts: list[str], word: str) -> str:
        """The parts before the first suffix, or before one that has fused with its neighbour."""
        stem = parts[0]
        for part in parts[1:]:
            if part in self.suffixes or not word.startswith(stem + part):
                break
            stem += part
        return stem

    def to_payload(self) -> tuple[Any, ...]:
        """The marks as plain data, with the suffixes at the end."""
        return *self[:-1], *sorted(self.suffixes)

    @classmethod
    def from_payload(cls, payload: Sequence[Any]) -> "Marks":
        """Check and rebuild what `to_payload` gave."""
        joints, spaces, endings, has_numbers, *suffixes = payload
        if not all(isinstance(text, str) for text in (joints, spaces, endings, *suffixes)):
            raise ValueError("its tables are damaged")
        return cls(joints, spaces, endings, bool(has_numbers), frozenset(suffixes))


def _joined(parts: list[str], usual: str, word: str) -> str:
    """Where the word has a hyphen or a space after a part, the mark stood for that."""
    lemma, word = parts[0], word.lower()
    for part in parts[1:]:
        written = (joint for joint in "- " if word.startswith(lemma.lower() + joint))
        joint = "" if lemma.endswith("-") or part.startswith("-") else next(written, usual)
        lemma += joint + part
    return lemma


def _without_number(word: str, lemma: str) -> str:
    match = _HOMONYM_NUMBER.search(lemma, max(len(lemma) - 6, 0))
    if match is None or match[0] in word or any(map(str.isnumeric, word)):
        return lemma
    return lemma[: match.start()]


def find_marks(pairs: Collection[tuple[str, str]]) -> Marks:
    """Find the marks of a corpus from its distinct (word, lemma) pairs.

    A mark is a sign that is more often in a lemma alone than in both a lemma and its word.
    """
    added: defaultdict[str, list[tuple[str, str]]] = defaultdict(list)
    shared: Counter[str] = Counter()
    n_numbered = 0
    for word, numbered in pairs:
        if numbered.isalpha():
            continue
        lemma = _without_number(word, numbered)
        n_numbered += lemma != numbered
        for sign in {c for c in lemma if category(c)[0] in "PS" and c not in _SPELLING}:
            if sign in word:
                shared[sign] += 1
            elif len(lemma) > 1 and not _is_respelt(word, lemma):
                added[sign].append((word, lemma))
    kinds = dict.fromkeys(("joints", "spaces", "endings"), "")
    for sign, shown in sorted(added.items()):
        if len(shown) >= max(LEAST_COUNT, shared[sign]):
            kinds[_kind_of(sign, shown)] += sign
    joints, spaces, endings = kinds.values()
    suffixes = _find_suffixes((lemma for _, lemma in pairs), endings) if endings else frozenset()
    return Marks(joints, spaces, endings, n_numbered >= LEAST_COUNT, suffixes)


def _find_suffixes(lemmas: Iterable[str], marks: str) -> frozenset[str]:
    """The parts that follow a mark in several lemmas, and seldom start one."""
    parted = [re.split(f"[{re.escape(marks)}]", lemma) for lemma in lemmas]
    first = Counter(parts[0] for parts in parted)
    later = Counter(part for parts in parted for part in parts[1:])
    return frozenset(part for part, n in later.items() if n >= max(2, SUFFIX_ODDS * first[part]))


def _is_respelt(word: str, lemma: str) -> bool:
    """Whether a number's lemma only has other signs, as "2,5" has for "2.5"."""
    return len(word) == len(lemma) and any(map(str.isdigit, word))


def _kind_of(mark: str, pairs: list[tuple[str, str]]) -> str:
    lengths = [(_n_letters(word), _n_letters(lemma)) for word, lemma in pairs]
    n_spelt_out = sum(1.5 * word < lemma for word, lemma in lengths if word)
    if 2 * n_spelt_out > len(pairs):
        return "spaces"
    last_parts = [lemma.rpartition(mark)[2] for _, lemma in pairs if lemma.find(mark) > 0]
    endings = [part for part in last_parts if part.isalpha()]
    are_short = sum(map(len, endings)) < LONGEST_ENDING * len(endings)
    return "endings" if are_short and 2 * len(endings) > len(pairs) else "joints"


def _n_letters(text: str) -> int:
    return sum(map(str.isalpha, text))
