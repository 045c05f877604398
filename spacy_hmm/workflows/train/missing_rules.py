"""What spaCy's rules for a language lack, and its treebanks show too seldom to teach.

These are added before the rules are fitted, so a corpus can still overrule them.
"""

import re
from itertools import product
from typing import Any

from spacy.attrs import ORTH  # type: ignore[attr-defined]

# spaCy leaves these to the infix "-", which French corpora forbid for the sake of compounds.
_FRENCH_PRONOUNS = "t-(?:ils?|elles?|on)|elles|tu|toi|lui|leur|les?|la|y"
# After these verbs, spaCy makes two words of "-t-on", or takes "est-elle" for a compound.
_FRENCH_VERBS = "a", "compte", "est", "garde", "indique", "moque", "passe", "porte", "semble"

_SUFFIXES = {
    "fr": rf"(?<=[^\W\d_])[-‐‑](?:{_FRENCH_PRONOUNS}|{_FRENCH_PRONOUNS.upper()})$",
    # spaCy's alphabets lack these letters, and the treebank is in Latin ones.
    "sr": r"(?<=\w[ђћџЂЋЏ])\.$",
}


def complete_rules(tokenizer: Any, lang: str) -> None:
    """Add them to a tokenizer that has spaCy's rules for the language."""
    if suffix := _SUFFIXES.get(lang):
        pattern = tokenizer.suffix_search.__self__.pattern
        tokenizer.suffix_search = re.compile(f"{pattern}|{suffix}").search
    if lang == "fr":
        verbs = (*_FRENCH_VERBS, *map(str.title, _FRENCH_VERBS))
        for verb, pronoun in product(verbs, ("-il", "-elle", "-on")):
            clitic = pronoun if verb.endswith("t") else f"-t{pronoun}"
            tokenizer.add_special_case(verb + clitic, [{ORTH: verb}, {ORTH: clitic}])
