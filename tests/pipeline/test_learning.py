"""`learn`, `learn_raw` and `explain`."""

import math

import numpy as np
import pytest
import spacy
from tagging import SAMPLE, bare, examples, model_bytes, tagged, tags, trained

from spacy_hmm.formats import read_docs

CORPUS = ["the/D dog/N runs/V", "the/D cat/N sleeps/V", "a/D cat/N runs/V", "run/V"] * 3


def test_learning_a_then_b_equals_training_on_both():
    nlp, both = trained()
    docs = list(read_docs(SAMPLE, nlp.vocab))
    stepwise = spacy.blank("xx").add_pipe("hmm_tagger")
    stepwise.initialize(examples(docs[:10]))
    assert len(stepwise.labels) < len(both.labels)
    stepwise.learn(docs[10:])
    assert model_bytes(stepwise) == model_bytes(both)


def test_a_correction_of_a_large_model_needs_weight():
    nlp, tagger = trained(["They/PRP will/MD go/VB ./.", "I/PRP like/VBP it/PRP ./."] * 500)
    doc = tagged(nlp.vocab, "They/PRP will/VBP go/VB ./.")
    assert [token.text for token in tagger.learn([doc])] == ["will"]
    assert tagger.learn([doc], weight=1000) == []


def test_a_new_tag_is_learnt_but_a_foreign_tag_set_is_refused():
    nlp, tagger = trained(CORPUS)
    tagger.learn([tagged(nlp.vocab, "#go/HASHTAG")])
    assert tags(tagger(tagged(nlp.vocab, "#go"))) == ["HASHTAG"]
    before = tagger.to_bytes()
    with pytest.raises(ValueError, match="another tag set"):
        tagger.learn([tagged(nlp.vocab, "the/DET dog/NOUN runs/V")])
    assert tagger.to_bytes() == before


@pytest.mark.parametrize("hard", [False, True])
def test_raw_text_teaches_new_words(hard):
    nlp, tagger = trained(CORPUS)
    assert tags(nlp("fun")) == ["V"]
    tagger.learn_raw([nlp.make_doc("the fun sleeps")] * 200, hard=hard)
    assert tags(nlp("fun")) == ["N"]


def test_one_round_adds_the_expected_counts():
    nlp, tagger = trained(CORPUS, order=1, beam=None, max_states=None)
    doc = nlp.make_doc("blick")
    expected = tagger.marginals(doc)[0, :3]
    tagger.learn_raw([doc], iterations=1, weight=1)
    counts = tagger.hmm.counts
    rows = counts.events[:, 0] == counts.words.index("blick")
    found = np.bincount(counts.events[rows, 2], counts.weights[rows], 3)
    assert found == pytest.approx(np.where(expected > 0.02, expected, 0))


def test_partly_tagged_text_counts_its_tags_in_full():
    nlp, tagger = trained(CORPUS)
    before = tagger.hmm.counts.weights.sum()
    tagger.learn_raw([tagged(nlp.vocab, "the blick/NEW runs")], hard=True, weight=0.25)
    assert tagger.hmm.counts.weights.sum() == before + 1.5
    assert "NEW" in tagger.labels


def test_dev_docs_keep_a_model_that_raw_text_would_harm():
    nlp, tagger = trained(CORPUS)
    before, dev = tagger.to_bytes(), tagged(nlp.vocab, "fun/V")
    tagger.learn_raw([nlp.make_doc("the fun sleeps")] * 200, dev=[dev])
    assert tagger.to_bytes() == before
    assert tags(tagger(bare(dev))) == ["V"]


def test_an_explanation_s_evidence_multiplies_to_the_path_s_probability():
    nlp, tagger = trained(CORPUS, beam=None, max_states=None)
    doc = nlp("The dog sleeps")
    for token in doc[1:]:
        token.is_sent_start = False
    choices = tagger.explain(doc).choices
    assert [choice.tag for choice in choices] == tags(doc)
    best = [choice.options[0] for choice in choices]
    assert [option.probability for option in best] == pytest.approx(tagger.marginals(doc).max(1))
    joint = math.prod(o.transition_in * o.emission for o in best) * best[-1].transition_out
    assert math.log(joint) == pytest.approx(tagger.nbest(doc, 1)[0][1] + tagger.log_likelihood(doc))


def test_an_explanation_keeps_words_and_tags_as_text():
    nlp, tagger = trained(["<script>/<b> y/B"])
    explanation = tagger.explain(tagged(nlp.vocab, "<script> \x1b[2J"))
    for page in (explanation.to_html(), explanation._repr_html_()):
        assert "&lt;script&gt;" in page and "<script>" not in page and "<b>" not in page
    assert "\x1b" not in str(explanation) and "unknown word" in str(explanation)
    assert tagger.explain(nlp("")).choices == []


@pytest.mark.parametrize("order", [1, 2])
def test_an_explanation_shows_upos_and_its_evidence_gives_its_probabilities(order):
    nlp = spacy.blank("en")
    explanation = nlp.add_pipe("hmm_tagger", config={"order": order}).explain(
        nlp("We have won and he left.")
    )
    _, have, won, *_ = explanation.choices
    assert {"VBP/AUX", "VBP/VERB"} <= {option.label for option in have.options}
    assert "VBP/AUX" in str(explanation) and "VBP/AUX" in explanation.to_html()
    (participle,) = (option for option in won.options if option.tag == "VBN")
    assert participle.between[0] == "VBP/AUX"
    for choice in explanation.choices:
        products = [
            o.transition_in * o.emission * o.transition_out * o.rest for o in choice.options
        ]
        ratios = np.divide(products, [option.probability for option in choice.options])
        assert ratios == pytest.approx(ratios[0])
