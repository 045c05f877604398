import itertools
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import spacy
import srsly
from scipy.special import softmax
from spacy.tokens import Doc
from spacy.training import Example
from spacy.training.initialize import init_nlp
from spacy.training.loop import train
from thinc.api import Adam, fix_random_seed, use_ops
from thinc.compat import has_cupy_gpu

from spacy_hmm.core import storage
from spacy_hmm.docio.examples import gold_example
from spacy_hmm.pipeline.models.network import count_pairs

HERE = Path(__file__).parents[1]
TAGGED = [
    "They/PRP can/MD fish/VB ./.",
    "The/DT can/NN holds/VBZ fish/NN ./.",
    "We/PRP saw/VBD Ada/NNP Byron/NNP in/IN Oslo/NNP ./.",
    "The/DT saw/NN cuts/VBZ ./.",
    "Ada/NNP can/MD saw/VB ./.",
]
UPOS = {"PRP": "PRON", "MD": "AUX", "DT": "DET", "NN": "NOUN", "NNP": "PROPN", "IN": "ADP"}
ENTITIES = {"Ada": "B-PER", "Byron": "I-PER", "Oslo": "B-LOC"}
SMALL = {"width": 24, "depth": 1, "embed_width": 16, "embed_rows": 400}
BILSTM = {"@architectures": "spacy_hmm.BiLSTM.v1", **SMALL}


def annotate(vocab, sentence):
    words, tags = zip(*(item.split("/") for item in sentence.split()), strict=True)
    return Doc(
        vocab,
        list(words),
        tags=list(tags),
        pos=[UPOS.get(tag, tag and ("PUNCT" if tag == "." else "VERB")) for tag in tags],
        morphs=["Number=Sing" if tag == "NN" else "" for tag in tags],
        ents=[ENTITIES.get(word, "O") for word in words],
    )


def examples_for(nlp, sentences=TAGGED):
    return [gold_example(annotate(nlp.vocab, sentence)) for sentence in sentences]


def untrained(head="NeuralCRF", tok2vec=BILSTM, **config):
    nlp = spacy.blank("en")
    model = {"@architectures": f"spacy_hmm.{head}.v1", "tok2vec": tok2vec}
    return nlp, nlp.add_pipe("neural_tagger", config={"model": model, **config})


def learn(nlp, examples, steps=60):
    fix_random_seed(0)
    nlp.initialize(lambda: examples)
    optimizer = Adam(0.02)
    for _ in range(steps):
        nlp.update(examples, sgd=optimizer)


def read(doc, attr="tag_"):
    return [getattr(token, attr) for token in doc]


def assert_fits(nlp, *attrs):
    for example in examples_for(nlp):
        for attr in attrs or ["tag_"]:
            assert read(nlp(example.predicted), attr) == read(example.reference, attr)


@pytest.fixture(scope="module")
def saved():
    nlp, tagger = untrained()
    learn(nlp, examples_for(nlp))
    return tagger.to_bytes()


@pytest.fixture
def loaded(saved):
    nlp, tagger = untrained(confidence=True)
    return nlp, tagger.from_bytes(saved)


@pytest.fixture
def tiny_transformer(tmp_path):
    """The folder of a transformer with random weights and a piece for each letter."""
    transformers = pytest.importorskip("transformers")
    tokenizers = pytest.importorskip("tokenizers")
    pieces = ["<pad>", "<unk>", "<s>", "</s>", *sorted(set("".join(TAGGED)))]
    tokenizer = tokenizers.Tokenizer(
        tokenizers.models.BPE({piece: i for i, piece in enumerate(pieces)}, [], unk_token="<unk>")
    )
    tokenizer.post_processor = tokenizers.processors.TemplateProcessing(
        "<s> $A </s>", special_tokens=[("<s>", 2), ("</s>", 3)]
    )
    folder = tmp_path / "transformer"
    transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, unk_token="<unk>", bos_token="<s>"
    ).save_pretrained(folder)
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 2}
    config = transformers.BertConfig(vocab_size=len(pieces), num_hidden_layers=2, **sizes)
    fix_random_seed(0)
    transformers.BertModel(config).save_pretrained(folder)
    return folder


def train_config(name, folder, overrides):
    corpus = folder / "corpus.spacy"
    docs = [example.reference for example in examples_for(spacy.blank("en"))]
    spacy.tokens.DocBin(docs=docs).to_disk(corpus)
    paths = {"paths.train": str(corpus), "paths.dev": str(corpus)}
    config = spacy.util.load_config(HERE.parent / "configs" / f"{name}.cfg", paths | overrides)
    nlp, last = train(init_nlp(config), folder)
    return nlp, last


