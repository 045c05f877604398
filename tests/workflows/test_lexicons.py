"""Training with a lexicon, through every interface."""

import logging
import pickle
import random
from pathlib import Path

import numpy as np
import pytest
import spacy
from spacy.cli.train import train as spacy_train
from spacy.tokens import Doc
from spacy.vocab import Vocab

import spacy_hmm
from spacy_hmm.hmm.guess.lexicon_features import LexiconFeatures
from spacy_hmm.lexicon import Lexicon
from spacy_hmm.pipeline import lexicons
from spacy_hmm.workflows.train import lexicon_choice

ROOT = Path(__file__).parents[2]
CORPUS = ROOT / "corpus" / "train.conllu"
TERMS = "# license = CC0\nzorbly\tzorb\tNOUN\tNumber=Plur\n"


def write(folder, text, name="terms.tsv"):
    (folder / name).write_text(text, "utf-8")
    return folder / name


def zorbly(nlp):
    token = nlp("She saw zorbly .")[2]
    return token.pos_, token.lemma_


def made_up_language(n_words):
    """One-word sentences whose class shows only in the lemma, and a lexicon that has them all."""
    choose, vocab, docs, entries = random.Random(0), Vocab(), [], []
    for _ in range(n_words):
        stem = "".join(choose.choices("bcdfghklmnprstvz", k=6))
        pos, ending = choose.choice([("NOUN", "o"), ("VERB", "ar")])
        docs.append(Doc(vocab, [stem + "e"], tags=[pos], pos=[pos], lemmas=[stem + ending]))
        entries.append((stem + "e", stem + ending, "", ""))
    return docs, entries


@pytest.mark.parametrize("component", ["hmm_tagger", "crf_tagger"])
def test_a_list_without_tags_is_mapped_to_the_states_by_learning(component):
    docs, entries = made_up_language(300)
    options = {"lang": "xx", "component": component}
    scores = spacy_hmm.train(docs[:200], docs[200:], **options).meta["performance"]
    assert scores["pos_acc"] < 0.7 and scores["lemma_acc"] < 0.7
    nlp = spacy_hmm.train(docs[:200], docs[200:], lexicon=Lexicon.compile(entries), **options)
    assert nlp.meta["performance"]["pos_acc"] == nlp.meta["performance"]["lemma_acc"] == 1


@pytest.mark.parametrize("component", ["hmm_tagger", "crf_tagger"])
def test_terms_that_the_corpus_lacks_are_believed_and_saved(tmp_path, component):
    assert zorbly(spacy_hmm.train(CORPUS, component=component))[0] != "NOUN"
    nlp = spacy_hmm.train(CORPUS, component=component, lexicon=write(tmp_path, TERMS))
    spacy_hmm.save(nlp, tmp_path / "saved")
    opened = spacy.load(tmp_path / "saved")
    assert zorbly(nlp) == zorbly(opened) == ("NOUN", "zorb")
    assert zorbly(pickle.loads(pickle.dumps(opened))) == ("NOUN", "zorb")
    assert opened.get_pipe(component).lexicon is opened.get_pipe("hmm_lemmatizer").lexicon
    [source] = opened.meta["sources"]
    assert (source["name"], source["license"]) == ("terms.tsv", "CC0")

    spacy_hmm.learn(opened, [Doc(Vocab(), ["Blick"], tags=["UH"], pos=["INTJ"])], corpus=CORPUS)
    assert zorbly(opened) == ("NOUN", "zorb")


def test_a_state_out_of_range_is_refused_before_compiled_code_reads_it():
    letters, starts, usual_states = np.array([97], "u4"), np.array([0, 1]), np.array([1])
    with pytest.raises(ValueError, match="damaged"):
        LexiconFeatures(Lexicon.compile([]), letters, starts, usual_states, [("NN", "NOUN")])


def test_a_lexicon_that_the_corpus_belies_is_not_believed():
    docs, entries = made_up_language(300)
    opposite = {"o": "VERB", "r": "NOUN"}
    wrong = Lexicon.compile((form, form, opposite[lemma[-1]], "") for form, lemma, *_ in entries)
    nlp = spacy_hmm.train(docs[:200], docs[200:], "xx", lexicon=wrong, without="lemmas")
    assert nlp.meta["performance"]["pos_acc"] == 1


