"""A pretrained transformer as an encoder of words. Once saved, it needs no model hub."""

import json
import math
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np
import torch
from thinc.api import Model, Ragged, get_torch_default_device
from tokenizers import Tokenizer
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoConfig, AutoModel, AutoTokenizer, PreTrainedModel
from transformers.utils import SAFE_WEIGHTS_INDEX_NAME, SAFE_WEIGHTS_NAME, cached_file

from .pytorch import SavedModule, wrap
from .windows import LONGEST, with_windows
from .words import WordSequences

PIECES = 510 // LONGEST  # the most to a word, so that any window fits a model of 512 positions
NO_PIECE = -1
# Recent releases of transformers fetch kernels from the model hub unless they are told not to.
NO_KERNELS = {"use_kernels": False} if hasattr(PreTrainedModel, "use_kernels") else {}
FETCH_CUDA_KERNELS = ("mra", "rwkv", "yoso")  # these do so whatever they are told


def build_transformer(
    name: str, width: int, depth: int | None, mixed_precision: bool = False
) -> Model[WordSequences, Ragged]:
    """The lowest `depth` layers of the model `name`. A word is the mean of its pieces."""
    layer = wrap(Transformer(mixed_precision))
    return Model(
        "transformer",
        _forward,
        init=partial(_init, name, depth),
        layers=[with_windows(layer, width, group_size=64)],
        dims={"nO": width},
    )


def _module(model: Model) -> "Transformer":
    return model.layers[0].layers[0].shims[0]._model


def _init(name: str, depth: int | None, model: Model, X: Any = None, Y: Any = None) -> None:
    config = AutoConfig.from_pretrained(name, trust_remote_code=False)
    if config.hidden_size != model.get_dim("nO"):
        raise ValueError(f"Set the width to {config.hidden_size}, that of '{name}'.")
    if depth is not None and depth > config.num_hidden_layers:
        raise ValueError(f"'{name}' has {config.num_hidden_layers} layers, not {depth}.")
    # The config is made as loading will make it, so that what trains can be loaded.
    config = _make_config(_settings(config) if depth is None else _lowest_layers(config, depth))
    _require_safetensors(name)
    tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    network = AutoModel.from_pretrained(
        name, config=config, use_safetensors=True, trust_remote_code=False, **NO_KERNELS
    )
    unknown = tokenizer.unk_token_id or 0
    _module(model).set_network(network, tokenizer.backend_tokenizer, unknown)


def _require_safetensors(name: str) -> None:
    """Refuse a model that has only pickled weights.

    Otherwise transformers would send its name to a conversion service, and load the result from
    a pull request that the model's owner has not accepted.
    """
    if not any(
        cached_file(name, file, _raise_exceptions_for_missing_entries=False)
        for file in (SAFE_WEIGHTS_NAME, SAFE_WEIGHTS_INDEX_NAME)
    ):
        raise OSError(
            f"'{name}' has no safetensors weights. Choose another model. Or, if you trust this "
            "one, load it with transformers, call `save_pretrained`, and name that folder."
        )


def _forward(model: Model, words: WordSequences, is_train: bool) -> tuple[Ragged, Callable]:
    pieces = _module(model).word_pieces(words.spellings)[words.indices]
    return model.layers[0](Ragged(model.ops.xp.asarray(pieces), words.lengths), is_train)


