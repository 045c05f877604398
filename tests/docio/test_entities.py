"""The entity label scheme, and the search under it, with random scores for a model."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import Doc, Span
from spacy.training import biluo_tags_to_spans
from spacy.vocab import Vocab

from spacy_hmm.docio.batch import Batch
from spacy_hmm.docio.entities import EntityScheme, gold_entities
from spacy_hmm.lattice.chain import ChainScores
from spacy_hmm.pipeline.models.model import Model
from spacy_hmm.pipeline.ner.recognizer import Recognizer

TYPES = ["WORK-OF ART", "人名"]


class RandomModel(Model):
    def __init__(self, seed):
        self.label_set, self.random = EntityScheme(TYPES), np.random.default_rng(seed)

    def scores(self, batch, boundaries):
        self.emissions = self.random.normal(0, 2, (len(batch), 9))
        self.transitions = np.where(
            self.label_set.forbidden, -np.inf, self.random.normal(size=(10, 10))
        )
        return ChainScores(self.emissions, self.transitions)


def random_recognizer(seed, **settings):
    return Recognizer(Vocab(), "random", RandomModel(seed), **settings)


def spans(doc):
    return [(entity.start, entity.end, entity.label_) for entity in doc.ents]


def gold_labels(doc):
    _, scheme, labels, _ = gold_entities(Batch([doc]))
    return [scheme.names[label] if label >= 0 else None for label in labels]


def test_gold_labels_keep_unannotated_words_unknown():
    doc = Doc(Vocab(), words=["a", "\n", "b", "c", "d", "e", "f", "g"])
    entities = [Span(doc, 0, 4, "A-B C"), Span(doc, 4, 5, "A-B C")]
    doc.set_ents(entities, outside=[doc[5:6]], blocked=[doc[7:8]], default="missing")
    assert gold_labels(doc) == ["B-A-B C", "I-A-B C", "L-A-B C", "U-A-B C", "O", None, "O"]


def test_no_sentence_boundary_cuts_a_gold_entity():
    doc = Doc(Vocab(), list("abc"), sent_starts=[True] * 3, ents=["B-X", "I-X", "O"])
    assert gold_entities(Batch([doc])).boundaries.tolist() == [1, -1, 1, 1]


def test_a_corpus_without_entities_is_refused():
    with pytest.raises(ValueError, match="no entities"):
        gold_entities(Batch([Doc(Vocab(), words=["a"], ents=["O"])]))


PIECES = st.tuples(
    st.lists(st.sampled_from(["w", "w", " "]), min_size=1, max_size=3),
    st.sampled_from(["missing", "missing", "outside", "blocked", "FOREIGN", *TYPES]),
)


@given(st.lists(st.lists(PIECES, max_size=6), max_size=3), st.integers(0, 999), st.booleans())
def test_presets_are_kept_and_new_entities_are_well_formed(texts, seed, narrow):
    ner, docs = random_recognizer(seed, beam=0.1 if narrow else None, confidence=True), []
    for pieces in texts:
        words = [word for piece, _ in pieces for word in piece]
        starts = [True, *ner.trained.random.choice([True, False, None], len(words))][: len(words)]
        doc, start = Doc(Vocab(), words=words, sent_starts=starts), 0
        for piece, mark in pieces:
            span = Span(doc, start, start := start + len(piece), mark, kb_id="Q1")
            marked = {mark: [span]} if mark.islower() else {}
            doc.set_ents([] if marked else [span], **marked, default="unmodified")
        docs.append(doc)
    presets = [spans(doc) for doc in docs]
    blocked = [[t.i for t in doc if t.ent_iob == 3 and not t.ent_type] for doc in docs]

    for doc, kept, barred in zip(ner.pipe(docs), presets, blocked, strict=True):
        assert set(kept) <= set(spans(doc))
        assert [t.i for t in doc if t.ent_iob == 3 and not t.ent_type] == barred
        for entity in doc.ents:
            assert 0 <= entity._.ent_confidence <= 1
            assert narrow or entity._.ent_confidence > 0
            assert {token.ent_type_ for token in entity} == {entity.label_}
            if (entity.start, entity.end, entity.label_) in kept:
                assert entity.kb_id_ == "Q1"
                assert entity._.ent_confidence == pytest.approx(1)
            else:
                assert " " not in (entity[0].text, entity[-1].text)
                assert not any(token.is_sent_start for token in entity[1:])


@pytest.mark.parametrize("seed", range(5))
def test_entities_and_confidence_agree_with_listing_every_path(seed):
    ner = random_recognizer(seed, beam=None, max_states=None, confidence=True)
    doc = ner(Doc(Vocab(), words=list("abcd"), sent_starts=[True, False, False, False]))
    paths = np.array(list(product(range(9), repeat=4)))
    edged = np.pad(paths, ((0, 0), (1, 1)), constant_values=9)
    scores = ner.trained.emissions[np.arange(4), paths].sum(1)
    weights = np.exp(scores + ner.trained.transitions[edged[:, :-1], edged[:, 1:]].sum(1))
    best = paths[weights.argmax()]
    expected = biluo_tags_to_spans(doc, [ner.trained.label_set.names[label] for label in best])
    assert spans(doc) == [(span.start, span.end, span.label_) for span in expected]
    for entity in doc.ents:
        same = (paths == best)[:, entity.start : entity.end].all(1)
        assert entity._.ent_confidence == pytest.approx(weights[same].sum() / weights.sum(), 1e-4)
