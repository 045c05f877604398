"""`hmm_ner` and `crf_ner`. test_entities.py covers the search that they share."""

import pickle
from pathlib import Path

import numpy as np
import pytest
import spacy
from spacy.cli.train import train as spacy_train
from spacy.tokens import Doc, Span
from spacy.training import Example

from spacy_hmm.formats import read_docs

ROOT = Path(__file__).parents[2]


@pytest.fixture(params=["hmm_ner", "crf_ner"], scope="module")
def name(request):
    return request.param


def sample(nlp, split="train"):
    return list(read_docs(ROOT / "corpus" / f"entities-{split}.iob2", nlp.vocab))


def trained(name, docs=sample, **config):
    nlp = spacy.blank("en")
    ner = nlp.add_pipe(name, config=config)
    ner.initialize(lambda: [Example(doc, doc) for doc in docs(nlp)], nlp=nlp)
    return nlp


@pytest.fixture(scope="module")
def nlp(name):
    return trained(name, confidence=True)


def found(doc):
    return [(entity.text, entity.label_) for entity in doc.ents]


def test_it_finds_new_names_in_a_paragraph(nlp):
    doc = nlp("Karin Lund lives in Helsinki.\nThe shop closes at six. We met Tom.")
    assert found(doc) == [("Karin Lund", "PER"), ("Helsinki", "LOC"), ("Tom", "PER")]
    assert all(0.2 < entity._.ent_confidence < 1 for entity in doc.ents)
    assert doc.has_annotation("ENT_IOB", require_complete=True)
    assert [found(doc) for doc in nlp.pipe(["", " "])] == [[], []]


def test_four_sentences_and_odd_types(name):
    odd = {"PER": "人 名", "LOC": "B-A-D", "ORG": "O"}

    def docs(nlp):
        for doc in sample(nlp)[:4]:
            doc.ents = [Span(doc, e.start, e.end, odd[e.label_]) for e in doc.ents]
            yield doc

    nlp = trained(name, docs)
    assert nlp.get_pipe(name).labels == tuple(sorted(odd.values()))
    for doc in docs(nlp):
        assert found(nlp(doc.text)) == found(doc)


def test_a_ruler_before_it_constrains_only_what_it_matched(name):
    nlp = trained(name)
    ruler = nlp.add_pipe("entity_ruler", first=True)
    ruler.add_patterns([{"label": "PET", "pattern": "Omar"}, {"label": "ORG", "pattern": "Oslo"}])
    assert found(nlp("Omar flew from Oslo to Madrid.")) == [
        ("Omar", "PET"),
        ("Oslo", "ORG"),
        ("Madrid", "LOC"),
    ]
    doc = nlp.make_doc("Anna Berg lives in Paris.")
    doc.set_ents([], blocked=[doc[4:5]], default="unmodified")
    assert found(nlp(doc, disable=["entity_ruler"])) == [("Anna Berg", "PER")]


def test_a_common_word_can_stand_where_it_never_stood(name):
    def docs(nlp):
        return [Doc(nlp.vocab, ["New", "York", "won"], ents=["B-LOC", "I-LOC", "O"])] * 99

    nlp = trained(name, docs)
    assert all(doc.has_annotation("ENT_IOB") for doc in nlp.pipe(["York", "New", "York New"]))


def test_unannotated_words_are_not_taught_as_outside(name):
    def docs(nlp):
        unannotated = [nlp.make_doc("Anna Berg lives in Oslo .") for _ in range(40)]
        for doc in unannotated:
            doc.set_ents([], outside=[doc[2:4]], default="missing")
        return sample(nlp) + unannotated

    doc = trained(name, docs)("Anna Berg lives in Oslo.")
    assert found(doc) == [("Anna Berg", "PER"), ("Oslo", "LOC")]


def test_scores_agree_with_seqeval(nlp):
    metrics = pytest.importorskip("seqeval.metrics")

    def iob(docs):
        return [[f"{t.ent_iob_}-{t.ent_type_}".rstrip("-") for t in doc] for doc in docs]

    gold = sample(nlp, "dev")
    gold[0].ents, gold[1].ents = [Span(gold[0], 0, 1, "PER")], [Span(gold[1], 0, 1, "ORG")]
    examples = [Example(nlp(Doc(nlp.vocab, [t.text for t in doc])), doc) for doc in gold]
    scores = nlp.pipeline[0][1].score(examples)
    report = metrics.classification_report(iob(gold), iob(e.x for e in examples), output_dict=True)
    assert 0 < scores["ents_f"] < 1
    for ours, theirs in [("p", "precision"), ("r", "recall"), ("f", "f1-score")]:
        assert scores[f"ents_{ours}"] == pytest.approx(report["micro avg"][theirs])
        for kind, values in scores["ents_per_type"].items():
            assert values[ours] == pytest.approx(report[kind][theirs])


