"""The exports of annotation tools. Their layouts follow each tool's own documentation."""

import csv
import io
import json

import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import Doc
from spacy.util import filter_spans

from spacy_hmm.formats import Corpus, CorpusError, CorpusWarning, entities, lines, read_docs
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
NOT_SPANS = "Relations, classes and other annotations that are not spans, left out"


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


def task(*values, data=None, **annotation):
    result = [{"to_name": "text", "value": value} for value in values]
    return {
        "id": 1,
        "data": data or {"text": TEXT},
        "annotations": [{"result": result, **annotation}],
    }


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
    "dataturks": {
        "content": TEXT,
        "annotation": [{"label": ["LOC"], "points": [{"start": 14, "end": 22}]}],
    },
    "cluener": {"text": TEXT, "label": {"LOC": {"New Haven": [[14, 22]]}}},
    "label-studio-storage": {"result": [RESULT], "task": {"data": {"text": TEXT}}},
    "spacy-pair": [TEXT, {"entities": [[14, 23, "LOC"]]}],
}


@pytest.mark.parametrize("tool", RECORDS)
@pytest.mark.parametrize(
    "dump", [jsonl, lambda *r: json.dumps(r), lambda *r: json.dumps(r, indent=2)]
)
def test_each_tool_in_lines_or_in_an_array(corpus_of, tool, dump):
    corpus = corpus_of(dump(RECORDS[tool], RECORDS[tool]))
    assert [(s.words, s.layers) for s in corpus] == [(WORDS, {"ent": LABELS})] * 2
    n_others = {"doccano-relations": 2, "doccano-intents": 2, "label-studio": 4}.get(tool)
    expected = [f"{NOT_SPANS}: {n_others}"] if n_others else []
    assert [note.partition(" (")[0] for note in corpus.summary.notes] == expected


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


FERRIES = {"start": 0, "end": 7, "text": "Ferries", "labels": ["SHIP"]}
BOTH = [("Ferries", "SHIP"), ("New Haven", "LOC")]
STAMP = {"annotator": 1, "annotation_id": 1}


def as_csv(*records):
    keys = sorted({key for record in records for key in record})
    cells = [[record.get(key, "") for key in keys] for record in records]
    return table([keys, *([json.dumps(c) if isinstance(c, list) else c for c in r] for r in cells)])


@pytest.mark.parametrize("dump", [jsonl, as_csv])
def test_label_studio_reads_every_control_and_no_imported_spans(corpus_of, dump):
    imported = {"ner": TEXT, "text": "a longer text that nobody saw", "entities": [[8, 13, "OLD"]]}
    corpus = corpus_of(
        dump(
            {**imported, "id": 1, "boats": [FERRIES], "words": [VALUE], **STAMP},
            {**imported, "id": 2, **STAMP},
        )
    )
    assert entities_in(corpus) == BOTH
    assert [sentence.text for sentence in corpus] == [TEXT, TEXT]
    assert (
        "'entities', which are not the annotated entities, left out: 2" in corpus.summary.notes[0]
    )


def test_spans_that_were_imported_in_the_tools_own_form(corpus_of):
    for record in (
        {"text": TEXT, "old": [FERRIES], "id": 1, "label": [VALUE], **STAMP},
        {"text": TEXT, "entities": [[0, 7, "OLD"]], "label": [[14, 23, "LOC"]], "Comments": []},
    ):
        assert entities_in(corpus_of(jsonl(record))) == [("New Haven", "LOC")]


def test_imported_spans_are_not_learnt_where_the_annotator_found_none(corpus_of):
    old = [{"start": 0, "end": 7, "label": "OLD"}]
    for empty, annotated in [
        ({"old": [FERRIES], "id": 1, **STAMP}, {"old": [FERRIES], "id": 2, "a": [VALUE], **STAMP}),
        ({"model": old, "spans": []}, {"model": old, "spans": [SPAN]}),
        ({"entities": old, "label": []}, {"entities": old, "label": [SPAN]}),
    ]:
        corpus = corpus_of(jsonl({"text": TEXT} | empty, {"text": TEXT} | annotated))
        assert entities_in(corpus) == [("New Haven", "LOC")]
        assert "not the annotated entities, left out: 2" in corpus.summary.notes[0]


