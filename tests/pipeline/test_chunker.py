"""`crf_chunker`, and the roots of chunks and entities."""

import json
import pickle
import warnings
from pathlib import Path

import pytest
import spacy
from spacy.cli.train import train as spacy_train
from spacy.tokens import Doc, DocBin, Span
from spacy.training import Example

import spacy_hmm
from spacy_hmm.docio.roots import head_word
from spacy_hmm.formats import read_annotations, read_docs, write_jsonl
from spacy_hmm.formats.gold_chunks import gold_chunks

ROOT = Path(__file__).parents[2]
CONLL_2000 = ROOT / "corpus" / "chunks.txt"
TEXT = "She sent her brother a long letter.  The old ferry\nleft the harbour"
CHUNKS = ["She", "her brother", "a long letter", "The old ferry", "the harbour"]


def chunks(doclike):
    return [chunk.text for chunk in doclike.noun_chunks]


@pytest.fixture(scope="module")
def nlp():
    return spacy_hmm.train(CONLL_2000, lang="en", component="crf_chunker")


def test_it_sets_chunks_and_their_roots_without_a_parse(nlp):
    doc = nlp(TEXT)
    assert nlp.pipe_names == ["hmm_tagger", "crf_chunker"] and not doc.has_annotation("DEP")
    assert chunks(doc) == CHUNKS and chunks(doc[1:7]) == CHUNKS[1:3]
    assert {chunk.label_ for chunk in doc.noun_chunks} == {"NP"}
    assert [c.root.text for c in doc.noun_chunks] == [
        "She",
        "brother",
        "letter",
        "ferry",
        "harbour",
    ]
    assert list(map(chunks, nlp.pipe(["", " \n", TEXT, "."]))) == [[], [], CHUNKS, []]


@pytest.mark.parametrize(
    "restore",
    [
        lambda doc: doc.copy(),
        lambda doc: doc[:].as_doc(),
        lambda doc: Doc(doc.vocab).from_bytes(doc.to_bytes()),
        lambda doc: Doc(doc.vocab).from_json(doc.to_json()),
        lambda doc: pickle.loads(pickle.dumps(doc)),
        lambda doc: next(DocBin().from_bytes(DocBin(docs=[doc]).to_bytes()).get_docs(doc.vocab)),
        lambda doc: Doc.from_docs([doc]),
    ],
)
def test_chunks_outlast_copying_and_saving(nlp, restore):
    with warnings.catch_warnings():
        warnings.resetwarnings()
        warnings.simplefilter("error", UserWarning)  # as spaCy's of data that it drops
        doc = restore(nlp(TEXT))
    assert chunks(doc) == CHUNKS and list(doc.noun_chunks)[1].root.text == "brother"


def test_chunks_of_joined_docs_and_of_other_processes(nlp):
    assert chunks(Doc.from_docs([nlp(TEXT), nlp(TEXT)])) == 2 * CHUNKS
    assert list(map(chunks, nlp.pipe([TEXT] * 2, n_process=2, batch_size=1))) == [CHUNKS] * 2


def test_a_copy_of_the_pipeline_gives_the_same(nlp, tmp_path):
    nlp.to_disk(tmp_path)
    for other in (spacy.load(tmp_path), pickle.loads(pickle.dumps(nlp))):
        assert chunks(Doc.from_docs([other(TEXT)])) == CHUNKS


def test_chunks_follow_retokenizing(nlp):
    doc = nlp(TEXT)
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[3:5])
        retokenizer.split(doc[-1], ["har", "bour"], [(doc[-1], 1), (doc[-1], 1)])
    assert chunks(doc.copy()) == ["She", "her brother a long letter", *CHUNKS[3:]]


def test_spacys_components_merge_under_the_head_words_tag(nlp, tmp_path):
    nlp.to_disk(tmp_path)
    merging = spacy.load(tmp_path)
    merging.add_pipe("merge_noun_chunks")
    assert ("a long letter", "NN") in [(token.text, token.tag_) for token in merging(TEXT)]
    english = spacy_hmm.load("en", entities=True)
    english.add_pipe("merge_entities")
    merged = english("She works at the Bank of England now.")[3]
    assert (merged.text, merged.tag_, merged.pos_) == ("the Bank of England", "NNP", "PROPN")


@pytest.mark.parametrize(
    ("lang", "text", "pos", "head"),
    [
        ("en", "the Bank of England", "DET PROPN ADP PROPN", "Bank"),
        ("en", "the Bank of England", None, "Bank"),
        ("en", "Nora Quill 's", "PROPN PROPN PART", "Quill"),
        ("en", "about $ 5 million", "ADV SYM NUM NUM", "million"),
        ("pt", "o Banco Central de Portugal", "DET PROPN PROPN ADP PROPN", "Banco"),
        ("ja", "日本 の 銀行", "PROPN ADP NOUN", "銀行"),
    ],
)
def test_the_head_word(lang, text, pos, head):
    language = spacy.util.get_lang_class(lang)
    vocab = spacy.vocab.create_vocab(lang, language.Defaults)
    assert head_word(Doc(vocab, text.split(), pos=pos and pos.split())[:]).text == head


