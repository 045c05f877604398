"""The rules of every component: how they are carried over, and what they do to the tokenizer."""

import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import spacy
from tagging import SAMPLE, examples, trained

import spacy_hmm
from spacy_hmm.formats import read_docs
from spacy_hmm.pipeline.tokenizers.edits import read_edits
from spacy_hmm.pipeline.tokenizers.rule_based import make_tokenizer
from spacy_hmm.pipeline.traits import HasRules

# What each component's `add_word` takes after the word, and how that shows on a token.
RULES = {
    "hmm_tagger": (["VBZ"], lambda token: token.tag_ == "VBZ"),
    "hmm_lemmatizer": ("care", lambda token: token.lemma_ == "care"),
    "hmm_contractions": (["care", "of"], lambda token: len(token._.words) == 2),
}
each_component = pytest.mark.parametrize("name", RULES)


def pipeline():
    nlp, _ = trained(lang="en")
    lemmatizer = nlp.add_pipe("hmm_lemmatizer")
    lemmatizer.initialize(examples(list(read_docs(SAMPLE, nlp.vocab))[:20]))
    nlp.add_pipe("hmm_contractions")
    return nlp


def add(nlp, name, word):
    nlp.get_pipe(name).add_word(word, RULES[name][0])


def holds(nlp, name, word):
    doc = nlp(f"Write ({word}) us")
    return doc[2].text == word and RULES[name][1](doc[2])


def cut(nlp, text):
    return [token.norm_ for token in nlp.tokenizer(text)]


@each_component
def test_rules_are_carried_to_a_new_component(name):
    old, new = pipeline(), pipeline()
    add(old, name, "c/o")
    assert isinstance(old.get_pipe(name), HasRules) and holds(old, name, "c/o")
    new.get_pipe(name).add_rules(old.get_pipe(name).list_rules())
    assert holds(new, name, "c/o")
    assert "c/o" not in read_edits(new).doubtful_cases


def test_a_tagger_takes_rules_before_it_is_trained(tmp_path):
    old, new = trained(["a/MINE"])[1], spacy.blank("xx")
    old.add_word("c/o", ["MINE"])
    new.add_pipe("hmm_tagger").add_rules(old.list_rules())
    new.to_disk(tmp_path)
    new = spacy.load(tmp_path)
    doc = spacy.tokens.Doc(new.vocab, words=["a", "b", "c"], tags=["MINE", "X", "X"])
    new.initialize(examples([doc]))
    assert [(token.text, token.tag_) for token in new("c/o")] == [("c/o", "MINE")]


@pytest.mark.parametrize("name", ["hmm_lemmatizer", "hmm_contractions"])
def test_a_rule_for_any_case_holds_in_any_case(name):
    nlp = pipeline()
    add(nlp, name, "c/o")
    assert len(nlp("C/o C/O")) == 2
    nlp.get_pipe(name).remove_rule("c/o")
    assert len(nlp("C/o C/O")) == 6


def test_a_carried_rule_keeps_a_token_with_a_final_sigma_whole():
    old, new = pipeline(), pipeline()
    add(old, "hmm_contractions", "της/του")
    new.get_pipe("hmm_contractions").add_rules(old.get_pipe("hmm_contractions").list_rules())
    assert holds(new, "hmm_contractions", "της/του") and holds(new, "hmm_contractions", "Της/του")


@each_component
@pytest.mark.parametrize("ours", [False, True])
def test_removing_the_last_rule_restores_the_tokenizer(name, ours, tmp_path):
    nlp, other = pipeline(), next(each for each in RULES if each != name)
    if ours:
        nlp.tokenizer = make_tokenizer()(nlp)
    before = cut(nlp, "c/o gonna")
    for word in ("c/o", "gonna"):
        add(nlp, name, word)
    add(nlp, other, "c/o")
    nlp.to_disk(tmp_path)
    nlp = spacy.load(tmp_path)
    nlp.get_pipe(name).clear_rules()
    assert cut(nlp, "c/o gonna") == ["c/o", "going", "to"]
    nlp.get_pipe(other).remove_rule("c/o")
    assert cut(nlp, "c/o gonna") == before


def test_a_special_case_that_follows_a_rule_is_the_user_s_own():
    nlp = pipeline()
    add(nlp, "hmm_tagger", "c/o")
    nlp.tokenizer.add_special_case("c/o", [{"ORTH": "c/o", "NORM": "care of"}])
    assert read_edits(nlp).doubtful_cases["c/o"] == [("c/o", "care of")]
    nlp.get_pipe("hmm_tagger").remove_rule("c/o")
    assert cut(nlp, "c/o") == ["care of"]


@each_component
@pytest.mark.parametrize("word", ["it's", "it’s"])
def test_a_rule_holds_with_either_apostrophe(name, word):
    nlp = pipeline()
    add(nlp, name, word)
    assert holds(nlp, name, "it's") and holds(nlp, name, "it’s")


def test_a_segmenter_gives_up_only_the_words_of_rules():
    nlp = spacy_hmm.load("zh")
    nlp.tokenizer.add_word("我们在")
    tagger = nlp.get_pipe("hmm_tagger")
    for word in ("我们在", "北京用"):
        tagger.add_word(word, ["NN"])
    assert len(nlp("北京用")) == 1
    tagger.clear_rules()
    assert nlp.tokenizer.user_words == ["我们在"]


@each_component
def test_a_sourced_component_changes_the_tokenizer_of_its_new_pipeline(name):
    source, nlp = pipeline(), spacy.blank("en")
    add(source, name, "a/c")
    for each in RULES:
        nlp.add_pipe(each, source=source)
    add(nlp, name, "c/o")
    assert holds(nlp, name, "a/c") and holds(nlp, name, "c/o")
    assert len(source.tokenizer("c/o")) == 3


@each_component
def test_threads_lose_no_rule(name):
    nlp, words = pipeline(), [f"a{i}b/c" for i in range(400)]
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda word: add(nlp, name, word), words))
    finally:
        sys.setswitchinterval(interval)
    assert len(nlp.get_pipe(name).list_rules()) == len(nlp(" ".join(words))) == len(words)


@pytest.mark.parametrize(("lang", "text"), [("en", "an e-mail, gonna"), ("zh", "我们在北京")])
@pytest.mark.parametrize("blank", ["xx", "zh"])
def test_a_pipeline_that_was_given_our_tokenizer_opens_again(lang, text, blank, tmp_path):
    nlp = spacy.blank(blank)
    nlp.tokenizer = spacy_hmm.load(lang).tokenizer
    nlp.to_disk(tmp_path)
    assert [t.text for t in spacy.load(tmp_path)(text)] == [t.text for t in nlp(text)]