@pytest.mark.parametrize(
    "imported",
    [{"answer": "reject"}, {"paragraphs": [1]}, {"sents": 2}, {"words": ["a"]}, {"data": {}}],
)
def test_imported_data_is_not_taken_for_the_keys_of_another_tool(corpus_of, imported):
    data = {"text": TEXT, **imported}
    for record in (
        task(VALUE, data=data),
        {**data, "id": 1, "label": [VALUE], **STAMP},
        {"id": 1, **data, "label": [[14, 23, "LOC"]], "Comments": []},
    ):
        assert [(s.words, s.layers) for s in corpus_of(jsonl(record))] == [(WORDS, {"ent": LABELS})]


def test_label_studios_text_may_lie_deeper_in_its_data(corpus_of):
    record = task(VALUE, data={"source": "web", "article": {"body": TEXT}})
    assert entities_in(corpus_of(jsonl(record))) == [("New Haven", "LOC")]


def test_a_wide_label_studio_table_is_not_conllu(corpus_of):
    rows = [{"id": i, "a": "", "b": "", "c": "", "label": "", "text": TEXT} for i in range(5)]
    rows[0]["label"] = [VALUE]
    rows = [row | STAMP | {"a": 1} for row in rows]
    assert entities_in(corpus_of(as_csv(*rows))) == [("New Haven", "LOC")]


@pytest.mark.parametrize(
    "record",
    [
        {"text": TEXT, "spans": [SPAN], "answer": "accept", "accept": ["NEWS"]},
        {"text": TEXT, "spans": [SPAN], "label": "NEWS"},
        {"text": TEXT, "id": 1, "label": [VALUE], "topic": "news", **STAMP},
        {"id": 1, "text": TEXT, "cats": ["news"], "entities": [SPAN], "Comments": []},
        [TEXT, {"entities": [SPAN], "cats": {"news": 1}}],
        task(VALUE, VALUE | {"labels": None, "choices": ["sure"]}),
    ],
)
def test_classes_are_counted(corpus_of, record):
    corpus = corpus_of(jsonl(record))
    assert entities_in(corpus) == [("New Haven", "LOC")]
    assert corpus.summary.notes[0].startswith(f"{NOT_SPANS}: 1 (")


def test_texts_with_no_spans_to_learn_from_are_counted(corpus_of):
    review = {"text": "Oslo", "answer": "accept", "_view_id": "review", "view_id": "choice"}
    bare = [{"text": "Oslo"}, {"text": "Oslo", "label": None}]
    corpus = corpus_of(jsonl(RECORDS["doccano"], review, *bare))
    assert [sentence.words for sentence in corpus] == [WORDS]
    assert "not annotated, left out: 3" in corpus.summary.notes[0]


def test_two_controls_in_an_older_json_min_that_has_no_annotation_id(corpus_of):
    record = {"text": TEXT, "label": [FERRIES], "places": [VALUE]}
    assert entities_in(corpus_of(jsonl(record))) == BOTH


def test_spans_in_a_token_that_holds_a_space(corpus_of):
    tokens, spans = [{"start": 0, "end": 6}], [[0, 2, "A"], [3, 6, "B"]]
    corpus = corpus_of(jsonl({"text": "10 000", "tokens": tokens, "spans": spans}))
    assert [sentence.words for sentence in corpus] == [["10", "000"]]


def test_label_studio_with_two_texts(corpus_of):
    other = {"start": 3, "end": 7, "text": "Lima", "labels": ["LOC"]}
    record = {"ask": TEXT, "reply": "To Lima", "id": 1, "a": [VALUE], "b": [other], **STAMP}
    assert entities_in(corpus_of(jsonl(record))) == [("New Haven", "LOC"), ("Lima", "LOC")]


