"""The registered architectures of `neural_tagger`: two heads, and encoders to put under them.

Users name these in a config. docs/reference/neural-tagger.md gives the meaning of each setting.
"""

import importlib
from collections.abc import Callable
from types import ModuleType
from typing import TypeAlias

import numpy as np
from spacy.lang.lex_attrs import word_shape
from spacy.tokens import Doc
from spacy.util import registry
from thinc.api import LayerNorm, Model, Ragged, chain, with_array
from thinc.types import Floats2d

from ...core.checks import check_number
from ...docio.batch import Batch
from ...neural.heads import build_crf, build_hmm
from ...neural.recurrent import build_bilstm, build_encoder
from ...neural.windows import init_layers
from ...neural.words import WordSequences, build_embedding

Tok2Vec: TypeAlias = Model[list[Doc], list[Floats2d]]


@registry.architectures("spacy_hmm.NeuralCRF.v1")
def make_crf(tok2vec: Model | None = None) -> Model:
    """A CRF head, whose transitions are learnt together with `tok2vec`."""
    return build_crf(tok2vec or make_bilstm())


@registry.architectures("spacy_hmm.NeuralHMM.v1")
def make_hmm(tok2vec: Model | None = None, transition_weight: float = 0.25) -> Model:
    """A head that labels each word from `tok2vec`, and decodes with counted transitions."""
    check_number("transition_weight", transition_weight, least=0)
    return build_hmm(tok2vec or make_bilstm(), transition_weight)


@registry.architectures("spacy_hmm.BiLSTM.v1")
def make_bilstm(
    width: int = 256, depth: int = 2, embed_width: int = 128, embed_rows: int = 50000
) -> Tok2Vec:
    """A tok2vec: a bidirectional LSTM over words' spelling, in NumPy or CuPy."""
    return _recurrent(build_bilstm, width, depth, embed_width, embed_rows)


@registry.architectures("spacy_hmm.BiGRU.v1")
def make_bigru(
    width: int = 256, depth: int = 2, embed_width: int = 128, embed_rows: int = 50000
) -> Tok2Vec:
    """A tok2vec: a bidirectional GRU over words' spelling, in PyTorch."""
    build_bigru = _import_optional("pytorch", extra="torch").build_bigru
    return _recurrent(build_bigru, width, depth, embed_width, embed_rows)


@registry.architectures("spacy_hmm.Transformer.v1")
def make_transformer(
    name: str, width: int = 768, depth: int | None = None, mixed_precision: bool = False
) -> Tok2Vec:
    """A tok2vec: a pretrained transformer, which is read when the pipeline is initialised."""
    check_number("width", width, whole=True)
    if depth is not None:
        check_number("depth", depth, whole=True)
    build = _import_optional("transformer", extra="transformers").build_transformer
    return _wrap("over_words", _encode_words, build(name, width, depth, mixed_precision), width)


@registry.architectures("spacy_hmm.BiLSTMEncoder.v1")
def make_bilstm_encoder(width: int, depth: int = 2) -> Model[list[Floats2d], list[Floats2d]]:
    """The LSTM alone, as the `encode` part of `spacy.Tok2Vec.v2`."""
    encoder = build_encoder(build_bilstm, width, width, depth)
    return _wrap("over_arrays", _encode_arrays, encoder, width)


def _import_optional(module: str, extra: str) -> ModuleType:
    try:
        return importlib.import_module(f"spacy_hmm.neural.{module}")
    except ModuleNotFoundError as error:
        raise ImportError(
            f"This encoder needs the package '{error.name}'. Install it with the '{extra}' "
            f'extra: pip install "spacy_hmm[{extra}]"'
        ) from error


def _recurrent(
    make_layer: Callable, width: int, depth: int, embed_width: int, embed_rows: int
) -> Tok2Vec:
    check_number("embed_width", embed_width, whole=True)
    check_number("embed_rows", embed_rows, whole=True)
    encoder = chain(
        build_embedding(embed_width, embed_rows, word_shape),
        with_array(LayerNorm(embed_width)),
        build_encoder(make_layer, embed_width, width, depth),
    )
    tok2vec = _wrap("over_words", _encode_words, encoder, width)
    tok2vec.attrs["spelling"] = None
    return tok2vec


def _wrap(name: str, forward: Callable, encoder: Model, width: int) -> Model:
    return Model(name, forward, init=init_layers, layers=[encoder], dims={"nO": width})


def _encode_words(model: Model, docs: list[Doc], is_train: bool) -> tuple[list, Callable]:
    """A vector for each token. Whitespace tokens get zeros, and the encoder never sees them."""
    # spaCy may save an encoder itself, with no format version to migrate by. So an encoder reads
    # words exactly as they are written, unless a `neural_tagger` owns it and gives it a spelling.
    ops, batch = model.ops, Batch(docs, verbatim=True)
    vectors = ops.alloc2f(batch.n_tokens, model.get_dim("nO"))
    if not len(batch):
        return batch.split(vectors), lambda d_vectors: []
    lengths = np.diff(batch.offsets)
    word_indices = (
        slice(None) if batch.token_indices is None else ops.xp.asarray(batch.token_indices)
    )
    words, indices = batch.types()
    if spelling := model.attrs.get("spelling"):
        words = list(map(spelling, words))
    encoded, callback = model.layers[0](WordSequences(words, indices, lengths), is_train)
    vectors[word_indices] = encoded.data

    def backprop(d_vectors: list[Floats2d]) -> list:
        callback(Ragged(ops.xp.concatenate(d_vectors)[word_indices], lengths))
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
