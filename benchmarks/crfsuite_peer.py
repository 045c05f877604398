"""CRFsuite as its users run it: features built in Python, L-BFGS, c1 = c2 = 0.1, 100 iterations."""

import re
import tempfile
from pathlib import Path

import pycrfsuite

SETTINGS = {"c1": 0.1, "c2": 0.1, "max_iterations": 100}
RUNS = re.compile(r"(.)\1+")


def shape(word):
    kinds = (
        "X" if c.isupper() else "x" if c.isalpha() else "d" if c.isdigit() else c for c in word
    )
    return RUNS.sub(r"\1\1", "".join(kinds))


def features(words):
    """The word; lower-cased words at -2..2; shapes at -1..1; affixes; the neighbours' suffixes."""
    lower = ["<s>", "<s>", *(word.lower() for word in words), "</s>", "</s>"]
    shapes = ["<s>", *map(shape, words), "</s>"]
    rows = []
    for i, word in enumerate(words):
        before2, before, here, after, after2 = lower[i : i + 5]
        rows.append(
            ["bias", "w=" + word, "l-2=" + before2, "l-1=" + before, "l=" + here, "l+1=" + after,
             "l+2=" + after2, "sh-1=" + shapes[i], "sh=" + shapes[i + 1], "sh+1=" + shapes[i + 2],
             "s1=" + here[-1:], "s2=" + here[-2:], "s3=" + here[-3:], "s4=" + here[-4:],
             "p1=" + here[:1], "p2=" + here[:2], "p3=" + here[:3],
             "s3-1=" + before[-3:], "s3+1=" + after[-3:]]
        )  # fmt: skip
    return rows


class CRFsuite:
    """Trains on lists of words and lists of their labels. `model` is the file's bytes."""

    def __init__(self, sentences, labels, **settings):
        trainer = pycrfsuite.Trainer(params={**SETTINGS, **settings}, verbose=False)
        for words, gold in zip(sentences, labels, strict=True):
            trainer.append(features(words), gold)
        with tempfile.TemporaryDirectory() as folder:
            trainer.train(str(Path(folder) / "model"))
            self.model = (Path(folder) / "model").read_bytes()
        self.objective = trainer.logparser.last_iteration["loss"]
        self.tagger = pycrfsuite.Tagger()
        self.tagger.open_inmemory(self.model)

    def tag(self, sentences):
        return [self.tagger.tag(features(words)) for words in sentences]
