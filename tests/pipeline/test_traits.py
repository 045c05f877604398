"""What components tell spaCy of themselves, and which methods they have."""

import pytest
import spacy
from spacy.tokens import Doc

import spacy_hmm


def test_analyze_pipes_is_told_what_each_tagger_sets():
    nlp = spacy.blank("en")
    nlp.add_pipe("hmm_tagger", "rich", config={"morph": True, "sentences": True})
    nlp.add_pipe("hmm_tagger", "plain")
    summary = nlp.analyze_pipes()["summary"]
    assert set(summary["plain"]["assigns"]) == {"token.tag", "token.pos"}
    assert {"token.morph", "token.is_sent_start", "doc.sents"} < set(summary["rich"]["assigns"])
    other = spacy.blank("en")
    other.add_pipe("plain", source=nlp)
    assert other.analyze_pipes()["summary"]["plain"]["assigns"] == summary["plain"]["assigns"]


@pytest.mark.parametrize(
    ("factory", "methods"),
    [
        ("hmm_tagger", {"learn", "explain"}),
        ("hmm_ner", {"learn"}),
        ("crf_tagger", {"add_names", "compress"}),
        ("crf_ner", {"add_names", "compress"}),
        ("neural_tagger", {"fit"}),
    ],
)
def test_a_component_has_only_the_methods_that_work_on_it(factory, methods):
    component = spacy.blank("en").add_pipe(factory)
    every = {"learn", "explain", "add_names", "compress", "fit"}
    assert {name for name in every if hasattr(component, name)} == methods


def test_the_bundled_chinese_tagger_refuses_characters_and_takes_words():
    nlp = spacy.blank("zh")
    tagger = nlp.add_pipe("hmm_tagger")
    with pytest.raises(ValueError, match=r"spacy_hmm\.Segmenter\.v1"):
        nlp("我们喜欢北京。")
    assert tagger(Doc(nlp.vocab, ["我们", "喜欢", "北京", "。"]))[2].pos_ == "PROPN"
    with pytest.raises(ValueError, match="single characters"):
        tagger.marginals(nlp.make_doc("我们喜欢北京。"))


def test_the_bundled_chinese_tagger_refuses_characters_where_it_is_sourced():
    nlp = spacy.blank("zh")
    nlp.add_pipe("hmm_tagger", source=spacy_hmm.load("zh"))
    with pytest.raises(ValueError, match="single characters"):
        nlp("我们喜欢北京。")


@pytest.mark.parametrize("name", ["Stop. The Musical Ltd", "Wow! Toys Ltd"])
def test_a_listed_name_is_found_across_a_predicted_sentence_break(name):
    nlp = spacy_hmm.load("en", entities=True)
    text = f"She works for {name} in the city."
    assert len(list(nlp(text).sents)) > 1
    nlp.get_pipe("crf_ner").add_names([name], "ORG")
    doc = nlp(text)
    assert [(ent.text, ent.label_) for ent in doc.ents] == [(name, "ORG")]
    assert name in doc.ents[0].sent.text
    parted = nlp(text.replace(name, name.replace(" ", "\n\n", 1)))
    assert not any("\n" in ent.text for ent in parted.ents)
