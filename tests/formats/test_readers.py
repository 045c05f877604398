import csv
import io
import json
import os
import threading
import zlib
from pathlib import Path

import pytest
import spacy
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab

from spacy_hmm.formats import (
    FORMATS,
    Corpus,
    CorpusError,
    CorpusWarning,
    Sentence,
    inline,
    lines,
    read_docs,
    write_conllu,
    write_jsonl,
)

INPUTS = Path(__file__).parents[1] / "data" / "inputs"  # model-labelled
EXPECTED = json.loads((INPUTS / "expected.json").read_text("utf-8"))


def tagged(docs):
    return [[[token.text, token.tag_] for token in doc] for doc in docs]


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "corpus.txt"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_docs(path, Vocab(), **options))

    return read


def row(number, word, upos="_", xpos="_", feats="_", head="_", dep="_", misc="_"):
    return f"{number}\t{word}\t_\t{upos}\t{xpos}\t{feats}\t{head}\t{dep}\t_\t{misc}\n"


@pytest.mark.parametrize("name", [name for name in EXPECTED if "sentences" in EXPECTED[name]])
def test_sample_inputs(name):
    expected = EXPECTED[name]
    docs = list(read_docs(INPUTS / name, Vocab(), encoding=expected.get("encoding", "utf-8")))
    assert tagged(docs) == expected["sentences"]
    found = [[ent.text, ent.label_] for doc in docs for ent in doc.ents]
    assert found == expected.get("entities", [])
    assert docs[0].text == expected.get("text", docs[0].text)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("bad-missing-tag.txt", 'line 3: "bird"'),
        ("bad-short-row.conllu", "line 2: .*10 columns"),
        ("bad-empty.txt", "no tagged words"),
        ("bad-three-columns.tsv", "`columns`"),
        ("chinese-gbk.txt", "line 1: .*`encoding`"),
        ("absent.txt", "No such file"),
    ],
)
def test_bad_sample_inputs(name, message):
    with pytest.raises(CorpusError, match=f"{name}.*{message}"):
        list(read_docs(INPUTS / name, Vocab()))


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("en_ewt-ud-test.conllu", 25_094),
        ("cs_cltt-ud-train.conllu", 13_894),
        ("af_afribooms-ud-dev.conllu", 5_317),
        ("vi_vtb-ud-test.conllu", 11_692),
        ("zh_gsdsimp-ud-dev.conllu", 12_663),
        ("zh_gsdsimp-ud-test.iob2", 12_012),
        ("da_ddt-ud-test.iob2", 10_023),
    ],
)
def test_treebanks(corpora, name, count):
    sentences = list(Corpus(corpora / name))
    assert sum(len(sentence.words) for sentence in sentences) == count
    assert all(sentence.text for sentence in sentences)


TRICKY = ["#", "/", "_", "1/2", '"', "'", ",", ";", "|", "#tag", "a_b", "10\u00a0000", "字", "😀"]
PLAIN = st.text("abcXYZé字09.-", min_size=1, max_size=5)


def corpora_of(words):
    tags = st.sampled_from(["NN", "VBZ", ".", ",", "#", "PRP$", "''", "N|Sg", "-LRB-"])
    return st.lists(
        st.lists(st.tuples(words, tags), min_size=1, max_size=6), min_size=1, max_size=4
    )


def as_sentences(corpus):
    for pairs in corpus:
        words, tags = map(list, zip(*pairs, strict=True))
        yield Sentence(words, {"tag": tags}, "memory", [1] * len(words))


def as_columns(corpus, delimiter):
    return "\n".join("".join(f"{word}{delimiter}{tag}\n" for word, tag in s) for s in corpus)


def as_spreadsheet(corpus, **options):
    text = io.StringIO()
    rows = [pair for pairs in corpus for pair in [*pairs, ("", "")]]
    csv.writer(text, **options).writerows([("word", "tag"), *rows])
    return text.getvalue()


def as_docbin(corpus):
    return DocBin(docs=[sentence.to_doc(Vocab()) for sentence in as_sentences(corpus)]).to_bytes()


