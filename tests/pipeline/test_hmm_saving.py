"""Saving and loading hmm_tagger."""

import os
import pickle
from pathlib import Path

import numpy as np
import pytest
import spacy
import srsly
from spacy.cli.package import package
from spacy.tokens import Doc
from tagging import tagged, tags, trained

from spacy_hmm import ModelFileError
from spacy_hmm.core import storage
from spacy_hmm.hmm import model
from spacy_hmm.hmm.guess.guesser import Guesser
from spacy_hmm.pipeline.migrations import FORMATS

SAVED = Path(__file__).parents[1] / "saved" / "hmm_tagger-1"
TEXT = "They will book a small glimflam in Zorbania. Her neighbours are blorping."


def fresh(**config):
    nlp = spacy.blank("xx")
    return nlp, nlp.add_pipe("hmm_tagger", config=config)


def test_a_pipeline_loads_whole_and_fits_nothing(tmp_path, monkeypatch):
    nlp, tagger = trained(order=1, smoothing="good_turing")
    tagger.add_word("glimflam", ["JJ"])
    tagger.add_pattern([{"LOWER": "in"}, {}], allow=["NN", "NNS"], index=-1)
    nlp.to_disk(tmp_path / "模型")
    monkeypatch.delattr(Guesser, "fit")
    for estimation in ("Counts", "estimate", "neighbours"):
        monkeypatch.delattr(model, estimation)
    sourced = spacy.blank("xx")
    sourced.add_pipe("hmm_tagger", source=spacy.load(tmp_path / "模型"))
    copies = fresh()[0].from_bytes(nlp.to_bytes()), pickle.loads(pickle.dumps(nlp))
    for other in (spacy.load(tmp_path / "模型"), sourced, *copies):
        loaded = other.get_pipe("hmm_tagger")
        assert loaded.to_bytes() == tagger.to_bytes()
        assert np.array_equal(loaded.marginals(other(TEXT)), tagger.marginals(nlp(TEXT)))


def test_a_loaded_model_learns_as_the_one_that_was_saved():
    _, tagger = trained()
    loaded = fresh()[1].from_bytes(tagger.to_bytes())
    for each in (tagger, loaded):
        each.learn([tagged(each.vocab, "They/PRP glimflam/VBP ./.")])
        each.learn_raw([Doc(each.vocab, TEXT.split())])
    assert loaded.to_bytes() == tagger.to_bytes()


def test_a_model_saved_without_its_screen_can_be_given_one():
    loaded = fresh(screen=True)[1].from_bytes(trained(screen=False)[1].to_bytes())
    assert loaded.to_bytes() == trained(screen=True)[1].to_bytes()


def test_a_saved_beam_holds_unless_the_config_gives_one():
    data = trained(beam=3, max_states=None)[1].to_bytes()
    loaded = fresh()[1].from_bytes(data)
    assert (loaded.beam, loaded.max_states) == (3, None)
    assert fresh(beam=None)[1].from_bytes(data).beam is None


def test_an_untrained_pipeline_saves_and_loads(tmp_path):
    fresh()[0].to_disk(tmp_path)
    assert spacy.load(tmp_path).get_pipe("hmm_tagger").labels == ()


def test_a_packaged_pipeline_requires_the_plugin(tmp_path):
    trained()[0].to_disk(tmp_path / "model")
    package(tmp_path / "model", tmp_path, name="sample", create_sdist=False)
    meta = srsly.read_json(tmp_path / "xx_sample-0.0.0" / "meta.json")
    assert any(need.replace("-", "_").startswith("spacy_hmm") for need in meta["requirements"])


def test_format_1_opens_and_gives_its_tags():
    nlp, tagger = fresh()
    tagger.from_disk(SAVED)
    expected = srsly.read_json(SAVED / "expected.json")
    doc = nlp(expected["text"])
    assert [[token.tag_, token.pos_] for token in doc] == expected["tags"]
    tagger.beam = tagger.max_states = None
    assert tagger.marginals(doc).max(axis=1) == pytest.approx(expected["confidence"], abs=1e-3)


@pytest.mark.parametrize(
    ("version", "config", "gives"),
    [(1, {}, 1), (2, {}, 2), (1, {"screen": True}, 2), (2, {"screen": False}, 1)],
)
def test_a_model_keeps_its_screen_unless_the_config_gives_one(version, config, gives):
    """The two files hold one model, and the screen decides these texts."""
    nlp, tagger = fresh(**config)
    tagger.from_disk(SAVED.with_name(f"hmm_tagger-{version}"))
    saved_again = fresh()[1].from_bytes(tagger.to_bytes())
    expected = srsly.read_json(SAVED.with_name(f"hmm_tagger-{gives}") / "close_calls.json")
    for each in (tagger, saved_again):
        found = {text: " ".join(tags(each(Doc(nlp.vocab, text.split())))) for text in expected}
        assert found == expected


def test_a_retrained_model_of_format_1_is_a_new_one():
    tagger = fresh()[1].from_disk(SAVED)
    assert not tagger.trained.screen
    tagger.fit_counts(tagger.hmm.counts)
    assert tagger.trained.screen


def test_format_1_opens_untrained():
    assert (
        fresh()[1].from_bytes(storage.ModelFormat("hmm_tagger", 1).dumps({"states": None})).labels
        == ()
    )


def altered(change):
    def alter(data):
        payload = FORMATS["hmm_tagger"].loads(data, dict)
        change(payload)
        return FORMATS["hmm_tagger"].dumps(payload)

    return alter


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: data[:-9], "truncated"),
        (lambda data: b"", "truncated"),
        (lambda data: data[:-1] + bytes([data[-1] ^ 1]), "altered"),
        (lambda data: data + b"!", "altered"),
        (lambda data: b"\x80\x04a pickle", "not a spacy_hmm model"),
        (
            lambda data: storage.ModelFormat("hmm_tagger", 99).dumps({}),
            "format version is 99.*Upgrade",
        ),
        (
            lambda data: storage.ModelFormat("hmm_tagger", 0).dumps({}),
            "no release wrote format version 0",
        ),
        (altered(lambda p: p["model"].update(screen=1)), "screen must be true or false"),
        (lambda data: storage.ModelFormat("crf_tagger", 1).dumps({}), "another kind"),
        (altered(lambda p: p.pop("rules")), "damaged"),
        (altered(lambda p: p["states"].pop()), "do not match"),
        (altered(lambda p: p["model"]["states"].pop()), "damaged"),
        (altered(lambda p: p["model"].update(first_rare=10**6)), "tables are damaged"),
        (altered(lambda p: p["model"].update(emoticon=10**6)), "same forms as the HMM"),
        (altered(lambda p: p["model"]["settings"].update(smoothing="os.system")), "smoothing"),
    ],
)
def test_a_bad_file_is_named_with_its_cause_and_changes_nothing(tmp_path, damage, cause):
    nlp, tagger = trained(["x/A y/B"])
    (tmp_path / "model").write_bytes(damage(trained()[1].to_bytes()))
    with pytest.raises(ModelFileError, match=cause) as caught:
        tagger.from_disk(tmp_path)
    assert str(tmp_path) in str(caught.value)
    assert tags(nlp("x y")) == ["A", "B"]


def test_a_save_that_meets_a_full_disk_leaves_the_earlier_model(tmp_path, monkeypatch):
    def full(_):
        raise OSError("No space left on device")

    trained(["x/A"])[1].to_disk(tmp_path)
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        trained(["x/B"])[1].to_disk(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["model"]
    assert fresh()[1].from_disk(tmp_path).labels == ("A", "_SP")