def test_label_studio_taxonomies_and_regions_with_no_label(corpus_of):
    def region(value, **rest):
        return {key: value[key] for key in ("start", "end", "text")} | rest

    ship, port = region(FERRIES, taxonomy=[["THING", "SHIP"]]), region(VALUE, taxonomy=[["PORT"]])
    corpus = corpus_of(jsonl(task(ship, port, VALUE, region(VALUE, choices=["sure"]))))
    assert entities_in(corpus) == BOTH
    [sentence] = corpus = corpus_of(jsonl(task(region(FERRIES), VALUE)))
    assert sentence.layers["ent"] == ["", *LABELS[1:]]
    assert "have no label" in corpus.summary.notes[-1]


def test_a_label_studio_table_with_few_entities(corpus_of):
    rows = [{"id": i, "body": f" {TEXT}", **STAMP} for i in range(3000)]
    rows[-1]["label"] = [{"start": 15, "end": 24, "labels": ["LOC"]}]
    sentences = corpus_of(as_csv(*rows)).load()
    assert len(sentences) == 3000 and sentences[-1].layers["ent"] == LABELS


def test_annotators_who_disagree_in_each_of_label_studios_formats(corpus_of):
    whole = task(FERRIES)
    whole["annotations"] += task(VALUE)["annotations"]
    flat = [{"text": TEXT, "id": 1, "label": [value], **STAMP} for value in (FERRIES, VALUE)]
    for content in (jsonl(whole), json.dumps(flat), as_csv(*flat)):
        corpus = corpus_of(content)
        assert entities_in(corpus) == [("New Haven", "LOC")]
        assert "more than once, of which the ground truth or the last" in corpus.summary.notes[0]
    whole["annotations"][0]["ground_truth"] = True
    assert entities_in(corpus_of(jsonl(whole))) == [("Ferries", "SHIP")]


def test_prodigys_passes_are_merged(corpus_of):
    def answer(view, *spans, text=TEXT):
        return {
            "text": text,
            "spans": spans,
            "_input_hash": 1,
            "_view_id": view,
            "answer": "accept",
        }

    ship = {"start": 0, "end": 7, "label": "SHIP"}
    corpus = corpus_of(
        jsonl(
            answer("ner_manual", SPAN | {"start": 18}),
            answer("ner_manual", text="Rain"),
            answer("classification", text="Oslo"),
            answer("ner", ship),
            answer("ner_manual", SPAN),
            answer("ner_manual"),
        )
    )
    assert [sentence.layers["ent"] for sentence in corpus] == [["B-SHIP", *LABELS[1:]], ["O"]]


def doccano(pattern):
    """A record for each character, which has an entity where that is an x."""
    labels = {"x": [[14, 23, "LOC"]], ".": []}
    return jsonl(
        *({"id": i, "text": f"{TEXT} {i}", "label": labels[c]} for i, c in enumerate(pattern))
    )


@pytest.mark.parametrize(
    ("pattern", "n_kept"),
    [
        ("xx.x" * 10 + "." * 25, 40),
        ("." * 30 + "xx.x" * 5 + "." * 50 + "xx.x" * 5, 40),
        ("xx.x" * 10 + "." * 4, 44),
        ("".join("x" + "." * n for n in (14, 30, 9, 22, 45, 17)), 143),
        ("." * 50, 50),
    ],
)
def test_a_long_run_of_empty_records_is_taken_for_untouched(corpus_of, pattern, n_kept):
    corpus = corpus_of(doccano(pattern))
    assert len(corpus.load()) == n_kept
    if n_left_out := len(pattern) - n_kept:
        assert f"(`keep_empty` keeps them): {n_left_out} (" in corpus.summary.notes[0]
    assert len(corpus_of(doccano(pattern), keep_empty=True).load()) == len(pattern)


def test_doccanos_file_for_each_member(tmp_path):
    (tmp_path / "admin.jsonl").write_text(doccano("." * 80))
    (tmp_path / "ann.jsonl").write_text(doccano("x.xx" * 5 + "." * 60))
    (tmp_path / "bo.jsonl").write_text(doccano("." * 16 + "x.xx" * 5 + "." * 44))
    corpus = Corpus(tmp_path)
    assert [sentence.layers["ent"].count("B-LOC") for sentence in corpus] == [1, 0, 1, 1] * 9
    assert any("the last was read: 3 (" in note for note in corpus.summary.notes)


