"""What the commands share in reading a corpus."""

import json

import pytest
import spacy
from typer.testing import CliRunner

from spacy_hmm.cli import app
from spacy_hmm.formats import Corpus


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


@pytest.mark.parametrize("command", ["tag", "train", "learn", "evaluate", "convert", "audit"])
def test_every_command_takes_every_reading_option(command):
    text = run(command, "--help").output
    flags = ("--input-format", "--columns", "--encoding", "--column ", "--labels")
    assert [flag for flag in flags if flag not in text] == []


def test_a_command_says_what_it_found_and_left_out(tmp_path):
    (path := tmp_path / "a.tsv").write_text("Rain\t0\n \t0\nhit\t0\nOslo\t1\n")
    said = run("convert", path, tmp_path / "a.spacy", "--labels", "O,B-LOC").output.splitlines()
    assert said[:2] == [
        f"Read {path} (columns): 1 sentence, 3 words, 1 entity of 1 type.",
        f"Rows with a blank word, left out: 1 ({path}, line 2).",
    ]


def test_a_text_is_cut_as_the_trained_pipeline_cuts_it(tmp_path):
    text = "我们今天参观北京大学。"
    (path := tmp_path / "a.jsonl").write_text(json.dumps({"text": text, "label": [[6, 10, "ORG"]]}))
    run("train", path, "--component", "hmm_ner", "--lang", "zh", "-o", tmp_path / "model")
    run("convert", path, tmp_path / "a.spacy", "--lang", "zh")
    doc = spacy.load(tmp_path / "model")(text)
    assert [ent.text for ent in doc.ents] == ["北京大学"]
    assert [s.words for s in Corpus(tmp_path / "a.spacy")] == [[token.text for token in doc]]


def test_an_english_export_trains_as_english_and_teaches_its_cuts(tmp_path):
    records = [
        {"text": f"We don't do {n}x{n}5km in it", "label": [[12, 14, "REPS"], [14, 18, "LENGTH"]]}
        for n in range(2, 8)
    ]
    (path := tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, records)))
    run("train", path, "--component", "crf_ner", "-o", tmp_path / "model")
    nlp = spacy.load(tmp_path / "model")
    doc = nlp("We don't do 9x80km in it")
    assert nlp.lang == "en" and doc[2].text == "n't"
    assert [ent.text for ent in doc.ents] == ["9x", "80km"]
