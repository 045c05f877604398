import pickle
from pathlib import Path

import numpy as np
import pytest
import spacy
from spacy.cli.train import train as spacy_train
from spacy.tokens import Doc
from spacy.training import Example

from spacy_hmm.formats import read_docs
from spacy_hmm.pipeline.taggers.crf_tagger import TEMPLATES

ROOT = Path(__file__).parents[2]
SEEN = []


@spacy.registry.misc("test.gold_hint.v1")
def make_hint():
    def hint(doc, i):
        return {"hint": doc.user_data["hints"][i], "is_first": i == 0, "length": len(doc[i]) / 10}

    return hint


@spacy.registry.misc("test.spy.v1")
def make_spy():
    def spy(doc, i):
        SEEN.append(doc[i].tag_)
        return {}

    return spy


def sample(nlp, split="train"):
    return list(read_docs(ROOT / "corpus" / f"{split}.conllu", nlp.vocab))


def trained(docs=sample, nlp=None, **config):
    nlp = nlp or spacy.blank("xx")
    tagger = nlp.add_pipe("crf_tagger", config={"max_iterations": 5, **config})
    tagger.initialize(lambda: [Example(doc, doc) for doc in docs(nlp)], nlp=nlp)
    return nlp, tagger


def bare(nlp, docs):
    return [Doc(nlp.vocab, words=[token.text for token in doc]) for doc in docs]


def tags(docs):
    return [(token.tag_, token.pos_) for doc in docs for token in doc]


def accuracy(predicted, gold):
    return np.mean([a == b for a, b in zip(tags(predicted), tags(gold), strict=True)])


@pytest.fixture(scope="module")
def nlp():
    return trained(confidence=True)[0]


@pytest.mark.parametrize(
    "config", [{}, {"algorithm": "lbfgs", "max_iterations": 20}, {"hmm_weight": 0}, {"min_freq": 2}]
)
def test_it_tags_new_sentences_and_whole_paragraphs(config):
    nlp, _ = trained(**config)
    gold = sample(nlp, "dev")
    assert accuracy(nlp.pipe(bare(nlp, gold)), gold) > 0.8
    assert accuracy(nlp.pipe(bare(nlp, [Doc.from_docs(gold)])), gold) > 0.8


@pytest.mark.parametrize(
    "config", [{}, {"hmm_weight": 0}, {"templates": ["lower[0]"]}, {"beam": None}]
)
def test_the_one_compiled_call_gives_what_the_lattice_gives(config):
    nlp, tagger = trained(sentences=True, morph=True, **config)
    assert tagger.trained.has_direct_search
    texts = ["", " ".join(doc.text for doc in sample(nlp, "dev")), "Zyx \n\n qwerty!"]
    direct = [doc.to_json() for doc in nlp.pipe(texts)]
    tagger.n_threads = 2
    assert [doc.to_json() for doc in nlp.pipe(texts)] == direct


@pytest.mark.parametrize("n", [1, 2, 4])
def test_a_few_sentences_are_learnt_by_heart(n):
    nlp, _ = trained(lambda nlp: sample(nlp)[:n], max_iterations=None)
    assert accuracy(nlp.pipe(bare(nlp, sample(nlp)[:n])), sample(nlp)[:n]) == 1


def test_a_corpus_of_one_long_doc_without_boundaries():
    def one_doc(nlp):
        words, xpos, upos = zip(
            *((t.text, t.tag_, t.pos_) for d in sample(nlp) for t in d), strict=True
        )
        return [Doc(nlp.vocab, words=words, tags=xpos, pos=upos)]

    nlp, _ = trained(one_doc)
    assert accuracy(nlp.pipe(bare(nlp, sample(nlp, "dev"))), sample(nlp, "dev")) > 0.8