def smaller(**overrides):
    sizes = {f"components.neural_tagger.model.tok2vec.{key}": SMALL[key] * 2 for key in SMALL}
    steps = {"training.max_steps": 200, "training.eval_frequency": 200}
    return {**sizes, **steps, "training.batcher.size": 15, **overrides}


@pytest.mark.parametrize("name", ["bilstm_crf", "neural_hmm", "bigru_crf"])
def test_config_fits_a_small_corpus_and_reloads(name, tmp_path):
    if name == "bigru_crf":
        pytest.importorskip("torch")
    overrides = smaller(**{"training.dropout": 0.1})
    for nlp in train_config(name, tmp_path, overrides)[0], spacy.load(tmp_path / "model-last"):
        assert_fits(nlp, "tag_", "pos_")


@pytest.mark.parametrize("name", ["bilstm_crf", "neural_hmm"])
def test_config_labels_entities(name, tmp_path):
    _, last = train_config(name, tmp_path, smaller(**{"components.neural_tagger.entities": True}))
    nlp = spacy.load(last)
    assert_fits(nlp, "ent_iob_", "ent_type_")
    assert nlp.meta["performance"]["ents_f"] == 1
    assert nlp.get_pipe("neural_tagger").labels == ("LOC", "PER")
    assert not nlp("Ada can fish.").has_annotation("TAG")


def test_transformer_config_fits_and_reloads_without_its_source(tiny_transformer, tmp_path):
    settings = {"name": str(tiny_transformer), "width": 32, "depth": 1}
    overrides = {f"components.tok2vec.model.{key}": value for key, value in settings.items()}
    overrides |= {"training.max_steps": 150, "training.eval_frequency": 150}
    overrides["training.optimizer.learn_rate.initial_rate"] = 0.02
    trained, last = train_config("transformer", tmp_path, overrides)
    tiny_transformer.rename(tmp_path / "gone")
    nlp = spacy.load(last)
    assert_fits(nlp)
    text = "Ada  <s> \u200b " + "can" * 500 + " The saw cuts ." * 100
    np.testing.assert_array_equal(nlp(text).tensor, trained(text).tensor)
    assert read(pickle.loads(pickle.dumps(nlp))(text)) == read(trained(text))
    with ThreadPoolExecutor(3) as pool:
        for doc in pool.map(nlp, [text] * 6):
            np.testing.assert_allclose(doc.tensor, trained(text).tensor, atol=1e-4)


def test_transformer_inside_the_component_survives_a_failed_load(tiny_transformer):
    tok2vec = {"@architectures": "spacy_hmm.Transformer.v1", "name": str(tiny_transformer)}
    nlp, _ = untrained(tok2vec=tok2vec)
    with pytest.raises(ValueError, match="Set the width to 32"):
        learn(nlp, examples_for(nlp))
    nlp, tagger = untrained(tok2vec={**tok2vec, "width": 32})
    learn(nlp, examples_for(nlp), steps=1)
    before, payload = tagger.to_bytes(), tagger.to_payload()
    (shims,) = (node["shims"] for node in payload["model"] if node["shims"])
    shims[0] = shims[0].replace(b'"hidden_size": 32', b'"hidden_size": 16')
    with pytest.raises(storage.ModelFileError, match="PyTorch layer"):
        tagger.from_bytes(tagger.format.dumps(payload))
    assert tagger.to_bytes() == before


