"""Fit the sentence boundaries of the bundled English taggers. It takes about a minute.

    python scripts/build_en_boundaries.py en_ewt-ud-train.conllu LABELLED

LABELLED is a folder of DocBins from en_core_web_trf, as the recogniser learns from. Their sentences
are the stuff of the made-up text. The weights make up for what the bundled HMM gets wrong, so fit
them again when that has changed.
"""

import sys
from dataclasses import replace
from pathlib import Path

from boundary_fitting import fit_and_save, marked, with_conventions
from made_up_paragraphs import Writer
from spacy.tokens import DocBin

import spacy_hmm
from spacy_hmm.docio.counting import count
from spacy_hmm.formats import Corpus
from spacy_hmm.pipeline.models.boundaries import find_gaps
from spacy_hmm.workflows.distill.distillation import GOLD_WEIGHT

N_FOLDS, PARAGRAPHS_PER_RUN = 4, 40
N_SHARDS, N_MADE_UP, MADE_UP_WEIGHT = 7, 40_000, 0.07
C1, C2 = 0.04, 0.2


def paragraphs(treebank, vocab):
    """A list of Docs for each paragraph, with one Doc for each sentence."""
    texts = []
    for sentence in Corpus(treebank):
        if sentence.starts_paragraph or not texts:
            texts.append([])
        texts[-1].append(sentence.to_doc(vocab, ("tag", "pos", "morph")))
    return texts


def gold_gaps(hmm, spelling, texts):
    """Yield those of each fold of the treebank, by an HMM that has forgotten the fold."""
    for fold in range(N_FOLDS):
        held_out = [t for n, t in enumerate(texts) if n // PARAGRAPHS_PER_RUN % N_FOLDS == fold]
        seen = count((doc for text in held_out for doc in text), morph=True, spelling=spelling)
        others = hmm.counts.without(replace(seen, weights=GOLD_WEIGHT * seen.weights))
        yield find_gaps(hmm.with_counts(others, keep_guesser=True), spelling, held_out)


def made_up(folder, nlp):
    """Yield paragraphs as lists of one Doc. One in twenty is in lower case, as chat often is."""
    shards = (DocBin().from_disk(path) for path in sorted(folder.glob("*.spacy"))[:N_SHARDS])
    writer = Writer([s for shard in shards for doc in shard.get_docs(nlp.vocab) for s in doc.sents])
    for number, sentences in enumerate(writer.paragraphs(N_MADE_UP)):
        sentences = sentences if number % 20 else [each.lower() for each in sentences]
        if doc := marked(nlp, sentences):
            yield [doc]


def main(treebank, folder):
    nlp = spacy_hmm.load("en")
    hmm, spelling = with_conventions(nlp)
    gold = gold_gaps(hmm, spelling, paragraphs(treebank, nlp.vocab))
    invented = find_gaps(hmm, spelling, list(made_up(folder, nlp)), MADE_UP_WEIGHT)
    fit_and_save("en", [*gold, invented], C1, C2)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
