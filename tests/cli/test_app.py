import multiprocessing
import shutil
from importlib.metadata import version
from multiprocessing.context import SpawnContext
from pathlib import Path

import pytest
import spacy
from command_line import TAGGED, write


@pytest.mark.parametrize("command", ["tag", "train", "evaluate", "convert", "explain", "audit"])
def test_help_has_examples(run, command):
    assert f"spacy-hmm {command}" in run(command, "--help").out
    run(command, "--no-such-option", code=2)


def test_version(run):
    assert run("--version").out.startswith(f"spacy-hmm {version('spacy_hmm')} ")


CODE = """
from spacy.language import Language
from spacy.tokens import Token

Token.set_extension("set_by_code", default=None)  # which fails if it runs twice

@Language.component("from_code")
def shout(doc):
    for token in doc:
        token.lemma_ = token.text.upper()
    return doc
"""


def test_code_reaches_every_command_and_worker(run, model, monkeypatch):
    config = spacy.util.load_config(model / "config.cfg")
    config["nlp"]["pipeline"].append("from_code")
    config["components"]["from_code"] = {"factory": "from_code"}
    config.to_disk(shutil.copytree(model, Path("base")) / "config.cfg")
    assert "--code" in run("tag", "--model", "base", code=1).err

    code = ["--code", write("mine.py", CODE)]
    run("train", write("a.txt", TAGGED), "--base", "base", "--output", "out", *code)
    assert "Tag accuracy" in run("evaluate", "out", "a.txt", *code).out
    assert "NN" in run("explain", "The dog", "--model", "out", *code).out
    run("learn", "a.txt", "--model", "out", "--output", "out", *code)
    # A spawned worker inherits no import.
    monkeypatch.setattr(multiprocessing, "get_context", lambda *_: SpawnContext())
    options = ["--model", "out", "--format", "conllu", "--workers", 2]
    assert "\tdog\tDOG\t" in run("tag", *options, *code, stdin="The dog").out


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.py", "x = 1\n1 / 0", "a.py, line 2: ZeroDivisionError"),
        ("a.py", "x = (", "SyntaxError"),
        ("a.txt", "", "must end in .py"),
        ("b.py", "", "no such file"),
    ],
)
def test_code_that_fails_gets_a_message(run, name, content, message):
    write(name.replace("b", "c"), content)
    assert message in run("tag", "--code", name, code=1).err
