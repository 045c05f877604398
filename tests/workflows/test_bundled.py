"""`spacy_hmm.load`."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import spacy
from spacy.tokens import Doc

import spacy_hmm
from spacy_hmm.cli import app
from spacy_hmm.formats import Corpus
from spacy_hmm.workflows.evaluate.scoring import score

SAVED = Path(__file__).parents[1] / "saved"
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


def test_an_abbreviation_ends_no_sentence(nlp):
    assert len(list(nlp("We met Capt. Smith and Sgt. Kim, as Vol. Two says.").sents)) == 1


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
    own = [text for text in added if text.lower() not in nlp.Defaults.tokenizer_exceptions]
    assert own and [text for text in own if len(text) > 6 or re.search(r"[\d@/]", text)] == []


@pytest.mark.parametrize("code", ["tlh", "en_core_web_sm", "../en"])
def test_an_unknown_code_is_refused(code):
    with pytest.raises(ValueError, match=f"no pipeline for the language {code!r}.* af, ar, "):
        spacy_hmm.load(code)


def test_a_cached_pipeline_of_an_earlier_release_opens(home):
    with pytest.raises(FileNotFoundError, match="`spacy-hmm download de`"):
        spacy_hmm.load("de")
    shutil.copytree(SAVED / "pipelines-0.2.0" / "hmm", home / "pipelines" / "de")
    assert spacy_hmm.load("de")("The dog")[0].tag_ == "DT"


def test_chinese_in_either_script(tmp_path):
    spacy_hmm.load("zh").to_disk(tmp_path)
    nlp = spacy.load(tmp_path)
    for words in ("我们 学习 历史 。 他 喜欢 音乐 。", "我們 學習 歷史 。 他 喜歡 音樂 。"):
        doc = nlp(words.replace(" ", ""))
        assert [token.text for token in doc] == words.split()
        assert " ".join(token.tag_ for token in doc) == "PRP VV NN . PRP VV NN ."
        assert [len(sentence) for sentence in doc.sents] == [4, 4]


def test_everyday_chinese_has_entities_and_lemmas_in_either_script(tmp_path):
    spacy_hmm.load("zh", entities=True).to_disk(tmp_path)
    nlp = spacy.load(tmp_path)
    for words in ("赵 国庆 在 济南 买 了 雨伞 ， 谢谢 ！", "趙 國慶 在 濟南 買 了 雨傘 ， 謝謝 ！"):
        doc = nlp(words.replace(" ", ""))
        assert [token.text for token in doc] == [token.lemma_ for token in doc] == words.split()
        assert [(ent.start, ent.end, ent.label_) for ent in doc.ents] == [
            (0, 2, "PER"),
            (3, 4, "LOC"),
        ]
        assert doc[-2].pos_ == "VERB"
    assert all(token.lemma_ == token.text for token in nlp("The Dogs和WALKED，ＡＢＣ  don’t他們"))


def test_a_bare_tagger_in_chinese_uses_the_bundled_model():
    nlp = spacy.blank("zh")
    assert "DEC" in nlp.add_pipe("hmm_tagger").labels
    assert [t.pos_ for t in nlp(Doc(nlp.vocab, ["他", "喜欢", "音乐"]))] == ["PRON", "VERB", "NOUN"]


@pytest.mark.parametrize(
    ("name", "words", "tags"), [("zh_gsdsimp", 0.95, 0.885), ("zh_gsd", 0.94, 0.875)]
)
def test_accuracy_in_chinese(corpora, name, words, tags):
    gold = list(Corpus(corpora / f"{name}-ud-test.conllu"))
    scores = score(spacy_hmm.load("zh"), gold)["ud"]
    assert scores["Words"]["f"] >= words and scores["XPOS"]["f"] >= tags


def test_importing_the_package_does_not_import_spacy():
    code = "import sys, spacy_hmm; sys.exit('spacy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_entities_are_added_on_request(tmp_path, capsys):
    (path := tmp_path / "text.txt").write_text("She flew to Chicago.")
    app(["tag", str(path), "--entities"], standalone_mode=False)
    assert " Chicago/NNP/B-GPE " in capsys.readouterr().out
    assert spacy_hmm.load("en", entities=True).pipe_names[-1] == "crf_ner"
