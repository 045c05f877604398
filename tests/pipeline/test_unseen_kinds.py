"""Punctuation and digits, for a tagger whose corpus never showed them."""

import pytest
import spacy
from spacy.tokens import Doc
from tagging import SAMPLE

import spacy_hmm

SENTENCES = [
    "the/DT/DET dog/NN/NOUN runs/VB/VERB",
    "a/DT/DET cat/NN/NOUN sees/VB/VERB the/DT/DET bird/NN/NOUN",
    "birds/NN/NOUN sing/VB/VERB",
]
PUNCTUATED = [f"{each} ./STOP/PUNCT" for each in SENTENCES] + [
    "two/CD/NUM dogs/NN/NOUN ,/COMMA/PUNCT three/CD/NUM cats/NN/NOUN -/DASH/PUNCT run/VB/VERB"
]
both_taggers = pytest.mark.parametrize("factory", ["hmm_tagger", "crf_tagger"])


def annotated(nlp, sentence, layers="both"):
    words, xpos, upos = map(list, zip(*(word.split("/") for word in sentence.split()), strict=True))
    tags = upos if layers == "upos" else xpos
    return Doc(nlp.vocab, words, tags=tags, pos=None if layers == "xpos" else upos)


def trained(factory, sentences, layers="both"):
    nlp = spacy.blank("en")
    nlp.add_pipe(factory, "tagger").train((annotated(nlp, s, layers) for s in sentences), nlp)
    return nlp


def labels(nlp, text):
    return [(token.tag_, token.pos_) for token in nlp(Doc(nlp.vocab, text.split()))]


@both_taggers
def test_a_corpus_with_no_marks_or_numbers_gains_their_states(factory):
    nlp = trained(factory, SENTENCES * 3, "upos")
    restored = spacy.blank("en")
    restored.add_pipe(factory, "tagger").from_bytes(nlp.get_pipe("tagger").to_bytes())
    for each in nlp, restored:
        found = [tag for tag, pos in labels(each, "« 1,500 birds ; the wug runs ?!") if tag == pos]
        assert found == ["PUNCT", "NUM", "NOUN", "PUNCT", "DET", "NOUN", "VERB", "PUNCT"]
        assert labels(each, "a cat sees the wug")[-1] == ("NOUN", "NOUN")


@both_taggers
@pytest.mark.parametrize("layers", ["both", "xpos"])
def test_an_unseen_mark_or_number_takes_the_tag_of_its_like(factory, layers):
    nlp = trained(factory, PUNCTUATED * 3, layers)
    tags = [tag for tag, _ in labels(nlp, "42 dogs ، ٣ cats — run ؟")]
    assert tags == ["CD", "NN", "COMMA", "CD", "NN", "DASH", "VB", "STOP"]


@both_taggers
def test_a_tiny_corpus_with_its_own_tags_gets_no_new_one(factory):
    nlp = trained(factory, SENTENCES * 3)
    assert nlp.get_pipe("tagger").labels == ("DT", "NN", "VB", "_SP")
    assert [pos for _, pos in labels(nlp, "7 birds sing !")] == ["NUM", "NOUN", "VERB", "PUNCT"]


def test_learning_real_marks_replaces_the_made_up_ones():
    nlp = trained("hmm_tagger", SENTENCES * 120)
    tagger = nlp.get_pipe("tagger")
    assert labels(nlp, "birds sing !")[-1] == ("PUNCT", "PUNCT")
    tagger.learn([annotated(nlp, each) for each in PUNCTUATED])
    assert labels(nlp, "birds sing !")[-1] == ("STOP", "PUNCT")
    at_once = trained("hmm_tagger", SENTENCES * 120 + PUNCTUATED)
    assert tagger.labels == at_once.get_pipe("tagger").labels


@pytest.mark.parametrize(
    "corpus", [[*SENTENCES * 3, "0/SY/SYM"], " ".join(SENTENCES * 3).split()], ids=["zero", "words"]
)
def test_digits_are_numbers_despite_a_stray_symbol_or_a_corpus_of_single_words(corpus):
    assert labels(trained("hmm_tagger", corpus, "upos"), "42")[0][1] == "NUM"


def test_a_corpus_that_tags_digits_as_symbols_is_followed():
    dated = [f"birds/NN/NOUN sing/VB/VERB {year}/SY/SYM" for year in range(1990, 1996)]
    assert labels(trained("hmm_tagger", PUNCTUATED + dated), "birds sing 2014")[-1][1] == "SYM"


def test_unseen_marks_are_cut_off_in_raw_text_and_fractions_are_numbers():
    doc = spacy_hmm.train(SAMPLE, lang="xx")("She saw ‹a dog.› He ate ⟨fish⟩. Who ate ½‽ We ran.")
    assert [token.text for token in doc if token.pos_ == "PUNCT"] == list("‹.›⟨⟩.‽.")
    assert [sentence[0].text for sentence in doc.sents] == ["She", "He", "Who", "We"]
    assert doc[-5].pos_ == "NUM"


def test_a_segmenter_never_joins_a_question_mark_to_a_word():
    nlp = spacy.blank(
        "xx", config={"nlp": {"tokenizer": {"@tokenizers": "spacy_hmm.Segmenter.v1"}}}
    )
    nlp.tokenizer.train([["あいう", "え・お", "か!き"], ["うえお", "あ・か"]] * 5)
    assert [token.text for token in nlp("あ？いえ！お") if token.is_punct] == ["？", "！"]


def test_an_unseen_clitic_has_the_lemma_of_its_word():
    nlp = spacy.blank("xx")
    words, pos = ["elle", "5", "-ils"], ["PRON", "NUM", "PRON"]
    gold = Doc(nlp.vocab, words, pos=pos, lemmas=["lui", "5", "eux"])
    nlp.add_pipe("hmm_lemmatizer").train(iter([gold]), nlp)
    doc = nlp(Doc(nlp.vocab, ["-t-elle", "-5"], pos=["PRON", "NUM"]))
    assert [token.lemma_ for token in doc] == ["lui", "-5"]