WITH_SPACES = {
    "conllu": lambda corpus: "".join(map(write_conllu, as_sentences(corpus))),
    "jsonl": lambda corpus: "".join(map(write_jsonl, as_sentences(corpus))),
    "columns-tabs": lambda corpus: as_columns(corpus, "\t"),
    "columns-csv": as_spreadsheet,
    "columns-semicolons": lambda corpus: as_spreadsheet(corpus, delimiter=";"),
    "columns-excel-tabs": lambda corpus: as_spreadsheet(corpus, delimiter="\t"),
    "columns-all-quoted": lambda c: as_spreadsheet(c, delimiter="\t", quoting=csv.QUOTE_ALL),
    "docbin": as_docbin,
}
WITHOUT_SPACES = {
    "slash": lambda corpus: "".join(map(inline.write, as_sentences(corpus))),
    "underscore": lambda corpus: "\n".join(" ".join(map("_".join, s)) for s in corpus),
    "columns-spaces": lambda corpus: as_columns(corpus, " "),
}


@pytest.mark.parametrize("kind", [*WITH_SPACES, *WITHOUT_SPACES])
@given(data=st.data())
def test_random_corpora_read_back(tmp_path_factory, kind, data):
    words = PLAIN | st.sampled_from(TRICKY + ["10 000", "# x"] * (kind in WITH_SPACES))
    corpus = data.draw(corpora_of(words))
    # One word on each line is read as a word to a line, and not as so many sentences.
    assume(kind not in ("slash", "underscore") or max(map(len, corpus)) > 1)
    content = (WITH_SPACES | WITHOUT_SPACES)[kind](corpus)
    if isinstance(content, str):
        newline = data.draw(st.sampled_from(["\n", "\r\n"]))
        content = newline.join(content.rstrip("\r\n").splitlines())
        content = content.encode(data.draw(st.sampled_from(["utf-8", "utf-8-sig"])))
    path = tmp_path_factory.getbasetemp() / "random"
    path.write_bytes(content)
    expected = [list(map(list, pairs)) for pairs in corpus]
    assert tagged(read_docs(path, Vocab(), input_format=kind.split("-")[0])) == expected
    try:
        assert tagged(read_docs(path, Vocab())) == expected
    except CorpusError as error:
        assert "could be" in str(error)


