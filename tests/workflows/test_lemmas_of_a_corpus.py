"""What `train` does not take from a corpus's lemmas: corrected typos, and marks."""

import pytest
import spacy
from spacy.training import Example

import spacy_hmm
from spacy_hmm.formats import read_docs

PLAIN = ["cats cat _ dep _", "dogs dog _ dep _"]
COMPOUNDS = [
    f"{a}{b}s {a}#{b} _ dep _" for a, b in [("sun", "hat"), ("tea", "cup"), ("ice", "box")]
]


def conllu(path, rows):
    """One sentence of nouns, from "word lemma features relation remarks" for each."""
    lines = [
        f"{i}\t{word}\t{lemma}\tNOUN\t_\t{features}\t{min(i - 1, 1)}\t{dep}\t_\t{misc}\n"
        for i, (word, lemma, features, dep, misc) in enumerate(map(str.split, rows), 1)
    ]
    path.write_text("".join(lines) + "\n", "utf-8")
    return path


@pytest.mark.parametrize("without", [(), ["features"]])
@pytest.mark.parametrize(
    "typo",
    [
        ["inks link Typo=Yes dep _"],
        ["inks link _ dep CorrectForm=links"],
        ["inks inkspot _ dep _", "pot _ _ goeswith _"],
    ],
)
def test_a_corrected_typo_teaches_no_lemma(tmp_path, typo, without):
    nlp = spacy_hmm.train(conllu(tmp_path / "a.conllu", PLAIN + typo), lang="xx", without=without)
    assert nlp("inks")[0].lemma_ == "ink"


def test_nor_does_it_in_docs(tmp_path):
    nlp = spacy.blank("xx")
    rows = [*PLAIN, "inks link Typo=Yes dep _", "pens pence _ dep _", "e _ _ goeswith _"]
    (doc,) = read_docs(conllu(tmp_path / "a.conllu", rows), nlp.vocab)
    nlp.add_pipe("hmm_lemmatizer").initialize(lambda: [Example(doc, doc)])
    assert [token.lemma_ for token in nlp("inks pens")] == ["ink", "pen"]


@pytest.mark.parametrize(("keep", "lemma"), [(False, "teacup"), (True, "tea#cup")])
def test_marks_are_kept_on_request_and_scored_alike(tmp_path, keep, lemma):
    corpus = conllu(tmp_path / "a.conllu", PLAIN + COMPOUNDS)
    spacy_hmm.save(spacy_hmm.train(corpus, lang="xx", lemma_marks=keep), tmp_path / "saved")
    nlp = spacy.load(tmp_path / "saved")
    assert nlp("teacups")[0].lemma_ == lemma
    assert spacy_hmm.evaluate(nlp, corpus)["lemma_acc"] == 1
    examples = [Example(nlp.make_doc(doc.text), doc) for doc in read_docs(corpus, nlp.vocab)]
    assert nlp.evaluate(examples)["lemma_acc"] == 1
    assert not spacy_hmm.learn(nlp, corpus)
    assert nlp.get_pipe("hmm_lemmatizer").list_rules() == []