class Transformer(SavedModule):
    """A Hugging Face network with its tokenizer. It is empty until initialised or loaded."""

    def __init__(self, mixed_precision: bool) -> None:
        super().__init__()
        self.network: Any = None
        self.mixed_precision = mixed_precision

    def set_network(self, network: Any, tokenizer: Tokenizer, unknown: int) -> None:
        """Take a network, its tokenizer, and the piece that stands for a word that has none."""
        # The embeddings stay fixed. A tagged corpus has few of the pieces, and tuning only those
        # would move them away from the rest.
        network.get_input_embeddings().requires_grad_(False)
        tokenizer.no_padding()
        tokenizer.no_truncation()
        # The frame is the special pieces that go before and after a text, such as [CLS] and [SEP].
        framed = tokenizer.encode("a")
        inside = [i for i, special in enumerate(framed.special_tokens_mask) if not special]
        self.frame = framed.ids[: inside[0]], framed.ids[inside[-1] + 1 :]
        self.network = network.float().to(get_torch_default_device())
        self.tokenizer, self.unknown = tokenizer, unknown

    def word_pieces(self, spellings: list[str]) -> np.ndarray:
        """Each word's pieces. A long word keeps those at its two ends."""
        if self.network is None:
            raise ValueError("The transformer is not loaded. Call `nlp.initialize` first.")
        # Read "<s>" in a text as text. This is set on each call because pickling loses it.
        self.tokenizer.encode_special_tokens = True
        table = np.full((len(spellings), PIECES), NO_PIECE)
        for row, word in zip(table, spellings, strict=True):
            ids = self.tokenizer.encode(f" {word}", add_special_tokens=False).ids or [self.unknown]
            del ids[PIECES // 2 : -(PIECES // 2)]
            row[: len(ids)] = ids
        return table

    def train(self, mode: bool = True) -> "Transformer":
        """Do nothing: `forward` sets the mode.

        Thinc calls this to turn dropout on after a prediction, when another thread may be in one.
        """
        return self

    def forward(self, pieces: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
        """A vector for each row of `pieces`, given the `lengths` of the windows in words."""
        self.network.train(torch.is_grad_enabled())
        before, after = map(pieces.new_tensor, self.frame)
        windows = [
            torch.cat((before, words[words != NO_PIECE], after))
            for words in pieces.split(lengths.tolist())
        ]
        is_mixed = self.mixed_precision and _has_bfloat16(pieces.device)
        with torch.autocast(pieces.device.type, torch.bfloat16) if is_mixed else nullcontext():
            states = self._encode(windows)
        inner = torch.cat([rows[len(before) : len(rows) - len(after)] for rows in states])
        return torch.segment_reduce(inner.float(), "mean", lengths=(pieces != NO_PIECE).sum(dim=1))

    def _encode(self, windows: list[torch.Tensor]) -> list[torch.Tensor]:
        """A vector for each piece of each window."""
        # Windows of about one length go together, since padding costs as much as text.
        order = sorted(range(len(windows)), key=lambda i: len(windows[i]))
        states = {}
        for _, group in groupby(order, key=lambda i: int(math.log(len(windows[i]), 1.3))):
            members = list(group)
            ids = pad_sequence([windows[i] for i in members], True, NO_PIECE)
            hidden = self.network(input_ids=ids.clamp(min=0), attention_mask=ids != NO_PIECE)[0]
            for i, rows in zip(members, hidden, strict=True):
                states[i] = rows[: len(windows[i])]
        return [states[i] for i in range(len(windows))]

    def description(self) -> Any:
        """The network's config and the tokenizer, which is all that `rebuild` needs."""
        if self.network is None:
            return None
        config = json.dumps(_settings(self.network.config))
        return {"config": config, "tokenizer": self.tokenizer.to_str(), "unknown": self.unknown}

    def rebuild(self, description: Any) -> None:
        """Make the network that was described, with random weights, without the model hub."""
        if description is None:
            self.network = None
            return
        config = _make_config(json.loads(description["config"]))
        network = AutoModel.from_config(config, trust_remote_code=False)
        self.set_network(
            network, Tokenizer.from_str(description["tokenizer"]), description["unknown"]
        )


def _has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware multiplies in bfloat16. Emulating that is slower than using float32."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device) >= (8, 0)
    # Older releases of PyTorch have no public test, and the oldest no test at all.
    return device.type == "cpu" and getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()


def _settings(config: Any) -> dict[str, Any]:
    return _shape_only(json.loads(config.to_json_string(use_diff=False)))


def _lowest_layers(config: Any, depth: int) -> dict[str, Any]:
    """The settings for the lowest `depth` layers. A list with an item for each layer is cut too."""
    settings: dict[str, Any] = {
        key: value[:depth]
        if isinstance(value, list) and len(value) == config.num_hidden_layers
        else value
        for key, value in _settings(config).items()
    }
    settings[config.attribute_map.get("num_hidden_layers", "num_hidden_layers")] = depth
    if by_layer := settings.get("per_layer_config"):
        settings["per_layer_config"] = {k: v for k, v in by_layer.items() if int(k) < depth}
    if "attention_types" in settings:  # GPT-Neo's list is saved as (pattern, repeats) pairs
        settings["attention_types"] = [[settings["attention_layers"], 1]]
    return settings


def _make_config(settings: dict[str, Any]) -> Any:
    settings = _shape_only(settings)
    if (kind := settings["model_type"]) in FETCH_CUDA_KERNELS and torch.cuda.is_available():
        raise ValueError(f"With a GPU, a '{kind}' runs code from the model hub. Choose another.")
    for key in ("layer_types", "mlp_layer_types"):  # release 0.1 saved these without cutting them
        if settings.get(key):
            settings[key] = settings[key][: settings.get("num_hidden_layers")]
    return AutoConfig.for_model(**settings)


def _shape_only(settings: dict[str, Any]) -> dict[str, Any]:
    """Without local paths, or any choice of code to run, such as a kernel on a model hub."""
    return {
        key: _shape_only(value) if isinstance(value, dict) else value
        for key, value in settings.items()
        if not key.startswith("_") and "implementation" not in key
    }
