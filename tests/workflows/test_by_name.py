"""`spacy.load("spacy_hmm")`, and the names of en_core_web_sm's components."""

import pickle

import pytest
import spacy
from spacy.cli.evaluate import evaluate
from spacy.language import Language
from spacy.tokens import Doc, DocBin
from tagging import SAMPLE

import spacy_hmm
from spacy_hmm.pipeline import bundled_models

TEXT = "Dr. Maria Lopez flew to Chicago. The old mice were running."
SENTENCES = ["Dr. Maria Lopez flew to Chicago.", "The old mice were running."]
ALL = ["tagger", "sentences", "chunker", "lemmatizer", "ner"]


def without(*names):
    return [name for name in ALL if name not in names]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    spacy.load("spacy_hmm").to_disk(folder := tmp_path_factory.mktemp("saved"))
    return folder


@pytest.fixture(params=["by name", "saved"])
def name(request):
    return "spacy_hmm" if request.param == "by name" else request.getfixturevalue("saved")


def test_it_is_english_with_the_crf_entities_and_chunks(name):
    nlp = spacy.load(name)
    assert nlp.pipe_names == ALL and nlp.pipe_factories["tagger"] == "crf_tagger"
    doc = nlp(TEXT)
    assert [sentence.text for sentence in doc.sents] == SENTENCES
    assert [entity.text for entity in doc.ents] == ["Maria Lopez", "Chicago"]
    assert [chunk.root.lemma_ for chunk in doc.noun_chunks] == ["Lopez", "Chicago", "mouse"]
    assert not doc.has_annotation("DEP")


@pytest.mark.parametrize(
    ("options", "running"),
    [
        ({"disable": "ner"}, without("ner")),
        ({"enable": ["tok2vec", "ner"]}, ["ner"]),
        ({"disable": ["parser", "ner"]}, ["tagger", "lemmatizer"]),
        ({"exclude": ["parser"]}, without("sentences", "chunker")),
        ({"exclude": ["tok2vec", "senter", "attribute_ruler", "textcat"]}, ALL),
    ],
)
def test_the_names_of_sm_choose_the_components(name, options, running):
    nlp = spacy.load(name, **options)
    assert nlp.pipe_names == running
    assert ("chunker" in nlp.component_names) == ("parser" not in options.get("exclude", ()))
    assert bool(nlp(TEXT).ents) == ("ner" in running)


@pytest.mark.parametrize(
    "options", [{"exclude": ["ner", "tagger"]}, {"enable": "parser"}, {"enable": "senter"}]
)
def test_sentences_need_no_tagger(options):
    doc = spacy.load("spacy_hmm", **options)(TEXT)
    assert [sentence.text for sentence in doc.sents] == SENTENCES
    assert not doc.has_annotation("TAG")


def test_the_senter_can_be_enabled_in_the_parser_s_place():
    nlp = spacy.load("spacy_hmm", exclude=["tagger", "parser", "lemmatizer", "ner"])
    assert nlp.pipe_names == []
    nlp.enable_pipe("senter")
    assert [sentence.text for sentence in nlp(TEXT).sents] == SENTENCES


def test_what_is_excluded_is_not_opened(monkeypatch):
    opened, memmap = [], bundled_models.np.memmap
    bundled_models.load_bundled.cache_clear()
    monkeypatch.setattr("numpy.memmap", lambda path, *a: opened.append(path) or memmap(path, *a))
    nlp = spacy.load("spacy_hmm", exclude=["tagger", "parser", "ner"])
    nlp(TEXT)
    assert [path.suffix for path in opened] == [".hmm_lemmatizer"]


def test_the_methods_take_those_names_too():
    nlp = spacy.load("spacy_hmm")
    with nlp.select_pipes(disable=["tok2vec", "parser"]):
        assert nlp.pipe_names == without("sentences", "chunker")
    with nlp.select_pipes(enable=["tok2vec", "parser"]):
        assert nlp.pipe_names == ["sentences", "chunker"]
    nlp.disable_pipe("attribute_ruler")
    assert nlp.pipe_names == ALL
    nlp.remove_pipe("parser")
    assert nlp.component_names == without("sentences", "chunker")
    with pytest.raises(ValueError, match="E001"):
        nlp.disable_pipe("praser")


@pytest.mark.parametrize(
    ("place", "index"),
    [
        ({"after": "tok2vec"}, 0),
        ({"before": "parser"}, 1),
        ({"after": "parser"}, 3),
        ({"after": "attribute_ruler"}, 3),
        ({"before": "ner"}, 4),
    ],
)
def test_a_component_is_placed_as_it_would_be_in_sm(place, index):
    nlp = spacy.load("spacy_hmm")
    nlp.add_pipe("entity_ruler", **place)
    assert nlp.pipe_names.index("entity_ruler") == index


@pytest.mark.parametrize(
    ("exclude", "place", "n_sentences"),
    [([], {"before": "parser"}, 3), (["parser"], {}, 3), ([], {}, 1)],
)
def test_a_sentencizer_decides_where_it_would_in_sm(exclude, place, n_sentences):
    nlp = spacy.load("spacy_hmm", exclude=exclude)
    nlp.add_pipe("sentencizer", config={"punct_chars": ["|"]}, **place)
    assert len(list(nlp("first item | second item | third item").sents)) == n_sentences


