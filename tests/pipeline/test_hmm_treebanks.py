"""hmm_tagger on real treebanks. The floors lie within 0.2 points of the published figures."""

import numpy as np
import pytest
import spacy
from spacy.tokens import Doc
from spacy.training import Example
from tagging import bare, examples, trained

from spacy_hmm.formats import Corpus, read_docs
from spacy_hmm.workflows.evaluate.paragraphs import join_paragraphs


@pytest.fixture(scope="module")
def english(corpora):
    nlp, tagger = trained(corpora / "en_ewt-ud-train.conllu", confidence=True)
    return tagger, list(read_docs(corpora / "en_ewt-ud-test.conllu", nlp.vocab))


def correct(tagger, gold, attr="tag_", sentences=1, change=str):
    groups = (gold[k : k + sentences] for k in range(0, len(gold), sentences))
    docs = [Doc(tagger.vocab, [change(t.text) for doc in some for t in doc]) for some in groups]
    ours, theirs = ([t for doc in side for t in doc] for side in (tagger.pipe(docs), gold))
    return np.array(
        [getattr(a, attr) == getattr(b, attr) for a, b in zip(ours, theirs, strict=True)]
    )


@pytest.mark.parametrize(
    ("options", "floor"),
    [
        ({}, 0.951),
        ({"attr": "pos_"}, 0.957),
        ({"sentences": 10}, 0.950),
        ({"change": str.lower}, 0.945),
        ({"change": str.upper}, 0.945),
    ],
)
def test_english_accuracy(english, options, floor):
    assert correct(*english, **options).mean() >= floor


@pytest.mark.parametrize(
    ("name", "floor"), [("af_afribooms", 0.941), ("cs_cltt", 0.828), ("vi_vtb", 0.880)]
)
def test_other_languages(corpora, name, floor):
    nlp, tagger = trained(corpora / f"{name}-ud-train.conllu")
    gold = list(read_docs(corpora / f"{name}-ud-test.conllu", nlp.vocab))
    assert correct(tagger, gold).mean() >= floor


def test_a_stray_tag_does_not_win_where_its_neighbours_recur(english):
    """The treebank has "loss" twice as a slip for "lost", once before a number."""
    tagger, _ = english
    assert tagger(Doc(tagger.vocab, ["Net", "loss", "1,234", "5,678"]))[1].tag_ == "NN"


def test_confidence_is_calibrated_and_finds_the_errors(english):
    tagger, gold = english
    right = correct(tagger, gold)
    sure = np.array([t._.tag_confidence for doc in tagger.pipe(map(bare, gold)) for t in doc])
    bins = np.minimum(sure * 10, 9).astype(int)
    assert np.abs(np.bincount(bins, right - sure)).sum() / len(right) <= 0.02
    assert (~right[np.argsort(sure)[: len(sure) // 10]]).sum() / (~right).sum() >= 0.62


def test_raw_text_helps_a_hundred_sentences(corpora, english):
    tagger, gold = spacy.blank("xx").add_pipe("hmm_tagger"), english[1]
    train = list(read_docs(corpora / "en_ewt-ud-train.conllu", tagger.vocab))
    tagger.initialize(examples(train[::125][:100]))
    before = correct(tagger, gold).mean()
    tagger.learn_raw(bare(doc) for k, doc in enumerate(train) if k % 125)
    assert correct(tagger, gold).mean() >= before + 0.03


@pytest.mark.parametrize(("name", "floor"), [("en_ewt-ud-test", 0.883), ("en_gum-ud-dev", 0.930)])
def test_sentences_of_the_bundled_model(corpora, name, floor):
    tagger = spacy.blank("en").add_pipe("hmm_tagger", config={"sentences": True})
    scored = []
    for paragraph in join_paragraphs(Corpus(corpora / f"{name}.conllu"), 10**6):
        starts = [i in paragraph.sentence_starts for i in range(len(paragraph.words))]
        gold = Doc(tagger.vocab, paragraph.words, paragraph.spaces, sent_starts=starts)
        scored.append(Example(tagger(Doc(tagger.vocab, paragraph.words, paragraph.spaces)), gold))
    assert tagger.score(scored)["sents_f"] >= floor


def test_headlines_of_the_bundled_model(corpora):
    tagger = spacy.blank("en").add_pipe("hmm_tagger")
    gold = list(read_docs(corpora / "en_gum-ud-dev.conllu", tagger.vocab))
    assert correct(tagger, gold, change=lambda word: word[0].upper() + word[1:]).mean() >= 0.951
