"""`spacy_hmm.annotate`, against a loop over the tokens."""

import itertools
import subprocess
import sys

import pytest
import spacy
from spacy.language import Language

import spacy_hmm
from spacy_hmm.workflows import annotating

pd = pytest.importorskip("pandas")

TEXTS = [
    "Maria flew to Chicago.  She didn't stay.",
    "",
    "A long text. " * 600,
    " \n",
    "😀 _ naïve\n\nNew York, on Monday.",
    *(f"Train {number} left. It was late." for number in range(30)),
]
PLACE = ["doc", "sentence", "start", "end", "text"]
LAYERS = ["tag", "pos", "morph", "lemma", "ent_iob", "ent_type"]


@pytest.fixture(scope="module")
def nlp():
    return spacy_hmm.load("en", entities=True)


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(annotating, "_BATCH_CHARACTERS", 100)


def by_loop(nlp, texts):
    return [
        [
            *(number, n_sentence, t.idx, t.idx + len(t), t.text),
            *(t.tag_, t.pos_, str(t.morph), t.lemma_, t.ent_iob_, t.ent_type_),
        ]
        for number, doc in enumerate(map(nlp, texts))
        for n_sentence, sentence in enumerate(doc.sents)
        for t in sentence
    ]


@pytest.mark.parametrize(("workers", "in_place"), [(1, True), (2, True), (1, False)])
def test_the_rows_are_the_tokens_in_order(nlp, monkeypatch, workers, in_place):
    monkeypatch.setattr("spacy_hmm.docio.tokens.in_place", in_place)
    table = spacy_hmm.annotate(nlp, iter(TEXTS), workers=workers)
    assert list(table) == PLACE + LAYERS and list(table.index) == list(range(len(table)))
    assert table.to_numpy().tolist() == by_loop(nlp, TEXTS)


@pytest.mark.parametrize("size", [1, 7, 10_000])
def test_the_pieces_make_up_the_table(nlp, size):
    pieces = list(spacy_hmm.annotate(nlp, TEXTS, chunksize=size))
    assert {len(piece) for piece in pieces[:-1]} <= {size} and 0 < len(pieces[-1]) <= size
    pd.testing.assert_frame_equal(pd.concat(pieces), spacy_hmm.annotate(nlp, TEXTS))


def test_pieces_of_endless_text_come_at_once_and_the_vocabulary_stops_growing(monkeypatch):
    monkeypatch.setattr("spacy_hmm.workflows.workers.LASTING_STRINGS", 50)
    blank, texts = spacy.blank("xx"), (f"word{number}" for number in itertools.count())
    before = len(blank.vocab.strings)
    pieces = itertools.islice(spacy_hmm.annotate(blank, texts, chunksize=100), 10)
    assert list(pd.concat(pieces)["text"]) == [f"word{number}" for number in range(1000)]
    assert len(blank.vocab.strings) < before + 200


def test_a_series_is_taken_by_position_and_may_lack_texts(nlp):
    table = spacy_hmm.annotate(nlp, pd.Series(["Hi", None, "Bye"], index=["c", "b", "a"]))
    assert table[["doc", "text"]].to_numpy().tolist() == [[0, "Hi"], [2, "Bye"]]
    assert list(spacy_hmm.annotate(nlp, [])) == PLACE + LAYERS
    with pytest.raises(TypeError, match="Text 1 should be a string"):
        spacy_hmm.annotate(nlp, ["Hi", 3])
    with pytest.raises(TypeError, match="one column"):
        spacy_hmm.annotate(nlp, pd.DataFrame({"text": ["Hi"]}))


@Language.component("late_lemmas")
def late_lemmas(doc):
    if "29" in doc.text:
        doc[0].lemma_ = "last"
    return doc


def test_the_columns_are_those_that_are_set_whether_or_not_they_are_declared():
    blank = spacy.blank("xx")
    assert list(spacy_hmm.annotate(blank, "A b. C")) == PLACE
    blank.add_pipe("late_lemmas")
    table = spacy_hmm.annotate(blank, TEXTS)
    assert list(table) == [*PLACE, "lemma"] and set(table["lemma"]) == {"", "last"}
    assert set(table["sentence"]) == {0}


def test_only_the_call_needs_pandas():
    code = "import sys; sys.modules['pandas'] = None\n"
    code += "from spacy_hmm import *; annotate('blank:xx', 'A')"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "in annotate" in result.stderr and 'the extra "pandas"' in result.stderr
