"""The registered architectures of `neural_tagger`: two heads, and encoders to put under them."""

import importlib
from collections.abc import Callable
from numbers import Integral, Real
from types import ModuleType
from typing import Any, TypeAlias

import numpy as np
from spacy.lang.lex_attrs import word_shape
from spacy.tokens import Doc
from spacy.util import registry
from thinc.api import LayerNorm, Model, Ragged, chain, with_array
from thinc.types import Floats2d

from ...docio.batch import Batch
from ...neural import heads
from ...neural.recurrent import build_bilstm, build_encoder
from ...neural.words import Words, build_embedding
from ..component import check_number

Tok2Vec: TypeAlias = Model[list[Doc], list[Floats2d]]


@registry.architectures("spacy_hmm.NeuralCRF.v1")
def make_crf(tok2vec: Model | None = None) -> Model:
    return heads.build_crf(tok2vec or make_bilstm())


@registry.architectures("spacy_hmm.NeuralHMM.v1")
def make_hmm(tok2vec: Model | None = None, transition_weight: float = 0.25) -> Model:
    if transition_weight != 0:
        check_number("transition_weight", transition_weight, Real, ", or 0 for a plain softmax")
    return heads.build_hmm(tok2vec or make_bilstm(), transition_weight)


@registry.architectures("spacy_hmm.BiLSTM.v1")
def make_bilstm(
    width: int = 256, depth: int = 2, embed_width: int = 128, embed_rows: int = 50000
) -> Tok2Vec:
    return _recurrent(build_bilstm, width, depth, embed_width, embed_rows)


@registry.architectures("spacy_hmm.BiGRU.v1")
def make_bigru(
    width: int = 256, depth: int = 2, embed_width: int = 128, embed_rows: int = 50000
) -> Tok2Vec:
    build_bigru = _from_extra("pytorch", extra="torch").build_bigru
    return _recurrent(build_bigru, width, depth, embed_width, embed_rows)


@registry.architectures("spacy_hmm.Transformer.v1")
def make_transformer(name: str, width: int = 768, depth: int | None = None) -> Tok2Vec:
    _check_sizes(width=width, depth=1 if depth is None else depth)
    build = _from_extra("transformer", extra="transformers").build_transformer
    return _over_words(build(name, width, depth), width)


@registry.architectures("spacy_hmm.BiLSTMEncoder.v1")
def make_bilstm_encoder(width: int, depth: int = 2) -> Model[list[Floats2d], list[Floats2d]]:
    """The `encode` part of spacy.Tok2Vec.v2, to follow any of spaCy's embeddings."""
    _check_sizes(width=width, depth=depth)
    encoder = build_encoder(build_bilstm, width, width, depth)
    return Model("over_arrays", _encode_arrays, init=_init, layers=[encoder], dims={"nO": width})


def _from_extra(module: str, extra: str) -> ModuleType:
    try:
        return importlib.import_module(f"spacy_hmm.neural.{module}")
    except ModuleNotFoundError as error:
        raise ImportError(
            f"This encoder needs the package '{error.name}'. Install it with the '{extra}' "
            f'extra: pip install "spacy_hmm[{extra}]"'
        ) from error


def _check_sizes(**sizes: int) -> None:
    for name, size in sizes.items():
        check_number(name, size, Integral)


def _recurrent(
    make_layer: Callable, width: int, depth: int, embed_width: int, embed_rows: int
) -> Tok2Vec:
    _check_sizes(width=width, depth=depth, embed_width=embed_width, embed_rows=embed_rows)
    encoder = chain(
        build_embedding(embed_width, embed_rows, word_shape),
        with_array(LayerNorm(embed_width)),
        build_encoder(make_layer, embed_width, width, depth),
    )
    return _over_words(encoder, width)


def _over_words(encoder: Model[Words, Ragged], width: int) -> Tok2Vec:
    return Model("over_words", _encode_words, init=_init, layers=[encoder], dims={"nO": width})


def _init(model: Model, X: Any = None, Y: Any = None) -> None:
    model.layers[0].initialize()


def _encode_words(model: Model, docs: list[Doc], is_train: bool) -> tuple[list, Callable]:
    """Whitespace tokens get zeros, and the encoder never sees them."""
    ops, batch = model.ops, Batch(docs)
    vectors = ops.alloc2f(batch.n_tokens, model.get_dim("nO"))
    if not len(batch):
        return batch.split(vectors), lambda d_vectors: []
    lengths = np.diff(batch.offsets)
    places = slice(None) if batch.token_indices is None else ops.xp.asarray(batch.token_indices)
    encoded, callback = model.layers[0](Words(*batch.types(), lengths), is_train)
    vectors[places] = encoded.data

    def backprop(d_vectors: list[Floats2d]) -> list:
        callback(Ragged(ops.xp.concatenate(d_vectors)[places], lengths))
        return []

    return batch.split(vectors), backprop


def _encode_arrays(model: Model, arrays: list[Floats2d], is_train: bool) -> tuple[list, Callable]:
    xp, lengths = model.ops.xp, np.array([len(array) for array in arrays])
    if not lengths.any():
        return arrays, lambda d_arrays: d_arrays
    cuts = np.cumsum(lengths)[:-1].tolist()
    encoded, callback = model.layers[0](Ragged(xp.concatenate(arrays), lengths), is_train)

    def backprop(d_arrays: list[Floats2d]) -> list[Floats2d]:
        return xp.split(callback(Ragged(xp.concatenate(d_arrays), lengths)).data, cuts)

    return xp.split(encoded.data, cuts), backprop
