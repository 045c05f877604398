"""spaCy's usual loop: `initialize` on a sample, and then `update` over the corpus."""

import pytest
import spacy
from spacy.training import Example
from spacy.util import minibatch
from tagging import ROOT

from spacy_hmm.formats import read_docs

CORPORA = {"tag": ROOT / "corpus/train.conllu", "ent": ROOT / "corpus/entities-train.iob2"}


def started(factory, layer, n_shown):
    nlp = spacy.blank("en")
    component = nlp.add_pipe(factory)
    docs = {doc.text: doc for doc in read_docs(CORPORA[layer], nlp.vocab)}.values()
    examples = [Example(nlp.make_doc(doc.text), doc) for doc in docs]
    nlp.initialize(lambda: examples[:n_shown])
    return nlp, component, examples


@pytest.mark.parametrize(
    ("factory", "layer"), [("hmm_tagger", "tag"), ("hmm_lemmatizer", "tag"), ("hmm_ner", "ent")]
)
def test_epochs_of_updates_give_the_model_of_the_whole_corpus(factory, layer):
    nlp, component, examples = started(factory, layer, 10)
    of_sample = component.to_bytes()
    for _ in range(3):
        for batch in minibatch(examples, 8):
            nlp.update(batch)
        component(examples[0].reference.copy())  # using it between epochs must change nothing
    assert component.to_bytes() == started(factory, layer, None)[1].to_bytes() != of_sample


def test_a_crf_raises_only_for_examples_that_it_never_saw():
    nlp, component, examples = started("crf_tagger", "tag", 10)
    before = component.to_bytes()
    nlp.update(examples[:10])
    with pytest.raises(ValueError, match="examples that `initialize` never saw"):
        nlp.update(examples[5:15])
    assert component.to_bytes() == before


def test_updates_outlast_their_memory_zone_and_later_edits():
    nlp, tagger, examples = started("hmm_tagger", "tag", 10)
    nlp.update(examples[:20])
    for token in examples[15].reference:
        token.tag_ = "EDITED"
    with nlp.memory_zone():
        nlp.update([Example(doc, doc) for doc in read_docs(CORPORA["tag"], nlp.vocab)])
        nlp.update([Example.from_dict(nlp.make_doc("Zorbs"), {"tags": ["NEW"]})])
    assert tagger.knows("Zorbs") and "NEW" in tagger.labels and "EDITED" not in tagger.labels


def test_updates_that_cannot_be_learnt_yet_are_kept():
    _, whole, examples = started("hmm_ner", "ent", None)
    nlp = spacy.blank("en")
    ner = nlp.add_pipe("hmm_ner")
    nlp.initialize()
    nlp.update([example for example in examples if not example.reference.ents])
    with pytest.raises(ValueError, match="no entities"):
        nlp("Too early")
    nlp.update(examples)
    assert ner.to_bytes() == whole.to_bytes()


def test_features_are_learnt_though_the_sample_had_none():
    nlp = spacy.blank("en")
    nlp.add_pipe("hmm_tagger", config={"morph": True})
    nlp.initialize(lambda: [Example.from_dict(nlp.make_doc("Go"), {"tags": ["VB"]})])
    labels = {"tags": ["NNS"], "morphs": ["Number=Plur"]}
    nlp.update([Example.from_dict(nlp.make_doc("dogs"), labels)])
    assert str(nlp("dogs")[0].morph) == "Number=Plur"
