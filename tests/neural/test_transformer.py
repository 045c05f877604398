"""Pretrained networks of several architectures, each tiny and with random weights."""

import json

import numpy as np
import pytest

from spacy_hmm.neural import WordSequences, weights

transformers = pytest.importorskip("transformers")
tokenizers = pytest.importorskip("tokenizers")

from spacy_hmm.neural.transformer import _module, build_transformer  # noqa: E402

WORDS = WordSequences(["ab", "c"], np.array([0, 1, 0]), np.array([3]))
SIZES = {"hidden_size": 16, "num_attention_heads": 2, "num_hidden_layers": 4, "vocab_size": 8}


def pretrained(folder, architecture, **settings):
    pieces = {piece: i for i, piece in enumerate(["<pad>", "<unk>", *"abc"])}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE(pieces, [], unk_token="<unk>"))
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(folder)
    if architecture not in transformers.CONFIG_MAPPING:
        pytest.skip(f"this release of transformers has no {architecture}")
    config = transformers.AutoConfig.for_model(architecture, pad_token_id=0, **SIZES, **settings)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    return str(folder)


def reloaded(model):
    copy = build_transformer("not needed", 16, None)
    weights.load_payload(copy, weights.to_payload(model))
    return copy


@pytest.mark.parametrize(
    ("architecture", "settings"),
    [
        ("modernbert", {}),
        ("distilbert", {}),
        ("longformer", {"attention_window": [4, 4, 8, 8]}),
        ("gpt_neo", {"attention_types": [[["global", "local"], 2]]}),
    ],
)
def test_the_lowest_layers_are_saved_and_loaded(tmp_path, architecture, settings):
    model = build_transformer(pretrained(tmp_path, architecture, **settings), 16, 3).initialize()
    copy = reloaded(model)
    assert _module(copy).network.config.num_hidden_layers == 3
    np.testing.assert_array_equal(copy.predict(WORDS).data, model.predict(WORDS).data)


def test_a_file_whose_list_of_layers_was_not_cut_loads(tmp_path):
    model = build_transformer(pretrained(tmp_path, "modernbert"), 16, 2).initialize()
    whole = transformers.AutoConfig.from_pretrained(tmp_path)
    _module(model).network.config.layer_types = getattr(whole, "layer_types", None)
    np.testing.assert_array_equal(reloaded(model).predict(WORDS).data, model.predict(WORDS).data)


def test_no_kernel_is_taken_from_the_hub(tmp_path):
    name, path = pretrained(tmp_path, "bert"), tmp_path / "config.json"
    asks = {"attn_implementation": "someone/a-kernel"}
    path.write_text(json.dumps(json.loads(path.read_text()) | asks))
    model = build_transformer(name, 16, None).initialize()
    for network in (_module(model).network, _module(reloaded(model)).network):
        assert not getattr(network, "use_kernels", False)
        assert network.config._attn_implementation in ("sdpa", "eager")


def test_an_architecture_that_always_fetches_kernels_is_refused(tmp_path, monkeypatch):
    model = build_transformer(pretrained(tmp_path, "mra"), 16, None)
    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    with pytest.raises(ValueError, match="runs code from the model hub"):
        model.initialize()


@pytest.mark.parametrize("has_bfloat16", [True, False])
def test_mixed_precision_is_close_and_needs_the_hardware(tmp_path, monkeypatch, has_bfloat16):
    monkeypatch.setattr("spacy_hmm.neural.transformer._has_bfloat16", lambda device: has_bfloat16)
    mixed = build_transformer(pretrained(tmp_path, "bert"), 16, None, True).initialize()
    ours, exact = mixed.predict(WORDS).data, reloaded(mixed).predict(WORDS).data
    assert ours.dtype == np.float32 and np.array_equal(ours, exact) != has_bfloat16
    np.testing.assert_allclose(ours, exact, atol=0.05)
