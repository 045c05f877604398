"""Train the bundled Chinese segmenter: python scripts/build_zh_model.py zh_gsdsimp-ud-train.iob2

The file is in github.com/UniversalNER/UNER_Chinese-GSDSIMP, at commit 1f03075.
"""

import sys

from spacy.vocab import Vocab

from spacy_hmm.formats import read_docs
from spacy_hmm.pipeline.tokenizers.segmenter import BUNDLED, Segmenter

if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    segmenter = Segmenter(Vocab())
    segmenter.train(read_docs(sys.argv[1], segmenter.vocab))
    print(f"Wrote {BUNDLED.write_bytes(segmenter.to_bytes()):,} bytes to {BUNDLED}")
