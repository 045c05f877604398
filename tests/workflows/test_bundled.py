"""`spacy_hmm.load`."""

import re
import subprocess
import sys

import pytest
import spacy

import spacy_hmm

TEXT = "The mice weren't running. Mr. Smith sent two e-mails in 1990-1995!"


@pytest.fixture(scope="module")
def nlp():
    return spacy_hmm.load("en")


def test_it_does_the_whole_job(nlp):
    doc = nlp(TEXT)
    assert [" ".join(token.lemma_ for token in sentence) for sentence in doc.sents] == [
        "the mouse be not run .",
        "Mr. Smith send two e-mail in 1990 - 1995 !",
    ]
    assert (doc[1].tag_, doc[1].pos_, str(doc[1].morph)) == ("NNS", "NOUN", "Number=Plur")


def test_it_saves_and_loads(nlp, tmp_path):
    nlp.to_disk(tmp_path)
    loaded = spacy.load(tmp_path)
    assert loaded.config["nlp"]["tokenizer"] == {"@tokenizers": "spacy_hmm.Tokenizer.v1"}
    assert loaded(TEXT).to_json() == nlp(TEXT).to_json()


@pytest.mark.parametrize("text", ["", " \n\n", "word after " * 100_000], ids=len)
def test_any_text_works(nlp, text):
    doc = nlp(text)
    assert doc.text == text and doc.to_array("LEMMA").all()
    assert sum(map(len, doc.sents)) == len(doc)


def test_its_exceptions_hold_nothing_of_anyones_own(nlp):
    added = nlp.tokenizer.rules.keys() - nlp.Defaults.tokenizer_exceptions.keys()
    assert added and [text for text in added if len(text) > 6 or re.search(r"[\d@/]", text)] == []


@pytest.mark.parametrize("code", ["de", "en_core_web_sm", None])
def test_an_unknown_code_is_refused(code):
    with pytest.raises(ValueError, match=f"No pipeline is bundled for {code!r}"):
        spacy_hmm.load(code)


def test_importing_the_package_does_not_import_spacy():
    code = "import sys, spacy_hmm; sys.exit('spacy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
