"""How every model reads empty lines, apostrophes and invisible characters."""

import pytest
import spacy
from spacy.tokens import Doc
from tagging import ROOT, bare, examples, tags, trained

from spacy_hmm.docio.batch import Batch
from spacy_hmm.formats import read_docs

SMALL = {"@architectures": "spacy_hmm.BiLSTM.v1", "width": 24, "depth": 1, "embed_rows": 900}


@pytest.mark.parametrize(
    ("gap", "boundary"),
    [
        (["\n\n"], 1),
        (["\r\n \t\r\n"], 1),
        (["\r\r"], 1),
        (["\n", "\n"], 1),
        (["\u2029"], 1),
        (["\n"], 0),
        (["\r\n  "], 0),
    ],
)
def test_an_empty_line_starts_a_sentence(gap, boundary):
    doc = Doc(spacy.blank("xx").vocab, ["a", *gap, "b", "\n", "c"])
    assert Batch([doc]).boundaries.tolist() == [1, boundary, 0, 1]
    assert Batch([doc], verbatim=True).boundaries.tolist() == [1, 0, 0, 1]


@pytest.mark.parametrize(
    ("factory", "config"),
    [
        ("hmm_ner", {}),
        ("crf_ner", {}),
        ("neural_tagger", {"entities": True, "model": {"tok2vec": SMALL}}),
    ],
)
def test_no_entity_crosses_an_empty_line(factory, config):
    nlp = spacy.blank("xx")
    nlp.add_pipe("sentencizer")  # which says that no sentence starts there
    ner = nlp.add_pipe(factory, config=config)
    docs = list(read_docs(ROOT / "corpus" / "entities-train.iob2", nlp.vocab))
    if config:
        ner.fit(examples(docs)(), max_steps=40, learn_rate=0.02, dropout=0)
    else:
        ner.initialize(examples(docs))
    for gap, crosses in (("\n", True), ("\n\n", False), ("\r\n \r\n", False)):
        texts = [d.text.replace(e.text, gap.join(e.text.split())) for d in docs for e in d.ents]
        assert any("\n" in e.text for doc in nlp.pipe(texts) for e in doc.ents) == crosses


def test_the_bundled_tagger_reads_paragraphs_apart():
    nlp = spacy.blank("en")
    nlp.add_pipe("hmm_tagger")
    assert tags(nlp("What is the\n\nRun home"))[4:] == tags(nlp("Run home"))


@pytest.mark.parametrize("taught", ["'n", "’n"])
@pytest.mark.parametrize("written", ["'n", "’n", "‘n", "\ufeff'\u00adn\u200e"])
def test_apostrophes_and_invisible_characters_make_no_other_word(taught, written):
    nlp, tagger = trained([f"{taught}/DET hond/N", "hond/N blaf/V", "kat/N blaf/V", "muis/N eet/V"])
    docs = [bare(Doc(nlp.vocab, [word, "blaf"])) for word in (taught, written)]
    assert tagger.marginals(docs[0]) == pytest.approx(tagger.marginals(docs[1]))
    assert tagger.knows(written)
    tagger.add_word(taught, ["V"])
    assert tagger(docs[1])[0].tag_ == "V"


def test_a_model_of_0_1_reads_anew_once_it_is_retrained():
    nlp = spacy.load(ROOT / "tests" / "saved" / "pipelines-0.1.2" / "hmm")
    ner, text = nlp.get_pipe("hmm_ner"), "Karin\n\nLund\n\nBerlin"
    assert max(map(len, nlp(text).ents)) > 1
    ner.initialize(examples(list(read_docs(ROOT / "corpus" / "entities-train.iob2", nlp.vocab))))
    assert all(len(entity) == 1 for entity in nlp(text).ents)
