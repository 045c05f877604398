"""The exports of annotation tools. Their layouts follow each tool's own documentation."""

import csv
import io
import json

import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st
from spacy.util import filter_spans

from spacy_hmm.formats import CorpusError, CorpusWarning, entities, lines, read_docs
from spacy_hmm.formats.readers.exports import offsets

TEXT = "Ferries leave New Haven."
WORDS = ["Ferries", "leave", "New", "Haven", "."]
LABELS = ["O", "O", "B-LOC", "I-LOC", "O"]
TAGS = ["NNS", "VBP", "NNP", "NNP", "."]
BOUNDS = [(0, 7), (8, 13), (14, 17), (18, 23), (23, 24)]
TOKENS = [{"text": TEXT[a:b], "start": a, "end": b, "id": i} for i, (a, b) in enumerate(BOUNDS)]
SPAN = {"start": 14, "end": 23, "label": "LOC"}
VALUE = {"start": 14, "end": 23, "text": "New Haven", "labels": ["LOC"]}
RESULT = {"from_name": "label", "to_name": "text", "type": "labels", "value": VALUE}
OTHER_RESULTS = [{"type": "relation", "from_id": "a"}, {"value": {"choices": ["news"]}}]
NAMES = "O,B-LOC,I-LOC"


def jsonl(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def table(rows, **options):
    text = io.StringIO()
    csv.writer(text, **options).writerows(rows)
    return text.getvalue()


def entities_in(corpus):
    return [
        (" ".join(sentence.words[start:end]), kind)
        for sentence in corpus
        for start, end, kind in entities.spans(sentence.layer("ent"))
    ]


RECORDS = {
    "doccano": {"id": 1, "text": TEXT, "label": [[14, 23, "LOC"]], "Comments": []},
    "doccano-1.0": {"text": TEXT, "labels": [[14, 23, "LOC"]], "meta": {}},
    "doccano-1.4": {"id": 1, "data": TEXT, "label": [[14, 23, "LOC"]]},
    "doccano-relations": {
        "text": TEXT,
        "entities": [{"id": 0, "start_offset": 14, "end_offset": 23, "label": "LOC"}],
        "relations": [{"id": 0, "from_id": 0, "to_id": 0, "type": "is"}],
    },
    "doccano-intents": {"text": TEXT, "tags": ["travel"], "entities": [[14, 23, "LOC"]]},
    "prodigy": {"text": TEXT, "tokens": TOKENS, "spans": [SPAN], "answer": "accept"},
    "prodigy-no-tokens": {"text": TEXT, "spans": [SPAN], "answer": "accept"},
    "label-studio": {
        "data": {"text": TEXT, "source": "a string that is longer than the text is"},
        "annotations": [
            {"result": [*OTHER_RESULTS, RESULT]},
            {"result": [], "was_cancelled": True},
        ],
        "predictions": [{"result": []}],
    },
    "label-studio-0.9": {"data": {"review": TEXT}, "completions": [{"result": [RESULT]}]},
    "json-min": {"review": TEXT, "ner": [VALUE], "annotation_id": 4, "created_at": "2" * 27},
    "hugging-face": {
        "tokens": WORDS,
        "chunk_tags": ["B-NP", "B-VP", "B-NP", "I-NP", "O"],
        "ner_tags": LABELS,
        "spans": ["LOC: New Haven"],
    },
    "vague-key": {"words": WORDS, "tags": LABELS},
    "own-key": {"tokens": WORDS, "langs": ["en"] * 5, "gold": LABELS},
    "no-prefix": {"tokens": WORDS, "labels": ["O", "O", "LOC", "LOC", "O"]},
    "tokens-and-offsets": {"text": TEXT, "tokens": WORDS, "spans": [SPAN]},
    "spacy-pair": [TEXT, {"entities": [[14, 23, "LOC"]]}],
}


@pytest.mark.parametrize("tool", RECORDS)
@pytest.mark.parametrize(
    "dump", [jsonl, lambda *r: json.dumps(r), lambda *r: json.dumps(r, indent=2)]
)
def test_each_tool_in_lines_or_in_an_array(corpus_of, tool, dump):
    corpus = corpus_of(dump(RECORDS[tool], RECORDS[tool]))
    assert [(s.words, s.layers) for s in corpus] == [(WORDS, {"ent": LABELS})] * 2
    assert not corpus.summary.notes


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize(
    "rows",
    [
        [["text", "labels"], [" ".join(WORDS), " ".join(LABELS)]],
        [["A title"], ["Sentence", "Word labels"], [" ".join(WORDS), ",".join(LABELS)]],
        [[" ".join(WORDS), " ".join(LABELS)]],
        [["", "tokens", "ner_tags"], [0, WORDS, LABELS]],
        [["tokens", "ner_tags"], [str(WORDS).replace(",", ""), "[0 0 1 2 0]"]],
        [["id", "label", "text"], [1, json.dumps([VALUE]), TEXT.replace(" ", "\n", 1)]],
    ],
)
def test_a_sentence_to_a_row(corpus_of, rows, delimiter):
    corpus = corpus_of(table(rows, delimiter=delimiter), labels=NAMES)
    assert [(s.words, s.layers) for s in corpus] == [(WORDS, {"ent": LABELS})]


def test_quotation_marks_in_rows_that_are_not_quoted(corpus_of):
    corpus = corpus_of('" Go "\tO O O\n" No " he said\tO O O O O\n')
    assert [" ".join(sentence.words) for sentence in corpus] == ['" Go "', '" No " he said']


def test_a_row_with_no_labels_is_not_a_row_with_no_entities(corpus_of):
    corpus = corpus_of("text,labels\nRain hit Oslo,O O B-LOC\nRain hit Bergen,\n")
    assert len(list(corpus)) == 1
    assert "not annotated, left out: 1" in corpus.summary.notes[0]
    rows = [["annotation_id", "label", "text"], [1, json.dumps([VALUE]), TEXT], [2, "", "Rain"]]
    assert [sentence.layers["ent"] for sentence in corpus_of(table(rows))] == [LABELS, ["O"]]


def test_tags_from_lists_and_from_spans(corpus_of):
    spans = [{"start": a, "end": b, "label": tag} for (a, b), tag in zip(BOUNDS, TAGS, strict=True)]
    for corpus in (
        lambda: corpus_of(jsonl({"tokens": WORDS, "pos_tags": TAGS})),
        lambda: corpus_of(table([["text", "tags"], [" ".join(WORDS), " ".join(TAGS)]])),
        lambda: corpus_of(jsonl({"text": TEXT, "spans": spans, "_view_id": "pos_manual"})),
        lambda: corpus_of(jsonl({"text": TEXT, "label": spans}), columns="word,tag"),
    ):
        assert [sentence.layers for sentence in corpus()] == [{"tag": TAGS}]


def test_numbered_labels(corpus_of):
    content = jsonl({"tokens": WORDS, "pos_tags": [0, 1, 2, 2, 3], "ner_tags": [0, -100, 1, 2, 0]})
    corpus = corpus_of(content, labels=NAMES)
    assert [s.layers for s in corpus] == [{"ent": ["O", "", "B-LOC", "I-LOC", "O"]}]
    assert "'pos_tags' are numbers" in corpus.summary.notes[0]
    assert [s.layers for s in corpus_of(content, labels=["NNS", "VBP", "NNP", "."])] == [
        {"tag": TAGS}
    ]
    assert entities_in(corpus_of("in\t0\nNew\t1\nHaven\t2\nnow\t0", labels=NAMES)) == [
        ("New Haven", "LOC")
    ]
    with pytest.raises(CorpusError, match=r"line 1: the labels are numbers.*labels="):
        list(corpus_of(content))
    with pytest.raises(CorpusError, match="line 1: the label 2 has no name"):
        list(corpus_of(content, labels="O,B-LOC"))


def test_what_annotators_rejected_is_left_out_and_counted(corpus_of):
    corpus = corpus_of(
        jsonl(
            {"text": TEXT, "spans": [SPAN], "answer": "reject"},
            {"text": TEXT, "answer": "ignore"},
            {"data": {"text": TEXT}, "annotations": [], "predictions": [{"result": [RESULT]}]},
            {"data": {"text": TEXT}, "annotations": [{"result": [], "was_cancelled": True}]},
            {"text": "Rain fell", "answer": "accept"},
            {"text": "Rain fell", "annotation_id": 7},
            {"text": TEXT, "spans": [SPAN], "answer": "accept", "_view_id": "ner"},
            {"text": TEXT, "spans": [SPAN | {"answer": "reject"}], "answer": "accept"},
        )
    )
    assert [sentence.layers["ent"] for sentence in corpus] == [
        ["O", "O"],
        ["O", "O"],
        ["", "", "B-LOC", "I-LOC", ""],
        ["O", "O", "", "", "O"],
    ]
    assert "not annotated, left out: 4 (" in corpus.summary.notes[0]


@pytest.mark.parametrize(
    ("text", "spans", "note"),
    [
        (TEXT, [[13, 23, "LOC"]], None),
        (TEXT, [[14, 23, "LOC"], [14, 23, "LOC"]], None),
        (TEXT, [[15, 22, "LOC"]], "widened to whole words: 1"),
        (TEXT, [[18, 23, "ORG"], [14, 23, "LOC"], [14, 23, "GPE"]], "earlier one, left out: 2"),
        (TEXT, [[7, 8, "ORG"], [14, 23, "LOC"]], "no word in them, left out: 1"),
        (f"\n\n\n{TEXT}", [VALUE], "moved to it: 1"),
        (f"😀 😀 {TEXT}", [[18, 27, "LOC"]], None),
        (f"😀 😀 {TEXT}", [[20, 29, "LOC"]], None),
    ],
)
def test_offsets(corpus_of, text, spans, note):
    corpus = corpus_of(jsonl({"text": text, "label": spans}))
    assert entities_in(corpus) == [("New Haven", "LOC")]
    assert [note in found for found in corpus.summary.notes] == [True] * bool(note)


BLANK = spacy.blank("xx")


@given(st.lists(st.tuples(st.integers(0, 22), st.integers(1, 12)), max_size=5))
def test_offsets_agree_with_spacy(places):
    doc = BLANK(TEXT)
    spans = [offsets.Span(start, min(start + size, len(TEXT)), "X") for start, size in places]
    widened = [doc.char_span(s.start, s.end, "X", alignment_mode="expand") for s in spans]
    expected = [(s.start, s.end, "X") for s in filter_spans([s for s in widened if s and len(s)])]
    assert entities.spans(offsets.label_words(TEXT, BOUNDS, spans, "O", print)) == expected


def test_text_is_cut_by_the_tokenizer_of_the_pipeline(corpus_of):
    path = corpus_of(jsonl({"text": "I don't like e-mail", "label": []})).source
    nlp = spacy.blank("en")
    nlp.add_pipe("sentencizer")
    [doc] = read_docs(path, nlp.vocab)
    assert [token.text for token in doc] == ["I", "do", "n't", "like", "e", "-", "mail"]
    nlp.tokenizer.add_special_case("e-mail", [{"ORTH": "e-mail"}])
    [example] = spacy.registry.readers.get("spacy_hmm.Corpus.v1")(path)(nlp)
    assert [token.text for token in example.reference] == ["I", "do", "n't", "like", "e-mail"]


def test_a_config_takes_every_reading_option(corpus_of):
    path = corpus_of(jsonl({"tokens": WORDS, "ner_tags": [0, 0, 1, 2, 0]})).source
    for labels in (NAMES, NAMES.split(",")):
        block = {"@readers": "spacy_hmm.Corpus.v1", "path": str(path), "labels": labels}
        [example] = spacy.registry.resolve({"corpus": block})["corpus"](spacy.blank("xx"))
        assert [ent.text for ent in example.reference.ents] == ["New Haven"]


def test_python_callers_are_warned_of_what_was_left_out(corpus_of):
    path = corpus_of(jsonl(RECORDS["prodigy"], {"text": TEXT, "answer": "reject"})).source
    with pytest.warns(CorpusWarning, match=r"left out: 1 \(.*corpus.txt, line 2\)"):
        assert len(list(read_docs(path, BLANK.vocab))) == 1


def test_an_array_may_be_longer_than_a_line(corpus_of, monkeypatch):
    monkeypatch.setattr(lines, "MAX_LINE_CHARACTERS", 50)
    assert len(list(corpus_of(json.dumps([RECORDS["doccano"]] * 3)))) == 3


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (jsonl({"text": TEXT, "label": [[14, 99, "LOC"]]}), "line 1: .*within the text"),
        (jsonl({"text": TEXT, "label": [VALUE | {"text": "Oslo"}]}), "line 1: a span quotes"),
        (jsonl({"text": TEXT, "label": ["positive"]}), "line 1: it has 4 words but 1 under"),
        (jsonl({"text": TEXT, "entities": [{"from": 1}]}), "line 1: a span has a start"),
        (jsonl({"tokens": WORDS, "entities": [SPAN]}), "line 1: .*but no text"),
        (jsonl({"text": "我去青河看书", "label": [[2, 4, "LOC"]]}) * 20, "tokenizer of another"),
        (jsonl({"text": TEXT, "answer": "reject"}), "no tagged words.*rejected"),
        (json.dumps([RECORDS["doccano"], {"text": 1}]), "record 2: "),
        ('[\n{"text": "a", "label": []},\n{"text": }]', "line 3: not JSON"),
        (json.dumps([{"id": 0, "paragraphs": []}]), "spacy convert"),
        ("text,labels\na b c,O O O\na b c,O O\n", "line 3: it has 3 words but 2"),
        ("text,label\nwhat a fine old film,good\nnot one for me,bad\n", "not a label for each"),
    ],
    ids=lambda value: value[:25],
)
def test_bad_exports_name_the_cause(corpus_of, content, message):
    with pytest.raises(CorpusError, match=f"corpus.txt.*{message}"):
        list(corpus_of(content))
