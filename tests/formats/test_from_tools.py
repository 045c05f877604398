"""Files as other tools and corpora lay them out. The samples are model-labelled."""

import io
import json
import os
import re
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab
from udtools import Validator

from spacy_hmm.formats import (
    STANDARD_INPUT,
    Corpus,
    CorpusError,
    read_docs,
    read_input,
    read_layers,
    write_conllu,
)

INPUTS = Path(__file__).parents[1] / "data" / "inputs" / "from-tools"
EXPECTED = json.loads((INPUTS / "expected.json").read_text("utf-8"))
SAVED = {
    "as-is": lambda text: text,
    "bom-crlf": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "empty-rows": lambda text: "\n\n" + text.replace("\n\n", "\n\n\n") + "\n\n\n",
}


def pairs(corpus):
    return [[[t.text, t.tag_] for t in doc] for doc in corpus.docs(Vocab())]


def row(number, word, upos="_", xpos="_", feats="_", misc="_"):
    return f"{number}\t{word}\t_\t{upos}\t{xpos}\t{feats}\t_\t_\t_\t{misc}\n"


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("name", [name for name in EXPECTED if "sentences" in EXPECTED[name]])
def test_samples(corpus_of, name, saved):
    expected = EXPECTED[name]
    content = SAVED[saved]((INPUTS / name).read_text("utf-8"))
    corpus = corpus_of(content, columns=expected.get("options", [None])[-1])
    assert pairs(corpus) == expected["sentences"]
    found = [[ent.text, ent.label_] for doc in corpus.docs(Vocab()) for ent in doc.ents]
    assert found == expected.get("entities", [])


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("hugging-face-numbers.jsonl", "labels are numbers.*labels="),
        ("treetagger.tt", 'columns="word,tag,lemma"'),
        ("vertical.vrt", 'columns="word,tag,lemma"'),
        ("offsets.tsv", 'columns="word,_,_,ent"'),
        ("penn.mrg", "bracketed trees"),
        ("webanno.tsv", "WebAnno TSV.*CoNLL"),
    ],
)
def test_refused_samples(corpus_of, name, message, saved):
    with pytest.raises(CorpusError, match=message):
        list(corpus_of(SAVED[saved]((INPUTS / name).read_text("utf-8"))))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("T1\tLOC 9 13\tOslo\nR1\tIn Arg1:T1 Arg2:T1\n", "brat"),
        ("(ROOT (S (NP (NNS Owls)) (VP (VBP hoot))))\n", "bracketed trees"),
        ('<?xml version="1.0"?>\n<s>\n<w pos="N">Owls</w>\n<w pos="V">hoot</w>\n</s>', "XML"),
        (b"PK\x03\x04\x14\x00", "ZIP"),
        (b"PAR1\x15\x04", "Parquet"),
    ],
)
def test_unread_formats_are_named(corpus_of, content, message):
    with pytest.raises(CorpusError, match=message):
        list(corpus_of(content))


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        ("Owls\towl\tNNS\nhooted\thoot\tVBD\n", "word,lemma,tag"),
        ("Owls\towl\nhooted\thoot\n", "word,lemma"),
        ("Owls\tNNS\t2\nhoot\tVBP\t0\n", "word,tag,_"),
        ("1\tOwls\tNOUN\tNNS\tNumber=Plur\n2\thoot\tVERB\tVBP\t_\n", "id,word,upos,tag,morph"),
        ("Owls\tNNS\t2\tSUBJ\nhoot\tVBP\t0\tROOT\n", "word,tag,_,_"),
        ("Owls\tNNS\tn\nhoot\tVBP\tv\n", None),
        ("O\tRain\nO\thit\nB-LOC\tOslo\n", None),
        ("0\t4\tRain\tO\n5\t8\thit\tO\n19\t23\tOslo\tB-LOC\n", None),
        ("word\ttag\tlabel\na\tb\tc\n", None),
    ],
)
def test_advice_is_given_only_where_the_content_supports_it(corpus_of, content, advice):
    with pytest.raises(CorpusError, match="`columns`") as error:
        list(corpus_of(content))
    assert re.findall('columns="(.*)"', str(error.value)) == [advice] * bool(advice)


@pytest.mark.parametrize(
    ("labels", "expected"),
    [("O PER PER O LOC O O", "O B-PER I-PER O B-LOC O O"), ("O B I B", "O B-ENT I-ENT B-ENT")],
)
def test_labels_with_no_prefix_or_no_type(corpus_of, labels, expected):
    [sentence] = corpus_of("".join(f"w\t{label}\n" for label in labels.split()))
    assert sentence.layers == {"ent": expected.split()}


def test_label_studios_types_may_hold_spaces(corpus_of):
    [sentence] = corpus_of("in -X- _ O\nold -X- _ O\nOslo -X- _ B-Place name\n")
    assert sentence.layers == {"ent": ["O", "O", "B-Place name"]}


