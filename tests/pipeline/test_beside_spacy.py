"""A tagger in en_core_web_sm, whose attribute ruler maps tags to UPOS in a way of its own."""

import pytest
import spacy
from spacy.tokens import Doc
from tagging import ROOT

from spacy_hmm.cli import app
from spacy_hmm.formats import read_docs

pytest.importorskip("en_core_web_sm")


def predicted(nlp, gold, attr):
    docs = nlp.pipe(Doc(nlp.vocab, [token.text for token in doc]) for doc in gold)
    return [getattr(token, attr) for doc in docs for token in doc]


def test_the_manual_s_recipe_keeps_the_tagger_s_upos_and_spacy_s_lemmas():
    page = (ROOT / "docs" / "guides" / "existing-pipeline.md").read_text("utf-8")
    exec(page.split("```python\n")[1].split("```")[0], names := {})
    alone = spacy.blank("en")
    alone.add_pipe("hmm_tagger")
    gold = [alone.make_doc("She has said that she would not have been running to them.")]
    assert predicted(names["nlp"], gold, "pos_") == predicted(alone, gold, "pos_")
    assert predicted(names["nlp"], gold, "lemma_")[1:3] == ["have", "say"]


def test_the_manual_s_recipe_keeps_sm_s_parse_and_its_chunks():
    page = (ROOT / "docs" / "guides" / "from-sm.md").read_text("utf-8")
    exec(page.split("```python\n")[-1].split("```")[0], names := {})
    text = "Her brother, a doctor, gave the old map to us. We sold it."
    ours, theirs = names["nlp"](text), spacy.load("en_core_web_sm")(text)
    assert [(t.dep_, t.head.i) for t in ours] == [(t.dep_, t.head.i) for t in theirs]
    assert [c.text for c in ours.noun_chunks] == [c.text for c in theirs.noun_chunks]


def test_training_into_it_puts_the_tagger_after_the_ruler(tmp_path):
    corpus = ROOT / "corpus" / "train.conllu"
    app(
        ["train", str(corpus), "--base", "en_core_web_sm", "-o", str(tmp_path)],
        standalone_mode=False,
    )
    nlp = spacy.load(tmp_path)
    assert nlp.pipe_names[3:6] == ["attribute_ruler", "hmm_tagger", "lemmatizer"]
    gold = list(read_docs(corpus, nlp.vocab))[:10]
    assert predicted(nlp, gold, "pos_") == [token.pos_ for doc in gold for token in doc]
