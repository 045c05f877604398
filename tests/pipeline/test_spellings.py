"""Components that learnt one spelling of a language, on text in another."""

from unicodedata import normalize

import numpy as np
import pytest
import spacy
from spacy.tokens import Doc
from tagging import SAMPLE

import spacy_hmm

SERBIAN = [
    "Njegoš/PROPN/Njegoš čita/VERB/čitati knjigu/NOUN/knjiga",
    "ljudi/NOUN/čovek pišu/VERB/pisati",
]
TURKISH = ["kızlar/NOUN/kız için/ADP/için ışık/NOUN/ışık mı/AUX/mi", "iyi/ADJ/iyi evler/NOUN/ev"]


def pipeline(lang, sentences, *factories):
    nlp = spacy.blank(lang)
    docs = []
    for sentence in sentences * 3:
        words, pos, lemmas = map(list, zip(*(w.split("/") for w in sentence.split()), strict=True))
        ents = ["B-PER" if each == "PROPN" else "O" for each in pos]
        docs.append(Doc(nlp.vocab, words, tags=pos, pos=pos, lemmas=lemmas, ents=ents))
    for factory in factories or ("hmm_tagger", "hmm_lemmatizer"):
        nlp.add_pipe(factory).train(iter(docs), nlp)
    return nlp


def read(nlp, text):
    doc = nlp(Doc(nlp.vocab, text.split()))
    assert doc.text.strip() == text
    return " ".join(f"{token.pos_}/{token.lemma_}" for token in doc)


@pytest.mark.parametrize("tagger", ["hmm_tagger", "crf_tagger"])
def test_serbian_lemmas_stay_in_the_script_of_the_text(tagger, tmp_path):
    pipeline("sr", SERBIAN, tagger, "hmm_lemmatizer").to_disk(tmp_path)
    nlp = spacy.load(tmp_path)
    assert read(nlp, "књигу пишу људи") == "NOUN/књига VERB/писати NOUN/човек"
    assert read(nlp, "Његош čita школу") == "PROPN/Његош VERB/čitati NOUN/школа"
    assert read(nlp, normalize("NFD", "pišu")) == "VERB/pisati"
    assert nlp.get_pipe(tagger).knows("људи")


def test_a_corpus_in_cyrillic_serves_for_latin_too():
    nlp = pipeline("sr", ["људи/NOUN/човек пишу/VERB/писати"])
    assert read(nlp, "pišu ljudi пишу") == "VERB/pisati NOUN/čovek VERB/писати"


def test_turkish_capitals_have_their_own_small_letters():
    nlp = pipeline("tr", TURKISH)
    assert read(nlp, "İYİ IŞIK İÇİN") == "ADJ/iyi NOUN/ışık ADP/için"
    assert read(nlp, "KIZLAR MI") == read(nlp, "kızlar mı") == "NOUN/kız AUX/mi"
    assert read(nlp, "iyi sınırlar") == "ADJ/iyi NOUN/sınır"


@pytest.mark.parametrize(("lemma", "guessed"), [("ёлка", "щётка"), ("елка", "щетка")])
def test_lemmas_follow_the_corpus_in_letters_that_are_optional(lemma, guessed):
    nlp = pipeline("ru", [f"ёлки/NOUN/{lemma} руки/NOUN/рука"])
    assert read(nlp, "елки ёлки ру\u0301ки щётки") == (
        f"NOUN/{lemma} NOUN/{lemma} NOUN/рука NOUN/{guessed}"
    )


def test_words_that_a_corpus_tells_apart_stay_apart():
    nlp = pipeline("ru", ["всё/PRON/всё", "все/DET/весь", "ещё/ADV/ещё"])
    assert [read(nlp, word) for word in ("всё", "все", "еще")] == [
        "PRON/всё",
        "DET/весь",
        "ADV/ещё",
    ]


def test_a_vowelled_corpus_keeps_its_vowels():
    tagger = pipeline("he", ["סֵפֶר/NOUN/סֵפֶר"] * 20, "hmm_tagger").get_pipe("hmm_tagger")
    assert tagger.knows("סֵפֶר")
    assert not tagger.knows("ספר")


