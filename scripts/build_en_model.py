"""Train the bundled English tagger: python scripts/build_en_model.py en_ewt-ud-train.conllu"""

import sys
from pathlib import Path

import spacy

from spacy_hmm.docio.counting import count
from spacy_hmm.formats import read_docs
from spacy_hmm.pipeline.taggers.hmm_tagger import BUNDLED_ENGLISH, BUNDLED_ENGLISH_MORPH, HMMTagger

if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    tagger = HMMTagger(spacy.blank("en").vocab)
    docs = list(read_docs(Path(sys.argv[1]), tagger.vocab))
    for path, morph in ((BUNDLED_ENGLISH, False), (BUNDLED_ENGLISH_MORPH, True)):
        tagger.fit_counts(count(docs, morph=morph))
        print(f"{path}: {path.write_bytes(tagger.to_bytes()):,} bytes")
