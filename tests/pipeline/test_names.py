"""The gazetteers of `crf_ner` and `crf_tagger`."""

import copy
import pickle
import random
from pathlib import Path

import pytest
import spacy
from spacy.cli.train import train as spacy_train
from spacy.tokens import Doc, Span
from spacy.training import Example

from spacy_hmm.formats import read_docs

pytestmark = pytest.mark.filterwarnings("error:The gazetteer")

ROOT = Path(__file__).parents[2]
ENTITIES = ROOT / "corpus" / "entities-train.iob2"
RANDOM = random.Random(0)
# Only the gazetteer can tell the types of these apart.
WORDS = ["".join(RANDOM.choices("abcdefgh", k=7)).title() for _ in range(240)]
LISTS = {"LOC": WORDS[:100], "PER": WORDS[100:200]}
NEW = {"LOC": WORDS[200:220], "PER": WORDS[220:]}


def found(doc):
    return [(entity.text, entity.label_) for entity in doc.ents]


def examples(nlp):
    docs = [
        Doc(nlp.vocab, ["we", "saw", name], tags=["P", "V", label], ents=["O", "O", f"B-{label}"])
        for pair in zip(*LISTS.values(), strict=True)
        for name, label in zip(pair, LISTS, strict=True)
    ]
    return [Example(doc, doc) for doc in docs]


def with_lists(factory, lists=LISTS):
    nlp = spacy.blank("xx")
    component = nlp.add_pipe(factory, config={"max_iterations": 2})
    for label, names in lists.items():
        component.add_names(names, label=label)
    component.initialize(lambda: examples(nlp), nlp=nlp)
    return nlp, component


@pytest.fixture(scope="module")
def plain():
    nlp = spacy.blank("xx")
    docs = list(read_docs(ENTITIES, nlp.vocab))
    ner = nlp.add_pipe("crf_ner", config={"confidence": True, "max_iterations": 8})
    ner.initialize(lambda: [Example(doc, doc) for doc in docs], nlp=nlp)
    return nlp, ner


@pytest.fixture
def ner(plain):
    """A recogniser that was trained with no gazetteer."""
    return copy.copy(plain[1])


@pytest.mark.parametrize(("factory", "attr"), [("crf_ner", "ent_type_"), ("crf_tagger", "tag_")])
def test_names_added_after_training_are_weighed_and_saved(factory, attr, tmp_path):
    def labels(nlp):
        return [getattr(nlp(f"we saw {name}")[2], attr) for name in WORDS[200:]]

    nlp, component = with_lists(factory)
    expected = ["LOC"] * 20 + ["PER"] * 20
    assert labels(nlp) != expected
    for label, names in NEW.items():
        component.add_names(names, label=label.lower())
    nlp.to_disk(tmp_path)
    for other in (nlp, spacy.load(tmp_path), pickle.loads(pickle.dumps(nlp))):
        assert labels(other) == expected
        assert other.get_pipe(factory).to_bytes() == component.to_bytes()
    assert any(feature.startswith("name:list") for feature, _, _ in component.top_features(50))
    component.add_names("saw", "LOC")
    assert getattr(nlp("we saw Abc")[1], attr) != "LOC"


def test_text_with_no_listed_name_is_labelled_as_with_no_gazetteer():
    (nlp, listed), (_, unlisted) = with_lists("crf_tagger"), with_lists("crf_tagger", {})
    doc = nlp(f"we saw {WORDS[-1]}")
    assert listed.marginals(doc).tolist() == unlisted.marginals(doc).tolist()


@pytest.mark.parametrize("label", ["ORG", "SHIP", None])
def test_names_that_training_never_weighed_are_entities(plain, ner, label):
    doc = plain[0].make_doc("The wild  rover's-inn closes at six. Tom ate pie.")
    ner.add_names(["wild rover’s-inn", "pie", "Six"], label=label)
    entities = ner(doc).ents
    assert [entity.text for entity in entities] == ["wild  rover's-inn", "Tom", "pie"]
    assert {entities[0].label_, entities[2].label_} <= ({label} if label else {*ner.labels})
    assert not label or (label in ner.labels and entities[0]._.ent_confidence == pytest.approx(1))
    ner.remove_names(["pie"])
    assert ner.list_names() == {label: ["Six", "wild rover’s-inn"]}
    assert found(ner(plain[0].make_doc("Tom ate pie."))) == [("Tom", "PER")]


def test_a_certain_name_yields_to_longer_and_earlier_entities(plain, ner):
    ner.add_names(["Karin", "Helsinki", "lives", "lives in", "shop"], "ORG")
    doc = plain[0].make_doc("Karin Lund lives in Helsinki. The shop closes.")
    doc.set_ents([Span(doc, 4, 5, "CITY")], blocked=[doc[7:8]], default="missing")
    assert found(ner(doc)) == [("Karin Lund", "PER"), ("lives in", "ORG"), ("Helsinki", "CITY")]


def test_a_short_list_is_certain_unless_the_corpus_contradicts_it():
    with pytest.warns(UserWarning, match="labelled 'LOC' will count for little or nothing"):
        nlp, _ = with_lists("crf_ner", {"LOC": ["saw"], "SHIP": ["blue heron"]})
    assert found(nlp("we saw blue heron"))[-1] == ("blue heron", "SHIP")
    assert not nlp("we saw Abc")[1].ent_type_


def test_a_tagger_gives_a_name_its_tag_or_says_that_it_cannot():
    nlp, tagger = with_lists("crf_tagger", {})
    tagger.add_names(["we saw"], "LOC")
    assert [token.tag_ for token in nlp("we saw")] == ["LOC", "LOC"]
    tagger.add_word("we", ["P"])
    assert [token.tag_ for token in nlp("we saw")] == ["P", "LOC"]
    with pytest.warns(UserWarning, match="labelled 'city' have no effect until"):
        tagger.add_names(["Oslo"], "city")


def test_names_wait_for_a_model(plain):
    first, second = (spacy.blank("xx").add_pipe("crf_ner") for _ in range(2))
    first.add_names(["pie"], "FOOD")
    second.from_bytes(first.to_bytes()).from_bytes(plain[1].to_bytes())
    assert found(second(Doc(second.vocab, ["pie"]))) == [("pie", "FOOD")]


@pytest.mark.parametrize(
    ("names", "label", "cause"),
    [
        (["a", ("b", "LOC")], None, "must be a string"),
        ({"a": "LOC"}, None, "one label at a time"),
        (["a"], 1, "label must be"),
        (["a", "b" * 201], None, "200 characters"),
    ],
)
def test_bad_names_are_refused_and_none_is_added(ner, names, label, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        ner.add_names(names, label)
    assert not ner.list_names()


def test_spacy_train_takes_a_file_that_the_model_then_does_without(tmp_path):
    names = tmp_path / "names.tsv"
    names.write_text("blue heron\tSHIP\n")
    paths = {
        "paths.train": str(ENTITIES),
        "paths.dev": str(ENTITIES),
        "paths.gazetteer": str(names),
    }
    quick = {"components.crf_ner.max_iterations": 2}
    spacy_train(
        ROOT / "configs" / "crf_ner.cfg", tmp_path, overrides={"nlp.lang": "xx", **paths, **quick}
    )
    names.unlink()
    assert found(spacy.load(tmp_path / "model-best")("The blue heron")) == [("blue heron", "SHIP")]