def test_a_missing_prefix_among_others_is_a_mistake(corpus_of):
    with pytest.raises(CorpusError, match='line 3: "LOC" is not an entity label like'):
        list(corpus_of("a\tO\nb\tB-LOC\nc\tLOC\n"))


def test_labels_that_look_alike_are_one(corpus_of):
    corpus = corpus_of("a\tPRÉP\nb\tPRE\u0301P\nc\tPRÉP\u00a0\nd\t\u200bPRÉP \ne\tＰＲÉＰ\n")
    assert {tag for _, tag in pairs(corpus)[0]} == {"PRÉP"}


@pytest.mark.parametrize("blank", [" \tO", "\tO", "\u3000\tO", "\u00a0\tB-LOC"])
def test_a_blank_word_is_left_out_and_named(corpus_of, blank):
    corpus = corpus_of(f"Rain\tO\n{blank}\nhit\tO\nOslo\tB-LOC\n")
    assert [sentence.words for sentence in corpus] == [["Rain", "hit", "Oslo"]]
    assert corpus.summary.notes == [
        f"Rows with a blank word, left out: 1 ({corpus.source}, line 2)."
    ]


@pytest.mark.parametrize("separator", "_/\t")
def test_a_file_with_no_sentence_breaks_is_cut_at_punctuation(corpus_of, separator):
    sentences = [["He", "said", '"', "Go", "!", '"'], ['"', "No", '"', "."], ["(", "Why", "?", ")"]]
    corpus = corpus_of("".join(f"{w}{separator}X\n" for s in sentences * 20 for w in s))
    assert [sentence.words for sentence in corpus] == sentences * 20
    assert "no sentence breaks" in corpus.summary.notes[0]


def test_brackets_that_are_words_stay(corpus_of):
    corpus = corpus_of("[/w [1]/m [[青河/ns 县/n]/ns 政府/n]/nt ]/w\n")
    assert [word for word, _ in pairs(corpus)[0]] == ["[", "[1]", "青河", "县", "政府", "]"]


def test_markup_within_a_sentence_does_not_end_it(corpus_of):
    content = '<doc id="1">\n<s>\n<name>\nA&amp;B\tNP\n</name>\n<g/>\n\n<b>\tSYM\n</s>\n</doc>\n'
    assert pairs(corpus_of(content)) == [[["A&B", "NP"], ["<b>", "SYM"]]]


@pytest.mark.parametrize(
    "content",
    [
        (INPUTS / "bmes.txt").read_text("utf-8"),
        "我/s 们/s 青/b 河/e\n图/b 书/m 馆/e\n",
        "我 B\n们 B\n青 B\n河 I\n\n图 B\n书 I\n馆 I\n",
        "我 S-PN\n们 S-PN\n青 B-NR\n河 E-NR\n\n图 B-NN\n书 M-NN\n馆 E-NN\n",
    ],
)
def test_labelled_characters_are_joined_for_a_segmenter(corpus_of, content):
    corpus = corpus_of(content, untagged=True)
    assert [sentence.words for sentence in corpus] == [["我", "们", "青河"], ["图书馆"]]
    assert [len(sentence.words) for sentence in corpus_of(content)] == [4, 3]


def test_only_notes_on_a_corpus_are_skipped_in_its_folder(tmp_path):
    data = ["license_agreements.tsv", "license_terms.txt", "readme_sentences.conllu"]
    for name in [*data, "LICENSE", "LICENSE-MIT", "license.txt", "README.zh.md", "Changelog.md"]:
        (tmp_path / name).touch()
    assert [path.name for path in Corpus(tmp_path).files()] == data


def test_the_tag_is_upos_where_under_half_of_the_words_have_an_xpos(corpus_of):
    full, bare = row(1, "a", "NOUN", "NN") + "\n", row(1, "b", "VERB") + "\n"
    assert pairs(corpus_of(full + bare)) == [[["a", "NN"]], [["b", ""]]]
    corpus = corpus_of(full + bare + bare, column="xpos")
    stored = DocBin(docs=corpus.docs(Vocab())).to_bytes()
    for content in (full + bare + bare, stored):
        corpus = corpus_of(content)
        assert [doc[0].tag_ for doc in corpus.docs(Vocab())] == ["NOUN", "VERB", "VERB"]
        assert corpus.tagset == "upos"
        assert [sentence.layer("tag") for sentence in corpus] == [["NN"], [""], [""]]
        [note] = corpus.summary.notes
        assert "The tag is UPOS, since only 1 of 3 words" in note


def test_held_out_tags_are_chosen_as_the_training_tags_were(corpus_of, tmp_path):
    full, bare = row(1, "a", "NOUN", "NN") + "\n", row(1, "b", "VERB") + "\n"
    train = corpus_of(full + bare)
    for content, tagset in [(full + bare * 2, "xpos"), (full + bare * 9, "upos")]:
        (tmp_path / "dev").write_text(content)
        assert train.held_out(tmp_path / "dev").tagset == tagset


