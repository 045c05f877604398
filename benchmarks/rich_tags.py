"""`hmm_tagger` with features, on hundreds of tags: python -m benchmarks.rich_tags [TREEBANK ...]

Each treebank is scored on `test` with gold words. One without `train` is trained on `dev`. spaCy's
tagger learns the tags alone, and for one epoch, since its speed is all that is asked of it.
"""

import statistics
import sys
import warnings
from itertools import chain

import numpy as np
import spacy
from spacy.training import Example
from threadpoolctl import threadpool_limits

from spacy_hmm.formats import CorpusWarning, are_upos
from spacy_hmm.hmm import HMMSettings
from spacy_hmm.pipeline.taggers.hmm_tagger import HMMTagger

from .common import CORPORA, bare, load, machine, print_table, seconds
from .contestants import of_docs, train_spacy

TREEBANKS = ["cs_cltt", "pl_pdb", "de_gsd", "el_gdt", "tr_boun", "ko_kaist"]
TIMED = TREEBANKS[:2]
ROUNDS = 5
MODELS = {
    "as in 0.1": HMMSettings(stray_count=0, legacy=True),
    "no new states": HMMSettings(),
    "default": HMMSettings(new_states=True),
}


def annotations(docs):
    return np.concatenate([doc.to_array(["TAG", "POS", "MORPH"]) for doc in docs])


def measure(treebank, with_peer):
    """The rows of the accuracy table, and those of the speed table."""
    nlp = spacy.blank("en")
    split = "train" if (CORPORA / f"{treebank}-ud-train.conllu").exists() else "dev"
    train, test = (load(treebank, name, nlp.vocab) for name in (split, "test"))
    examples = list(map(Example, bare(train), train))
    seen = {token.lower_ for doc in train for token in doc}
    is_unknown = np.array([token.lower_ not in seen for doc in test for token in doc])
    has_features = any(len(token.morph) for doc in test for token in doc)
    has_xpos = not are_upos(token.tag_ for doc in test for token in doc)
    shown = [has_xpos, True, has_features, has_features]
    contestants, accuracy = {}, []
    for name, settings in MODELS.items():
        tagger = HMMTagger(nlp.vocab, settings=settings, morph=True)
        tagger.initialize(lambda: examples, nlp=nlp)
        contestants[name] = of_docs(tagger, None)
        right = annotations(tagger.pipe(bare(test))) == annotations(test)
        shares = [*right.mean(axis=0), right[is_unknown, 2].mean()]
        cells = [f"{100 * share:.2f}" * has for share, has in zip(shares, shown, strict=True)]
        accuracy.append([treebank, name, len(tagger.hmm.states), *cells])
    if not with_peer:
        return accuracy, []
    timed = [contestants["as in 0.1"], contestants["default"], train_spacy(nlp, examples, epochs=1)]
    rounds = [[seconds(each.job(test)) for each in timed] for _ in range(ROUNDS)]
    old, new, peer = map(statistics.median, zip(*rounds, strict=True))
    speeds = (f"{round(len(is_unknown) / took, -3):,.0f}" for took in (new, peer))
    return accuracy, [[treebank, *speeds, f"{peer / new:.1f}", f"{peer / old:.1f}"]]


if __name__ == "__main__":
    print(machine(), end="\n\n")
    warnings.simplefilter("ignore", CorpusWarning)
    with threadpool_limits(1):
        results = [
            measure(name, name in (sys.argv[1:] or TIMED)) for name in sys.argv[1:] or TREEBANKS
        ]
    accuracy, speed = (chain(*rows) for rows in zip(*results, strict=True))
    header = ["Treebank", "Model", "States", "XPOS", "UPOS", "Features", "Features, unknown words"]
    print_table(header, accuracy)
    print_table(["Treebank", "Words/s", "spaCy's", "× spaCy's", "The same, as in 0.1"], speed)
