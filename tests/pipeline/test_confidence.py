"""A confidence belongs to the label that it was given for."""

import subprocess
import sys

import pytest
import spacy
from spacy.tokens import DocBin
from tagging import ROOT, trained

TEXT = "Yesterday Greta Zorbling was painting boats in Lisbon."


@pytest.fixture
def nlp():
    config = {f"components.{name}.confidence": True for name in ("hmm_tagger", "hmm_ner")}
    return spacy.load(ROOT / "tests" / "saved" / "pipelines-0.1.2" / "hmm", config=config)


def test_a_retagged_token_has_none(nlp):
    doc = nlp(TEXT)
    doc[0].tag_ = "MINE"
    (stored,) = (
        DocBin().from_bytes(DocBin(docs=[doc], store_user_data=True).to_bytes()).get_docs(nlp.vocab)
    )
    for each in (doc, stored):
        assert [token._.tag_confidence is None for token in each[:2]] == [True, False]
    trained()[1](doc)
    assert {token._.tag_confidence for token in doc} == {None}


def test_a_relabelled_span_has_none(nlp):
    ruler = nlp.add_pipe("entity_ruler", config={"overwrite_ents": True})
    ruler.add_patterns([{"label": "SHIP", "pattern": "Greta Zorbling"}])
    doc = nlp(TEXT)
    ship, place = doc.ents
    assert (ship.label_, ship._.ent_confidence) == ("SHIP", None)
    assert 0 < place._.ent_confidence == doc[place.start : place.end]._.ent_confidence


def test_dask_keeps_those_that_hold_and_a_raised_max_length(nlp):
    dask = pytest.importorskip("dask")
    from spacy_hmm.pipeline import distributed

    ruler = nlp.add_pipe("entity_ruler", config={"overwrite_ents": True})
    ruler.add_patterns([{"label": "SHIP", "pattern": "Greta Zorbling"}])
    nlp.max_length = 2_000_000
    texts = pytest.importorskip("dask.bag").from_sequence([TEXT + " " * 1_000_000])
    with dask.config.set(scheduler="synchronous"):
        (record,) = distributed.tag(nlp, texts).compute()
    (entity,) = record["underscore_span"]["ent_confidence"]
    assert entity["value"] == nlp(TEXT).ents[1]._.ent_confidence
    assert len(record["underscore_token"]["tag_confidence"]) == len(record["tokens"])


def test_a_user_s_own_extensions_are_left_alone():
    program = """
import spacy
spacy.tokens.Token.set_extension("tag_confidence", default="mine")
spacy.tokens.Span.set_extension("ent_confidence", getter=len)
nlp = spacy.blank("en")
nlp.add_pipe("hmm_tagger")
doc = nlp("Two words")
print(doc[0]._.tag_confidence, doc[:]._.ent_confidence)
"""
    assert subprocess.check_output([sys.executable, "-c", program]).split() == [b"mine", b"2"]


@pytest.mark.parametrize(
    "use",
    [
        "nlp.add_pipe('hmm_lemmatizer')",
        "spacy_hmm.pipeline.tokenizers.segmenter.Segmenter(nlp.vocab)",
        "spacy_hmm.formats.read_docs(sys.argv[1], nlp.vocab)",
    ],
)
def test_the_names_are_free_until_the_package_is_used(use):
    program = f"""
import sys, spacy, spacy_hmm.formats
from spacy.tokens import Span, Token
nlp = spacy.blank("xx")
names = (Token, "words"), (Token, "tag_confidence"), (Span, "ent_confidence")
assert not any(kind.has_extension(name) for kind, name in names)
{use}
assert all(kind.has_extension(name) for kind, name in names)
"""
    subprocess.run([sys.executable, "-c", program, ROOT / "corpus" / "train.conllu"], check=True)


def test_the_values_in_a_doc_of_release_0_2_are_read(nlp):
    doc = nlp.make_doc("do Lisbon")
    doc[0].tag_, doc.ents = "IN", [doc.char_span(3, 9, "LOC")]
    doc.user_data = {
        ("._.", "words", 0, None): [["de", "", "", "", ""], ["o", "", "", "", ""]],
        ("._.", "words_orth", 0, None): doc[0].orth,
        ("._.", "tag_confidence", 0, None): 0.5,
        ("._.", "tag_confidence_label", 0, None): doc[0].tag,
        ("._.", "ent_confidence", 3, 9): 0.25,
        ("._.", "ent_confidence_label", 3, 9): nlp.vocab.strings["PER"],
    }
    assert [word.text for word in doc[0]._.words] == ["de", "o"]
    assert (doc[0]._.tag_confidence, doc.ents[0]._.ent_confidence) == (0.5, None)
