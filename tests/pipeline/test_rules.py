"""Word lists, patterns and preset tags."""

import random

import pytest
import spacy
from spacy.matcher import Matcher
from spacy.tokens import Doc
from tagging import examples, tagged, tags, trained

CORPUS = ["x/A/NOUN y/B/VERB"] * 60 + ["z/C/ADJ y/D/ADV"] * 60 + ["w/A/PRON é/B/VERB"]


def test_a_listed_word_takes_a_tag_it_never_had_and_its_neighbour_adapts():
    nlp, tagger = trained(CORPUS)
    assert tags(nlp("x y")) == ["A", "B"]
    tagger.add_word("x", ["C"])
    assert tags(nlp("x  y")) == ["C", "_SP", "D"]
    tagger.clear_rules()
    assert tags(nlp("x y")) == ["A", "B"]


def test_a_listed_word_matches_in_either_unicode_form():
    nlp, tagger = trained(CORPUS)
    tagger.add_word("e\u0301", "D")
    assert tags(nlp("é e\u0301")) == ["D", "D"]


@pytest.mark.parametrize(
    ("index", "expected"), [(None, [False, False]), (0, [False, True]), (-1, [True, False])]
)
def test_a_pattern_rules_the_tokens_at_its_index(index, expected):
    nlp, tagger = trained(CORPUS)
    tagger.add_pattern([{"ORTH": "x"}, {"ORTH": "x"}], forbid=["A"], index=index)
    for doc in nlp.pipe([" x x", "x x"]):
        assert [token.tag_ == "A" for token in doc[-2:]] == expected


def test_patterns_rule_the_tokens_that_spacys_matcher_finds():
    rng, words = random.Random(0), ["x", "X", "y", "IS_ALPHA", "é", "e\u0301"]
    nlp, tagger = trained([" ".join(f"{word}/A" for word in words)] * 60 + ["rare/B"], beam=None)
    tokens = [{name: word} for name in ("ORTH", "text", "LOWER") for word in words]
    tokens += [{}, {"ORTH": "x", "OP": "+"}, {"LOWER": {"IN": ["x", "y"]}}]
    texts = ["", *(" ".join(rng.choices(words, k=length)) for length in (1, 2, 300))]
    n_found = 0
    for _ in range(40):
        tagger.clear_rules()
        matcher = Matcher(nlp.vocab)
        for length in rng.choices([1, 2, 3], k=4):
            pattern = rng.choices(tokens, k=length)
            tagger.add_pattern(pattern, allow=["B"], index=-1)
            matcher.add("any", [pattern])
        for doc in nlp.pipe(texts):
            found = {end - 1 for _, _, end in matcher(doc)}
            chances = tagger.marginals(doc)[:, tagger.labels.index("A")]
            assert {token.i for token in doc if not chances[token.i]} == found
            n_found += len(found)
    assert n_found


def test_preset_tags_guide_the_search_and_unknown_ones_are_kept():
    nlp, tagger = trained(CORPUS, overwrite=False, confidence=True)
    assert tags(tagger(tagged(nlp.vocab, "x/C y"))) == ["C", "D"]
    assert tags(tagger(tagged(nlp.vocab, "x//ADJ y"))) == ["C", "D"]
    doc = tagged(nlp.vocab, "new/MINE y")
    found = [tuple(shown) for shown, _ in tagger.nbest(doc, 10)]
    assert len(set(found)) == len(found) and {shown[0] for shown in found} == {"MINE"}
    assert tuple(tags(tagger(doc))) == found[0]
    assert doc[0]._.tag_confidence == 1


def test_rules_that_leave_no_tag_name_the_word():
    nlp, tagger = trained(CORPUS)
    tagger.add_word("y", ["B"])
    tagger.add_pattern([{"ORTH": "z"}, {}], forbid=["B"], index=1)
    with pytest.raises(ValueError, match=r"no tag for 'y' \(token 2"):
        list(tagger.pipe([nlp.make_doc("x y"), Doc(nlp.vocab, words=[" ", "z", "y"])]))


@pytest.mark.parametrize(
    ("add", "message"),
    [
        (lambda tagger: tagger.add_word("x", ["NOPE"]), "no tag 'NOPE'"),
        (lambda tagger: tagger.add_word("x", []), "at least one tag"),
        (lambda tagger: tagger.add_word("", ["A"]), "Expected a word"),
        (lambda tagger: tagger.add_pattern([{"ORTH": "x"}]), "either"),
        (lambda tagger: tagger.add_pattern([{"NOPE": 1}], allow=["A"]), "NOPE"),
    ],
)
def test_a_bad_rule_is_refused(add, message):
    _, tagger = trained(CORPUS)
    before = tagger.to_bytes()
    with pytest.raises(ValueError, match=message):
        add(tagger)
    assert tagger.to_bytes() == before


def test_rules_outlive_training_except_for_tags_that_are_gone():
    nlp, tagger = trained(CORPUS)
    tagger.add_word("x", ["B", "D"])
    with pytest.warns(UserWarning, match="'D'"):
        tagger.initialize(examples([tagged(nlp.vocab, "x/A y/B")]), nlp=nlp)
    assert tags(nlp("x")) == ["B"]


def test_the_first_rule_for_the_bundled_model_binds():
    for add in (
        lambda tagger: tagger.add_word("dog", ["VB"]),
        lambda tagger: tagger.add_pattern([{"ORTH": "dog"}], allow=["VB"]),
    ):
        nlp = spacy.blank("en")
        add(nlp.add_pipe("hmm_tagger"))
        assert nlp("the dog")[1].tag_ == "VB"


def test_a_pattern_that_cannot_work_says_why():
    nlp, tagger = trained(CORPUS)
    with pytest.raises(ValueError, match="none at index 1"):
        tagger.add_pattern([{"ORTH": "x"}], allow=["A"], index=1)
    tagger.add_pattern([{"TAG": "A"}], allow=["A"])
    with pytest.raises(ValueError, match="before this tagger ran"):
        nlp("x")


@pytest.mark.parametrize("word", ["e-mail", "don't", "New York"])
def test_a_word_that_the_tokenizer_would_cut_is_kept_whole(word, tmp_path):
    nlp, tagger = trained(lang="en")
    tagger.add_word(word, ["DT"])
    nlp.to_disk(tmp_path)
    for pipeline in (nlp, spacy.load(tmp_path)):
        assert (word, "DT") in [(token.text, token.tag_) for token in pipeline(f"My ({word}).")]


def test_a_word_that_cannot_be_kept_whole_is_refused():
    nlp, tagger = trained()
    nlp.tokenizer = lambda text: Doc(nlp.vocab, text.split())
    with pytest.raises(ValueError, match="would never apply"):
        tagger.add_word("New York", ["NNP"])
    assert tagger.list_rules() == []


def test_rules_are_listed_and_removed_one_at_a_time():
    nlp, tagger = trained()
    plain = tags(nlp("The dog barked"))
    tagger.add_word("The", ["NN"])
    tagger.add_word("dog", ["DT"])
    tagger.add_pattern([{"LOWER": "barked"}], allow=["IN"])
    first, _, pattern = tagger.list_rules()
    assert (first.word, pattern.tags, pattern.forbid) == ("The", ["IN"], False)
    tagger.remove_rule(first)
    assert tags(nlp("The dog barked"))[1:] == ["DT", "IN"] and len(tagger.list_rules()) == 2
    tagger.remove_rule("dog")
    tagger.remove_rule(pattern)
    assert tags(nlp("The dog barked")) == plain
    with pytest.raises(ValueError, match="no rule"):
        tagger.remove_rule(pattern)