def test_enabling_nothing_is_not_silent(saved):
    assert spacy_hmm.load("en", enable="ner").pipe_names == ["crf_ner"]
    with pytest.warns(UserWarning, match="No component is enabled.*hmm_tagger"):
        spacy_hmm.load("en", enable="senter")
    with pytest.warns(UserWarning, match="No component is enabled.*chunker"):
        spacy.load(saved, enable="parser")


def test_a_parsed_doc_s_own_span_group_is_not_taken_for_chunks():
    vocab, words = spacy.load("spacy_hmm").vocab, ["Mice", "eat", "cheese"]
    parse = {"heads": [1, 1, 1], "deps": ["nsubj", "ROOT", "dobj"], "pos": ["NOUN", "VERB", "NOUN"]}
    doc = Doc(vocab, words, **parse)
    doc.spans["noun_chunks"] = [doc[:2]]
    assert [chunk.text for chunk in doc.noun_chunks] == ["Mice", "cheese"]


@pytest.mark.parametrize("component", ["hmm_tagger", "crf_tagger", "hmm_lemmatizer", "crf_ner"])
def test_training_on_it_replaces_the_component_of_that_job(component):
    corpus = SAMPLE.with_name("entities-train.iob2") if component == "crf_ner" else SAMPLE
    nlp = spacy_hmm.train(corpus, component=component, base="spacy_hmm")
    assert nlp.pipe_names == ALL and nlp.pipe_factories[component[4:]] == component
    assert "performance" not in nlp.meta or not nlp.meta["performance"]
    assert nlp.get_pipe("lemmatizer").conventions == "spacy"
    assert len(list(nlp(TEXT).sents)) >= 2


def test_a_parser_of_the_user_s_own_keeps_its_name():
    Language.component("stands_for_a_parser", func=lambda doc: doc)
    nlp = spacy.load("spacy_hmm")
    nlp.add_pipe("stands_for_a_parser", name="parser")
    nlp.disable_pipe("parser")
    assert nlp.pipe_names == ALL


def test_config_and_vocab():
    vocab = spacy.blank("en").vocab
    config = {"components": {"tagger": {"confidence": True}}, "nlp": {"disabled": ["ner"]}}
    nlp = spacy.load("spacy_hmm", vocab=vocab, config=config)
    doc = nlp(TEXT)
    assert doc.vocab is vocab and doc[0]._.tag_confidence > 0.5 and nlp.disabled == ["ner"]
    with pytest.raises(ValueError, match="colour"):
        spacy.load("spacy_hmm", config={"components.tagger.colour": 1})
    with pytest.raises(ValueError, match="E1042"):
        spacy.load("spacy_hmm", enable="ner", disable="ner")


def test_load_with_a_language_keeps_its_names_and_takes_those_of_sm():
    assert spacy_hmm.load("en").component_names == ["hmm_tagger", "hmm_lemmatizer"]
    nlp = spacy_hmm.load("en", entities=True, disable=["ner", "parser"], exclude="hmm_lemmatizer")
    assert (nlp.pipe_names, nlp.disabled) == (["hmm_tagger"], ["crf_ner"])
    assert spacy_hmm.load(entities=False).component_names == without("ner")


def test_it_can_be_sent_to_another_process():
    nlp = pickle.loads(pickle.dumps(spacy.load("spacy_hmm", exclude=["tagger", "ner"])))
    assert [sentence.text for sentence in nlp(TEXT).sents] == SENTENCES


def test_its_meta():
    meta = spacy.load("spacy_hmm").meta
    assert "NN" in meta["labels"]["tagger"] and "PERSON" in meta["labels"]["ner"]
    assert meta["license"] == "CC BY-SA 4.0" and meta["sources"]
    assert meta["sources"] == spacy.info("spacy_hmm")["sources"]


@pytest.mark.parametrize(
    ("lang", "corpus"), [(None, "en_ewt"), ("en", "en_ewt"), ("zh", "zh_gsdsimp")]
)
def test_the_scores_in_the_meta_are_those_of_today_s_models(corpora, lang, corpus):
    nlp = spacy_hmm.load(lang)
    scores = spacy_hmm.evaluate(nlp, corpora / f"{corpus}-ud-test.conllu")
    for key in ("tag_acc", "pos_acc", "sents_f"):
        assert nlp.meta["performance"][key] == pytest.approx(scores[key], abs=5e-4)


def test_spacy_evaluate_takes_its_name(tmp_path):
    doc = spacy.load("spacy_hmm")(TEXT)
    doc[0].tag_ = "UH"
    DocBin(docs=[doc]).to_disk(tmp_path / "gold.spacy")
    scores = evaluate("spacy_hmm", tmp_path / "gold.spacy")
    assert scores["tag_acc"] == pytest.approx(1 - 1 / len(doc)) and scores["ents_f"] == 1
