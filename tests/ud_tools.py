"""UD's own validator and scorer, as oracles for CoNLL-U."""

import io

import pytest


def with_dummy_heads(conllu):
    """Both tools need a tree, so the words with no head hang from the first."""
    rows = [line.split("\t") for line in conllu.split("\n")]
    for row in rows:
        if len(row) == 10 and row[0].isdecimal() and row[6] == "_":
            row[6:8] = ["0", "root"] if row[0] == "1" else ["1", "dep"]
    return "\n".join(map("\t".join, rows))


def validation_errors(conllu):
    """What the validator says at level 2, which is nothing for a valid file."""
    validator = pytest.importorskip("udtools.validator")
    messages = io.StringIO()
    checker = validator.Validator(lang="en", level=2, output=messages)
    checker.validate_end(checker.validate_file_handle(io.StringIO(with_dummy_heads(conllu))))
    return messages.getvalue()


def official_scores(gold, predicted):
    """Each measure's precision, recall and F1, in the layout of `evaluate --json`."""
    udeval = pytest.importorskip("udtools.udeval")
    sides = (
        udeval.load_conllu(io.StringIO(with_dummy_heads(text)), "memory", {})
        for text in (gold, predicted)
    )
    return {
        name: {"p": score.precision, "r": score.recall, "f": score.f1}
        for name, score in udeval.evaluate(*sides).items()
    }
