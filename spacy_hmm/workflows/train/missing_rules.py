"""What spaCy's rules for a language lack, and its treebanks show too seldom to teach.

These are added before the rules are fitted, so a corpus can still overrule them.
"""

import re
from collections.abc import Callable
from itertools import product
from typing import Any

import regex
from spacy.attrs import ORTH  # type: ignore[attr-defined]

# spaCy leaves these to the infix "-", which French corpora forbid for the sake of compounds.
_FRENCH_PRONOUNS = "t[-‐‑](?:ils?|elles?|on)|elles|tu|toi|lui|leur|les?|la|y"
# After these verbs, spaCy makes two words of "-t-on", or takes "est-elle" for a compound.
_FRENCH_VERBS = "a", "compte", "est", "garde", "indique", "moque", "passe", "porte", "semble"

_QUOTES = r"\p{Pi}\p{Pf}״"  # each opens in some languages, and closes in others

_SUFFIXES = {
    "fr": rf"(?<=[^\W\d_])[-‐‑](?:{_FRENCH_PRONOUNS}|{_FRENCH_PRONOUNS.upper()})$",
    # spaCy's alphabets lack these letters, and the treebank is in Latin ones.
    "sr": r"(?<=\w[ђћџЂЋЏ])\.$",
}


def _marks(properties: str, is_cut: Callable[[str], object]) -> str:
    """The inside of a character class, for the marks with these properties that are not yet cut."""
    found = regex.findall(f"[{properties}]", "".join(map(chr, range(0x80, 0x10000))))
    return "".join(mark for mark in found if mark not in "‘’" and not is_cut(mark))


def complete_rules(tokenizer: Any, lang: str) -> None:
    """Add them to a tokenizer that has spaCy's rules for the language."""
    prefix, suffix = tokenizer.prefix_search, tokenizer.suffix_search
    openers = _marks(rf"\p{{Ps}}{_QUOTES}", lambda mark: prefix(f"{mark}word"))
    closers = _marks(rf"\p{{Pe}}\p{{STerm}}{_QUOTES}", lambda mark: suffix(f"word{mark}"))
    closing = rf"[{closers}]$|(?<=[)\]»”{closers}])\.$"
    suffixes = suffix.__self__.pattern, closing, _SUFFIXES.get(lang)
    tokenizer.prefix_search = re.compile(f"{prefix.__self__.pattern}|^[{openers}]").search
    tokenizer.suffix_search = re.compile("|".join(filter(None, suffixes))).search
    if lang == "fr":
        verbs = (*_FRENCH_VERBS, *map(str.title, _FRENCH_VERBS))
        for verb, pronoun in product(verbs, ("-il", "-elle", "-on")):
            clitic = pronoun if verb.endswith("t") else f"-t{pronoun}"
            tokenizer.add_special_case(verb + clitic, [{ORTH: verb}, {ORTH: clitic}])
