"""What `spacy-hmm train` learns of a treebank by default, scored from raw text by UD's scorer.

python -m benchmarks.languages [TREEBANK ...] [--split dev]

A treebank with no `train` file is trained on `dev`. For Chinese the bundled pipeline is scored.
"""

import argparse
import io
import re
import tempfile
from contextlib import redirect_stdout
from pathlib import Path

from spacy_hmm.cli import app
from tests.ud_tools import official_scores

from .common import CORPORA, corpus_path, machine, print_table, seconds

MEASURES = ("Words", "Sentences", "UPOS", "XPOS", "UFeats", "Lemmas")
COLUMNS = {"Lemmas": 2, "XPOS": 4, "UFeats": 5}  # in CoNLL-U, of those that a treebank may lack
BUNDLED = {"zh_gsdsimp": "zh", "zh_gsd": "zh"}
DEFAULT = ("af_afribooms", "el_gdt", "mt_mudt", "pt_bosque", "he_iahltwiki", *BUNDLED)

# As its makers published them, for the test sets of release 2.5.
UDPIPE_1 = {
    "af_afribooms": (99.6, 98.2, 95.0, None, 94.6, 96.5),
    "el_gdt": (99.9, 90.2, 95.7, None, 90.3, 94.6),
    "en_ewt": (98.9, 77.4, 93.3, None, 94.2, 95.5),
    "mt_mudt": (99.8, 86.3, 93.8, None, None, None),
    "pt_bosque": (99.5, 87.8, 95.9, None, 94.5, 96.7),
    "zh_gsdsimp": (90.3, 99.1, 84.2, None, None, None),
}


def spacy_hmm(*arguments: object) -> str:
    """Run a command in this process, and return what it prints."""
    with redirect_stdout(io.StringIO()) as output:
        if app(list(map(str, arguments)), standalone_mode=False):
            raise SystemExit(1)
    return output.getvalue()


def raw_text(conllu: str) -> str:
    """Each sentence's text, joined by spaces within a paragraph, with a paragraph to a line."""
    paragraphs = re.split(r"(?m)^# new(?:par|doc)\b", conllu)
    lines = (" ".join(re.findall(r"(?m)^# text = ?(.*)", each)) for each in paragraphs)
    return "".join(f"{line}\n" for line in lines if line)


def is_annotated(conllu: str, measure: str) -> bool:
    """Whether a fifth of the words have it."""
    rows = [line.split("\t") for line in conllu.split("\n") if line[:1].isdecimal()]
    return 5 * sum(row[COLUMNS.get(measure, 0)] != "_" for row in rows) > len(rows)


def measure(treebank: str, split: str, folder: Path) -> list[str]:
    """The row of our pipeline."""
    gold = corpus_path(treebank, split).read_text("utf-8")
    if treebank in BUNDLED:
        name, pipeline, spent = "ours, bundled", ("--lang", BUNDLED[treebank]), ""
    else:
        has_train = (CORPORA / f"{treebank}-ud-train.conllu").exists()
        if not has_train and split == "dev":
            raise SystemExit(f"{treebank} is trained on dev, so it cannot be scored on that.")
        train = corpus_path(treebank, "train" if has_train else "dev")
        name, pipeline = "ours" + ", trained on dev" * (not has_train), ("--model", folder / "nlp")
        spent = f"{seconds(lambda: spacy_hmm('train', train, '--output', folder / 'nlp')):.0f} s"
    (folder / "raw.txt").write_text(raw_text(gold), "utf-8")
    found = spacy_hmm("tag", folder / "raw.txt", *pipeline, "--format", "conllu")
    scores = official_scores(gold, found)
    cells = [
        f"{100 * scores[each]['f']:.2f}" * (is_annotated(gold, each) and is_annotated(found, each))
        for each in MEASURES
    ]
    return [treebank, name, *cells, spent]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("treebanks", nargs="*", default=DEFAULT, help="such as mt_mudt")
    parser.add_argument("--split", choices=("dev", "test"), default="test", help="to score on")
    arguments = parser.parse_args()
    rows = []
    for treebank in arguments.treebanks:
        with tempfile.TemporaryDirectory() as folder:
            rows.append(measure(treebank, arguments.split, Path(folder)))
        if treebank in UDPIPE_1 and arguments.split == "test":
            rows.append([treebank, "UDPipe 1", *(f or "" for f in UDPIPE_1[treebank]), ""])
    print(machine(), end="\n\n")
    print_table(["Treebank", "Pipeline", *MEASURES, "Training"], rows)


if __name__ == "__main__":
    main()