def test_missing_annotation_teaches_nothing_false_and_morph_is_filled():
    def docs(nlp):
        full = {"tags": ["D", "N"], "pos": ["DET", "NOUN"], "morphs": ["", "Number=Plur"]}
        words = ["the", "cats"]
        partial = [Doc(nlp.vocab, words, tags=["D", "N"]), Doc(nlp.vocab, words, tags=["", "N"])]
        return [Doc(nlp.vocab, words, **full), *partial * 3]

    nlp, tagger = trained(docs, morph=True)
    doc = nlp("the cats")
    assert tags([doc]) == [("D", "DET"), ("N", "NOUN")]
    assert (str(doc[1].morph), tagger.labels) == ("Number=Plur", ("D", "N", "_SP"))


def test_odd_docs(nlp):
    docs = list(nlp.pipe(["", " \n", "Hi", "😀 猫\n\nsat"]))
    assert [[t.tag_ == "_SP" for t in doc] for doc in docs] == [[], [1], [0], [0, 0, 1, 0]]
    assert len(nlp("")) == 0


@pytest.mark.parametrize("hmm_weight", [0, 0.5])
def test_marginals_nbest_and_confidence_agree(hmm_weight):
    nlp, tagger = trained(beam=None, max_states=None, confidence=True, hmm_weight=hmm_weight)
    doc = tagger(Doc(nlp.vocab, words=["Blick", "wugs"], sent_starts=[True, False]))
    best, summed = tagger.nbest(doc, 10_000), np.zeros((2, len(tagger.labels)))
    for path, score in best:
        summed[[0, 1], [tagger.labels.index(tag) for tag in path]] += np.exp(score)
    marginals = tagger.marginals(doc)
    assert best[0][0] == [token.tag_ for token in doc]
    assert marginals.sum(1) == pytest.approx(1)
    # A sequence counts only its best path, and some tags go with several UPOS tags.
    assert (summed <= marginals + 1e-9).all() and summed[0].sum() > 0.7
    written = [marginals[token.i, tagger.labels.index(token.tag_)] for token in doc]
    assert [token._.tag_confidence for token in doc] == pytest.approx(written)


def test_nbest_looks_past_the_pruning(nlp):
    doc = nlp("The cat sat.")
    best = nlp.get_pipe("crf_tagger").nbest(doc, 30)
    assert best[0][0] == [token.tag_ for token in doc]
    assert len({tuple(path) for path, _ in best}) == 30


@pytest.mark.parametrize("hmm_weight", [0, 0.5])
def test_rules_and_presets_reach_tags_that_the_hmm_would_prune(hmm_weight):
    nlp, tagger = trained(overwrite=False, hmm_weight=hmm_weight)
    tagger.add_word("the", ["VBD"])
    tagger.add_pattern([{"LOWER": "cat"}], forbid=["NN"])
    doc = nlp.make_doc("A cat sat on the mat.")
    doc[3].tag_, doc[5].tag_ = "JJ", "FOREIGN"
    doc = nlp(doc)
    assert [token.tag_ for token in doc[3:6]] == ["JJ", "VBD", "FOREIGN"]
    assert doc[1].tag_ != "NN"


def test_results_do_not_depend_on_batches_threads_or_copies(nlp, tmp_path):
    def run(nlp, **options):
        docs = list(nlp.pipe(bare(nlp, sample(nlp) * 3), **options))
        return tags(docs), [token._.tag_confidence for doc in docs for token in doc]

    expected = run(nlp)
    nlp.to_disk(tmp_path)
    assert run(nlp, batch_size=1) == expected
    assert run(spacy.load(tmp_path, config={"components.crf_tagger.n_threads": 2})) == expected
    assert run(pickle.loads(pickle.dumps(nlp))) == expected


def test_training_follows_its_seed():
    same, again, other = (trained(seed=seed)[1].to_bytes() for seed in (1, 1, 2))
    assert same == again != other


