"""Corpora for segmenters that label each character with its place in a word: B, M, E or S."""

import re
from itertools import pairwise

from ..sentence import Sentence

_WELL_FORMED = re.compile("(?:S|B[MI]*E?)+")


def join_characters(sentence: Sentence) -> Sentence:
    """The words that a sentence's labels spell out. Any other sentence is returned as it is."""
    are_characters = all(len(word) == 1 for word in sentence.words)
    labels = sentence.layers.get("tag") if sentence.has("tag") else sentence.layers.get("ent")
    if not labels or not all(labels):
        return sentence
    # With a part of speech, as in B-NN, the labels were read as entities, with no O.
    places = "".join(labels if sentence.has("tag") else (label[0] for label in labels))
    if are_characters:
        places = places.upper()
    is_labelled = (
        set(places) <= set("BMIES")
        if are_characters
        else _WELL_FORMED.fullmatch(places) and "E" in places
    )
    if len(places) != len(labels) or not is_labelled:
        return sentence
    starts = [
        i for i, place in enumerate(places) if place in "BS" or i == 0 or places[i - 1] in "ES"
    ]
    words = ["".join(sentence.words[a:b]) for a, b in pairwise([*starts, len(places)])]
    lines = [sentence.lines[i] for i in starts]
    joined = Sentence(
        words, {}, sentence.file, lines, unit=sentence.unit, is_single=sentence.is_single
    )
    if sentence.text:
        joined.set_text(sentence.text)
    return joined
