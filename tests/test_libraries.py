"""Libraries that take a pipeline's name, given "spacy_hmm". `.ci/run libraries` installs them."""

import socket

import pytest
import spacy

TEXT = (
    "Solar panels convert sunlight into electricity. Dr. Maria Lopez studies solar panels in "
    "Chicago. Her new solar cells waste little sunlight, and the electricity is cheap."
)


@pytest.fixture(autouse=True)
def no_network(monkeypatch):
    """Some of these would fetch a model or a list, and go on in silence if they could not."""
    attempts = []

    def refuse(*arguments, **_):
        attempts.append(arguments)
        raise OSError("The tests have no network.")

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "connect", refuse)
    monkeypatch.setattr("spacy.cli.download", refuse)
    yield
    assert attempts == []


def test_presidio():
    presidio = pytest.importorskip("presidio_analyzer")
    models = [{"lang_code": "en", "model_name": "spacy_hmm"}]
    provider = presidio.nlp_engine.NlpEngineProvider(
        nlp_configuration={"nlp_engine_name": "spacy", "models": models}
    )
    analyzer = presidio.AnalyzerEngine(nlp_engine=provider.create_engine())
    text = "Maria Lopez lives in Chicago, and her phone number is 212-555-0187."
    found = {(r.entity_type, text[r.start : r.end]): r.score for r in analyzer.analyze(text, "en")}
    assert {("PERSON", "Maria Lopez"), ("LOCATION", "Chicago")} <= set(found)
    assert found["PHONE_NUMBER", "212-555-0187"] > 0.7  # from 0.4, by the lemmas around it


def test_pytextrank():
    pytest.importorskip("pytextrank")
    nlp = spacy.load("spacy_hmm")
    nlp.add_pipe("textrank")
    doc = nlp(TEXT)
    assert "solar panels" in [phrase.text.lower() for phrase in doc._.phrases[:3]]
    (summary,) = doc._.textrank.summary(limit_sentences=1)
    assert summary.text in [sentence.text for sentence in doc.sents]


def test_textacy():
    textacy = pytest.importorskip("textacy")
    doc = textacy.make_spacy_doc(TEXT, lang="spacy_hmm")
    for method in ("textrank", "yake", "scake", "sgrank"):
        terms = getattr(textacy.extract.keyterms, method)(doc, topn=3)
        assert any("solar" in term.lower() for term, _ in terms)
    chunks = [chunk.text for chunk in textacy.extract.noun_chunks(doc, drop_determiners=True)]
    assert chunks[:3] == ["Solar panels", "sunlight", "electricity"] and chunks[-1] == "electricity"


def test_negspacy():
    pytest.importorskip("negspacy.negation")
    nlp = spacy.load("spacy_hmm")
    nlp.add_pipe("negex", config={"ent_types": ["PERSON", "GPE"]})
    doc = nlp("He never met Maria Lopez. He likes Chicago.")
    found = [(entity.text, entity._.negex) for entity in doc.ents]
    assert found == [("Maria Lopez", True), ("Chicago", False)]


def test_langchain_s_splitter():
    splitters = pytest.importorskip("langchain_text_splitters.spacy")
    splitter = splitters.SpacyTextSplitter(pipeline="spacy_hmm", chunk_size=80, chunk_overlap=0)
    pieces = splitter.split_text(TEXT)
    assert " ".join(pieces) == TEXT and [piece[:3] for piece in pieces] == ["Sol", "Dr.", "Her"]