@pytest.mark.parametrize("factory", ["hmm_ner", "crf_ner"])
def test_recognisers_read_both_scripts(factory):
    nlp = pipeline("sr", SERBIAN * 3, factory)
    assert [span.text for span in nlp("Његош чита књигу").ents] == ["Његош"]
    assert not nlp("људи пишу").ents


def test_rules_and_names_hold_in_any_spelling():
    nlp = pipeline("sr", SERBIAN, "hmm_tagger", "hmm_lemmatizer", "crf_ner")
    nlp.get_pipe("hmm_tagger").add_word("књигу", ["VERB"])
    nlp.get_pipe("hmm_lemmatizer").add_word("ljudi", "ljudstvo")
    nlp.get_pipe("crf_ner").add_names(["Нови Сад"], "LOC")
    assert read(nlp, "људи knjigu").startswith("NOUN/људство VERB/")
    assert [(span.text, span.label_) for span in nlp("pišu Novi Sad").ents] == [("Novi Sad", "LOC")]


def test_a_network_reads_both_scripts():
    saved = pipeline("sr", SERBIAN, "neural_tagger").get_pipe("neural_tagger").to_bytes()
    nlp = spacy.blank("sr")
    encoder = nlp.add_pipe("neural_tagger").from_bytes(saved).model.layers[0]
    latin, cyrillic, other = (nlp.make_doc(text) for text in ("ljudi", "људи", "LJUDI"))
    encoder.begin_update([latin])[1]([np.ones((1, encoder.get_dim("nO")), "f4")])  # it meets a word
    vectors = [encoder.predict([doc])[0] for doc in (latin, cyrillic, other)]
    assert (vectors[0] == vectors[1]).all() and (vectors[0] != vectors[2]).any()


def test_a_fitted_tokenizer_cuts_cyrillic_as_it_learnt_to_cut_latin():
    vocab = spacy.blank("sr").vocab
    words, pos = ["npr.", "Mitić", "."], ["ADV", "PROPN", "PUNCT"]
    doc = Doc(vocab, words, [True, False, False], tags=pos, pos=pos)
    nlp = spacy_hmm.train([doc] * 3, lang="sr")
    assert [token.text for token in nlp("нпр. Петровић.")] == ["нпр.", "Петровић", "."]


@pytest.mark.parametrize("has_usual_spelling", [False, True])
def test_a_special_case_that_is_respelt_holds_beside_punctuation(has_usual_spelling):
    tokenizer, word = spacy_hmm.load("en").tokenizer, normalize("NFD", "cafébar")
    if has_usual_spelling:
        tokenizer.add_special_case("cafébar", [{"ORTH": "cafébar"}])
    tokenizer.add_special_case(word, [{"ORTH": word[:-3]}, {"ORTH": "bar"}])
    assert [token.text for token in tokenizer(f"({word})")] == ["(", word[:-3], "bar", ")"]


def test_a_tokenizer_explains_the_cuts_of_a_respelt_word():
    tokenizer, word = spacy_hmm.load("en").tokenizer, normalize("NFD", "café")
    assert tokenizer.explain(f"{word}.") == [("TOKEN", word), ("SUFFIX", ".")]
    tokenizer.add_special_case("cafébar", [{"ORTH": "café"}, {"ORTH": "bar"}])
    assert tokenizer.explain(f"{word}bar") == [("SPECIAL-1", word), ("SPECIAL-2", "bar")]


def test_retraining_leaves_a_tokenizers_spelling_off(tmp_path):
    nlp = spacy_hmm.train(SAMPLE)
    assert nlp.tokenizer.spelling is not None
    nlp.tokenizer.spelling = None
    nlp.to_disk(tmp_path)
    keep = spacy_hmm.read_user_work(tmp_path)
    assert spacy_hmm.train(SAMPLE, keep=keep).tokenizer.spelling is None
