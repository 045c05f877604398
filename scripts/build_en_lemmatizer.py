"""Train the bundled English lemmatizer. It needs en_core_web_sm installed.

    python scripts/build_en_lemmatizer.py en_ewt-ud-train.conllu WORK

WORK is the folder in which build_en_taggers.py kept the tags of its teacher.
"""

import re
import sys
from collections import Counter
from functools import cache
from pathlib import Path

import spacy
from spacy.tokens import DocBin

from spacy_hmm.docio.lemmas import count_lemmas
from spacy_hmm.formats import read_docs
from spacy_hmm.lemmas import LemmaModel, estimate
from spacy_hmm.pipeline.bundled_models import bundled_path
from spacy_hmm.pipeline.migrations import FORMATS

# The treebank's e-mail and web addresses and telephone numbers are of no use to a lemmatizer.
ADDRESS = re.compile(r"\w@|@\w|://|www\.|\d{3}\D?\d{4}")

IRREGULAR = Path(__file__).with_name("irregular_english.txt")
VERB_STATES = [
    ("VB", "VERB", "VerbForm=Inf"),
    ("VBD", "VERB", "Mood=Ind|Number=Sing|Person=3|Tense=Past|VerbForm=Fin"),
    ("VBN", "VERB", "Tense=Past|VerbForm=Part"),
]
NOUN_STATES = [("NN", "NOUN", "Number=Sing"), ("NNS", "NOUN", "Number=Plur")]
INFLECTED = ("NNS", "VBD", "VBG", "VBN", "VBZ", "JJR", "JJS")


def irregular_forms():
    """A treebank of this size lacks many, such as "fled" and "geese"."""
    lines = [line for line in IRREGULAR.read_text("utf-8").splitlines() if line[0] != "#"]
    for forms in map(str.split, ",".join(lines).split(",")):
        for form, state in zip(forms, VERB_STATES if forms[2:] else NOUN_STATES, strict=True):
            yield from ((word, state, forms[0]) for word in form.split("/"))


def misguessed_forms(counts, shards):
    """The inflected words of the teacher's text whose lemma the edits would get wrong.

    Spelling cannot tell that "nodded" is of "nod" and "murmured" of "murmur". spaCy's lemmatizer
    has a dictionary, and its lemma is taken where that lists it.
    """
    nlp = spacy.load("en_core_web_sm", enable=["lemmatizer"])
    theirs, ours = nlp.get_pipe("lemmatizer"), cache(LemmaModel(estimate(counts)).for_state)
    index = theirs.lookups.get_table("lemma_index")
    dictionary = {pos: set(index[pos.lower()]) for pos in ("NOUN", "VERB", "ADJ")}
    met, frequency, options = {(word, state[0]) for word, state, _ in counts}, Counter(), {}
    for doc in (doc for path in shards for doc in DocBin().from_disk(path).get_docs(nlp.vocab)):
        frequency.update(token.text for token in doc)
        for token in doc:
            word, listed = token.text, dictionary.get(token.pos_, ())
            is_new = word.islower() and word.isalpha() and (word, token.tag_) not in met
            if is_new and token.tag_ in INFLECTED:
                met.add((word, token.tag_))
                lemmas = [lemma for lemma in theirs.lemmatize(token) if lemma in listed]
                options[word, (token.tag_, token.pos_, str(token.morph))] = lemmas
    for (word, state), lemmas in options.items():
        # The first is usually right, but for "swinging" it is the rare "swinge".
        usual = [a for a in lemmas if all(5 * frequency[a] >= frequency[b] for b in lemmas)]
        if usual and usual[0] not in (word, ours(state)(word)):
            yield word, state, usual[0]


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    counts = count_lemmas(read_docs(Path(sys.argv[1]), spacy.blank("en").vocab))
    # The tag GW marks a piece of a word, and the first piece has the lemma of the whole.
    kept = {
        (word, state, lemma): count
        for (word, state, lemma), count in counts.items()
        if state[0] != "GW" and not ADDRESS.search(f"{word} {lemma}")
    }
    kept = dict.fromkeys(irregular_forms(), 1) | kept
    kept |= dict.fromkeys(misguessed_forms(kept, sorted(Path(sys.argv[2]).glob("*.spacy"))), 1)
    path = bundled_path("en", "hmm_lemmatizer")
    FORMATS["hmm_lemmatizer"].write(path, {"model": estimate(kept), "rules": []})
    print(f"{path}: {path.stat().st_size:,} bytes")
