from collections import Counter
from dataclasses import replace
from unicodedata import normalize

import pytest
import spacy
from tokenizing import differences, our_tokenizer, random_texts

from spacy_hmm.formats import Corpus, Sentence
from spacy_hmm.workflows.evaluate.scoring import score
from spacy_hmm.workflows.train.tokenizer_choice import choose_language, new_pipeline
from spacy_hmm.workflows.train.tokenizer_fitting import fit_tokenizer
from spacy_hmm.workflows.written_text import as_written

WHOLE = [
    "I don't like Tom's well-known song .",
    "We don't sing .",
    "It's a well-known song .",
    "Tom's dog can't sing .",
]


def corpus(*lines, file="memory"):
    """A line with "|" has its text, and "|" parts the words that are written together."""
    sentences = []
    for line in lines:
        words = [word.replace("~", " ") for word in line.replace("|", " ").split()]
        sentences.append(Sentence(words, {}, file, [1] * len(words)))
        assert "|" not in line or sentences[-1].set_text(line.replace("|", "").replace("~", " "))
    return sentences


def fitted(lang, *lines):
    """A function that cuts a text as a saved, fitted tokenizer does, with "|" between tokens."""
    tokenizer = our_tokenizer(lang)
    fit_tokenizer(tokenizer, corpus(*lines))
    tokenizer = our_tokenizer("xx").from_bytes(tokenizer.to_bytes())
    return lambda text: "|".join(token.text for token in tokenizer(text))


@pytest.mark.parametrize("lang", ["en", "xx"])
@pytest.mark.parametrize("word", ["don't", "Don’t", "well-known", "Well-known", "Tom's", "it's"])
def test_a_whole_word_stays_whole_beside_any_punctuation(lang, word):
    cut = fitted(lang, *WHOLE)
    for text in ("{}", "{}.", '("{}"),', "(({}", "{}!?", "“{}”", "so—{}—so", "{}...", "'{}'"):
        assert word in cut(text.format(word)).split("|"), text


def test_contradicted_special_cases_go():
    tokenizer = our_tokenizer("en")
    fit_tokenizer(tokenizer, corpus("Er ist im Haus", "le livre dont il parle|."))
    assert not {"im", "Im", "dont", "Dont"} & tokenizer.rules.keys()
    assert "don't" in tokenizer.rules
    assert "|".join(token.text for token in tokenizer("Im (im) dont,")) == "Im|(|im|)|dont|,"


def test_rules_reach_words_that_the_corpus_lacks():
    assert fitted("en", *WHOLE)("Mary's dog won't.") == "Mary's|dog|won't|."
    cut = fitted("en", *(f"{word}-x {n}|/|2|." for n, word in enumerate("abcd")))
    assert cut("well-known 7/9,") == "well-known|7|/|9|,"
    for joint in "| ":
        cut = fitted("xx", *(f"il-{joint}{word} ." for word in ("ktieb", "baħar", "kelb", "mara")))
        assert cut("Il-qattus.") == "Il-|qattus|."


def test_marks_that_stay_together_still_leave_the_word():
    cut = fitted("en", "good|!! bad|!! fine|!!! so|!!")
    assert cut("1999!! don't!!!") == "1999|!!|do|n't|!!!"


def test_a_corpus_without_text_keeps_the_cuts_that_it_agrees_with():
    lines = ["Tom 's dog does n't bite Mr. X , well - fed ."] * 2
    cut = fitted("en", *lines, "doesn't Abc. Def. Ghi. cannot , can not , can not")
    assert cut("Ann's cat doesn't. It cannot.") == "Ann|'s|cat|does|n't|.|It|cannot|."


@pytest.mark.parametrize("taught", "'’")
@pytest.mark.parametrize("typed", "'’‘")
def test_apostrophes_fare_alike(taught, typed):
    cut = fitted("af", f"Dit is {taught}n hond|.")
    assert cut(f'{typed}n Kat ("{typed}n hond")') == f'{typed}n|Kat|(|"|{typed}n|hond|"|)'


def test_an_abbreviation_says_nothing_of_a_sentences_last_word():
    assert fitted("xx", "see No. 5|.")("No. 7, no.") == "No.|7|,|no|."


def test_a_word_with_a_space_stays_whole_unless_its_parts_are_words_too():
    cut = fitted("xx", "10~000 men in New~York", "the New York men")
    assert cut("(10 000) New York") == "(|10 000|)|New|York"


