"""Models of each released format give what they gave when saved. Never regenerate them."""

from pathlib import Path

import pytest
import spacy
import srsly
from spacy.tokens import Doc

from spacy_hmm import CRF

SAVED = Path(__file__).parent / "saved"
TEXT = "Yesterday Greta Zorbling was painting 42 well-kept boats in Lisbon ."


def opened(factory, folder):
    """The Doc as the saved settings label it, and as an exact search does."""
    nlp = spacy.blank("xx")
    component = nlp.add_pipe(factory, config={"confidence": True}).from_disk(SAVED / folder)
    doc = nlp(Doc(nlp.vocab, TEXT.split()))
    component.beam = component.max_states = None
    return doc, nlp(Doc(nlp.vocab, TEXT.split()))


@pytest.mark.parametrize("folder", ["crf_tagger-1", "crf_tagger-1-compressed", "crf_tagger-3"])
def test_tagger(folder):
    doc, exact = opened("crf_tagger", folder)
    assert " ".join(token.tag_ for token in doc) == "PRP NNP VBG VBD VBG IN NN VBZ IN NNP ."
    assert [token._.tag_confidence for token in exact] == pytest.approx(
        [0.258, 0.097, 0.216, 0.739, 0.499, 0.358, 0.083, 0.505, 0.901, 0.871, 0.944], abs=0.002
    )


@pytest.mark.parametrize(
    ("folder", "confidence"),
    [("hmm_ner-1", [0.897, 0.999]), ("hmm_ner-3", [0.897, 0.999]), ("crf_ner-1", [0.922, 0.918])],
)
def test_recogniser(folder, confidence):
    doc, exact = opened(folder.split("-")[0], folder)
    assert [(e.text, e.label_) for e in doc.ents] == [("Greta Zorbling", "PER"), ("Lisbon", "LOC")]
    assert [e._.ent_confidence for e in exact.ents] == pytest.approx(confidence, abs=0.001)


def test_tokenizer():
    config = {"nlp": {"tokenizer": {"@tokenizers": "spacy_hmm.Tokenizer.v1"}}}
    doc = spacy.blank("xx", config=config).tokenizer.from_disk(SAVED / "tokenizer-1")(
        "(Gimme) gimme a-b #A-B."
    )
    assert "|".join(token.text for token in doc) == "(|Gimme|)|gim|me|a|-|b|#A-B|."
    assert doc[3].norm_ == "give"


def test_tokenizer_with_clitics():
    config = {"nlp": {"tokenizer": {"@tokenizers": "spacy_hmm.Tokenizer.v1"}}}
    tokenizer = spacy.blank("xx", config=config).tokenizer.from_disk(SAVED / "tokenizer-2")
    doc = tokenizer("mirarlo pagarlo Pintarlo abuelo Carlo")
    assert "|".join(token.text for token in doc) == "mirar|lo|pagar|lo|Pintar|lo|abuelo|Carlo"


@pytest.mark.parametrize(("version", "corrected"), [(1, []), (2, ["em", "um"])])
def test_contractions(version, corrected):
    nlp = spacy.blank("xx")
    component = nlp.add_pipe("hmm_contractions").from_disk(SAVED / f"hmm_contractions-{version}")
    docs = component.corrections.by_weight(nlp.vocab).get(1, [])
    assert [word.text for doc in docs for word in doc[0]._.words] == corrected
    words = ["nos", "nos", "Do", "lavou-se", "guarda-chuva", "pro"]
    doc = nlp(Doc(nlp.vocab, words, pos=["PRON", "ADP", "ADP", "VERB", "NOUN", "ADP"]))
    found = [" ".join(word.text for word in token._.words) for token in doc]
    assert found == ["", "em os", "De o", "lavou se", "", "para o"]
    assert [word.pos for word in doc[1]._.words] == ["ADP", "DET"]


def test_recogniser_with_a_gazetteer():
    _, exact = opened("crf_ner", "crf_ner-2-gazetteer")
    assert [(e.text, e.label_, e._.ent_confidence) for e in exact.ents] == [
        ("Greta Zorbling", "PER", pytest.approx(0.9234, abs=1e-4)),
        ("well-kept boats", "SHIP", 1),
        ("Lisbon", "LOC", pytest.approx(0.9189, abs=1e-4)),
    ]


def test_tagger_with_a_screen():
    doc, _ = opened("crf_tagger", "crf_tagger-3-screen")
    assert " ".join(token.tag_ for token in doc) == "X X N V V X X N X N X"
    assert [token._.tag_confidence for token in doc] == pytest.approx(
        [1, 0.935, 0.924, 1, 0.916, 1, 0.914, 0.958, 1, 0.853, 1], abs=0.001
    )


