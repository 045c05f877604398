import errno
import io
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import spacy
from command_line import COMMAND, TAGGED, write

from spacy_hmm.cli import app

ESCAPES = "\x1b[2J\x9b1m\x07\x08\u202e"
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX's files")


class Failing(io.StringIO):
    def __init__(self, code):
        super().__init__()
        self.code = code

    def write(self, text):
        raise OSError(self.code, os.strerror(self.code))


def exit_code(*arguments):
    with pytest.raises(SystemExit) as stop:
        app([*map(str, arguments)])
    return stop.value.code


@posix_only
def test_train_saves_though_nothing_reads_its_output(tmp_path):
    corpus, output = write(tmp_path / "a.txt", TAGGED), tmp_path / "out"
    reader, writer = os.pipe()
    os.close(reader)
    arguments = ["train", corpus, "--dev", corpus, "--lang", "xx", "--output", output]
    code = subprocess.run([*COMMAND, *arguments], stdout=writer, stderr=writer).returncode
    os.close(writer)
    assert code == 0 and spacy.load(output)("dog")[0].tag_ == "NN"


@pytest.mark.parametrize(
    ("stream", "code"), [(Failing(errno.EPIPE), 0), (Failing(errno.ENOSPC), 1), (None, 1)]
)
def test_a_failed_stream_loses_no_file_and_hides_no_failure(run, model, monkeypatch, stream, code):
    write("a.txt", TAGGED)
    monkeypatch.setattr(sys, "stdout", stream)
    monkeypatch.setattr(sys, "stderr", stream)
    assert exit_code("evaluate", model, "a.txt", "--html", "a.html") == code
    assert exit_code("tag", "a.txt", "--model", model) == code
    assert exit_code("convert", "a.txt", "a.spacy") == 0
    assert Path("a.html").exists() and Path("a.spacy").exists()
    assert exit_code("convert", "absent.txt", "b.spacy") == 1


def test_a_full_disk_is_named(run, model, monkeypatch):
    monkeypatch.setattr(sys, "stdout", Failing(errno.ENOSPC))
    result = run("tag", "--model", model, stdin="A dog.", code=1)
    assert f"standard output: {os.strerror(errno.ENOSPC)}" in result.err


@posix_only
def test_no_control_character_reaches_the_terminal(run):
    corpus = write(f"a{ESCAPES}.txt", TAGGED * 3 + f"A/DT cat/N{ESCAPES} b{ESCAPES}/VBZ ./.\n")
    model = f"model{ESCAPES}"
    results = [
        run("train", corpus, "--dev", corpus, "--output", model),
        run("evaluate", model, write("b.txt", f"The/{ESCAPES} dog/NN")),
        run("evaluate", model, corpus, "--json"),
        run("explain", f"cat b{ESCAPES}", "--model", model),
        run("audit", corpus, "--top", 0),
        run("audit", corpus, "--top", 0, "--json"),
        run("audit", write("c.txt", TAGGED + ESCAPES), code=1),
        run("audit", "b.txt", corpus, code=2),
        run("tag", "--model", ESCAPES, code=1),
    ]
    for result in results:
        printed = result.out + result.err
        assert "[2J" in printed and not set(printed) & set("\x1b\x9b\x07\x08\u202e")
    assert json.loads(results[5].out)[0]["file"] == corpus


def test_tag_changes_its_data_only_for_a_terminal(run, model, monkeypatch):
    assert run("tag", "--model", model, stdin="a\x07b").out.startswith("a\x07b/")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert run("tag", "--model", model, stdin="a\x07b").out.startswith("a\\u0007b/")
