"""The statistics, on invented languages whose rules are known."""

import random
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_hmm.lemmas import LemmaModel, estimate
from spacy_hmm.lemmas.training import find_edit
from spacy_hmm.lexicon import Lexicon

PLURAL, SINGULAR = ("N", "NOUN", "Number=Plur"), ("N", "NOUN", "Number=Sing")
PARTICIPLE, NAME = ("V", "VERB", "_"), ("NP", "PROPN", "_")
words = st.text("abİßΣ -", min_size=1, max_size=9)


def stems(seed):
    rng = random.Random(seed)
    return [
        "".join(rng.choice(c) for c in ["bdkl", "aiu", "mnr", "aiu", "ptky"]) for _ in range(60)
    ]


def forms(stem):
    plural = stem[:-1] + "ies" if stem.endswith("y") else stem + "s"
    yield from [(plural, PLURAL, stem), (plural.title(), PLURAL, stem), (stem, SINGULAR, stem)]
    yield f"ge{stem}t", PARTICIPLE, f"{stem}en"
    yield f"ver{stem}t", PARTICIPLE, f"ver{stem}en"
    yield f"{stem.title()}s", NAME, f"{stem.title()}s"


@pytest.fixture(scope="module")
def counts():
    return Counter(form for stem in stems(0) for form in forms(stem))


def test_new_words_follow_the_rules_of_the_language(counts):
    model = LemmaModel(estimate(counts))
    expected = [form for stem in sorted({*stems(1)} - {*stems(0)}) for form in forms(stem)]
    assert len(expected) > 200
    assert [(w, state, model.for_state(state)(w)) for w, state, _ in expected] == expected


@pytest.mark.parametrize("state", [("V", "", ""), ("", "VERB", ""), ("other", "VERB", "A=b")])
def test_a_part_of_the_state_is_enough(counts, state):
    assert LemmaModel(estimate(counts)).for_state(state)("gezzzt") == "zzzen"


def test_a_known_word_goes_by_its_state_and_then_by_its_count():
    seen = {("saw", PARTICIPLE, "see"): 9, ("saw", PARTICIPLE, "sew"): 1}
    seen |= {("saw", SINGULAR, "saw"): 1, ("saw", PLURAL, "sa"): 2}
    model = LemmaModel(estimate(seen))
    found = [model.for_state(state)("Saw") for state in (PARTICIPLE, SINGULAR, PLURAL)]
    assert found == ["see", "saw", "sa"]


def test_a_lexicon_is_trusted_only_where_it_agrees_with_the_corpus():
    """Spelling cannot tell which plurals drop an "e". The list's participles are of no use."""
    rng = random.Random(0)
    every = sorted({stem for seed in range(4) for stem in stems(seed)})
    rng.shuffle(every)
    words = [(f"{stem}es", PLURAL, stem + rng.choice(["", "e"])) for stem in every]
    entries = [(word, lemma, "", "") for word, _, lemma in words]
    words += [(f"{stem}ed", PARTICIPLE, f"{stem}ed") for stem in every]
    entries += [(f"{stem}ed", f"{stem}ing", "", "") for stem in every]
    model = LemmaModel(
        estimate(dict.fromkeys(words[::2], 1), lexicon := Lexicon.compile(entries)), lexicon
    )
    assert [(w, state, model.for_state(state)(w)) for w, state, _ in words] == words


@pytest.mark.parametrize(
    ("word", "state", "lemma"),
    [
        ("fieldmice", PLURAL, "fieldmouse"),  # by its last part
        ("selfies", PLURAL, "selfie"),  # of which only the lemma is listed
        ("GPS", PLURAL, "GPS"),
        ("XKCDS", PLURAL, "XKCDS"),
        ("MICE", PLURAL, "mouse"),
    ],
)
def test_what_a_lexicon_tells_of_other_words(counts, word, state, lemma):
    pairs = [("mice", "mouse"), ("selfie", "selfie"), ("GPS", "GPS")]
    pairs += [(word, lemma) for word, _, lemma in counts]
    lexicon = Lexicon.compile((*pair, "", "") for pair in pairs)
    nouns = counts + Counter([("CATS", PLURAL, "cat"), ("mikes", PLURAL, "mike")])
    assert LemmaModel(estimate(nouns, lexicon), lexicon).for_state(state)(word) == lemma


def test_a_list_of_terms_makes_no_acronym_of_a_noun_in_capitals(counts):
    lexicon = Lexicon.compile([("mice", "mouse", "", "")])
    with_terms, without = (
        LemmaModel(estimate(counts, lexicon), lexicon),
        LemmaModel(estimate(counts)),
    )
    word = next(word for word, state, lemma in counts if state == PLURAL and word != lemma)
    new = f"ZU{word.upper()}"
    assert with_terms.for_state(PLURAL)(new).lower() == without.for_state(PLURAL)(new).lower()
    assert with_terms.for_state(PLURAL)(new) != new


def test_a_known_name_in_capitals_is_no_acronym(counts):
    lexicon = Lexicon.compile((word, lemma, "", "") for word, _, lemma in counts)
    model = LemmaModel(estimate(counts + Counter([("Pragu", NAME, "Prag")]), lexicon), lexicon)
    assert model.for_state(NAME)("PRAGU").lower() == "prag"


def test_an_abbreviation_teaches_no_edit():
    short = ("NP", "PROPN", "Abbr=Yes")
    model = LemmaModel(estimate({("dec.", short, "december"): 1, ("ltd.", short, "ltd."): 1}))
    assert [model.for_state(short)(word) for word in ("dec.", "etc.")] == ["december", "etc."]


def test_the_order_of_the_corpus_makes_no_difference(counts):
    assert repr(estimate(counts)) == repr(estimate(dict(reversed(counts.items()))))


@given(words, words)
def test_an_edit_turns_its_word_into_its_lemma(word, lemma):
    cut_start, add_start, cut_end, add_end = find_edit(word, lemma)
    assert add_start + word.removeprefix(cut_start).removesuffix(cut_end) + add_end == lemma


@given(st.dictionaries(words, words, min_size=1), words)
def test_any_corpus_is_recalled_and_no_lemma_is_empty(lemmas, other):
    seen = {(word, NAME, lemma): 1 for word, lemma in lemmas.items()}
    model = LemmaModel(estimate(seen))
    assert {word: model.for_state(NAME)(word) for word in lemmas} == lemmas
    assert model.for_state(NAME)(other) and model.for_state(PLURAL)(other)
