"""hmm_tagger as a spaCy component."""

import pickle
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab
from tagging import bare, examples, tagged, tags, trained

from spacy_hmm.docio.batch import Batch

TEXTS = [
    "The cat sat on the mat.",
    "",
    "They will book a flight to Zorbania.  Is the glimflam ready?\n",
    " \n",
    "Hello",
]


@pytest.fixture(scope="module")
def nlp():
    nlp = spacy.blank("en")
    nlp.add_pipe("hmm_tagger", config={"confidence": True})
    return nlp


@pytest.fixture(scope="module")
def tagger(nlp):
    return nlp.get_pipe("hmm_tagger")


def annotations(docs):
    return [[(t.tag_, t.pos_, t._.tag_confidence) for t in doc] for doc in docs]


def test_the_bundled_model_tags_english(nlp):
    doc = nlp(TEXTS[0])
    assert tags(doc) == ["DT", "NN", "VBD", "IN", "DT", "NN", "."]
    assert [t.pos_ for t in doc] == ["DET", "NOUN", "VERB", "ADP", "DET", "NOUN", "PUNCT"]


def test_the_bundled_model_follows_the_settings_and_lists_its_labels_unopened(tagger):
    other = spacy.blank("en").add_pipe("hmm_tagger", config={"order": 1})
    labels = other.labels
    assert other.hmm.settings.order == 1
    assert labels == other.labels == tagger.labels


def test_another_language_says_how_to_train():
    nlp = spacy.blank("de")
    assert nlp.add_pipe("hmm_tagger").labels == ()
    with pytest.raises(ValueError, match="no model for the language 'de'"):
        nlp("Die Katze")


def test_unknown_words_are_guessed_from_their_spelling(nlp):
    doc = nlp("Yesterday Zorbania was blorping 48,213 glimflams very snarkfully.")
    assert [doc[i].tag_ for i in (1, 3, 4, 5, 7)] == ["NNP", "VBG", "CD", "NNS", "RB"]


def test_composed_and_decomposed_words_are_the_same():
    corpus = ["café/A cafe/B", "cafe/B Élan/C", "naïve/C"]
    nlp, tagger = trained(corpus)
    _, other = trained([unicodedata.normalize("NFD", line) for line in corpus])
    assert tagger.to_bytes() == other.to_bytes()
    texts = [unicodedata.normalize(form, "Élan café Naïve émigré") for form in ("NFC", "NFD")]
    assert np.array_equal(*(tagger.marginals(nlp(text)) for text in texts))
    assert tagger.knows("cafe\u0301") and not tagger.knows("émigré")


def test_whitespace_is_tagged_and_otherwise_invisible(nlp, tagger):
    spaced, plain = nlp("\n They  will\nbook it. "), nlp("They will book it.")
    spaces = np.array([token.is_space for token in spaced])
    assert {(t.tag_, t.pos_) for t in spaced if t.is_space} == {("_SP", "SPACE")}
    assert np.array_equal(tagger.marginals(spaced)[~spaces], tagger.marginals(plain))
    assert tagger.marginals(spaced).sum(axis=1) == pytest.approx(1)
    assert tagger.nbest(spaced, 2)[0][0] == tags(spaced)


@pytest.mark.parametrize("vocab", [spacy.blank("en").vocab, Vocab()])
def test_a_batch_finds_the_same_whitespace_in_any_vocab(vocab):
    words = ["\n", "the", "\u00a0", "Zorb", " x ", "\u2003\t", "é", "NOUN", "  "]
    docs = [Doc(vocab, words), Doc(vocab, []), Doc(vocab, words[::-1])]
    batch = Batch(docs)
    assert batch.token_indices.tolist() == [1, 3, 4, 6, 7, 10, 11, 13, 14, 16]
    assert batch.offsets.tolist() == [0, 5, 5, 10]
    assert batch.boundaries.tolist() == [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1]
    assert [batch.text(i) for i in range(5)] == [word for word in words if word.strip()]


@pytest.mark.parametrize("word", ["\u200b", "*"])
def test_a_token_that_the_user_flags_as_whitespace_is_whitespace(word):
    nlp = spacy.blank("en")
    nlp.vocab[word].is_space = True
    doc = nlp.add_pipe("hmm_tagger")(Doc(nlp.vocab, ["The", word, "cat"]))
    assert tags(doc) == ["DT", "_SP", "NN"]


def test_known_boundaries_are_used_even_on_whitespace(nlp, tagger):
    first, second = ["I", "want", "to"], ["Books", "are", "good"]
    starts = [True, False, False, True, False, False, False]
    joined = Doc(nlp.vocab, words=[*first, "\n", *second], sent_starts=starts)
    apart = [Doc(nlp.vocab, words=words, sent_starts=starts[:3]) for words in (first, second)]
    assert np.delete(tagger.marginals(joined), 3, 0) == pytest.approx(
        np.vstack([tagger.marginals(doc) for doc in apart])
    )


@given(st.lists(st.text(st.characters(exclude_categories=["Cs"]), min_size=1), max_size=6))
def test_any_words_get_tags_that_agree_with_the_queries(nlp, tagger, words):
    doc = tagger(Doc(nlp.vocab, words=words))
    marginals = tagger.marginals(doc)
    assert marginals.shape == (len(words), len(tagger.labels))
    assert marginals.sum(axis=1) == pytest.approx(1)
    assert [token._.tag_confidence for token in doc] == pytest.approx(
        [marginals[token.i, tagger.labels.index(token.tag_)] for token in doc]
    )
    assert tagger.nbest(doc, 2)[0][0] == tags(doc)
    assert tagger.log_likelihood(doc) <= 0