def test_retraining_keeps_replaces_or_drops_it(tmp_path):
    work = spacy_hmm.read_user_work(spacy_hmm.train(CORPUS, lexicon=write(tmp_path, TERMS)))
    other = write(tmp_path, "zorbly\tzorbler\tVERB\n", "other.tsv")
    kept = spacy_hmm.train(CORPUS, keep=work)
    assert zorbly(kept) == ("NOUN", "zorb") and len(kept.meta["sources"]) == 1
    replaced = spacy_hmm.train(CORPUS, keep=work, lexicon=other)
    assert [source["name"] for source in replaced.meta["sources"]] == ["other.tsv"]
    dropped = spacy_hmm.train(CORPUS, keep=work, without="lexicon")
    assert zorbly(dropped)[1] != "zorb" and dropped.meta["sources"] == []


def test_spacy_train_takes_one(tmp_path):
    paths = {"train": CORPUS, "dev": CORPUS, "lexicon": write(tmp_path, TERMS)}
    overrides = {f"paths.{name}": str(path) for name, path in paths.items()}
    spacy_train(ROOT / "configs" / "hmm_lemmatizer.cfg", tmp_path, overrides=overrides)
    nlp = spacy.load(tmp_path / "model-best")
    assert zorbly(nlp) == ("NOUN", "zorb") and nlp.meta["sources"][0]["license"] == "CC0"


@pytest.mark.parametrize("helps", [True, False])
def test_auto_takes_a_list_only_where_it_helps(monkeypatch, helps):
    docs, entries = made_up_language(300)
    lexicon = Lexicon.compile(entries if helps else [("other", "other", "", "")])
    monkeypatch.setattr(lexicon_choice, "open_lexicon", lambda *_: lexicon)
    nlp = spacy_hmm.train(docs, lang="ms", lexicon="auto")
    # Once the tags are right, so are the lemmas, with the list or without.
    assert [each.lexicon is lexicon for _, each in nlp.pipeline] == [helps, False]


def test_simplemma():
    lexicon = lexicons.open_lexicon("simplemma", "ms", [])
    assert len(lexicon) > 10_000 and "ODbL" in lexicon.source.license
    assert lexicons.simplemma_has("sr") and not lexicons.simplemma_has("ta")
    with pytest.raises(ValueError, match=r"no list for 'xx'.+Name the language"):
        lexicons.open_lexicon("simplemma", "xx", [])


def test_words_are_listed_in_the_spelling_of_the_language(tmp_path):
    lexicon = lexicons.open_lexicon(write(tmp_path, "куће\tкућа\n"), "sr", [("grad", "grad")])
    assert lexicon.analyses("kuće") == [("kuća", "", "")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("TV\tTV\nдома\tдом\nкошки\tкошка\n", 'line 2: .* another language.*"дома".*Cyrillic'),
        ("\n# lang = de\nHäuser\tHaus\n", "line 2: .* language 'de', not 'en'"),
        ("be\tis\nbe\twas\nhave\thas\n", "line 1: .* the other way round"),
    ],
)
def test_a_lexicon_that_does_not_fit_the_corpus_is_refused(tmp_path, text, message):
    corpus = [("is", "be"), ("was", "be"), ("has", "have")]
    with pytest.raises(ValueError, match=message):
        lexicons.open_lexicon(write(tmp_path, text), "en", corpus)


def test_a_lexicon_that_shares_no_words_is_doubted_unless_it_names_its_language(tmp_path, caplog):
    _, entries = made_up_language(60)
    corpus = [entry[:2] for entry in entries[:30]]
    text = "".join(f"{form}\t{lemma}\n" for form, lemma, *_ in entries[30:])
    with caplog.at_level(logging.WARNING, "spacy_hmm"):
        lexicons.open_lexicon(write(tmp_path, f"# lang = en\n{text}"), "en", corpus)
        assert not caplog.text
        lexicons.open_lexicon(write(tmp_path, text), "en", corpus)
    assert "line 1: the lexicon may be in another language" in caplog.text


def test_options_that_do_not_go_together():
    with pytest.raises(ValueError, match="not crf_ner"):
        spacy_hmm.train(CORPUS, component="crf_ner", lexicon="simplemma")
    with pytest.raises(ValueError, match="not both"):
        spacy_hmm.train(CORPUS, lexicon="simplemma", without="lexicon")