def test_fitting_adds_no_strings_and_suits_spacys_tokenizer_too():
    ours, theirs = our_tokenizer("en"), spacy.blank("en").tokenizer
    sentences = corpus(*WHOLE, *(f"il-|{word}|!!" for word in ("ktieb", "kelb", "mara")))
    assert fit_tokenizer(ours, sentences) == fit_tokenizer(theirs, sentences)
    assert "ktieb" not in ours.vocab.strings
    assert differences(ours, theirs, random_texts(theirs.rules, 200)) == []


@pytest.mark.parametrize(
    ("treebank", "lang", "least_f", "most_exceptions"),
    [("cs_cltt", "cs", 0.986, 200), ("mt_mudt", "xx", 0.996, 60)],
)
def test_on_treebanks(corpora, treebank, lang, least_f, most_exceptions):
    train, test = (list(Corpus(corpora / f"{treebank}-ud-{p}.conllu")) for p in ("train", "test"))
    nlp = new_pipeline(lang, train, [])
    assert score(nlp, test)["token_f"] > least_f
    assert len(nlp.tokenizer.rules.keys() - nlp.Defaults.tokenizer_exceptions) < most_exceptions

    without_text = [replace(as_written(sentence), spaces=None, text=None) for sentence in train]
    nlp = new_pipeline("en", without_text, [])
    words = Counter(word for sentence in without_text for word in sentence.words)
    joined = "\n".join("".join(sentence.words) for sentence in without_text)
    cut = [word for word in words if len(nlp(word)) > 1]
    assert [word for word in cut if joined.count(word) == words[word]] == []


@pytest.mark.parametrize(
    ("given", "files", "line", "lang"),
    [
        (None, ["de_gsd-ud-train.conllu"], "a", "de"),
        (None, ["UD/es_gsd-ud-train.conllu", "UD/es_ancora-ud-dev.conllu", "more.txt"], "a", "es"),
        (None, ["no_bokmaal-ud-train.conllu"], "a", "nb"),
        (None, ["no_nynorsk-ud-train.conllu"], "a", "nn"),
        (None, ["wo_wtb-ud-train.conllu"], "a", "xx"),
        (None, ["de_gsd-ud-train.conllu", "nl_alpino-ud-train.conllu"], "im Haus", "xx"),
        (None, ["my_corpus.conllu"], "Er ist im Haus|.", "xx"),
        (None, ["train.tsv"], "I do n't know .", "en"),
        (None, ["train.tsv"], "the dog barks", "en"),
        (None, ["train.tsv"], "der Hund bellt", "xx"),
        (None, ["train.tsv"], "我 喜欢 猫", "xx"),
        ("af", ["de_gsd-ud-train.conllu"], "a", "af"),
    ],
)
def test_the_choice_of_language(given, files, line, lang, caplog):
    caplog.set_level("INFO", "spacy_hmm")
    sentences = [sentence for file in files for sentence in corpus(line, file=file)]
    assert choose_language(given, sentences) == lang
    said = caplog.messages
    assert said == [] if given else said[-1].startswith(f"Language: '{lang}'")


def test_an_infixs_mistakes_leave_the_affixes_and_special_cases_alone():
    compounds = "Ugo-Lio , Zoé-Ava , Caen-Lyon , Brest-Lille , un chez-moi , celui-là|."
    cut = fitted("ro", compounds.replace("chez-moi", "alb-negru"))
    assert cut("Ana-Maria s-a dus") == "Ana-Maria|s-|a|dus"
    tokenizer = new_pipeline("fr", corpus(compounds), []).tokenizer
    text = "dit-elle est-ce a-t-on parle-t-il viens-tu sont-elles gris-bleu chez-moi"
    assert " ".join("|".join(t.text for t in tokenizer(word)) for word in text.split()) == (
        "dit|-elle est|-ce a|-t-on parle|-t-il viens|-tu sont|-elles gris-bleu chez-moi"
    )


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_accents_are_cut_alike_however_they_are_encoded(form):
    cut = fitted("xx", normalize(form, "voir l'|été en févr. ici|."))
    for typed in ("NFC", "NFD"):
        found = cut(normalize(typed, "(févr.) l'été, café. Éa-é 한국."))
        assert found == normalize(typed, "(|févr.|)|l'|été|,|café|.|Éa|-|é|한국|.")


def test_no_cut_parts_a_mark_from_its_letter():
    cut = fitted("xx", "க|ா ம|ா ப|ா த|ா|.")
    assert cut("окно\u0301. கா ரா 5m\u0331 ❤\ufe0fok") == "окно\u0301|.|கா|ரா|5|m\u0331|❤\ufe0f|ok"


def test_a_stop_leaves_any_serbian_letter():
    nlp = new_pipeline("sr", corpus("To je Ana|."), [])
    assert [token.text for token in nlp("Петровић.")] == ["Петровић", "."]
