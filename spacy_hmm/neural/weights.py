"""A Thinc model's weights as plain data, and a way back to them after a failure."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from thinc.api import Model

from ..core.spelling_table import Spelling
from ..core.storage import pack_array, unpack_array


def to_payload(model: Model) -> list[dict[str, Any]]:
    """The sizes, weights and any spelling of every layer. Settings come from the config alone."""
    return [
        {
            "name": node.name,
            "dims": {name: node.get_dim(name) for name in node.dim_names if node.has_dim(name)},
            "params": {
                name: [array.shape, pack_array(node.ops.to_numpy(array), np.float32)]
                for name, array in _params(node).items()
                if array is not None
            },
            "shims": [shim.to_bytes() for shim in node.shims],
            "spelling": node.attrs.get("spelling") and node.attrs["spelling"].to_payload(),
        }
        for node in model.walk()
    ]


def load_payload(model: Model, payload: list[dict[str, Any]]) -> None:
    """Put back what `to_payload` gave, or raise a ValueError if it does not fit the model.

    It may stop halfway, so call it under `restored_on_failure`.
    """
    nodes = list(model.walk())
    if [node.name for node in nodes] != [saved["name"] for saved in payload]:
        raise ValueError("its network is not the one that the config describes")
    for node, saved in zip(nodes, payload, strict=True):
        for name, size in saved["dims"].items():
            if type(size) is not int or (node.has_dim(name) and node.get_dim(name) != size):
                raise ValueError(f"its layer '{node.name}' is not of the size in the config")
            node.set_dim(name, size)
        for name in node.param_names:
            shape, data = saved["params"][name]
            array = unpack_array(data, np.float32).reshape(shape)
            if not array.size or not np.isfinite(array).all():
                raise ValueError(f"the weights of its layer '{node.name}' are damaged")
            node.set_param(name, node.ops.asarray_f(array))
        for shim, data in zip(node.shims, saved["shims"], strict=True):
            shim.from_bytes(data)
        if "spelling" in node.attrs:
            node.attrs["spelling"] = saved["spelling"] and Spelling.from_payload(saved["spelling"])


@contextmanager
def restored_on_failure(model: Model) -> Iterator[None]:
    """Undo a load or a fresh training that fails.

    The arrays need no copying, since both jobs replace them before they change any.
    """
    before = [
        (
            node,
            dict(node._dims),
            dict(node.attrs),
            _params(node),
            [s.to_bytes() for s in node.shims],
        )
        for node in model.walk()
    ]
    try:
        yield
    except BaseException:
        for node, dims, attrs, params, shims in before:
            node.attrs.update(attrs)
            node._dims = dims  # Thinc has no public way to unset one
            for name, array in params.items():
                node.set_param(name, array)
            for shim, data in zip(node.shims, shims, strict=True):
                shim.from_bytes(data)
        raise
    finally:
        for node in model.walk():  # old gradients may not even have the new shapes
            for name in filter(node.has_param, node.grad_names):
                node.set_grad(name, node.ops.xp.zeros_like(node.get_param(name)))


def _params(node: Model) -> dict[str, Any]:
    return {name: node.maybe_get_param(name) for name in node.param_names}
