"""PyTorch modules as layers over Ragged arrays, saved without pickle, and the GRU."""

from collections.abc import Callable
from typing import Any

import safetensors.torch
import srsly
import torch
from thinc.api import ArgsKwargs, Model, PyTorchWrapper_v3, Ragged, torch2xp, xp2torch
from torch.nn.utils.rnn import PackedSequence

FORMAT_VERSION = 1


class SavedModule(torch.nn.Module):
    """Maps (data, lengths) to a row of output for each row of data."""

    def description(self) -> Any:
        """Plain data that describes the module's layers, if the config does not."""

    def rebuild(self, description: Any) -> None:
        """Make the layers that `description` describes, ready for their saved weights."""


def wrap(module: SavedModule) -> Model[Ragged, Ragged]:
    """A Thinc layer that runs the module, and saves its weights as safetensors."""
    return PyTorchWrapper_v3(
        module,
        convert_inputs=_to_torch,
        convert_outputs=_from_torch,
        serialize_model=_serialize,
        deserialize_model=_deserialize,
    )


def _to_torch(model: Model, X: Ragged, is_train: bool) -> tuple[ArgsKwargs, Callable]:
    needs_gradient = is_train and X.data.dtype.kind == "f"
    data = xp2torch(X.data, requires_grad=needs_gradient)

    def gradient(dX: ArgsKwargs) -> Ragged:
        d_data = torch2xp(dX.args[0]) if needs_gradient else model.ops.alloc2f(*X.data.shape)
        return Ragged(model.ops.as_contig(d_data), X.lengths)

    return ArgsKwargs((data, torch.as_tensor(X.lengths, dtype=torch.int64)), {}), gradient


def _from_torch(model: Model, pair: tuple[Ragged, Any], is_train: bool) -> tuple[Ragged, Callable]:
    X, Y = pair

    def gradient(dY: Ragged) -> ArgsKwargs:
        return ArgsKwargs(((Y,),), {"grad_tensors": xp2torch(dY.data)})

    return Ragged(torch2xp(Y), X.lengths), gradient


def _serialize(module: SavedModule) -> bytes:
    weights = {name: tensor.cpu().clone() for name, tensor in module.state_dict().items()}
    return srsly.msgpack_dumps(
        {
            "version": FORMAT_VERSION,
            "description": module.description(),
            "weights": safetensors.torch.save(weights),
        }
    )


def _deserialize(module: SavedModule, data: bytes, device: torch.device) -> SavedModule:
    try:
        saved = srsly.msgpack_loads(data)
        if saved["version"] != FORMAT_VERSION:
            raise ValueError(f"its format version is {saved['version']}. Upgrade spacy_hmm")
        weights = safetensors.torch.load(saved["weights"])
        module.rebuild(saved["description"])
        module.load_state_dict(weights)
    except Exception as error:  # these libraries share no narrower class of error
        raise ValueError(f"A saved PyTorch layer cannot be read: {error}") from error
    return module.to(device)


class BiGRU(SavedModule):
    """One bidirectional layer, over input packed by time step."""

    def __init__(self, input_width: int, width: int) -> None:
        super().__init__()
        self.gru = torch.nn.GRU(input_width, width // 2, bidirectional=True)

    def forward(self, data: torch.Tensor, sizes: torch.Tensor) -> torch.Tensor:
        self.gru.flatten_parameters()
        return self.gru(PackedSequence(data, sizes))[0].data


def build_bigru(input_width: int, width: int) -> Model[Ragged, Ragged]:
    """One layer, for `recurrent.build_encoder`."""
    layer = wrap(BiGRU(input_width, width))
    layer.init = _draw_weights
    return layer


def _draw_weights(model: Model, X: Any = None, Y: Any = None) -> None:
    model.shims[0]._model.gru.reset_parameters()