@pytest.mark.parametrize(
    ("tok2vec", "extra"),
    [
        ({"@architectures": "spacy_hmm.BiGRU.v1"}, "torch"),
        ({"@architectures": "spacy_hmm.Transformer.v1", "name": "x"}, "transformers"),
    ],
)
def test_a_missing_extra_is_named(tok2vec, extra, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    for module in ("pytorch", "transformer"):
        monkeypatch.delitem(sys.modules, f"spacy_hmm.neural.{module}", raising=False)
    with pytest.raises(ImportError, match=rf"spacy_hmm\[{extra}\]"):
        untrained(tok2vec=tok2vec)


def test_shares_a_tok2vec_with_a_parser():
    nlp = spacy.blank("en")
    listener = {"@architectures": "spacy.Tok2VecListener.v1", "width": 24}
    nlp.add_pipe("tok2vec", config={"model": BILSTM})
    head = {"@architectures": "spacy_hmm.NeuralCRF.v1", "tok2vec": listener}
    tagger = nlp.add_pipe("neural_tagger", config={"model": head})
    nlp.add_pipe("parser", config={"model": {"tok2vec": listener}, "min_action_freq": 1})
    examples = examples_for(nlp)
    for token in itertools.chain.from_iterable(example.reference for example in examples):
        token.head, token.dep_ = token.doc[0], "dep" if token.i else "ROOT"
    learn(nlp, examples)
    assert_fits(nlp, "tag_")
    assert nlp.evaluate(examples)["dep_uas"] == 1
    with pytest.raises(ValueError, match="has not run"):
        tagger.marginals(nlp.make_doc("They can fish"))


def test_follows_one_of_spacys_embeddings():
    embed = {"@architectures": "spacy.MultiHashEmbed.v2", "width": 16, "attrs": ["NORM"]}
    tok2vec = {
        "@architectures": "spacy.Tok2Vec.v2",
        "embed": {**embed, "rows": [100], "include_static_vectors": False},
        "encode": {"@architectures": "spacy_hmm.BiLSTMEncoder.v1", "width": 16, "depth": 1},
    }
    nlp, tagger = untrained(tok2vec=tok2vec)
    learn(nlp, examples_for(nlp))
    other, copy = untrained(tok2vec=tok2vec)
    copy.from_bytes(tagger.to_bytes())
    assert_fits(other)


@pytest.mark.parametrize("head", ["NeuralCRF", "NeuralHMM"])
def test_partly_tagged_sentences_teach_what_they_have(head):
    def hide(sentence, parity):
        items = enumerate(sentence.split())
        return " ".join(x if i % 2 == parity else x.split("/")[0] + "/" for i, x in items)

    nlp, tagger = untrained(head)
    learn(nlp, examples_for(nlp, [hide(s, parity) for s in TAGGED for parity in (0, 1)]))
    assert_fits(nlp)
    assert tagger.update(examples_for(nlp, ["They/ can/"]))["neural_tagger"] == 0


@pytest.mark.parametrize("entities", [False, True])
def test_trains_where_the_tokenizer_disagrees_with_the_corpus(entities):
    nlp, _ = untrained(entities=entities)
    reference = annotate(nlp.vocab, "We/PRP saw/VBD Oslo/NNP in/IN it/PRP")
    words = ["We", " ", "s", "aw", "Oslo", "in it"]
    learn(nlp, [Example(Doc(nlp.vocab, words), reference)])
    doc = nlp(Doc(nlp.vocab, words))
    if entities:
        assert [(span.text, span.label_) for span in doc.ents] == [("Oslo", "LOC")]
    else:
        assert read(doc)[:5] == ["PRP", "_SP", "VBD", "VBD", "NNP"]


def test_predicts_morphology():
    nlp, _ = untrained(morph=True)
    learn(nlp, examples_for(nlp))
    assert [str(token.morph) for token in nlp("The saw cuts.")] == ["", "Number=Sing", "", ""]


def test_marginals_nbest_and_confidence_match_the_listed_paths(saved):
    nlp, tagger = untrained(confidence=True, beam=None, max_states=None)
    tagger.from_bytes(saved)
    doc, tags = nlp("saw can fish"), [state[0] for state in tagger.tagset.states]
    emissions, transitions = tagger.model.predict([doc])
    paths = list(itertools.product(range(len(tags)), repeat=3))
    weights = softmax(
        [emissions[range(3), p].sum() + transitions[(-1, *p), (*p, -1)].sum() for p in paths]
    )
    expected = np.zeros((3, len(tagger.labels)))
    for path, weight in zip(paths, weights, strict=True):
        expected[range(3), [tagger.labels.index(tags[label]) for label in path]] += weight
    np.testing.assert_allclose(tagger.marginals(doc), expected, atol=1e-5)
    ranked = [[tags[label] for label in paths[i]] for i in np.argsort(-weights)[:3]]
    assert [tags for tags, _ in tagger.nbest(doc, 3)] == ranked
    assert read(doc) == ranked[0]
    written = expected[0, tagger.labels.index(doc[0].tag_)]
    assert doc[0]._.tag_confidence == pytest.approx(written, abs=1e-5)


def test_a_transition_weight_of_zero_is_a_softmax():
    model = {"@architectures": "spacy_hmm.NeuralHMM.v1", "transition_weight": 0, "tok2vec": BILSTM}
    nlp, tagger = untrained(model=model, beam=None)
    learn(nlp, examples_for(nlp), steps=5)
    doc = nlp("They saw a can")
    expected = softmax(tagger.model.predict([doc]).emissions, axis=1)
    np.testing.assert_allclose(
        tagger.marginals(doc)[:, tagger.tagset.tag_of_state], expected, atol=1e-5
    )


def test_pairs_are_counted_within_and_across_sentences():
    counts = count_pairs(np.array([0, 1, 0, -1, 1]), np.array([1, 0, 1, 0, 0], bool), 2)
    assert counts.tolist() == [[0, 1, 0], [1, 0, 2], [2, 0, 0]]


def test_rules_bind_and_are_saved(loaded):
    nlp, tagger = loaded
    tagger.add_word("fish", ["NNP"])
    other, copy = untrained()
    copy.from_bytes(tagger.to_bytes())
    assert nlp("They can fish.")[2].tag_ == other("They can fish.")[2].tag_ == "NNP"


def test_whitespace_and_empty_docs_change_nothing(loaded):
    nlp, tagger = loaded
    plain, empty, blank, spaced = nlp.pipe(["They can fish.", "", " \n", " They can\nfish."])
    assert (read(empty), read(blank), read(nlp(""))) == ([], ["_SP"], [])
    np.testing.assert_array_equal(tagger.marginals(spaced)[[1, 2, 4, 5]], tagger.marginals(plain))


def test_results_are_identical_for_any_batching(loaded):
    nlp, tagger = loaded
    texts = ["Ada", "They saw Oslo.", "The can holds unheard-of fish. " * 40, "We can"] * 3

    def results(docs):
        return [[(token.tag_, token._.tag_confidence) for token in doc] for doc in docs]

    expected = results(map(nlp, texts))
    tagger.n_threads = 3
    assert results(nlp.pipe(texts, batch_size=5)) == expected
    assert results(pickle.loads(pickle.dumps(nlp)).pipe(texts)) == expected
    with ThreadPoolExecutor(3) as pool:
        assert results(pool.map(nlp, texts)) == expected


def test_entities_are_well_formed_whatever_the_weights_and_keep_presets():
    nlp, ner = untrained(entities=True, confidence=True)
    learn(nlp, examples_for(nlp), steps=0)
    doc = nlp.make_doc("We saw Ada  Byron in Oslo. " * 10)
    doc.ents = [doc.char_span(0, 6, "OTHER")]
    path = np.array([-1, *ner.predict([doc]).path, -1])
    assert not ner.trained.label_set.forbidden[path[:-1], path[1:]].any()
    first, *others = nlp(doc).ents
    assert (first.text, first.label_) == ("We saw", "OTHER")
    assert others and all(0 < span._.ent_confidence < 1 for span in others)


def test_fit_trains_without_a_config_and_a_failed_one_changes_nothing(monkeypatch):
    nlp, tagger = untrained()
    examples = examples_for(nlp)
    tagger.fit(examples, dev=examples, learn_rate=0.02, dropout=0.1)
    assert_fits(nlp)
    before = tagger.to_bytes()

    def interrupt(self, optimizer):
        raise KeyboardInterrupt

    monkeypatch.setattr(type(tagger.model), "finish_update", interrupt)
    with pytest.raises(KeyboardInterrupt):
        tagger.fit(examples[:1])
    assert tagger.to_bytes() == before


def test_fit_with_no_dev_keeps_its_last_weights(monkeypatch):
    monkeypatch.setattr("spacy_hmm.pipeline.models.network_training.ROUND_STEPS", 1)
    nlp, tagger = untrained()
    tagger.fit(examples_for(nlp), learn_rate=0.02, dropout=0.1)
    assert_fits(nlp)


def test_a_bare_or_failed_initialize_keeps_the_model(loaded, saved):
    nlp, tagger = loaded
    nlp.initialize()
    with pytest.raises(ValueError, match="no tagged words"):
        tagger.initialize(lambda: examples_for(nlp, ["no/ tags/"]))
    with pytest.raises(ValueError, match="no label 'UH'"):
        tagger.update(examples_for(nlp, ["Oh/UH"]))
    assert tagger.to_bytes() == saved


@pytest.mark.parametrize(
    "damage",
    [
        lambda p: p["states"].pop(),
        lambda p: p["model"].pop(),
        lambda p: p["model"][0]["params"].pop("W"),
        lambda p: p["model"][0]["params"].update(W=[[2, 1], bytes(8)]),
        lambda p: p["model"][0]["params"].update(transitions=[[1, 1], bytes(4)]),
        lambda p: p["model"][0]["params"].update(b=[[1], b"\xff" * 4]),
        lambda p: p["model"][-1]["params"].update(U=[[3, 48], bytes(576)]),
        lambda p: p["model"][-1]["dims"].update(nO=1 << 30),
    ],
)
def test_a_damaged_model_is_refused_and_changes_nothing(loaded, saved, damage):
    _, tagger = loaded
    payload = tagger.format.loads(saved, dict)
    damage(payload)
    with pytest.raises(storage.ModelFileError):
        tagger.from_bytes(tagger.format.dumps(payload))
    assert tagger.to_bytes() == saved


@pytest.mark.parametrize(
    "config", [{"head": "NeuralHMM"}, {"entities": True}, {"tok2vec": {**BILSTM, "width": 8}}]
)
def test_a_model_of_another_config_is_refused(saved, config):
    with pytest.raises(storage.ModelFileError, match=r"config|kind"):
        untrained(**config)[1].from_bytes(saved)


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"tok2vec": {**BILSTM, "width": 7}}, "even"),
        ({"tok2vec": {**BILSTM, "embed_rows": 0}}, "embed_rows"),
        ({"model": {"@architectures": "spacy.Tagger.v2", "tok2vec": BILSTM}}, "NeuralCRF"),
        ({"entities": True, "morph": True}, "not both"),
    ],
)
def test_bad_settings_are_named(config, message):
    with pytest.raises(ValueError, match=message):
        untrained(**config)