def test_compression_shrinks_the_model_and_survives_saving(nlp):
    small, tagger = trained(compress=True)
    assert len(tagger.to_bytes()) < 0.7 * len(nlp.get_pipe("crf_tagger").to_bytes())
    loaded = spacy.blank("xx").add_pipe("crf_tagger").from_bytes(tagger.to_bytes())
    doc = small.make_doc("The wug blicks a toma.")
    assert (loaded.marginals(doc) == tagger.marginals(doc)).all()
    assert loaded.marginals(doc) == pytest.approx(
        nlp.get_pipe("crf_tagger").marginals(doc), abs=0.05
    )


def test_the_strongest_features_and_transitions_are_listed():
    def docs(nlp):
        return [Doc(nlp.vocab, words=["x", "y", "y", "y"], tags=list("ABAB"))] * 20

    _, tagger = trained(docs, hmm_weight=0, templates=["word[-1] + is_lower[0]"])
    liked = [(source, target) for source, target, weight in tagger.top_transitions() if weight > 0]
    assert set(liked) == {("<start>", "A"), ("A", "B"), ("B", "A"), ("B", "<end>")}
    assert ("word[-1]+is_lower[0]=x|1", "B") in [found[:2] for found in tagger.top_features(3)]


def hinted(nlp):
    """One word, whose tag only the user's own data tells."""
    docs = []
    for hints in np.random.default_rng(0).choice(["A", "B"], (40, 5)).tolist():
        docs.append(Doc(nlp.vocab, words=["w"] * 5, tags=hints, user_data={"hints": hints}))
    return docs


def test_a_feature_function_is_learnt_listed_and_required(tmp_path):
    nlp, tagger = trained(hinted, features={"@misc": "test.gold_hint.v1"})
    assert {name for name, _, _ in tagger.top_features(4)} == {"hint:A", "hint:B"}
    nlp.to_disk(tmp_path)
    doc = Doc(nlp.vocab, words=["w"] * 4, user_data={"hints": "BAAB"})
    assert [token.tag_ for token in spacy.load(tmp_path)(doc)] == list("BAAB")
    with pytest.raises(ValueError, match=r"function 'hint' failed at 'w' \(token 0\): KeyError"):
        nlp("w")
    with pytest.raises(ValueError, match="trained with the feature function 'hint'"):
        spacy.blank("xx").add_pipe("crf_tagger").from_bytes(tagger.to_bytes())(doc)


def test_a_feature_function_may_share_a_name_with_a_template():
    spacy.registry.misc.register("test.bias.v1", func=lambda: lambda doc, i: {"bias": 1.0})
    _, tagger = trained(templates=[], features={"@misc": "test.bias.v1"})
    assert tagger.trained.crf.weights.names == ["bias"]


def test_a_feature_function_never_sees_gold_tags():
    SEEN.clear()
    trained(features={"@misc": "test.spy.v1"})
    assert set(SEEN) == {""}


def unlearnable(nlp):
    """Each word occurs once, with a random tag: only a tagger that has seen it can be right."""
    random = np.random.default_rng(0)
    words = ["".join(random.choice(list("abcdefgh"), 9)) for _ in range(300)]
    return [
        Doc(nlp.vocab, words=words[k : k + 5], tags=random.choice(["A", "B"], 5).tolist())
        for k in range(0, 300, 5)
    ]


@pytest.mark.parametrize("factory", ["hmm_tagger", "crf_tagger"])
def test_an_earlier_tagger_of_the_same_corpus_is_jackknifed(factory):
    nlp = spacy.blank("xx")
    first, gold = nlp.add_pipe(factory, name="first"), unlearnable(nlp)
    first.initialize(lambda: [Example(doc, doc) for doc in gold], nlp=nlp)
    before = first.to_bytes()
    SEEN.clear()
    trained(unlearnable, nlp, templates=["tag[0]"], features={"@misc": "test.spy.v1"})
    assert 0.3 < np.mean(np.array(SEEN) == [tag for tag, _ in tags(gold)]) < 0.7
    assert first.to_bytes() == before
    assert accuracy(first.pipe(bare(nlp, gold)), gold) > 0.9


