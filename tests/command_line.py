"""Small corpora and helpers for the tests of the commands."""

import os
import subprocess
import sys
from pathlib import Path

import spacy

INPUTS = Path(__file__).parent / "data" / "inputs"
COMMAND = [sys.executable, "-m", "spacy", "hmm"]
TAGGED = "The/DT dog/NN barks/VBZ ./.\nA/DT cat/NN sleeps/VBZ ./.\n" * 3
ENTITIES = "Ann B-PER\nsaw O\nNew B-LOC\nYork I-LOC\n\nBo B-PER\nleft O\nOslo B-LOC\n\n" * 4
CHINESE = "小猫/n 喜欢/v 晒/v 太阳/n 。/w\n我们/r 喜欢/v 小猫/n 。/w\n"


def write(name, content):
    Path(name).write_text(content, "utf-8")
    return name


def conllu(*sentences):
    """Each sentence is its text, then a "form upos xpos" per word, or "1-2 form" per multiword."""
    lines = []
    for text, *items in sentences:
        lines.append(f"# text = {text}")
        number = 0
        for cells in map(str.split, items):
            number += len(cells) == 3
            start = [str(number), cells[0], "_", *cells[1:]] if len(cells) == 3 else cells
            lines.append("\t".join([*start, *"_" * (10 - len(start))]))
        lines.append("")
    return "\n".join(lines) + "\n"


def tags(model, text):
    return " ".join(f"{token.text}/{token.tag_}" for token in spacy.load(model)(text))


def contents(path):
    files = filter(Path.is_file, Path(path).rglob("*"))
    return {file.relative_to(path): file.read_bytes() for file in files}


def start(*arguments):
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([*COMMAND, *arguments], env=os.environ | locale, **pipes)
