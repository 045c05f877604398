"""What a CRF's features read from Docs: the words, earlier tags, and the user's own function."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from spacy.attrs import POS, TAG
from spacy.tokens import Doc

from ...crf import Attributes, FeatureInputs, Strings, Templates
from ...docio.batch import Batch
from ...docio.chunks import read_tags

FeatureFunction = Callable[[Doc, int], Mapping[str, Any]]

EARLIER_LAYERS = {"tag": TAG, "pos": POS}


def read_inputs(
    batch: Batch, templates: Templates, function: FeatureFunction | None, needs_tags: bool = True
) -> FeatureInputs:
    """All that these templates and this function need of a batch."""
    layers = [name for name in EARLIER_LAYERS if name in templates.sources]
    sources = {name: read_layer(batch, name, needs_tags) for name in layers}
    sources["word"] = Strings(batch.keys, batch.text)
    return FeatureInputs(sources, _call(function, batch) if function else None)


def read_layer(batch: Batch, name: str, is_needed: bool) -> Strings:
    """The words' "tag" or "pos". A missing one is an error if it is needed, and else is "_"."""
    keys = read_tags(batch, EARLIER_LAYERS[name])
    if is_needed and not keys.all():
        token = batch.token(int(keys.argmin()))
        raise ValueError(
            f"A feature template reads token.{name}_, but no earlier component has set it for "
            f"{token.text!r} (token {token.i}). Put a tagger before the CRF, and keep it enabled."
        )
    return Strings(keys, lambda word: getattr(batch.token(word), f"{name}_") or "_")


def _call(function: FeatureFunction, batch: Batch) -> Attributes:
    attributes = Attributes()
    is_word = batch.split(batch.words_to_tokens(np.ones(len(batch), bool), False))
    for doc, words in zip(batch.docs, is_word, strict=True):
        for i in np.flatnonzero(words).tolist():
            try:
                attributes.add(function(doc, i))
            except Exception as error:
                raise ValueError(
                    f"The feature function {name_of(function)!r} failed at {doc[i].text!r} "
                    f"(token {i}): {type(error).__name__}: {error}"
                ) from error
    return attributes


def name_of(function: Callable) -> str:
    """What messages and the model file call a feature function."""
    return getattr(function, "__name__", type(function).__name__)
