"""Train the bundled lemmatizer: python scripts/build_en_lemmatizer.py en_ewt-ud-train.conllu"""

import re
import sys
from pathlib import Path

import spacy

from spacy_hmm.docio.lemmas import count_lemmas
from spacy_hmm.formats import read_docs
from spacy_hmm.lemmas import estimate
from spacy_hmm.pipeline.lemmatizer import BUNDLED_ENGLISH, FORMAT

# The treebank's e-mail and web addresses and telephone numbers are of no use to a lemmatizer.
ADDRESS = re.compile(r"\w@|@\w|://|www\.|\d{3}\D?\d{4}")

IRREGULAR = Path(__file__).with_name("irregular_english.txt")
VERB_STATES = [
    ("VB", "VERB", "VerbForm=Inf"),
    ("VBD", "VERB", "Mood=Ind|Number=Sing|Person=3|Tense=Past|VerbForm=Fin"),
    ("VBN", "VERB", "Tense=Past|VerbForm=Part"),
]
NOUN_STATES = [("NN", "NOUN", "Number=Sing"), ("NNS", "NOUN", "Number=Plur")]


def irregular_forms():
    """A treebank of this size lacks many, such as "fled" and "geese"."""
    lines = [line for line in IRREGULAR.read_text("utf-8").splitlines() if line[0] != "#"]
    for forms in map(str.split, ",".join(lines).split(",")):
        for form, state in zip(forms, VERB_STATES if forms[2:] else NOUN_STATES, strict=True):
            yield from ((word, state, forms[0]) for word in form.split("/"))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    counts = count_lemmas(read_docs(Path(sys.argv[1]), spacy.blank("en").vocab))
    # The tag GW marks a piece of a word, and the first piece has the lemma of the whole.
    kept = {
        (word, state, lemma): count
        for (word, state, lemma), count in counts.items()
        if state[0] != "GW" and not ADDRESS.search(f"{word} {lemma}")
    }
    kept = dict.fromkeys(irregular_forms(), 1) | kept
    FORMAT.write(BUNDLED_ENGLISH, {"model": estimate(kept), "rules": []})
    print(f"{BUNDLED_ENGLISH}: {BUNDLED_ENGLISH.stat().st_size:,} bytes")
