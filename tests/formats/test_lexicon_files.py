"""Lexicons as people and projects write them."""

import pytest

from spacy_hmm.formats import CorpusError
from spacy_hmm.formats.lexicon import LexiconFile

BARE = [("mice", "mouse", "", ""), ("ran", "run", "", "")]
TAGGED = [("mice", "mouse", "NOUN", ""), ("ran", "run", "VERB", "")]
FULL = [("mice", "mouse", "NOUN", "Number=Plur"), ("ran", "run", "VERB", "")]
UNIMORPH = [("mice", "mouse", "NOUN", "N;PL"), ("ran", "run", "VERB", "V;PST")]


def read(tmp_path, text):
    (tmp_path / "list.txt").write_bytes(text.encode())
    return LexiconFile(tmp_path / "list.txt")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("mice\tmouse\nran\trun", BARE),
        ("\ufeffmice mouse\r\n\r\n#ours, so far\r\nran   run\r\n", BARE),
        ("My words\n\nLemma;Word form;Count\nmouse;mice;3\nrun;ran;4\n;;\n", BARE),
        ("My own words\n\nmice\tmouse\nran\trun", BARE),
        ("# lemma\tform\nmouse\tmice\nrun\tran\n", BARE),
        ("mice, mouse, noun\nran, run, verb\n", TAGGED),
        ("mice\tNOUN\tmouse\nran\tVERB\trun\n", TAGGED),
        ("mice\tmouse\tNOUN\tNumber=Plur\nran\trun\tVERB\t_\n", FULL),
        ('"feats","form","lemma","upos"\n"Number=Plur","mice","mouse","NOUN"\n,ran,run,VERB', FULL),
        ("mouse\tmice\tN;PL\n\nrun\tran\tV;PST\nrun\t\tV;FUT\n", UNIMORPH),
        ("mouse\tmice\tN;PL\tmouse|s\nrun\tran\tV;PST\t-\n", UNIMORPH),
        ('mouse;mice;"N;PL"\nrun;ran;"V;PST"\n', UNIMORPH),
        ("form\tlemma\tfeatures\nmice\tmouse\tN;PL\nran\trun\tV;PST\n", UNIMORPH),
        ("mice\tmouse\tNNS\n", [("mice", "mouse", "NNS", "")]),
        ("mice\tmouse\tNumber=Plur\n", [("mice", "mouse", "", "Number=Plur")]),
        ('#\t#\n"\t"\nice creams\tice cream\n', [
            ("#", "#", "", ""), ('"', '"', "", ""), ("ice creams", "ice cream", "", "")
        ]),
    ],
)  # fmt: skip
def test_layouts(tmp_path, text, expected):
    assert list(read(tmp_path, text)) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "line 1: the lexicon is empty"),
        ("# nothing yet\nform\tlemma\n", "line 2: the lexicon is empty"),
        ("mice\tmouse\n\nran\n", 'line 3: expected a form and its lemma.*"ran"'),
        ("mice\nran\n", "line 1: expected a form and its lemma"),
        ("mice\tmouse\n\trun\n", "line 2: expected a form"),
        ("mice\tmouse\tNOUN\t_\t3\n", "line 1: expected a form"),
        ("mice\tmouse\tNOUN\nran\trun\tVREB\n", 'line 2: "VREB" is not a universal'),
        ("mice\tmouse\tNOUN\tNumber=\n", "line 1: expected features"),
        ("mice\tmouse\tNOUN\tNumber=Plur\nran\trun\tVERB\tPast\n", "line 2: expected features"),
        ("mice\tNOUN\nran\tVERB\n", "line 1: .* column 2 holds tags"),
        ("mice\tNNS mouse\nran\tVBD run\n", "line 1: .* column 2 holds tags"),
        ("mice\t12\nran\t40\n", "line 1: .* column 2 holds tags or counts"),
        ("mice\tmouse\nran\t_\n", "line 2: expected a form and its lemma"),
        ("mouse\tmice\tN;PL\nrun\tran\n", "line 2: expected a lemma, a form and its features"),
        ('{"mice": "mouse"}', "line 1: this is JSON"),
    ],
)
def test_mistakes_are_reported_with_their_line(tmp_path, text, message):
    with pytest.raises(CorpusError, match=f"list.txt, {message}"):
        list(read(tmp_path, text))


def test_comments_give_the_credit(tmp_path):
    file = read(tmp_path, "# Licence: CC0\n#author = Ann, Bo\nmice,mouse\nran,run\n")
    assert list(file) == BARE
    assert file.notes == {"license": (1, "CC0"), "author": (2, "Ann, Bo")}
