"""`spacy-hmm train` and `learn` on corpora with features, lemmas and sentences."""

import pytest
import spacy
from command_line import ENTITIES, TAGGED, write

from spacy_hmm.workflows.train import layers

WORDS = [
    "The the DET DT _",
    "dogs dog NOUN NNS Number=Plur",
    "saw see VERB VBD Tense=Past",
    "cats _ NOUN NNS Number=Plur",
    ". . PUNCT . _",
]
ROWS = ["\t".join([str(i), *word.split(), *"____"]) for i, word in enumerate(WORDS, 1)]
FULL = ("\n".join(ROWS) + "\n\n") * 4


def layers_of(path):
    doc = spacy.load(path)("The dogs saw cats . The dogs saw cats .")
    return {name for name in ("TAG", "MORPH", "LEMMA", "SENT_START") if doc.has_annotation(name)}


@pytest.fixture
def out(run):
    """A pipeline of every layer, with an exception of its owner's."""
    result = run("train", write("full.conllu", FULL), "--output", "out")
    assert "hmm_tagger (tags, features, sentences) and hmm_lemmatizer (lemmas)" in result.err
    nlp = spacy.load("out")
    nlp.get_pipe("hmm_lemmatizer").add_word("e-mice", "e-mouse")
    nlp.to_disk("out")
    return "out"


def test_every_layer_is_learnt(out):
    doc = spacy.load(out)("The dogs saw cats . The dogs saw cats .")
    assert [sentence.lemma_ for sentence in doc.sents] == ["the dog see cat ."] * 2
    assert str(doc[1].morph) == "Number=Plur"


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--without", "lemmas", "--set", "morph=false"], {"TAG", "SENT_START"}),
        (["--without", "Features,sentences", "--component", "crf_tagger"], {"TAG", "LEMMA"}),
    ],
)
def test_a_layer_can_be_turned_off(run, options, expected):
    run("train", write("full.conllu", FULL), "--output", "out", *options)
    assert layers_of("out") == expected
    assert "choose from" in run("train", "full.conllu", "-o", "b", "--without", "tags", code=1).err


def test_too_many_features_are_left_out(run, monkeypatch):
    monkeypatch.setattr(layers, "MAX_STATES", 3)
    assert "Features are left out" in run("train", write("f.conllu", FULL), "--output", "out").err
    assert layers_of("out") == {"TAG", "LEMMA", "SENT_START"}


def test_the_rarest_labels_count_towards_the_nearest_and_features_stay(run, monkeypatch):
    monkeypatch.setattr(layers, "MOST_LABELS", 4)
    monkeypatch.setattr(layers, "MAX_STATES", 4)
    odd = "1\toxen\tox\tNOUN\tNNS\tAnimacy=Anim|Number=Plur\t_\t_\t_\t_\n\n"
    assert "nearest" in run("train", write("f.conllu", 3 * FULL + odd), "--output", "out").err
    token = spacy.load("out")("oxen")[0]
    assert (token.tag_, str(token.morph), token.lemma_) == ("NNS", "Number=Plur", "ox")


def test_a_base_gains_only_the_one_component(run, model):
    corpus = write("full.conllu", FULL)
    run("train", corpus, "--base", model, "--output", "same")
    assert layers_of("same") == {"TAG"}
    run("train", corpus, "--base", "same", "--component", "hmm_lemmatizer", "--output", "more")
    assert layers_of("more") == {"TAG", "LEMMA"}
    assert "--base" in run("train", corpus, "--component", "hmm_lemmatizer", "-o", "c", code=1).err


def test_retraining_keeps_the_exceptions(run, out):
    for arguments, has_lemmas in [
        ([write("plain.txt", TAGGED)], True),
        (["full.conllu", "--without", "lemmas"], False),
        (["plain.txt"], False),
        (["full.conllu"], True),
        ([write("names.txt", ENTITIES), "--component", "hmm_ner"], True),
    ]:
        run("train", *arguments, "--output", out)
        assert spacy.load(out)("e-mice")[0].lemma_ == "e-mouse" * has_lemmas


def test_learn_takes_corrected_lemmas(run, out):
    rows = run("tag", "--model", out, "--format", "conllu", stdin="The dogs saw cats .").out
    fixes = write("fix.conllu", rows.replace("\tcat\t", "\tfeline\t"))
    assert "Still wrong: 0" in run("learn", fixes, "--model", out, "--output", out).err
    nlp = spacy.load(out)
    assert nlp("The cats saw dogs .")[:].lemma_ == "the feline see dog ."
    assert [rule.word for rule in nlp.get_pipe("hmm_lemmatizer").list_rules()] == ["e-mice", "cats"]


def test_a_lemma_left_as_predicted_is_no_correction(run, out):
    rows = run("tag", "--model", out, "--format", "conllu", stdin="The dogs saw cats .").out
    fixes = write("fix.conllu", rows.replace("VERB\tVBD\tTense=Past", "NOUN\tNNS\tNumber=Plur"))
    run("learn", fixes, "--model", out, "--output", out)
    token = spacy.load(out)("The dogs saw cats .")[2]
    assert (token.tag_, token.lemma_) == ("NNS", "saw")