def test_one_column_of_universal_tags_is_upos(corpus_of):
    assert corpus_of("a/NOUN b/X").tagset == "upos"
    assert corpus_of("a/NN b/X").tagset == "xpos"
    stored = DocBin(docs=corpus_of("a/NOUN b/X").docs(Vocab())).to_bytes()
    assert [t.tag_ for t in next(corpus_of(stored, column="upos").docs(Vocab()))] == ["NOUN", "X"]


def test_the_summary_names_each_layer(corpus_of):
    corpus = corpus_of(
        "1\tOslo\tOslo\tPROPN\tNNP\tNumber=Sing\t0\troot\t_\tNE=B-LOC\n\n" + row(1, "a", "DET")
    )
    for _ in range(2):
        list(corpus)
        assert str(corpus.summary) == (
            "2 sentences, 2 words, 1 tag, 1 word with no tag, UPOS, features, lemmas for 1 word, "
            "syntax for 1 word, 1 entity of 1 type"
        )


def test_misc_is_read_by_key(corpus_of):
    first = row(1, "a", misc="CorrectSpaceAfter=No|Chunk=B-NP|Translit=U-a|Name=B-X")
    [sentence] = corpus_of(first + row(2, "b", misc="SpaceAfter=No|Translit=b") + row(3, "c"))
    assert (sentence.text, sentence.layers["ent"]) == ("a bc", ["B-X", "O", "O"])


@pytest.mark.parametrize(
    "cells",
    [
        ["O", "SpaceAfter=No|B-LOC", "I-LOC|SpaceAfter=No"],
        ["_", "B-LOC", "I-LOC"],
        ["NER=O", "NER=LOC", "NER=LOC"],
        ["_", "Entity=LOC", "Entity=LOC"],
    ],
)
def test_labels_in_misc_with_no_key_or_no_prefix(corpus_of, cells):
    [sentence] = corpus_of("".join(row(i, "w", misc=cell) for i, cell in enumerate(cells, 1)))
    assert sentence.layers == {"ent": ["O", "B-LOC", "I-LOC"]}
    sentence.layers["ent"] = ["O"] * 3
    assert "LOC" not in write_conllu(sentence)


def test_a_label_on_a_multiword_token_is_that_of_its_words(corpus_of):
    rows = row(1, "a", misc="NE=O") + row("2-3", "bc", misc="NE=U-X") + row(2, "b") + row(3, "c")
    [sentence] = corpus_of(rows)
    assert sentence.layers == {"ent": ["O", "B-X", "I-X"]}


def test_entities_that_are_not_read_are_named(corpus_of):
    doc = Doc(Vocab(), ["a", "b"], tags=["X", "Y"])
    doc.spans["sc"] = [doc[:1], doc[:]]
    lists = {"tokens": ["a"], "ner_tags": ["B-X"], "fine": ["B-Y"]}
    for content, note in [
        ("1\tFC\tB-ORG\tO\n2\tOslo\tI-ORG\tB-LOC\n", "further entities in column 4"),
        (json.dumps(lists), "further entities under 'fine'"),
        (DocBin(docs=[doc]).to_bytes(), "doc.spans, which are not read: 2"),
    ]:
        corpus = corpus_of(content)
        corpus.load()
        assert [note in each for each in corpus.summary.notes] == [True]


def test_conll_x_features_of_another_form_are_left_out(corpus_of):
    corpus = corpus_of("1\tOwls\towl\tn\tnc\tpl|nom\t2\tSUBJ\n2\thoot\thoot\tv\tvm\t_\t0\tROOT\n")
    [doc] = corpus.docs(Vocab())
    assert [(t.tag_, t.pos_, t.head.i) for t in doc] == [("nc", "", 1), ("vm", "", 1)]
    assert "features are not of the form" in corpus.summary.notes[0]


def test_features_are_written_in_the_order_that_uds_validator_wants(corpus_of, tmp_path):
    features = "Number=Sing|Number[psor]=Plur|NumType=Card"
    content = f"# sent_id = 1\n# text = a\n1\ta\ta\tNUM\t_\t{features}\t0\troot\t_\t_\n\n"
    [sentence] = corpus = corpus_of(content)
    [doc] = read_docs(corpus.source, Vocab())
    assert str(doc[0].morph) != features  # spaCy's order
    sentence.layers = read_layers(doc, ["morph"])
    assert write_conllu(sentence) == content
    assert Validator(lang="ud", level=2, output=None).validate_files([str(corpus.source)]).passed()


def test_a_pipe_is_answered_line_by_line_though_it_claims_to_be_seekable(monkeypatch):
    class WindowsPipe(io.BufferedReader):
        def seekable(self):
            return True

    reading, writing = os.pipe()
    with WindowsPipe(io.FileIO(reading)) as pipe, io.FileIO(writing, "w") as writer:
        monkeypatch.setattr(sys, "stdin", SimpleNamespace(buffer=pipe))
        writer.write(b"A line.\n")
        assert next(read_input(Corpus(STANDARD_INPUT))).awaited