@pytest.mark.parametrize("version", [1, 3])
def test_a_saved_model_still_gives_its_tags(version):
    nlp, tagger = untrained(confidence=True)
    tagger.from_disk(HERE / "saved" / f"neural_tagger-{version}")
    assert_fits(nlp, "tag_", "pos_")
    doc = nlp("Bergen saws cans")
    assert read(doc) == ["NNP", "MD", "VB"]
    assert [token._.tag_confidence for token in doc] == pytest.approx(
        [0.9972, 0.4546, 0.248], abs=1e-3
    )


@pytest.mark.skipif(not has_cupy_gpu, reason="needs a GPU and CuPy")
@pytest.mark.parametrize("name", ["bilstm_crf", "neural_hmm"])
def test_a_model_trained_on_the_gpu_gives_the_same_results_on_the_cpu(name, tmp_path):
    text = "The can holds  unheard-of fish. " * 30
    with use_ops("cupy"):
        nlp = spacy.load(train_config(name, tmp_path, smaller())[1])
        tagger = nlp.get_pipe("neural_tagger")
        assert not isinstance(tagger.model.get_param("W"), np.ndarray)
        assert_fits(nlp)
        on_gpu = tagger.marginals(nlp(text))
    nlp = spacy.load(tmp_path / "model-last")
    np.testing.assert_allclose(nlp.get_pipe(tagger.name).marginals(nlp(text)), on_gpu, atol=1e-3)