def test_nbest_reaches_past_the_beam(nlp, tagger):
    found = tagger.nbest(nlp("Glorp"), 1000)
    assert sorted(shown[0] for shown, _ in found) == sorted(set(tagger.labels) - {"_SP"})
    assert [score for _, score in found] == sorted((score for _, score in found), reverse=True)


def test_gibberish_and_word_salad_are_less_likely_than_text(nlp, tagger):
    real = tagger.log_likelihood(nlp("The government announced a new policy."))
    assert real > tagger.log_likelihood(nlp("Policy a the new announced government."))
    assert real > tagger.log_likelihood(nlp("Xq zzkv wrtp jj qlx vvb."))


def test_batches_threads_and_processes_change_nothing(nlp, tagger):
    texts = TEXTS * 150
    expected = annotations(map(nlp, texts))
    assert annotations(nlp.pipe(texts, batch_size=7)) == expected
    assert annotations(nlp.pipe(texts, n_process=2, batch_size=100)) == expected
    copy = pickle.loads(pickle.dumps(tagger))  # what n_process does where it spawns
    copy.n_threads = 3
    assert annotations(copy.pipe(map(nlp.make_doc, texts), batch_size=1000)) == expected
    with ThreadPoolExecutor(8) as pool:
        assert annotations(pool.map(tagger, list(map(nlp.make_doc, texts)))) == expected


def test_confidence_is_opt_in_and_survives_a_docbin(nlp):
    doc = nlp(TEXTS[2])
    stored = DocBin(store_user_data=True, docs=[doc]).to_bytes()
    assert annotations(DocBin().from_bytes(stored).get_docs(Vocab())) == annotations([doc])
    assert trained()[0]("The cat").user_data == {}


def test_tags_stay_readable_after_a_memory_zone_and_in_another_vocab():
    nlp = spacy.blank("xx")
    tagger = nlp.add_pipe("hmm_tagger")
    with nlp.memory_zone():
        nlp.make_doc("Odd")
        tagger.from_bytes(trained(["x/Odd y/root z/ID"])[1].to_bytes())
        assert tags(nlp("x y z")) == ["Odd", "root", "ID"]
    assert tags(nlp("x y z")) == ["Odd", "root", "ID"]
    assert tags(tagger(Doc(Vocab(), words=["x", " ", "y"]))) == ["Odd", "_SP", "root"]


def test_pos_is_left_alone_where_the_corpus_had_none():
    nlp, tagger = trained(["x/A y/B"])
    doc = tagger(Doc(nlp.vocab, words=["x", " ", "y"], tags=["Z"] * 3, pos=["NOUN", "", ""]))
    assert [(t.tag_, t.pos_) for t in doc] == [("A", "NOUN"), ("_SP", "SPACE"), ("B", "")]


@pytest.mark.parametrize("morph", [True, False])
def test_morph_is_opt_in(morph):
    nlp = spacy.blank("xx")
    tagger = nlp.add_pipe("hmm_tagger", config={"morph": morph})
    gold = Doc(nlp.vocab, words=["dogs", "!"], tags=["N", "."], morphs=["Number=Plur", "_"])
    tagger.initialize(examples([gold]), nlp=nlp)
    doc = tagger(bare(gold))
    assert [str(token.morph) for token in doc] == ["Number=Plur" if morph else "", ""]
    assert nlp.evaluate(examples([gold])()).get("morph_acc") == (1.0 if morph else None)


def test_it_feeds_an_attribute_ruler_and_a_lemmatizer_in_place_of_the_tagger():
    nlp = spacy.blank("en")
    nlp.add_pipe("tagger")
    nlp.add_pipe("attribute_ruler").add([[{"TAG": "NNS"}]], {"MORPH": "Number=Plur"})
    lookups = spacy.lookups.Lookups()
    lookups.add_table("lemma_rules", {"noun": [["s", ""]]})
    nlp.add_pipe("lemmatizer", config={"mode": "rule"}).initialize(lookups=lookups)
    nlp.replace_pipe("tagger", "hmm_tagger")
    token = nlp("The cats sleep.")[1]
    assert (token.lemma_, str(token.morph)) == ("cat", "Number=Plur")


def test_the_score_skips_words_with_no_gold_tag():
    nlp, _ = trained(["x/A/NOUN y/B/VERB"])
    gold = tagged(nlp.vocab, "x/A/NOUN y/A/VERB x/_ y/- x")
    scores = nlp.evaluate(examples([gold])())
    assert (scores["tag_acc"], scores["pos_acc"]) == (0.5, 1.0)


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("order", 3),
        ("order", "two"),
        ("beam", 0),
        ("beam", -1.0),
        ("beam", float("nan")),
        ("beam", "wide"),
        ("max_states", 0),
        ("max_states", 0.5),
        ("n_threads", 0),
        ("screen", "maybe"),
        ("overwrite", "maybe"),
        ("smoothing", "kneser"),
        ("smoothing", {"name": "add_k", "alpha": 1}),
        ("smoothing", {"name": "add_k", "k": -1}),
    ],
)
def test_a_wrong_setting_is_named(setting, value):
    with pytest.raises(ValueError, match=setting):
        trained(**{setting: value})


def test_nbest_ends_where_a_narrow_beam_lost_countless_better_sequences():
    nlp = spacy.blank("en")
    tagger = nlp.add_pipe("hmm_tagger", config={"max_states": 1})
    doc = nlp("That man is what I like. Her run that day was fast. " * 100)
    found = tagger.nbest(doc, 5)
    assert found[0][0] == tags(doc) and len({tuple(shown) for shown, _ in found}) == 5
    assert [score for _, score in found] == sorted((score for _, score in found), reverse=True)
    tagger.max_states = None
    assert tags(tagger(doc)) != found[0][0]