def test_other_docs_of_the_vocab_are_left_to_spacy(nlp):
    with pytest.raises(ValueError, match="E029"):
        chunks(nlp.make_doc(TEXT))
    words, pos = ["Red", "kites", "fly"], ["ADJ", "NOUN", "VERB"]
    parsed = Doc(nlp.vocab, words, pos=pos, heads=[1, 2, 2], deps=["amod", "nsubj", "ROOT"])
    assert chunks(parsed) == ["Red kites"]
    assert nlp.get_pipe("crf_chunker")(parsed)[:].root.text == "fly"


def test_it_does_without_the_tagger(nlp):
    assert "the harbour" in chunks(nlp(TEXT, disable=["hmm_tagger"]))
    alone = spacy.blank("en")
    alone.add_pipe("crf_chunker")
    alone.initialize(lambda: [Example(doc, doc) for doc in read_docs(CONLL_2000, alone.vocab)])
    assert chunks(alone(TEXT)) == CHUNKS


def test_confidence_is_that_of_the_lattice(nlp, tmp_path):
    nlp.to_disk(tmp_path)
    sure = spacy.load(tmp_path, config={"components.crf_chunker.confidence": True})
    doc = sure(TEXT)
    labels, table = sure.get_pipe("crf_chunker").label_probabilities(doc)
    assert chunks(doc) == CHUNKS and all(0 < c._.chunk_confidence <= 1 for c in doc.noun_chunks)
    assert doc[:1]._.chunk_confidence == pytest.approx(table[0, labels.index("U-NP")], abs=1e-4)


def test_chunks_reach_the_table(nlp):
    table = spacy_hmm.annotate(nlp, ["", "We painted the kitchen door.", "They waited."])
    assert " ".join(table["chunk"]) == "B-NP O B-NP I-NP I-NP O B-NP O O"


def test_chunks_reach_json_and_are_not_read_back_as_entities(nlp, tmp_path):
    line = write_jsonl(read_annotations([nlp(TEXT)], [("", 1)], keep_whitespace=True)[0])
    assert [TEXT[c["start"] : c["end"]] for c in json.loads(line)["noun_chunks"]] == CHUNKS
    (tmp_path / "out.jsonl").write_text(line)
    assert not any(doc.ents for doc in read_docs(tmp_path / "out.jsonl", nlp.vocab))


def test_it_joins_a_base_and_is_distilled():
    base = spacy_hmm.train(CONLL_2000, lang="en")
    joined = spacy_hmm.train(CONLL_2000, component="crf_chunker", base=base)
    texts = [f"She sent her brother {number} fresh eggs." for number in range(300)]
    student = spacy_hmm.distill(joined, texts, chunks=True)
    assert chunks(student(texts[5])) == chunks(joined(texts[5])) != []
    with pytest.raises(ValueError, match="no noun chunks"):
        spacy_hmm.distill(base, texts, chunks=True)


def test_it_is_scored_against_wrong_chunks_too(nlp):
    gold = nlp.make_doc("We painted the kitchen door.")
    gold.spans["noun_chunks"] = [Span(gold, *place, "NP") for place in ((0, 1), (2, 4), (4, 5))]
    ours = spacy_hmm.evaluate(nlp, [gold])
    for scores in (ours, nlp.evaluate([Example(nlp.make_doc(gold.text), gold)])):
        assert (scores["chunks_p"], scores["chunks_r"]) == pytest.approx((1 / 2, 1 / 3))
    assert "Noun chunk F1" in str(ours)


def test_spacy_train(tmp_path):
    paths = dict.fromkeys(["paths.train", "paths.dev"], str(CONLL_2000))
    spacy_train(ROOT / "configs" / "crf_chunker.cfg", tmp_path, overrides=paths)
    assert spacy.load(tmp_path / "model-best").meta["performance"]["chunks_f"] == 1


def test_a_corpus_with_no_chunks_is_refused():
    with pytest.raises(ValueError, match=r"train\.conllu holds no noun chunks"):
        spacy_hmm.train(ROOT / "corpus" / "train.conllu", lang="en", component="crf_chunker")


def test_chunks_are_read_beside_entities(tmp_path):
    rows = "Nora NNP B-NP B-PER\nruns VBZ B-VP O\nto TO B-PP O\nthe DT B-NP O\nsea NN I-NP O\n"
    (tmp_path / "corpus.txt").write_text(rows)
    docs = list(read_docs(tmp_path / "corpus.txt", spacy.blank("en").vocab))
    assert gold_chunks(docs, "en") == [[(0, 1), (3, 5)]] and docs[0].ents[0].label_ == "PER"


def test_a_ud_parse_gives_the_chunks_that_spacys_english_would():
    doc = Doc(
        spacy.blank("en").vocab,
        [
            "Nora",
            "Quill",
            "is",
            "a",
            "friend",
            "of",
            "my",
            "aunt",
            "'s",
            "cook",
            "and",
            "the",
            "vet",
        ],
        pos=[
            "PROPN",
            "PROPN",
            "AUX",
            "DET",
            "NOUN",
            "ADP",
            "PRON",
            "NOUN",
            "PART",
            "NOUN",
            "CCONJ",
            "DET",
            "NOUN",
        ],
        heads=[4, 0, 4, 4, 4, 9, 7, 9, 7, 4, 12, 12, 9],
        deps=[
            "nsubj",
            "flat",
            "cop",
            "det",
            "ROOT",
            "case",
            "nmod:poss",
            "nmod:poss",
            "case",
            "nmod",
            "cc",
            "det",
            "conj",
        ],
    )
    assert gold_chunks([doc], "en") == [[(0, 2), (3, 5), (6, 10), (11, 13)]]
