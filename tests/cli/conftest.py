import io
import sys
from typing import NamedTuple

import pytest
from command_line import TAGGED, write

from spacy_hmm.cli import app


class Result(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run a command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, stdin="", code=0):
        if arguments[0] == "train" and not {"--lang", "--base"} & set(arguments):
            arguments += ("--lang", "xx")  # whose tokenizer is the quickest to build
        data = io.BufferedReader(io.BytesIO(stdin.encode()))
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(data))
        with pytest.raises(SystemExit) as stop:
            app([*map(str, arguments)])
        result = Result(stop.value.code, *capsys.readouterr())
        assert result.code == code, result.err
        return result

    return run


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("模型")
    corpus = write(path / "train.txt", TAGGED + "Čaj/字 ./.\n")
    app(
        ["train", str(corpus), "--lang=xx", "--without=sentences", f"--output={path / 'model'}"],
        standalone_mode=False,
    )
    return path / "model"
