"""What a lexicon says of a word, and of itself."""

from typing import NamedTuple


class Analysis(NamedTuple):
    """One reading of a form. The part of speech and features are in the lexicon's own terms."""

    lemma: str
    pos: str = ""
    features: str = ""


class Source(NamedTuple):
    """Where a lexicon came from, under the keys of the `sources` in a pipeline's meta."""

    name: str = ""
    author: str = ""
    license: str = ""
    url: str = ""
