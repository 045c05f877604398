"""What a column holds: by its name, or by the look of its values."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from ...core.options import option
from ..entities import MISSING, look_like_entities
from ..lines import CorpusError, quote
from ..sentence import are_upos

IGNORED = "_"
LAYER_OF_ROLE = {
    "tag": "tag",
    "upos": "pos",
    "morph": "morph",
    "lemma": "lemma",
    "ent": "ent",
    "chunk": "chunk",
}

# What a header or a key may call each role, in any letter case and with any punctuation.
_NAMES = {
    "word": "word words form wordform token tokens text orth term",
    "tag": "tag tags xpos xpostag label labels wordlabels category class",
    "pos": "pos postag postags partofspeech",
    "upos": "upos upostag",
    "morph": "morph feats",
    "lemma": "lemma lemmas",
    "ent": "ent ents entity entities ne ner netag nertag nertags nerlabels iob bio",
    "chunk": "chunk chunks chunktag chunktags",
    "id": "id index tokenid wordid",
    "sentence": "sentence sent sentid sentenceid sentidx sentenceidx sentno sentenceno sentnum "
    "sentencenum sentencenumber sentenceindex",
}
_ROLES = {name: role for role, names in _NAMES.items() for name in names.split()}
_NOT_LETTERS = re.compile(r"[\W_]")
_NUMBERS = re.compile(r"[0-9]+([-.:][0-9]+)?")
_FEATURES = re.compile(r"[^|=]+=[^|=]+(\|[^|=]+=[^|=]+)*")


@lru_cache(1024)
def role_named(name: str) -> str:
    """The role that a column's name stands for, or `IGNORED`."""
    return _ROLES.get(_NOT_LETTERS.sub("", name.lower()), IGNORED)


def parse_roles(columns: str) -> list[str]:
    """The roles in a `columns` option such as "word,tag,_"."""
    names = [name.strip() for name in columns.split(",")]
    roles = [role_named(name) for name in names]
    for name, role in zip(names, roles, strict=True):
        if role == IGNORED != name:
            raise CorpusError(
                f"{option('columns')}: {quote(name)} is none of {', '.join(_NAMES)} and _ "
                "(to ignore)."
            )
        if role != IGNORED and roles.count(role) > 1:
            raise CorpusError(f"{option('columns')}: only one column can be {role}.")
    if "word" not in roles:
        raise CorpusError(f"{option('columns')}: one column must be word, as in word,tag,_.")
    return roles


def settle_pos(roles: list[str], values: Sequence[Sequence[str]]) -> list[str]:
    """People call any tag a "POS". It is UPOS only beside another tag, and else stays unsettled."""
    if "pos" not in roles:
        return roles
    column, role = roles.index("pos"), "pos"
    if "tag" not in roles:
        role = "tag"
    elif "upos" not in roles and are_upos(set(values[column]) - {"_"}):
        role = "upos"
    return [*roles[:column], role, *roles[column + 1 :]]


def are_features(values: Sequence[str]) -> bool:
    """Whether each value that is given has the form Case=Nom|Number=Sing."""
    return all(_FEATURES.fullmatch(value) for value in values if value not in MISSING)


def counts_up(values: Sequence[str]) -> bool:
    """Whether the values number the words of each sentence."""
    numbers = [int(value) for value in values if value.isdecimal() and len(value) < 10]
    steps = sum(b in (a + 1, 0, 1) for a, b in pairwise([0, *numbers]))
    return steps > 0.8 * len(values)


def role_by_content(values: Sequence[str], words: Sequence[str]) -> str:
    """What a column beside these words seems to hold. Beyond the roles, it may be "number"."""
    given = [value for value in values if value not in (*MISSING, "-X-")]
    if not given:
        return IGNORED
    if look_like_entities(given):
        return "ent"
    if all(map(_NUMBERS.fullmatch, given)):
        return "number"
    if are_features(given):
        return "morph"
    pairs = [pair for pair in zip(words, values, strict=True) if pair[0].isalpha() and pair[0][1:]]
    alike = sum(value[:2] == word[:2].lower() or value == word for word, value in pairs)
    if 2 * alike > len(pairs) > 1:
        return "lemma"
    return "upos" if are_upos(given) else "tag"
