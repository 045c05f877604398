"""Misspelt words. UD gives each the lemma of the word that was meant, so none may teach a lemma."""

from collections.abc import Sequence
from dataclasses import replace

from .sentence import Sentence


def find_typos(notes: Sequence[str], deps: Sequence[str]) -> set[int]:
    """The indices of the misspelt words, given each word's features or remarks, and its relation.

    A word that was typed in pieces has `goeswith` on each piece but the first.
    """
    typos = {i for i, note in enumerate(notes) if _is_typo(note)}
    pieces = [i for i, dep in enumerate(deps) if dep == "goeswith"]
    return typos.union(pieces, (i - 1 for i in pieces if i))


def _is_typo(note: str) -> bool:
    """An abbreviation or a colloquial spelling has a `CorrectForm` too, but is no slip."""
    if "CorrectForm=" in note and "Abbr=Yes" not in note and "Style=" not in note:
        return True
    return "Typo=Yes" in note


def without_lemmas_of_typos(sentence: Sentence) -> Sentence:
    """The sentence, or a copy in which its misspelt words have no lemma."""
    typos = find_typos(sentence.layer("morph"), sentence.layer("dep")).union(sentence.typos)
    if not typos:
        return sentence
    lemmas = ["" if i in typos else lemma for i, lemma in enumerate(sentence.layer("lemma"))]
    return replace(sentence, layers=sentence.layers | {"lemma": lemmas})
