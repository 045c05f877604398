"""`span.root` for a Doc with no parse, where spaCy would give a span's first token."""

import re
import warnings
from collections.abc import Iterable

from spacy.symbols import ADJ, ADP, CCONJ, NOUN, NUM, PRON, PROPN, SCONJ, VERB
from spacy.tokens import Doc, Span, Token

from ..formats.chunks import LABEL

# In these languages the head comes before the nouns that qualify it. In others it comes after.
HEAD_FIRST = {
    *("ar", "ca", "cy", "el", "es", "fa", "fr", "ga", "gd", "gl", "he", "ht", "id", "it", "la"),
    *("ms", "mt", "pt", "ro", "th", "tl", "vi", "yo"),
    *("be", "bg", "cs", "hr", "mk", "pl", "ru", "sk", "sl", "sr", "uk"),
}
# In these, "of" follows the noun that it governs, and the head is at the very end.
POSTPOSITIONS = {"bn", "hi", "ja", "ko", "mr", "ta", "te", "tr", "ur", "zh"}

_FITNESS = {NOUN: 4, PROPN: 4, PRON: 3, NUM: 3, ADJ: 2, VERB: 2}  # as a head. Other words have 1
_CANNOT_SAVE_HOOKS = r"\[W109\]"
_FILTER = ("ignore", re.compile(_CANNOT_SAVE_HOOKS, re.IGNORECASE), UserWarning, None, 0)


def add_root_hook(docs: Iterable[Doc]) -> None:
    """Make `head_word` the root of these Docs' spans, unless the program has its own hook.

    spaCy would then warn that it cannot save the hook, in every `to_bytes` and so with `n_process`.
    That is turned off, as nobody could act on it.
    """
    if _FILTER not in warnings.filters:
        warnings.filterwarnings("ignore", _CANNOT_SAVE_HOOKS, UserWarning)
    for doc in docs:
        doc.user_span_hooks.setdefault("root", head_word)


def head_word(span: Span) -> Token:
    """The root by the parse if there is one, or else the main noun: "Bank" in "Bank of England"."""
    doc, words = span.doc, list(span)
    if not words:
        return doc[span.start]
    if words[0].has_dep():
        doc.user_span_hooks.pop("root", None)
        return span.root
    if doc.lang_ in HEAD_FIRST:
        # Merging gives the first token the root's tags and asks again, so stop words must yield.
        return max(_first_phrase(words), key=lambda word: (_fitness(word), not word.is_stop))
    if span.label_ == LABEL:  # which has nothing after its head, however that was tagged
        return max(reversed(words), key=lambda word: _fitness(word) > 1)
    phrase = words if doc.lang_ in POSTPOSITIONS else _first_phrase(words)
    return max(reversed(phrase), key=_fitness)


def _first_phrase(words: list[Token]) -> list[Token]:
    """The words up to the first preposition, conjunction or comma that follows a noun."""
    has_noun = False
    for i, word in enumerate(words):
        is_link = word.pos in (ADP, CCONJ, SCONJ) if word.pos else word.is_stop
        if has_noun and (is_link or word.text in (",", "(")) and words[i - 1].text != "-":
            return words[:i]
        has_noun = has_noun or _fitness(word) == _FITNESS[NOUN]
    return words


def _fitness(word: Token) -> int:
    """With no tagger, any word that is not a stop word may be a noun."""
    if not (word.pos or word.is_stop or word.is_punct or word.is_space):
        return _FITNESS[NOUN]
    return _FITNESS.get(word.pos, 0 if word.is_punct or word.is_space else 1)
