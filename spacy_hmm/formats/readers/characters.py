"""Corpora for segmenters that label each character with its place in a word: B, M, E or S."""

import re
from itertools import pairwise

from ..sentence import Sentence

_WELL_FORMED = re.compile("(?:S|B[MI]*E?)+")


def join_characters(sentence: Sentence) -> Sentence:
    """The words that a sentence's labels spell out. Any other sentence is returned as it is."""
    # With a part of speech, as in B-NN, the labels were read as entities, with no O.
    places = sentence.layer("tag")
    if not any(places):
        places = [label[:1] for label in sentence.layer("ent")]
    if set(map(len, places)) != {1}:
        return sentence
    if all(len(word) == 1 for word in sentence.words):
        places = list(map(str.upper, places))
        if not set(places) <= set("BMIES"):
            return sentence
    elif not ("E" in places and _WELL_FORMED.fullmatch("".join(places))):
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
