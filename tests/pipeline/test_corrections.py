"""`learn` with corrections as users make them, and from several threads."""

import zlib

import pytest
import spacy
from spacy.tokens import Doc
from tagging import ROOT, examples, model_bytes, tagged, tags, trained

from spacy_hmm import ModelFileError
from spacy_hmm.formats import read_docs
from spacy_hmm.pipeline.corrections import Corrections


@pytest.fixture
def english():
    nlp = spacy.blank("en")
    return nlp, nlp.add_pipe("hmm_tagger")


@pytest.fixture
def ner():
    nlp = spacy.blank("xx")
    ner = nlp.add_pipe("hmm_ner")
    ner.initialize(examples(list(read_docs(ROOT / "corpus" / "entities-train.iob2", nlp.vocab))))
    return nlp, ner


@pytest.mark.parametrize(("attr", "value"), [("tag_", "NN"), ("pos_", "NOUN")])
def test_correcting_one_attribute_corrects_the_others_even_when_repeated(english, attr, value):
    nlp, tagger = english
    doc = nlp("They can fish.")
    assert (doc[2].tag_, doc[2].pos_) == ("VB", "VERB")
    setattr(doc[2], attr, value)
    given = doc.to_array(["TAG", "POS"]).tolist()
    for _ in range(2):
        assert tagger.learn([doc], weight=100) == []
        for text in ("They can fish.", "I like fish."):
            assert (nlp(text)[2].tag_, nlp(text)[2].pos_) == ("NN", "NOUN")
    assert doc.to_array(["TAG", "POS"]).tolist() == given


def test_stale_features_follow_too():
    nlp, tagger = trained(morph=True)
    kinds = [("dog", "NN", "Number=Sing"), ("cats", "NNS", "Number=Plur")]
    docs = [
        Doc(nlp.vocab, ["The", word], tags=["DT", tag], morphs=["", morph])
        for word, tag, morph in kinds
    ]
    tagger.initialize(examples(docs))
    doc = nlp("The dog")
    doc[1].tag_ = "NNS"
    assert tagger.learn([doc], weight="auto") == []
    assert str(nlp("The dog")[1].morph) == "Number=Plur"


def test_a_treebank_learnt_in_two_halves_gives_the_same_model(corpora):
    nlp, both = trained(corpora / "en_ewt-ud-dev.conllu", morph=True)
    docs = list(read_docs(corpora / "en_ewt-ud-dev.conllu", nlp.vocab))
    stepwise = spacy.blank("xx").add_pipe("hmm_tagger", config={"morph": True})
    stepwise.initialize(examples(docs[:1000]))
    stepwise.learn(docs[1000:])
    assert model_bytes(stepwise) == model_bytes(both)


@pytest.mark.parametrize("typo", ["VBB", "vbp"])
def test_a_likely_typo_is_remarked(english, typo):
    nlp, tagger = english
    with pytest.warns(UserWarning, match=f"'{typo}'. Did you mean .*'VB"):
        tagger.learn([tagged(nlp.vocab, f"They/PRP fish/{typo} ./.")])


def test_an_automatic_weight_overcomes_a_common_word_and_the_screen(english):
    nlp, tagger = english
    doc = tagged(nlp.vocab, "They/PRP will/VBP it/PRP to/IN the/NN ./.")
    assert tagger.learn([doc], weight="auto") == []
    assert tags(nlp("They will it to the.")) == tags(doc)
    assert tags(nlp("They will go to the shop.")) == ["PRP", "MD", "VB", "IN", "DT", "NN", "."]


def test_an_automatic_weight_gives_up_on_what_a_rule_forbids():
    nlp, tagger = trained()
    tagger.add_word("dog", ["NN"])
    before = tagger.hmm.counts.weights.sum()
    (wrong,) = tagger.learn([tagged(nlp.vocab, "They/PRP dog/VBD")], weight="auto")
    assert (wrong.text, tagger.hmm.counts.weights.sum()) == ("dog", before + 2)


def test_entities_learnt_in_two_parts_give_the_same_model(ner):
    nlp, both = ner
    docs = list(read_docs(ROOT / "corpus" / "entities-train.iob2", nlp.vocab))
    first = [doc for doc in docs if {e.label_ for e in doc.ents} <= {"PER", "ORG"}]
    stepwise = spacy.blank("xx").add_pipe("hmm_ner")
    stepwise.initialize(examples(first))
    stepwise.learn([doc for doc in docs if doc not in first])
    assert model_bytes(stepwise) == model_bytes(both)


def test_a_recogniser_learns_a_new_type_and_unlearns_an_entity(ner):
    nlp, component = ner
    words = ["Karin", "Lund", "sailed", "from", "Helsinki", "."]
    doc = Doc(nlp.vocab, words, ents=["B-BOAT", "I-BOAT", "O", "O", "O", "O"])
    assert [e.label_ for e in nlp(" ".join(words)).ents] == ["PER", "LOC"]
    assert component.learn([doc], weight="auto") == []
    assert [(e.text, e.label_) for e in nlp(" ".join(words)).ents] == [("Karin Lund", "BOAT")]


def test_a_later_correction_of_features_alone_wins_in_the_record():
    vocab = spacy.blank("en").vocab
    first = Doc(vocab, ["two", "fish"], tags=["CD", "NN"], morphs=["NumType=Card", "Number=Sing"])
    later = Doc(vocab, ["two", "fish"])
    later[1].set_morph("Number=Plur")
    [doc] = Corrections().with_added([first], 1).with_added([later], 1).by_weight(vocab)[1]
    assert (doc[0].tag_, str(doc[1].morph)) == ("CD", "Number=Plur")


def test_a_damaged_record_of_corrections_is_refused():
    with pytest.raises(ModelFileError, match="saved corrections"):
        Corrections([(1, zlib.compress(b"\x80"))]).by_weight(spacy.blank("en").vocab)