def test_recogniser_with_a_gate():
    _, exact = opened("crf_ner", "crf_ner-3-gate")
    assert [(e.text, e.label_, e._.ent_confidence) for e in exact.ents] == [
        ("Greta Zorbling", "PER", pytest.approx(0.5048, abs=1e-4)),
        ("Lisbon", "LOC", pytest.approx(0.7896, abs=1e-4)),
    ]


def test_estimator():
    crf = CRF.from_disk(SAVED / "estimator-1.crf")
    days = [{"sky": "grey"}, {"sky": "blue", "wind": 0.5, "cold": True}]
    assert crf.predict_marginals_single(days) == [
        pytest.approx({"rain": 0.4806, "sun": 0.4178, "frost": 0.1016}, abs=1e-4),
        pytest.approx({"rain": 0.0852, "sun": 0.2661, "frost": 0.6487}, abs=1e-4),
    ]


@pytest.mark.parametrize("name", ["hmm", "crf", "neural", "chinese"])
@pytest.mark.parametrize("release", ["0.1.2", "0.2.0"])
def test_whole_pipelines_keep_their_output_when_loaded_and_saved_again(release, name, tmp_path):
    folder = SAVED / f"pipelines-{release}"
    spacy.load(folder / name).to_disk(tmp_path)
    for nlp in map(spacy.load, (folder / name, tmp_path)):
        for expected in srsly.read_jsonl(folder / f"{name}.jsonl"):
            doc = nlp(expected["text"])
            assert [[t.text, t.tag_, t.pos_, str(t.morph)] for t in doc] == expected["tokens"]
            assert [[e.start, e.end, e.label_] for e in doc.ents] == expected["ents"]
            if release != "0.1.2":
                assert [t.lemma_ for t in doc] == expected["lemmas"]
                assert [t.i for t in doc if t.is_sent_start] == expected["starts"]


def output_of(doc):
    """Every annotation of a Doc, with a string for each token and each entity."""

    def layers(word):
        return f"{word.text} {word.tag_} {word.pos_} {word.morph} {word.lemma_}"

    def words_of(token):
        return token._.words if token.has_extension("words") else ()

    return {
        "text": doc.text,
        "tokens": [" + ".join(map(layers, (token, *words_of(token)))) for token in doc],
        "starts": [token.i for token in doc if token.is_sent_start],
        "ents": [f"{entity.start} {entity.end} {entity.label_}" for entity in doc.ents],
    } | ({"chunks": [chunk.text for chunk in doc.noun_chunks]} if doc.spans else {})


def confidences_of(doc):
    """Those of the tags, and then those of the entities."""
    return [t._.tag_confidence for t in doc] + [e._.ent_confidence for e in doc.ents]


def load_with_confidence(folder):
    names = spacy.util.load_config(folder / "config.cfg")["nlp"]["pipeline"]
    settings = {name: {"confidence": True} for name in names if name.endswith(("_tagger", "_ner"))}
    return spacy.load(folder, config={"components": settings})


# README.md in each of these folders says what its pipelines cover.
CUSTOMISED = [
    f"{folder}/{path.stem}"
    for folder in ("pipelines-7ab87f0", "pipelines-0.4.0")
    for path in sorted((SAVED / folder).glob("*.jsonl"))
]


@pytest.mark.parametrize("name", CUSTOMISED)
def test_customised_pipelines_keep_their_output_and_confidence(name, tmp_path):
    expected = list(srsly.read_jsonl(SAVED / f"{name}.jsonl"))
    confidences = [record.pop("confidences") for record in expected]
    texts = [record["text"] for record in expected]
    spacy.load(SAVED / name).to_disk(tmp_path)
    for folder in (SAVED / name, tmp_path):
        nlp = spacy.load(folder)
        assert [output_of(nlp(text)) for text in texts] == expected
        assert [output_of(doc) for doc in nlp.pipe(texts)] == expected

        docs = list(load_with_confidence(folder).pipe(texts))
        assert [output_of(doc) for doc in docs] == expected
        for doc, saved in zip(docs, confidences, strict=True):
            assert confidences_of(doc) == pytest.approx(saved, abs=0.002), doc.text


@pytest.mark.parametrize("version", [1, 2])
def test_lemmatizer(version):
    nlp = spacy.blank("xx")
    nlp.add_pipe("hmm_lemmatizer").from_disk(SAVED / f"hmm_lemmatizer-{version}")
    words = ["Octopi", "sat", "Zorbling", "zorbling", "Boats", "cities", "glorped"]
    doc = nlp(Doc(nlp.vocab, words, tags=["NNS", "VBD", "NNP", "VBG", "NNS", "NNS", "VBD"]))
    assert " ".join(token.lemma_ for token in doc) == "octopus sit Zorbling zorbl boat citie glorp"