def test_second_order_confidence_agrees_with_listing_every_path():
    nlp = trained("hmm_ner", confidence=True, beam=None, max_states=None)
    ner, words = nlp.get_pipe("hmm_ner"), ["the", "Green", "Hill", "Trust"]
    doc = nlp(Doc(nlp.vocab, words, sent_starts=[True, False, False, False]))
    (entity,), (batch, _, path, *_) = (
        doc.ents,
        ner.predict([Doc(nlp.vocab, words, sent_starts=[1, -1, -1, -1])]),
    )
    model, search = ner.trained, ner.search(batch.boundaries, None)
    lattice = model.lattice(batch, model.scores(batch, batch.boundaries), search)
    paths = zip(*lattice.ranking(np.arange(13, dtype="i4")).best(13**4), strict=True)
    span = slice(entity.start, entity.end)
    expected = sum(np.exp(score) for other, score in paths if (other[span] == path[span]).all())
    assert len(entity) == 3
    assert entity._.ent_confidence == pytest.approx(expected)


def test_results_do_not_depend_on_batches_threads_or_copies(nlp, name, tmp_path):
    def run(nlp, **options):
        docs = nlp.pipe([doc.text for doc in sample(nlp, "dev")] * 50, **options)
        return [(e.text, e.label_, e._.ent_confidence) for doc in docs for e in doc.ents]

    expected = run(nlp)
    nlp.to_disk(tmp_path)
    assert run(nlp, batch_size=7) == expected
    assert run(spacy.load(tmp_path, config={f"components.{name}.n_threads": 2})) == expected
    assert run(pickle.loads(pickle.dumps(nlp))) == expected


def test_types_outlive_a_memory_zone(nlp, name):
    other = spacy.blank("en")
    other.add_pipe(name).from_bytes(nlp.get_pipe(name).to_bytes())
    for _ in range(2):
        with other.memory_zone():
            assert ("Tom", "PER") in found(other("We met Tom at the PER"))


def test_no_model_and_no_entities_are_named(name):
    nlp = spacy.blank("de")
    ner = nlp.add_pipe(name)
    with pytest.raises(ValueError, match="holds no entities"):
        ner.initialize(lambda: [Example.from_dict(nlp.make_doc("Hi there"), {"entities": []})])
    with pytest.raises(ValueError, match=f"'{name}' has no model"):
        nlp("Hi")


def test_spacy_train(nlp, name, tmp_path):
    paths = {f"paths.{k}": str(ROOT / "corpus" / f"entities-{k}.iob2") for k in ("train", "dev")}
    spacy_train(ROOT / "configs" / f"{name}.cfg", tmp_path, overrides=paths)
    loaded = spacy.load(tmp_path / "model-best")
    assert loaded.meta["performance"]["ents_f"] > 0.7
    assert loaded.get_pipe(name).to_bytes() == nlp.get_pipe(name).to_bytes()


def test_a_second_recogniser_leaves_confidence_alone(nlp, name):
    doc = nlp("Zorb Vex met Tom in Quux.")
    before = [entity._.ent_confidence for entity in doc.ents]
    assert before and [e._.ent_confidence for e in nlp.get_pipe(name)(doc).ents] == before


def with_six_types(nlp):
    for number, doc in enumerate(sample(nlp)):
        doc.ents = [Span(doc, e.start, e.end, f"{e.label_}{number % 2}") for e in doc.ents]
        yield doc


def test_a_crf_with_many_types_prunes_and_still_has_a_path_for_any_words():
    nlp = trained("crf_ner", with_six_types, beam=2.0)
    ner, rng = nlp.get_pipe("crf_ner"), np.random.default_rng(0)
    found_types = [(text, label[:3]) for text, label in found(nlp("Anna Berg lives in Oslo."))]
    assert found_types == [("Anna Berg", "PER"), ("Oslo", "LOC")]
    assert ner.from_bytes(ner.to_bytes()).trained.crf.prunes
    words = [token.text for doc in sample(nlp) for entity in doc.ents for token in entity]
    for _ in range(100):
        doc = Doc(nlp.vocab, rng.choice(words, 6).tolist(), sent_starts=[1, 0, 0, 1, 0, 0])
        doc.set_ents([Span(doc, start := int(rng.integers(5)), start + 2, "LOC0")])
        assert (start, start + 2, "LOC0") in [(e.start, e.end, e.label_) for e in ner(doc).ents]


def test_a_crf_with_few_types_prunes_nothing():
    assert not trained("crf_ner").get_pipe("crf_ner").trained.crf.prunes
