"""Changes to the data inside a file's envelope, which would reject changes to its bytes."""

import copy
import hashlib
import math
import struct

import atheris

NUMBERS = [0, 1, -1, 2, 255, 256, 65_535, 2**31 - 1, 2**31, -(2**31), 2**32, 2**63 - 1, 2**64 - 1]
ODD_VALUES = [
    *NUMBERS,
    *[0.0, 0.5, -1.0, 1e-300, 1e300, math.inf, -math.inf, math.nan],
    *[None, True, "", " ", "x", "B-", "\0", "é" * 300, b"", b"\xff" * 8, [], [[]], [0], {}],
]
ODD_BYTES = [b"\0", b"\1", b"\x7f", b"\x80", b"\xf0", b"\xff", struct.pack("<q", -1)]


def choices_from(data):
    """The fuzzer's bytes are read from their end. When they run out, noise follows, not zeros."""
    return atheris.FuzzedDataProvider(hashlib.shake_128(data).digest(200) + data)


def mutated(tree, choices):
    """A copy of nested dicts and lists with a few changes, as the fuzzer chooses."""
    root = [copy.deepcopy(tree)]
    for _ in range(choices.ConsumeIntInRange(1, 3)):
        fields = list(_fields(root, choices))
        parent, key = choices.PickValueInList(fields)
        donor, donor_key = choices.PickValueInList(fields)
        if parent is not root and choices.ConsumeIntInRange(0, 15) == 15:
            del parent[key]
        else:
            parent[key] = copy.deepcopy(_changed(parent[key], donor[donor_key], choices))
    return root[0]


def _fields(node, choices):
    """Every field, but one item of each long list, so that word lists do not crowd out the rest."""
    keys = list(node) if isinstance(node, dict) else list(range(len(node)))
    for key in [choices.PickValueInList(keys)] if len(keys) > 24 else keys:
        yield node, key
        if isinstance(node[key], dict | list):
            yield from _fields(node[key], choices)


def _changed(value, donor, choices):
    way = choices.ConsumeIntInRange(0, 7)
    if way == 7:
        return donor
    if way < 6 and isinstance(value, bytes | str | list) and value:
        at = choices.ConsumeIntInRange(0, len(value) - 1)
        if way == 5:  # arrays of any item size stay whole
            return choices.PickValueInList([value[: at // 8 * 8], value[:at], value + value])
        if isinstance(value, bytes):
            patch = choices.PickValueInList([*ODD_BYTES, choices.ConsumeBytes(1)])
            patch *= choices.PickValueInList([1, 1, 1, 8, len(value)])
            return (value[:at] + patch + value[at + len(patch) :])[: len(value)]
        patch = choices.ConsumeUnicodeNoSurrogates(2) if isinstance(value, str) else value[:1]
        return value[:at] + patch + value[at + 1 :]
    if way < 3 and isinstance(value, int) and 0 < value < 2**62:
        return value + choices.PickValueInList([-1, 1, value])
    return choices.PickValueInList(ODD_VALUES)