@pytest.mark.parametrize(
    ("text", "spans", "words"),
    [
        ("do 3x20kg", [[3, 5, "A"], [5, 9, "B"]], "do 3x 20kg"),
        ("14C/12C/3H", [[0, 3, "A"], [4, 7, "A"], [8, 10, "A"]], "14C / 12C / 3H"),
        ("NaCl", [[0, 2, "A"], [2, 4, "A"]], "Na Cl"),
        ("do 3x20kg", [[5, 9, "B"]], "do 3x 20kg"),
        ("東京へいく", [[0, 2, "A"]], "東京 へいく"),
    ],
)
def test_a_word_is_cut_where_spans_need_it(corpus_of, text, spans, words):
    corpus = corpus_of(jsonl({"text": text, "label": spans}), tokenizer=by_spaces)
    [doc] = corpus.docs(BLANK.vocab)
    assert ([token.text for token in doc], doc.text) == (words.split(), text)
    assert [[ent.start_char, ent.end_char, ent.label_] for ent in doc.ents] == spans


def by_spaces(text):
    return Doc(BLANK.vocab, text.split())


def test_one_way_of_counting_emoji_holds_for_a_whole_file(corpus_of):
    either = {"text": "🙂🙂🙂 Al Bo Cy", "label": [[7, 9, "PER"]]}
    for start, name in [(2, "Bo"), (3, "Al")]:
        telling = {"text": "🙂 Oslo now", "label": [[start, start + 4, "LOC"]]}
        assert entities_in(corpus_of(jsonl(either, telling))) == [(name, "PER"), ("Oslo", "LOC")]


@pytest.mark.parametrize("indent", [None, 1])
def test_ner_annotators_object(corpus_of, indent):
    content = {"classes": ["LOC"], "annotations": [None, RECORDS["spacy-pair"]]}
    assert entities_in(corpus_of(json.dumps(content, indent=indent))) == [("New Haven", "LOC")]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("I can't see it", "I ca n't see it"),
        ("Auto's rijden snel", None),
        ("我们喜欢猫", "我们 喜欢 猫"),
    ],
)
def test_a_text_is_cut_by_its_language_if_none_is_given(corpus_of, text, words):
    [sentence] = corpus_of(jsonl({"text": text, "label": []}))
    assert sentence.words == (words.split() if words else [token.text for token in BLANK(text)])


BLANK = spacy.blank("xx")


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(1, 3)), max_size=5))
def test_offsets_agree_with_spacy(places):
    doc = BLANK(TEXT)
    found = [doc[start : start + size] for start, size in places]
    spans = [offsets.Span(span.start_char, span.end_char, "X") for span in found]
    kept = offsets.without_overlaps(spans, len(TEXT), print)
    found = sorted(found, key=lambda span: (-len(span.text), span.start))
    expected = []
    for span in found:
        if len(filter_spans([*expected, span])) > len(expected):
            expected.append(span)
    labels = offsets.label_words(BOUNDS, kept, "O", print)
    assert entities.spans(labels) == sorted((span.start, span.end, "X") for span in expected)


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
        (jsonl({"text": "\ud800", "label": []}), "line 1: .*surrogate"),
        (jsonl({"text": TEXT, "entities": [{"from": 1}]}), "line 1: a span has a start"),
        (jsonl({"tokens": WORDS, "entities": [SPAN]}), "line 1: .*but no text"),
        (jsonl({"text": "きょうとにいく", "label": [[0, 4, "LOC"]]}) * 20, "tokenizer of another"),
        (jsonl(task(VALUE | {"start": "/p[1]", "startOffset": 14})), "spans are on HTML"),
        ('annotation_id,text,label\n1,a,"[{""start"": 0, ""e', "line 2: a cell is cut short"),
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
