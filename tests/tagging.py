"""Small corpora and taggers for the tests."""

from pathlib import Path

import spacy
from spacy.tokens import Doc
from spacy.training import Example

from spacy_hmm.formats import read_docs

ROOT = Path(__file__).parent.parent
SAMPLE = ROOT / "corpus" / "train.conllu"


def tagged(vocab, text):
    """From "word/TAG/UPOS" items, of which the last parts may be left out."""
    items = [[*item.split("/"), "", ""][:3] for item in text.split()]
    words, tags, pos = map(list, zip(*items, strict=True))
    return Doc(vocab, words=words, tags=tags, pos=pos)


def bare(doc):
    return Doc(doc.vocab, words=[token.text for token in doc])


def tags(doc):
    return [token.tag_ for token in doc]


def model_bytes(component):
    """What it saves, less its record of corrections."""
    return component.format.dumps(component.to_payload() | {"corrections": []})


def examples(docs):
    return lambda: [Example(bare(doc), doc) for doc in docs]


def trained(corpus=SAMPLE, lang="xx", **config):
    """(A pipeline, its tagger), trained on a file or on lines for `tagged`."""
    nlp = spacy.blank(lang)
    tagger = nlp.add_pipe("hmm_tagger", config=config)
    if isinstance(corpus, Path):
        docs = list(read_docs(corpus, nlp.vocab))
    else:
        docs = [tagged(nlp.vocab, line) for line in corpus]
    tagger.initialize(examples(docs), nlp=nlp)
    return nlp, tagger
