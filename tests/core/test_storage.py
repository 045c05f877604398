"""The uncompressed arrays of a model file."""

from typing import Annotated, NamedTuple

import numpy as np
import pytest

from spacy_hmm.core.storage import Items, ModelFileError, ModelFormat, pack_record, unpack_record

FORMAT = ModelFormat("sample", 1)


class Sample(NamedTuple):
    flags: Annotated[np.ndarray, Items(np.uint8)]
    nothing: Annotated[np.ndarray, Items(np.int16, (0, 1))]
    shares: Annotated[np.ndarray, Items(np.float64, (0, 1))]


SAMPLE = Sample(np.array([1, 2, 3]), np.empty((0, 0)), np.array([[0.25, 1], [0, 0.5]]).T)


def dumps(sample):
    return FORMAT.dumps({"within": {"sample": pack_record(sample)}})


def loads(data):
    return FORMAT.loads(data, lambda payload: unpack_record(payload["within"]["sample"], Sample))


def test_arrays_come_back_aligned_and_cannot_change():
    data = bytearray(dumps(SAMPLE))
    found = loads(data)
    data[:] = bytes(len(data))
    for array, saved in zip(found, SAMPLE, strict=True):
        assert np.array_equal(array, saved) and array.flags.aligned and not array.flags.writeable


def test_every_truncation_and_every_changed_byte_is_refused():
    data = dumps(SAMPLE)
    for place, byte in enumerate(data):
        with pytest.raises(ModelFileError, match="truncated"):
            loads(data[:place])
        with pytest.raises(ModelFileError):
            loads(data[:place] + bytes([byte ^ 0xFF]) + data[place + 1 :])


@pytest.mark.parametrize("share", [-0.1, 1.1, np.nan, np.inf])
def test_an_item_out_of_its_bounds_is_refused(share):
    with pytest.raises(ModelFileError, match="'shares' is damaged"):
        loads(dumps(SAMPLE._replace(shares=np.array([0.5, share]))))
