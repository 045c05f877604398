"""Which scripts some words are written in."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import cache

_OWN_SHARE = 0.1
_CJK = ("CJK", "HIRAGANA", "KATAKANA", "IDEOGRAPHIC")  # Japanese mixes these


def main_scripts(words: Iterable[str]) -> set[str]:
    """The scripts, such as "Latin", that have a tenth or more of the words' letters."""
    letters = count_letters(words)
    return {script for script, n in letters.items() if n >= _OWN_SHARE * letters.total()}


def count_letters(words: Iterable[str]) -> Counter[str]:
    """How many letters each script has."""
    scripts: Counter[str] = Counter()
    for character, count in Counter("".join(words)).items():
        if character.isalpha():
            scripts[_script_of(character)] += count
    return scripts


@cache
def _script_of(letter: str) -> str:
    """Unicode's name for a letter starts with its script, once a styled form is made plain."""
    name = unicodedata.name(unicodedata.normalize("NFKC", letter)[0], "unknown")
    prefix = name.replace("-", " ").split()[0]
    return "CJK" if prefix in _CJK else prefix.title()