@pytest.mark.parametrize(
    "content",
    [
        "My corpus, version 2\n\nWORD\tTAG\nDogs\tNNS\nbark\tVBP\n\t\n\t\nGo\tVB\n",
        "My corpus\nWord POS\nDogs NNS\nbark VBP\n\nGo VB",
        "POS tag,Token\nNNS,Dogs\nVBP,bark\n,\nVB,Go\n",
        "My corpus\t\n\t\nDogs\tNNS\nbark\tVBP\n\nGo\tVB",
        "Wort\tTag\nDogs\tNNS\nbark\tVBP\n\nGo\tVB",
        "sep=;\nword;tag\nDogs;NNS\nbark;VBP\n;\nGo;VB\n",
        "word,tag,remark\nDogs,NNS,\nbark,VBP,\n,,checked\nGo,VB,\n",
        "Dogs, NNS\nbark, VBP\n\nGo, VB\n",
        "Dogs\t\tNNS\nbark\tVBP \n\n Go\tVB\t\n",
        "Dogs   NNS\rbark   VBP\r\rGo     VB\r",
        "# a comment\nDogs\tNNS\nbark\tVBP\n\n# another\nGo\tVB\n",
        "1\tDogs\tNNS\n2\tbark\tVBP\n1\tGo\tVB\n",
        "Sentence #,Word,POS,Tag\nSentence: 1,Dogs,NNS,O\n,bark,VBP,O\nSentence: 2,Go,VB,O\n",
        "\ufeffword\ttag\nDogs\tNNS\nbark\tVBP\n\ufeffword\ttag\nGo\tVB\n",
        "# a comment\nDogs/NNS\u00a0bark/VBP\nGo/VB",
        "Dogs_NNS\tbark_VBP\nGo_VB",
        "1 Dogs _ _ NNS _ _ _ _ _\n2 bark _ _ VBP _ _ _ _ _\n\n1 Go _ _ VB _ _ _ _ _\n",
        f"# a{chr(9) * 9}\n{row(1, 'Dogs', '', 'NNS')}{row(2, 'bark', '', 'VBP')}{chr(9) * 9}\n"
        f"{row(1, 'Go', '', 'VB')}",
    ],
)
def test_files_as_people_save_them(read, content):
    assert tagged(read(content)) == [[["Dogs", "NNS"], ["bark", "VBP"]], [["Go", "VB"]]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a_b/C d_e/F", "word/TAG or word_TAG.*input_format"),
        ("A line of raw text.\nAnd one more, a longer one.\nEnd.", "no tagged words"),
        ("My corpus\na\tX\nb\tY\nc\tY", "line 1: expected 2 columns"),
        ("a X\nb Y\n10 000 CD\nc Y", "line 3: expected 2 columns"),
        ("a\tO\nb\tO\nc\tB_LOC\n", 'line 3: "B_LOC" is not an entity label'),
        ("word\ttag\tlabel\na\tb\tc\n", "more than one column.*`columns`"),
        ("Wort Wortart\n" + "a X\n" * 5, "seems to be a title or a header"),
        ("".join(f"NN\t{word}\n" for word in "abcdef"), 'columns="tag,word"'),
        ("lemma\ttag\na\tX\n", "no word column"),
        ('{"text": "ab", "tokens": [{"start": 0, "end": 1, "text": "b"}]}', "where a token has"),
        ("a/X b/ c/Y", 'line 1: "b/"'),
        (row(1, "a") + row(2, "b") + row(1, "c"), "line 3: expected the ID 3"),
        (row(1, "a") + "\n" + row(2, "b"), "line 3: expected the ID 1"),
        (row("1-2", "ab") + row(1, "a"), "line 1: this multiword token"),
        (row(1, "a", upos="NOUNN"), 'line 1: "NOUNN" is not a universal'),
        (row(1, "a", feats="plural"), 'line 1: "plural" is not a list of features'),
        (row(1, "a", head="7", dep="obj"), 'line 1: the HEAD "7"'),
        ('{"text": "a", "tokens": []}\n{"text": ', "line 2: not JSON"),
        ('{"text": "a"}', "line 1: expected a text with spans, or tokens"),
        ('{"text": "a", "tokens": [{"start": 0, "end": 9}]}', "line 1: .*within the text"),
        ("a/X b/Y".encode("utf-16"), "line 1: .*`encoding`"),
        (b"a/X\ncaf\xe9/Y", "line 2: .*`encoding`"),
        (as_docbin([[("a", "X")]])[:-9], "DocBin: it is truncated"),
        (zlib.compress(b"junk"), "cannot be read as a DocBin"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_bad_files_name_the_cause(read, content, message):
    with pytest.raises(CorpusError, match=f"corpus.txt.*{message}"):
        read(content)


SEEDS = [path.read_bytes() for path in sorted(INPUTS.glob("*.[tc]*"))]
SEEDS += [path.read_bytes() for path in sorted(INPUTS.glob("from-tools/*"))]
SEEDS += [
    WITH_SPACES[kind]([[("a", "X"), (",", ",")]]).encode() for kind in ("jsonl", "columns-csv")
]
PIECES = [bytes([byte]) for byte in b'\t\n ,"#-._/|=09[]{<\xff'] + [b""]


@pytest.mark.filterwarnings("ignore::spacy_hmm.formats.CorpusWarning")
@settings(max_examples=300)
@given(
    st.sampled_from(SEEDS),
    st.lists(st.tuples(st.floats(0, 1), st.integers(0, 9), st.sampled_from(PIECES)), max_size=4),
    st.sampled_from([None, *FORMATS]),
)
def test_a_damaged_file_is_read_or_refused(tmp_path_factory, content, edits, input_format):
    for place, length, piece in edits:
        start = int(place * len(content))
        content = content[:start] + piece + content[start + length :]
    path = tmp_path_factory.getbasetemp() / "damaged"
    path.write_bytes(content)
    try:
        assert all(map(len, read_docs(path, Vocab(), input_format=input_format)))
    except CorpusError as error:
        assert "damaged" in str(error)


def test_options_settle_what_content_cannot(read):
    assert tagged(read("x\ta\tp\n", columns="word,_,tag")) == [[["x", "p"]]]
    assert tagged(read("a_b/C", input_format="underscore")) == [[["a", "b/C"]]]
    assert tagged(read("é/X".encode("utf-16"), encoding="utf-16")) == [[["é", "X"]]]
    assert tagged(read(row(1, "a", "NOUN", "NN"), column="upos")) == [[["a", "NOUN"]]]
    for options in ({"columns": "word,tga"}, {"columns": "_,tag"}, {"encoding": "utf-9"}):
        with pytest.raises(CorpusError, match=f"`{next(iter(options))}"):
            read("a\tX\n", **options)


def test_an_overlong_line_is_refused(read, monkeypatch):
    monkeypatch.setattr(lines, "MAX_LINE_CHARACTERS", 10)
    with pytest.raises(CorpusError, match="line 2: longer than the limit"):
        read("a/X\n" + "b/Y " * 5)


@pytest.mark.parametrize(
    "labels",
    [
        "B-A I-A B-A O B-x-y",
        "I-A I-A B-A O I-x-y",
        "B-A L-A U-A O U-x-y",
        "B-A E-A S-A O S-x-y",
        "b-A i-A b-A o b-x-y",
    ],
)
def test_entity_schemes(read, labels):
    [doc] = read("".join(f"w\t{label}\n" for label in labels.split()))
    assert [(e.start, e.end, e.label_) for e in doc.ents] == [
        (0, 2, "A"),
        (2, 3, "A"),
        (4, 5, "x-y"),
    ]


def test_unannotated_is_not_outside(read):
    [doc] = read("a\tO\nb\t_\nc\tB-X\n")
    assert [token.ent_iob_ for token in doc] == ["O", "", "B"]


def test_conllu_that_marks_only_its_entities(read):
    entity, plain = row(1, "a", misc="SpaceAfter=No|NER=B-X"), row(1, "b")
    assert [doc[0].ent_iob_ for doc in read(f"{entity}\n{plain}")] == ["B", "O"]
    docs = read(f"{entity}\n{plain}\n{row(1, 'c', misc='NER=O')}")
    assert [doc[0].ent_iob_ for doc in docs] == ["B", "", "O"]


@pytest.mark.parametrize("write", [inline.write, write_conllu, write_jsonl])
@pytest.mark.parametrize("tags", [["NNP", "NNP", "CD"], None])
def test_entities_read_back(read, write, tags):
    layers = ({"tag": tags} if tags else {}) | {"ent": ["B-LOC", "I-LOC", "O"]}
    [doc] = read(write(Sentence(["New", "York", "1/2"], layers, "memory", [1] * 3)))
    assert tagged([doc]) == [
        [list(pair) for pair in zip(["New", "York", "1/2"], tags or [""] * 3, strict=True)]
    ]
    assert [(ent.text, ent.label_) for ent in doc.ents] == [("New York", "LOC")]


@pytest.mark.parametrize(
    ("write", "word"),
    [(inline.write, "10 000"), (inline.write_words, "a b"), (write_conllu, "a\tb")],
)
def test_a_format_says_what_it_cannot_hold(write, word):
    with pytest.raises(CorpusError, match=r"memory, line 7: .*cannot hold.*jsonl"):
        write(Sentence([word], {"tag": ["X"]}, "memory", [7]))


def test_conllu_keeps_text_features_and_syntax(read):
    [doc] = read(
        row("1-2", "Don't")
        + row(1, "Do", "AUX", "VB", "Mood=Imp", 3, "aux")
        + row(2, "n't", "PART", "RB", "_", 3, "advmod")
        + row(3, "go", "VERB", "VB", "_", 0, "root", "SpaceAfter=No")
        + row(4, "!", "PUNCT", ".", "_", 3, "punct")
    )
    assert doc.text == "Don't go!"
    assert [str(token.morph) for token in doc] == ["Mood=Imp", "", "", ""]
    assert [(token.head.i, token.dep_) for token in doc][1:3] == [(2, "advmod"), (2, "ROOT")]


def test_heads_in_a_cycle_are_dropped(read):
    with pytest.warns(CorpusWarning, match="cycle, left out: 1"):
        [doc] = read(row(1, "a", head=2, dep="x") + row(2, "b", head=1, dep="x"))
    assert not doc.has_annotation("DEP")


def test_a_folder_never_mixes_xpos_and_upos(tmp_path):
    (tmp_path / "a.conllu").write_text(row(1, "a", "NOUN"))
    (tmp_path / "README.md").write_text("About this corpus.")
    (tmp_path / ".DS_Store").write_bytes(b"\0")
    assert tagged(read_docs(tmp_path, Vocab())) == [[["a", "NOUN"]]]
    (tmp_path / "more").mkdir()
    (tmp_path / "more" / "b.txt").write_text("b/NN")
    assert tagged(read_docs(tmp_path, Vocab())) == [[["a", ""]], [["b", "NN"]]]


def test_a_docbin_with_only_upos(read):
    assert tagged(read(DocBin(docs=[Doc(Vocab(), ["a"], pos=["DET"])]).to_bytes())) == [
        [["a", "DET"]]
    ]


def test_a_docbin_with_ill_formed_entities_is_refused(read):
    doc = Doc(Vocab(), ["a", "b"], tags=["X", "Y"], ents=["B-A", "I-A"])
    doc.from_array(["ENT_IOB"], doc.to_array("ENT_IOB")[::-1].copy())
    with pytest.raises(CorpusError, match="cannot be read as a DocBin"):
        read(DocBin(docs=[doc]).to_bytes())


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_read_once(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_text, args=[row(1, "a", "NOUN")], daemon=True).start()
    assert tagged(read_docs(pipe, Vocab())) == [[["a", "NOUN"]]]


def test_bare_words_only_where_asked_for(read):
    docs = read("小猫  喜欢\n太阳\u3000很好\n", untagged=True)
    assert [[token.text for token in doc] for doc in docs] == [["小猫", "喜欢"], ["太阳", "很好"]]
    assert tagged(read("小猫 n\n喜欢 v\n", untagged=True)) == [[["小猫", "n"], ["喜欢", "v"]]]


def examples(nlp, path, **options):
    return list(spacy.registry.readers.get("spacy_hmm.Corpus.v1")(path, **options)(nlp))


def test_corpus_reader_gives_gold_words_or_the_tokenizers(tmp_path):
    path = tmp_path / "a.conllu"
    path.write_text(f"# text = a.\n{row(1, 'a.', xpos='X')}\n" * 3)
    nlp = spacy.blank("zh")
    nlp.add_pipe("sentencizer")
    assert [len(eg.predicted) for eg in examples(nlp, path, limit=2)] == [1, 1]
    assert [len(eg.predicted) for eg in examples(nlp, path, gold_preproc=False)] == [2, 2, 2]
    joined = examples(nlp, path, sentences_per_doc=2)
    assert [len(list(eg.reference.sents)) for eg in joined] == [2, 1]
    assert not any(joined[0].predicted.has_annotation(attr) for attr in ("TAG", "SENT_START"))


def test_corpus_reader_hides_word_boundaries_from_a_segmenter(tmp_path):
    (tmp_path / "words.txt").write_text("小猫 喜欢 New York 。\n", "utf-8")
    [example] = examples(spacy.blank("zh"), tmp_path / "words.txt", gold_preproc=False)
    assert example.predicted.text == "小猫喜欢New York。"


@pytest.mark.parametrize(
    "header", ["id,word,tag", "Sentence No,Term,Part of Speech", "sentence_idx,word,pos"]
)
def test_a_column_that_numbers_the_sentences(tmp_path, header):
    rows = "1,The,DT\n1,dog,NN\n1,ran,VBD\n2,It,PRP\n2,is,VBZ\n2,old,JJ\n"
    (tmp_path / "a.csv").write_text(f"{header}\n{rows}")
    docs = read_docs(tmp_path / "a.csv", Vocab())
    assert [[token.tag_ for token in doc] for doc in docs] == [
        ["DT", "NN", "VBD"],
        ["PRP", "VBZ", "JJ"],
    ]
