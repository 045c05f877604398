"""The conventions of spaCy's English pipelines, for programs that were written against those."""

from collections.abc import Callable
from typing import Any

from ..core.spelling import lower
from ..core.states import State
from .model import LemmaModel

_UNINFLECTED = {"ADP", "CCONJ", "DET", "INTJ", "NUM", "PRON", "SCONJ", "X"}
_PERSONAL_PRONOUNS = {"I", "he", "she", "we", "they"}
_NAME_TAGS = ("NNP", "NNPS")  # to UD, the "United" of a name is an adjective with such a tag
_QUOTES = {'"', "'"}


def as_in_spacy(model: LemmaModel, state: State) -> Callable[[str], Any]:
    """As `model.for_state`, but the function gives None for a lemma that is the word as written.

    Names keep their form. So do "these", "mine", "an" and "10,000", but "them" is "they".
    """
    tag, pos, _ = model.complete(state)
    by_model = model.for_state(state)

    def lemma_of(word: str) -> Any:
        return _adapted(word, by_model(word), tag, pos)

    def lemma_of_untagged(word: str) -> Any:
        return _adapted(word, by_model(word), *model.usual_state(word)[:2])

    if pos == "PROPN" or tag in _NAME_TAGS:
        return lambda word: None
    return lemma_of if pos else lemma_of_untagged


def _adapted(word: str, lemma: Any, tag: str, pos: str) -> Any:
    if pos in ("PROPN", "SYM") or tag in _NAME_TAGS:
        return None
    if not isinstance(lemma, str):  # a homograph. spaCy does not take "PM" for "p.m."
        return lower(word) if pos == "NOUN" else lemma
    if tag == "POS":
        return None
    if pos == "PUNCT":
        return lemma if lemma in _QUOTES else None
    if pos == "PRON" and lemma in _PERSONAL_PRONOUNS:
        return lemma
    if pos in _UNINFLECTED:
        return lower(word)
    is_acronym = pos == "NOUN" and len(lemma) > 1 and lemma.isupper()
    return lemma if is_acronym or not pos else lower(lemma)
