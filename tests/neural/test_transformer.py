"""Pretrained networks of several architectures, each tiny and with random weights."""

import hashlib
import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest

from spacy_hmm.neural import weights
from spacy_hmm.neural.words import WordSequences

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


class Hub(BaseHTTPRequestHandler):
    """A model hub whose every model is the one in the server's folder."""

    def do_GET(self):
        path = self.server.folder / self.path.partition("?")[0].rpartition("/")[2]
        data = path.read_bytes() if path.is_file() else b""
        self.send_response(200 if data else 404)
        self.send_header("Content-Length", str(len(data)))
        self.send_header("X-Repo-Commit", "0" * 40)
        if data:
            self.send_header("ETag", hashlib.sha1(data).hexdigest())
        else:
            self.send_header("X-Error-Code", "EntryNotFound")
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(data)

    do_HEAD = do_GET


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """The folder that a hub on the loopback address serves, in the place of Hugging Face's."""
    resolve = socket.getaddrinfo

    def loopback_only(host, *args, **kwargs):
        if host != "127.0.0.1":
            pytest.fail(f"{host} was to be asked")
        return resolve(host, *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.folder = Path(pretrained(tmp_path / "model", "bert"))
        url = f"http://127.0.0.1:{server.server_port}"
        constants = "huggingface_hub.constants"
        monkeypatch.setattr(f"{constants}.ENDPOINT", url)
        template = url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(f"{constants}.HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(f"{constants}.HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr("huggingface_hub.hf_api.api.endpoint", url)
        monkeypatch.setattr(
            "transformers.modeling_utils.auto_conversion",
            lambda *args, **kwargs: pytest.fail("the conversion service was asked"),
        )
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        yield server.folder
        server.shutdown()


def test_a_hub_model_with_safetensors_loads(hub):
    ours, local = (build_transformer(name, 16, None).initialize() for name in ("a/b", str(hub)))
    np.testing.assert_array_equal(ours.predict(WORDS).data, local.predict(WORDS).data)


def test_a_model_without_safetensors_is_refused_and_not_converted(hub):
    (hub / "model.safetensors").rename(hub / "pytorch_model.bin")
    for name in ("a/b", str(hub)):
        with pytest.raises(OSError, match="has no safetensors weights"):
            build_transformer(name, 16, None).initialize()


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