def test_a_training_that_ends_between_evaluations_keeps_its_final_model(tmp_path):
    ending = {"training.eval_frequency": 500, "training.max_epochs": 60, "training.dropout": 0.1}
    train_config("bilstm_crf", tmp_path, smaller(**ending))
    best = spacy.load(tmp_path / "model-best")
    assert_fits(best)
    assert best.meta["performance"]["tag_acc"] == 1


@spacy.registry.readers("test.endless.v1")
def make_endless():
    return lambda nlp: itertools.cycle(examples_for(nlp))


@pytest.mark.parametrize(("entities", "label"), [(False, ["UH", "INTJ", ""]), (True, "SHIP")])
def test_an_endless_corpus_takes_its_other_labels_from_init_labels(entities, label, tmp_path):
    settings = {"components.neural_tagger.entities": entities, "training.max_epochs": -1}
    config = spacy.util.load_config(HERE.parent / "configs" / "bilstm_crf.cfg", smaller(**settings))
    config["corpora"] = {name: {"@readers": "test.endless.v1"} for name in ("train", "dev")}
    config.to_disk(tmp_path / "config.cfg")
    command = ["init", "labels", str(tmp_path / "config.cfg"), str(tmp_path)]
    spacy.cli.app(command, standalone_mode=False)
    file = tmp_path / "neural_tagger.json"
    srsly.write_json(file, [*srsly.read_json(file), label])
    labels = {"@readers": "spacy.read_labels.v1", "path": str(file)}
    config["initialize"]["components"]["neural_tagger"] = {"labels": labels}
    found = set(init_nlp(config).get_pipe("neural_tagger").labels)
    assert found > ({"SHIP", "PER"} if entities else {"UH", "NN"})


def test_it_declares_what_its_settings_make_it_assign():
    nlp = spacy.blank("xx")
    for name, entities in (("a", False), ("b", True), ("c", False)):
        nlp.add_pipe("neural_tagger", name, config={"entities": entities})
    first = [nlp.get_pipe_meta(name).assigns[0] for name in "abc"]
    assert first == ["token.tag", "doc.ents", "token.tag"]
