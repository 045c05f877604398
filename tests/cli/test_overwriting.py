"""Training into a folder that holds a pipeline."""

from pathlib import Path

import pytest
import spacy
from command_line import CHINESE, ENTITIES, TAGGED, conllu, contents, tags, write


@pytest.fixture
def out(run):
    run("train", write("a.txt", TAGGED), "--output", "out")
    return spacy.load("out")


@pytest.mark.parametrize("component", ["hmm_tagger", "crf_tagger"])
def test_what_the_owner_added_is_kept(run, out, component):
    out.get_pipe("hmm_tagger").add_word("e-mail", ["VBZ"])
    out.get_pipe("hmm_tagger").add_pattern([{"LOWER": "cat"}], allow=["DT"])
    out.tokenizer.add_special_case("dogcat", [{"ORTH": "dog"}, {"ORTH": "cat"}])
    out.meta |= {"name": "mine", "author": "me"}
    out.to_disk("out")
    notes = [write(f"out/{folder}/notes.txt", "mine") for folder in ("hmm_tagger", "vocab")]
    for _ in range(2):
        run("train", "a.txt", "--component", component, "--output", "out")
    assert tags("out", "e-mail dogcat") == "e-mail/VBZ dog/NN cat/DT"
    assert [Path(note).read_text() for note in notes] == ["mine", "mine"]
    assert Path("out/hmm_tagger/model").exists() == (component == "hmm_tagger")
    assert spacy.load("out").meta["author"] == "me"


def test_exceptions_learnt_from_the_earlier_corpus_are_not(run):
    run("train", write("a.conllu", conllu(["well-fed", "well-fed X NN"])), "--output", "out")
    assert len(spacy.load("out")("well-fed")) == 1
    run("train", write("a.txt", TAGGED), "--output", "out")
    assert len(spacy.load("out")("well-fed")) == 3


def test_a_segmenter_s_user_words_are_kept(run):
    run("train", write("a.txt", CHINESE), "--lang", "zh", "--output", "out")
    nlp = spacy.load("out")
    nlp.tokenizer.add_word("喜欢太")
    nlp.to_disk("out")
    run("train", "a.txt", "--lang", "zh", "--output", "out")
    assert "喜欢太/" in tags("out", "我们喜欢太阳。")


def test_another_component_is_not_lost(run, out):
    arguments = "train", write("b.txt", ENTITIES), "--component", "hmm_ner", "--output", "out"
    out.add_pipe("sentencizer")
    out.to_disk("out")
    before = contents("out")
    message = run("train", "a.txt", "--output", "out", code=1).err
    assert "'sentencizer'" in message and "--base out" in message
    assert "lose the component 'hmm_tagger'" in run(*arguments, "--lang", "de", code=1).err
    assert contents("out") == before
    for _ in range(2):
        assert "joins it" in run(*arguments).err
    assert spacy.load("out").pipe_names == ["hmm_tagger", "sentencizer", "hmm_ner"]


@pytest.mark.parametrize("entry", ["out", "out/hmm_tagger", "out/hmm_tagger/model"])
def test_a_read_only_model_is_not_replaced(run, out, entry, request):
    path = Path(entry).resolve()
    request.addfinalizer(lambda: path.chmod(0o755))
    path.chmod(0o555)
    assert "read-only" in run("train", "a.txt", "--output", "out", code=1).err


def test_an_output_that_cannot_be_written_is_found_before_reading(run):
    result = run("train", write("a.txt", TAGGED), "--output", "a.txt/new/out", code=1)
    assert "cannot save to" in result.err and "Read " not in result.err


def test_replacing_a_model_of_the_base_is_announced_or_refused(run, out):
    arguments = "train", write("fix.txt", "Run/VB ./.\n"), "--base", "out", "--output"
    for output, code in (("new", 0), ("out", 1)):
        message = run(*arguments, output, code=code).err
        assert "from 24 words" in message and "these 2 words" in message
        assert "spacy-hmm learn" in message
    assert tags("out", "The dog") == "The/DT dog/NN"


def test_a_much_smaller_corpus_is_announced_without_a_base_too(run, out):
    assert "Replacing" not in run("train", "a.txt", "--output", "out").err
    assert "from 24 words" in run("train", write("b.txt", "Run/VB ./."), "--output", "out").err


def test_a_pipeline_made_in_python_keeps_special_cases_unless_the_corpus_differs(run):
    nlp = spacy.blank("en")
    nlp.add_pipe("hmm_tagger")
    for pieces in (["x-ray"], ["bark", "s"]):
        nlp.tokenizer.add_special_case("".join(pieces), [{"ORTH": piece} for piece in pieces])
    nlp.to_disk("out")
    run("train", write("a.txt", TAGGED), "--output", "out")
    assert [token.text for token in spacy.load("out")("x-ray barks")] == ["x-ray", "barks"]


def test_retraining_the_tagger_keeps_a_recogniser_that_joined_it(run, out):
    run("train", write("b.txt", ENTITIES), "--component", "hmm_ner", "--output", "out")
    assert "--lang xx" in run("train", "a.txt", "--lang", "de", "--output", "out", code=1).err
    run("train", "a.txt", "--component", "crf_tagger", "--output", "out")
    nlp = spacy.load("out")
    assert nlp.pipe_names == ["crf_tagger", "hmm_ner"]
    assert [entity.label_ for entity in nlp("Bo left Oslo").ents] == ["PER", "LOC"]
