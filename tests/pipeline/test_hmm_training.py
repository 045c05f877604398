"""Training hmm_tagger, by `initialize` and by `spacy train`."""

import random

import pytest
import spacy
from spacy.cli.train import train
from spacy.tokens import Doc, DocBin
from spacy.training import Example
from spacy.util import load_config
from tagging import ROOT, SAMPLE, examples, tagged, tags, trained

from spacy_hmm.formats import read_docs

CONFIG = ROOT / "configs" / "hmm_tagger.cfg"


@pytest.fixture
def docbin(tmp_path):
    """More than the 100 examples that spaCy shows a streamed `initialize`, with trees."""
    docs = []
    for doc in list(read_docs(SAMPLE, spacy.blank("en").vocab)) * 3:
        tree = {"heads": [1] * len(doc), "deps": ["dep", "ROOT"] + ["dep"] * (len(doc) - 2)}
        docs.append(Doc(doc.vocab, [token.text for token in doc], tags=tags(doc), **tree))
    DocBin(docs=docs).to_disk(tmp_path / "train.spacy")
    return tmp_path / "train.spacy", sum(map(len, docs))


def run(config, corpus, folder, **overrides):
    config.to_disk(folder / "config.cfg")
    paths = {"paths.train": str(corpus), "paths.dev": str(corpus)}
    train(folder / "config.cfg", folder / "out", overrides={**paths, **overrides})
    return spacy.load(folder / "out" / "model-best")


@pytest.mark.parametrize("max_epochs", [1, 3, -1])
def test_each_token_is_counted_once_whatever_the_epochs(docbin, tmp_path, max_epochs):
    corpus, n_tokens = docbin
    config = load_config(CONFIG)
    config["corpora"]["train"] = {
        "@readers": "spacy.Corpus.v1",
        "path": "${paths.train}",
        "max_length": 7,
    }
    config["training"].update(max_epochs=max_epochs, max_steps=20)
    nlp = run(config, corpus, tmp_path)
    assert nlp.get_pipe("hmm_tagger").hmm.counts.weights.sum() == n_tokens


def test_it_trains_beside_a_parser(docbin, tmp_path):
    config = load_config(CONFIG)
    config["nlp"]["pipeline"].append("parser")
    config["components"]["parser"] = {"factory": "parser"}
    config["training"]["optimizer"] = {"@optimizers": "Adam.v1", "use_averages": True}
    doc = run(config, docbin[0], tmp_path)("The cat sat.")
    assert tags(doc) == ["DT", "NN", "VBD", "."] and doc.has_annotation("DEP")


def test_a_sourced_tagger_is_kept_with_a_warning(docbin, tmp_path):
    trained(["The/A cat/B"], lang="en")[0].to_disk(tmp_path / "source")
    config = load_config(CONFIG)
    config["components"]["hmm_tagger"] = {"source": str(tmp_path / "source")}
    with pytest.warns(UserWarning, match="learns in `initialize`"):
        nlp = run(config, docbin[0], tmp_path)
    assert tags(nlp("The cat")) == ["A", "B"]


def test_initialize_replaces_the_model_but_a_dummy_example_does_not():
    nlp = spacy.blank("en", config={"training": {"max_epochs": -1}})
    tagger = nlp.add_pipe("hmm_tagger")
    nlp.initialize()
    assert "NN" in tagger.labels
    nlp.initialize(examples([tagged(nlp.vocab, "x/A y/B"), tagged(nlp.vocab, "y/B")]))
    nlp.initialize()
    assert tagger.labels == ("A", "B", "_SP")


def test_gold_words_are_counted_not_the_tokenizer_s():
    nlp = spacy.blank("zh")
    tagger = nlp.add_pipe("hmm_tagger")
    gold = Doc(nlp.vocab, words=["小猫", "睡觉"], spaces=[False] * 2, tags=["n", "v"])
    tagger.initialize(lambda: [Example(nlp.make_doc(gold.text), gold)], nlp=nlp)
    assert tagger.hmm.counts.words == ["小猫", "睡觉"]


def test_the_order_of_sentences_does_not_change_the_bytes():
    lines = [f"w{k % 7}/T{k % 3} v{k % 5}/T{k % 4}" for k in range(50)]
    shuffled = random.Random(0).sample(lines, len(lines))
    assert trained(lines)[1].to_bytes() == trained(shuffled)[1].to_bytes()


def test_missing_tags_teach_nothing_false():
    _, gapped = trained(["a/A gap b/B", "a/A gap/_ b/B", "c/C gap/- -/-"])
    assert gapped.labels == ("-", "A", "B", "C", "_SP")
    assert not gapped.knows("gap")
    assert not any(before >= 0 or after >= 0 for _, before, _, after in gapped.hmm.counts.events)


def test_a_missing_upos_is_filled_from_the_word_s_own_record():
    nlp, _ = trained(["is/V/AUX", "runs/V/VERB", "eats/V/VERB", *["is/V"] * 5, *["hops/V"] * 5])
    assert [nlp(word)[0].pos_ for word in ("is", "hops")] == ["AUX", "VERB"]


@pytest.mark.parametrize(
    ("corpus", "message"),
    [
        ([], "no tagged words"),
        (["no tags here"], "no tagged words"),
        ([" ".join(f"w/T{k}" for k in range(4001))], "4,001 distinct labels"),
    ],
)
def test_a_failed_training_names_the_cause_and_changes_nothing(corpus, message):
    nlp, tagger = trained()
    before = tagger.to_bytes()
    with pytest.raises(ValueError, match=message):
        tagger.initialize(examples([tagged(nlp.vocab, line) for line in corpus]), nlp=nlp)
    assert tagger.to_bytes() == before


@pytest.mark.parametrize("factory", ["hmm_tagger", "crf_tagger"])
def test_a_word_with_no_tag_teaches_its_upos_and_no_wrong_tag(factory):
    nlp = spacy.blank("xx")
    lines = [f"the/DT/DET {word}/NN/NOUN" for word in ("dog", "cat", "hen", "cow", "fox", "owl")]
    lines += [f"two/CD/NUM {word}s/NNS/NOUN" for word in ("dog", "cat", "hen")]
    lines += ["two/CD/NUM pigs//NOUN !//PUNCT"] * 5
    nlp.add_pipe(factory).initialize(examples([tagged(nlp.vocab, line) for line in lines]))
    assert [(t.tag_, t.pos_) for t in nlp("two pigs!")][1:] == [("NNS", "NOUN"), ("_", "PUNCT")]