def test_so_is_one_that_learnt_from_more_than_a_corpus_that_lacks_its_tags():
    nlp = spacy.blank("xx")
    first, gold = nlp.add_pipe("hmm_tagger"), unlearnable(nlp)
    first.initialize(lambda: [Example(doc, doc) for doc in gold + sample(nlp)], nlp=nlp)
    docs = bare(nlp, gold)
    docs[0].ents = [spacy.tokens.Span(docs[0], 0, 1, "X")]
    SEEN.clear()
    ner = nlp.add_pipe("crf_ner", config={"features": {"@misc": "test.spy.v1"}})
    ner.initialize(lambda: [Example(doc, doc) for doc in docs], nlp=nlp)
    assert 0.3 < np.mean(np.array(SEEN) == [tag for tag, _ in tags(gold)]) < 0.7


def test_an_earlier_tag_must_be_there():
    config = {"templates": [*TEMPLATES, "tag[0] + pos[1]"]}
    with pytest.raises(ValueError, match=r"reads token\.tag_, but no earlier component"):
        trained(**config)
    nlp = spacy.blank("en")
    nlp.add_pipe("hmm_tagger")
    trained(nlp=nlp, **config)
    assert nlp("The cat sat.")[1].tag_ == "NN"
    with pytest.raises(ValueError, match=r"reads token\.tag_, .* 'The'"):
        nlp("The cat sat.", disable=["hmm_tagger"])


@pytest.mark.parametrize(
    ("network", "template"), [("tagger", "tag[0]"), ("morphologizer", "pos[0]")]
)
def test_an_untrained_network_is_no_source_of_tags(network, template):
    nlp = spacy.blank("xx")
    nlp.add_pipe(network)
    nlp.add_pipe("crf_tagger", config={"templates": [template]})
    with pytest.raises(ValueError, match=f"tags of '{network}', which is not trained yet"):
        nlp.initialize(lambda: [Example(doc, doc) for doc in sample(nlp)])


@pytest.mark.parametrize("seed", range(4))
def test_nor_is_one_whose_first_guesses_cover_few_of_its_tags(seed):
    spacy.util.fix_random_seed(seed)
    nlp = spacy.blank("xx")
    nlp.add_pipe("neural_tagger", config={"model": {"tok2vec": {"embed_rows": 100, "width": 16}}})
    nlp.add_pipe("crf_tagger", config={"templates": ["tag[0]"]})
    with pytest.raises(ValueError, match="not trained yet"):
        nlp.initialize(lambda: [Example(doc, doc) for doc in sample(nlp)])


@pytest.mark.parametrize(
    "config",
    [
        {"c1": -1},
        {"algorithm": "sgd"},
        {"hmm_weight": 2},
        {"templates": "word[0]"},
        {"features": 1},
    ],
)
def test_a_wrong_setting_is_named(config):
    with pytest.raises(ValueError, match=next(iter(config))):
        spacy.blank("xx").add_pipe("crf_tagger", config=config)


def test_a_failed_training_or_load_changes_nothing():
    nlp, tagger = trained()
    before = tagger.to_bytes()
    with pytest.raises(ValueError, match="no tagged words"):
        tagger.initialize(lambda: [Example(doc, doc) for doc in bare(nlp, sample(nlp))])
    with pytest.raises(ValueError, match="truncated"):
        tagger.from_bytes(before[:-9])
    nlp.initialize()
    assert tagger.to_bytes() == before


def test_spacy_train(tmp_path):
    paths = {f"paths.{name}": str(ROOT / "corpus" / f"{name}.conllu") for name in ("train", "dev")}
    spacy_train(ROOT / "configs" / "crf_tagger.cfg", tmp_path, overrides=paths)
    nlp = spacy.load(tmp_path / "model-best")
    assert nlp.meta["performance"]["tag_acc"] > 0.8
    assert nlp.get_pipe("crf_tagger").to_bytes() == trained(max_iterations=None)[1].to_bytes()
