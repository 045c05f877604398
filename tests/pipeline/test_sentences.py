"""The sentence boundaries that taggers write."""

import pytest
import spacy
from spacy.tokens import Doc
from spacy.training import Example

from spacy_hmm.docio import tokens
from spacy_hmm.pipeline.traits import traits_of

TEXT = "The cat sat on the mat. It purred. Did the dog bark?"
SENTENCES = ["The cat sat on the mat.", "It purred.", "Did the dog bark?"]


def english(**config):
    nlp = spacy.blank("en")
    nlp.add_pipe("hmm_tagger", config=config)
    return nlp


@pytest.fixture(scope="module")
def nlp():
    return english(sentences=True)


def sentences(doc):
    return [sentence.text for sentence in doc.sents]


def test_boundaries_are_written_only_on_request(nlp):
    bare = english()
    assert not bare(TEXT).has_annotation("SENT_START")
    assert "sent" not in traits_of(bare, "hmm_tagger").writes
    assert "sent" in traits_of(nlp, "hmm_tagger").writes
    assert sentences(nlp(TEXT)) == SENTENCES
    assert nlp(TEXT).has_annotation("SENT_START", require_complete=True)


@pytest.mark.parametrize("setting", [{"confidence": True}, {"n_threads": 2}, {"overwrite": False}])
def test_every_way_of_searching_writes_them(nlp, monkeypatch, setting):
    monkeypatch.setattr(nlp.get_pipe("hmm_tagger"), *setting.popitem())
    assert [sentences(doc) for doc in nlp.pipe([TEXT, "", TEXT])] == [SENTENCES, [], SENTENCES]


@pytest.mark.parametrize("in_place", [True, False])
def test_boundaries_on_the_doc_are_kept(nlp, monkeypatch, in_place):
    monkeypatch.setattr(tokens, "in_place", in_place)
    doc = nlp.make_doc(TEXT)
    doc[3].is_sent_start, doc[7].is_sent_start = True, False
    assert sentences(nlp(doc)) == ["The cat sat", "on the mat. It purred.", "Did the dog bark?"]


def test_a_parsed_doc_is_left_as_it_was(nlp):
    words, deps = ["It", "purred", ".", "It", "sat"], ["dep", "ROOT", "dep", "dep", "dep"]
    doc = nlp(Doc(nlp.vocab, words, heads=[1] * 5, deps=deps))
    assert len(sentences(doc)) == 1
    assert [token.head.i for token in doc] == [1] * 5


def test_whitespace_is_never_a_sentence_beside_words(nlp):
    texts = ["\n It purred.  It sat.\n\nThe end\n", " \n", "", "It sat."]
    assert [sentences(doc) for doc in nlp.pipe(texts)] == [
        ["\n It purred.  ", "It sat.\n\n", "The end\n"],
        [" \n"],
        [],
        ["It sat."],
    ]
    doc = nlp.make_doc("It purred.\nIt sat.")
    doc[3].is_sent_start = True
    assert sentences(nlp(doc)) == ["It purred.", "\nIt sat."]


def test_they_are_scored(nlp):
    gold = nlp(TEXT)
    assert nlp.evaluate([Example(nlp.make_doc(TEXT), gold)])["sents_f"] == 1
    gold[7].is_sent_start = False
    assert nlp.evaluate([Example(nlp.make_doc(TEXT), gold)])["sents_f"] == pytest.approx(0.4)


def test_a_crf_writes_them(nlp):
    crf = spacy.blank("en")
    crf.add_pipe("crf_tagger", config={"sentences": True})
    crf.initialize(lambda: [Example(crf.make_doc(TEXT), nlp(TEXT))] * 10)
    assert sentences(crf(TEXT)) == SENTENCES


def test_the_bundled_model_gives_features_on_request(nlp):
    assert not nlp(TEXT).has_annotation("MORPH")
    assert english(morph=True)(TEXT)[2].morph.get("Tense") == ["Past"]
