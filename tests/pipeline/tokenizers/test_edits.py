"""A user's changes to a tokenizer, carried over to one that was fitted anew."""

import re
from pathlib import Path

import pytest
import spacy
from spacy.util import compile_infix_regex, compile_suffix_regex

import spacy_hmm
from spacy_hmm.formats import Sentence
from spacy_hmm.pipeline.tokenizers.edits import (
    TokenizerEdits,
    apply_edits,
    mark_as_learnt,
    read_edits,
)
from spacy_hmm.workflows.train.tokenizer_fitting import fit_tokenizer

SAVED = Path(__file__).parents[2] / "saved" / "pipelines-7ab87f0"
HYPHENS = "well-fed old-time half-done sea-green ice-cold Tbsp."
SLASHES = "cat/dog red/blue up/down hot/cold his/her"


def blank(lang="en", tokenizer="spacy_hmm.Tokenizer.v1"):
    return spacy.blank(lang, config={"nlp": {"tokenizer": {"@tokenizers": tokenizer}}})


def fitted(corpus):
    nlp, words = blank(), corpus.split()
    fit_tokenizer(nlp.tokenizer, [Sentence(words, {}, "", (), [True] * len(words))])
    mark_as_learnt(nlp)
    return nlp


def retrained(nlp, corpus, folder):
    nlp.to_disk(folder)
    new = fitted(corpus)
    apply_edits(new, read_edits(spacy.load(folder)), [corpus.split()])
    return new


def cut(nlp, text):
    return " ".join(token.text for token in nlp.tokenizer(text))


def test_what_was_learnt_is_no_edit(tmp_path):
    old = fitted(HYPHENS)
    assert cut(old, "sky-blue in/out Tbsp.") == "sky-blue in / out Tbsp."
    assert read_edits(old) == TokenizerEdits()
    new = retrained(old, SLASHES, tmp_path)
    assert cut(new, "sky-blue in/out Tbsp.") == "sky - blue in/out Tbsp ."


def test_special_cases_outlast_two_trainings(tmp_path):
    nlp = fitted(HYPHENS)
    nlp.tokenizer.add_special_case("gimme", [{"ORTH": "gim", "NORM": "give"}, {"ORTH": "me"}])
    nlp.tokenizer.rules = {
        string: case for string, case in nlp.tokenizer.rules.items() if string not in "cannot Tbsp."
    }
    for _ in range(2):
        nlp = retrained(nlp, HYPHENS, tmp_path)
        assert [t.norm_ for t in nlp("gimme cannot Tbsp.")] == ["give", "me", "cannot", "tbsp", "."]


@pytest.mark.parametrize("builds_on", ["defaults", "fitted"])
def test_an_added_infix_joins_what_is_learnt_next(tmp_path, builds_on):
    nlp = fitted(HYPHENS)
    earlier = {
        "defaults": nlp.Defaults.infixes,
        "fitted": [nlp.tokenizer.infix_finditer.__self__.pattern],
    }
    nlp.tokenizer.infix_finditer = compile_infix_regex([*earlier[builds_on], "_"]).finditer
    for _ in range(2):
        nlp = retrained(nlp, SLASHES, tmp_path)
        assert cut(nlp, "a_b sky-blue in/out") == "a _ b sky - blue in/out"


@pytest.mark.parametrize("wrapper", ["{}|_", "(?:{}|_)", "_|(?:{})"])
def test_an_infix_on_top_of_one_that_release_0_2_fitted_is_kept(tmp_path, wrapper):
    nlp = fitted(HYPHENS)
    del nlp.meta["spacy_hmm"]["learnt_patterns"]
    assert not read_edits(nlp).patterns
    own = wrapper.format(nlp.tokenizer.infix_finditer.__self__.pattern)
    nlp.tokenizer.infix_finditer = re.compile(own).finditer
    nlp = retrained(nlp, SLASHES, tmp_path)
    assert cut(nlp, "a_b sky-blue in/out") == "a _ b sky - blue in/out"


def test_all_that_release_0_2_fitted_for_english_is_told_from_an_edit():
    nlp = spacy_hmm.load("en")
    nlp.tokenizer.break_finditer = None  # which that release lacked
    assert len(nlp.meta["spacy_hmm"].pop("learnt_patterns")) == 5
    assert list(read_edits(nlp).patterns) == ["token_match"]  # which was written, not fitted


def test_patterns_that_were_replaced_stay_so(tmp_path):
    nlp = fitted(HYPHENS)
    suffixes = [suffix for suffix in nlp.Defaults.suffixes if suffix != "#"]
    nlp.tokenizer.suffix_search = compile_suffix_regex(suffixes).search
    nlp.tokenizer.token_match = re.compile(r"\[x\]", re.IGNORECASE).fullmatch
    nlp.tokenizer.url_match = None
    for corpus in (SLASHES, HYPHENS):
        nlp = retrained(nlp, corpus, tmp_path)
        assert cut(nlp, "Ab# [X] [Y]") == "Ab# [X] [ Y ]" and nlp.tokenizer.url_match is None
    assert cut(nlp, "sky-blue") == "sky-blue"


def test_without_marks_the_corpus_decides(tmp_path):
    nlp = blank()
    for word in ("Tbsp.", "Tsp."):
        nlp.tokenizer.add_special_case(word, [{"ORTH": word}])
    assert cut(retrained(nlp, "Tsp .", tmp_path), "Tbsp. Tsp.") == "Tbsp. Tsp ."


def test_a_segmenter_s_words_go_to_either_kind_of_tokenizer():
    old = blank("zh", "spacy_hmm.Segmenter.v1")
    old.tokenizer.add_word("e-mail 地址")
    for new in (blank("zh", "spacy_hmm.Segmenter.v1"), blank()):
        apply_edits(new, read_edits(old))
        assert len(new("e-mail 地址")) == 1


def test_a_bundled_pipeline_has_no_edits():
    assert read_edits(spacy_hmm.load("en")) == TokenizerEdits()


def test_the_edits_of_release_0_2_are_found():
    edits = read_edits(spacy.load(SAVED / "corrected-hmm"))
    assert edits.cases == {"gimme": [("gim", "give"), ("me", "")]} and not edits.patterns
