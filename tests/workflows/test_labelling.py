"""When the labels in a work folder are used again, and when they are made anew."""

import pytest
import spacy
from spacy.tokens import DocBin
from tagging import SAMPLE, tagged

from spacy_hmm.formats import read_docs
from spacy_hmm.workflows.distill.labelling import Teacher, label_shards

TEXTS = ["The zorb sat.", "A dog ran."]


class Unsavable:
    def __call__(self, doc):
        return doc

    def to_disk(self, path, exclude=()):
        raise NotImplementedError


spacy.Language.factory("test_unsavable", func=lambda nlp, name: Unsavable())


@pytest.fixture
def nlp():
    nlp = spacy.blank("xx")
    tagger = nlp.add_pipe("hmm_tagger")
    examples = [spacy.training.Example(doc, doc) for doc in read_docs(SAMPLE, nlp.vocab)]
    tagger.initialize(lambda: examples, nlp=nlp)
    nlp.add_pipe("attribute_ruler")
    nlp.add_pipe("senter").initialize(lambda: examples[:2], nlp=nlp)
    return nlp


def fingerprint(nlp):
    """With no sample, so that only what the pipeline saves can show a change."""
    return Teacher(nlp, []).fingerprint([])


def change_a_weight(nlp):
    layer = next(node for node in nlp.get_pipe("senter").model.walk() if node.has_param("W"))
    layer.set_param("W", layer.get_param("W") + 1)


@pytest.mark.parametrize(
    "change",
    [
        lambda nlp: nlp.get_pipe("hmm_tagger").learn([tagged(nlp.vocab, "The/DT zorb/VB")]),
        lambda nlp: nlp.get_pipe("hmm_tagger").add_word("zorb", "VB"),
        lambda nlp: nlp.get_pipe("attribute_ruler").add([[{"ORTH": "zorb"}]], {"TAG": "VB"}),
        lambda nlp: nlp.tokenizer.add_special_case("zorb", [{"ORTH": "zo"}, {"ORTH": "rb"}]),
        lambda nlp: nlp.get_pipe("senter").cfg.update(overwrite=True),
        lambda nlp: nlp.disable_pipe("senter"),
        change_a_weight,
    ],
)
def test_a_changed_teacher_is_another_teacher(nlp, change):
    before = fingerprint(nlp)
    change(nlp)
    assert fingerprint(nlp) != before


def test_a_teacher_stays_the_same_when_it_is_used_or_loaded_again(nlp, tmp_path):
    nlp.to_disk(tmp_path)
    used = spacy.load(tmp_path)
    list(used.pipe(TEXTS))
    assert fingerprint(used) == fingerprint(spacy.load(tmp_path))


def test_a_teacher_that_cannot_be_saved_is_never_the_same():
    nlp = spacy.blank("xx")
    nlp.add_pipe("test_unsavable")
    assert fingerprint(nlp) != fingerprint(nlp)


@pytest.mark.parametrize("kept_bytes", [0, 50, -1])
def test_a_truncated_shard_is_labelled_again(nlp, tmp_path, kept_bytes):
    def label():
        return label_shards(Teacher(nlp, []), TEXTS, tmp_path, "teacher", 1, lambda size: None)

    (shard,) = label()
    shard.write_bytes(shard.read_bytes()[:kept_bytes])
    assert label() == [shard]
    assert [doc.text for doc in DocBin().from_disk(shard).get_docs(nlp.vocab)] == TEXTS
