"""The compiled lexicon, against a plain dict of the same entries."""

import pickle
import random
from collections import defaultdict

import pytest

from spacy_hmm.core.spelling import fold_word
from spacy_hmm.core.storage import ModelFormat
from spacy_hmm.lexicon import Lexicon, Source, compiled

FORMAT = ModelFormat("test", 1)


def made_up_entries(n):
    choose = random.Random(0)

    def word():
        return "".join(choose.choices("abAB ßςΣİıǅ1字", k=choose.randint(1, 4)))

    return [(word(), word(), choose.choice(["", "NOUN"]), choose.choice("xy")) for _ in range(n)]


def test_it_gives_back_every_entry_and_no_other(monkeypatch):
    monkeypatch.setattr(compiled, "RUN_LENGTH", 700)
    entries = made_up_entries(2000) * 2
    expected = defaultdict(set)
    for form, *analysis in entries:
        expected[fold_word(form)].add(tuple(analysis))
    lexicon = Lexicon.compile(iter(entries))
    assert len(lexicon) == len(expected)
    for form, *_ in entries:
        assert sorted(lexicon.analyses(form)) == sorted(expected[fold_word(form)])
    for word in ["", "c", "a\0", "\ud800"]:
        assert word not in lexicon and lexicon.analyses(word) == []


def test_forms_and_lemmas_are_respelt():
    lexicon = Lexicon.compile([("uiri", "uir", "", "")], respell=lambda w: w.replace("u", "v"))
    assert lexicon.analyses("Viri") == [("vir", "", "")]


@pytest.mark.parametrize("entry", [("", "a"), ("a", ""), ("a\0b", "a"), ("a", "b\tc")])
def test_it_refuses_what_it_cannot_hold(entry):
    with pytest.raises(ValueError, match="cannot hold"):
        Lexicon.compile([(*entry, "", "")])


def test_copies_that_are_opened_are_one_object():
    lexicon = Lexicon.compile([("mice", "mouse", "NOUN", "")], Source("rodents", license="CC0"))
    assert FORMAT.loads(FORMAT.dumps(lexicon.to_payload()), Lexicon.from_payload) is lexicon
    assert pickle.loads(pickle.dumps(lexicon)) is lexicon
    other = Lexicon.compile([("mice", "mouse", "X", "")], lexicon.source)
    assert other.analyses("mice") == [("mouse", "X", "")]


@pytest.mark.parametrize("part", ["transducer", "table"])
def test_damage_raises_nothing_but_value_error(part):
    entries, choose, n_refused = made_up_entries(300), random.Random(0), 0
    payload = Lexicon.compile(entries).to_payload()
    for _ in range(50):
        damaged = bytearray(payload[part])
        for _ in range(30):
            damaged[choose.randrange(len(damaged))] = choose.randrange(256)
        try:
            lexicon = Lexicon.from_payload(payload | {part: bytes(damaged)})
            for form, *_ in entries:
                lexicon.analyses(form)
        except ValueError:
            n_refused += 1
    assert n_refused
