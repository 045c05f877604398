"""The CRF components stay within 0.2 points of their published accuracy."""

import pytest
import spacy
from spacy.tokens import Doc
from spacy.training import Example

from spacy_hmm.formats import read_docs


@pytest.mark.parametrize(
    ("factory", "files", "metric", "published"),
    [
        ("crf_tagger", "af_afribooms-ud-{}.conllu", "tag_acc", 94.00),
        ("crf_ner", "da_ddt-ud-{}.iob2", "ents_f", 74.94),
    ],
)
def test_accuracy_on_a_treebank(corpora, factory, files, metric, published):
    nlp = spacy.blank("xx")
    component = nlp.add_pipe(factory)
    train, test = (
        [
            Example(Doc(nlp.vocab, [token.text for token in doc]), doc)
            for doc in read_docs(corpora / files.format(split), nlp.vocab)
        ]
        for split in ("train", "test")
    )
    component.initialize(lambda: train, nlp=nlp)
    assert 100 * nlp.evaluate(test)[metric] >= published - 0.2


def test_a_gazetteer_of_the_training_names_does_not_split_new_ones(corpora):
    nlp = spacy.blank("xx")
    ner = nlp.add_pipe("crf_ner", config={"max_iterations": 1})
    train = list(read_docs(corpora / "da_ddt-ud-train.iob2", nlp.vocab))
    for entity in (entity for doc in train for entity in doc.ents):
        ner.add_names([entity], entity.label_)
    ner.initialize(lambda: [Example(doc, doc) for doc in train], nlp=nlp)
    for name in ("Mette Rosenkrantz", "Nils Lofgren", "Lars Larsen"):
        assert [entity.text for entity in nlp(f"Vi talte med {name} i går.").ents] == [name]
