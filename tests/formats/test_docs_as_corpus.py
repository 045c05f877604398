"""Annotated Docs as a corpus, and as CoNLL-U."""

import pytest
import spacy
from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab
from ud_tools import validation_errors

from spacy_hmm.formats import Corpus, CorpusError, Multiword, to_conllu
from spacy_hmm.formats.extensions import register_extensions


def annotated(vocab):
    doc = Doc(
        vocab,
        ["Vengo", "del", "Perú", ".", "\n", "Sí"],
        [True, True, False, False, False, False],
        tags=["VERB", "ADP", "PROPN", "PUNCT", "_SP", "INTJ"],
        sent_starts=[True, False, False, False, False, True],
        ents=["O", "O", "B-LOC", "O", "O", "O"],
    )
    register_extensions()
    doc[1]._.words = [("de", "ADP"), ("el", "DET")]
    return doc


def contents(corpus):
    return [(s.words, s.layers, s.text, s.spaces, s.multiwords, s.is_single) for s in corpus]


@pytest.mark.parametrize("vocab", [Vocab(), spacy.blank("es").vocab])
def test_docs_are_read_as_their_docbin_is(vocab, corpus_of):
    corpus = Corpus(annotated(vocab) for _ in range(2))
    first, second, *_ = corpus
    assert (first.words, first.text) == (["Vengo", "de", "el", "Perú", "."], "Vengo del Perú.")
    assert first.multiwords == [Multiword(1, 3, "del")]
    assert first.layers["tag"] == ["VERB", "ADP", "DET", "PROPN", "PUNCT"]
    assert first.layers["ent"] == ["O", "O", "O", "B-LOC", "O"]
    assert str(second.error(0, "why")) == "Docs, Doc 1: why"
    stored = DocBin(docs=[annotated(vocab)] * 2, store_user_data=True).to_bytes()
    assert contents(corpus) == contents(corpus_of(stored)) == 2 * contents(Corpus(annotated(vocab)))


def test_a_docbin_is_summed_up_though_its_docs_stay_whole(corpus_of):
    doc = annotated(Vocab())
    doc.cats = {"news": 1.0}
    corpus = corpus_of(DocBin(docs=[doc]).to_bytes())
    assert len(list(corpus.docs(Vocab()))) == 1
    assert str(corpus.summary) == "2 sentences, 5 words, 5 tags, 1 entity of 1 type"
    assert len(corpus.load()) == 2 and "doc.cats are not read: 1" in corpus.summary.notes[0]


def test_several_paths(tmp_path):
    (tmp_path / "a").write_text("a/X b/Y")
    (tmp_path / "b").write_text("c/X d/Y")
    corpus = Corpus(iter([str(tmp_path / "b"), tmp_path / "a"]))
    assert [sentence.words for sentence in corpus] == [["c", "d"], ["a", "b"]]


def test_what_is_no_corpus():
    with pytest.raises(TypeError, match="holds Doc and str"):
        Corpus([annotated(Vocab()), "a.conllu"])
    with pytest.raises(CorpusError, match="empty"):
        Corpus([]).load()


def test_docs_as_conllu(corpus_of):
    docs = [annotated(Vocab()), Doc(Vocab()), annotated(spacy.blank("es").vocab)]
    text = to_conllu(iter(docs))
    assert validation_errors(text) == ""
    assert "2-3\tdel\t" in text and "4\tPerú\t_\tPROPN\t_\t" in text and "NE=B-LOC" in text
    assert [(s.words, s.layers["pos"], s.layers["ent"], s.text) for s in corpus_of(text)] == [
        (s.words, s.layers["tag"], s.layers["ent"], s.text) for s in Corpus(docs)
    ]
    assert text.startswith(to_conllu(docs[0])) and to_conllu([]) == ""
    with pytest.raises(TypeError, match="takes Docs"):
        to_conllu("A text.")
