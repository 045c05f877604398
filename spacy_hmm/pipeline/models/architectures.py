"""The registered architectures of `neural_tagger`: two heads, and encoders to put under them."""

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

from ... import neural
from ...core.checks import check_number
from ...docio.batch import Batch

Tok2Vec: TypeAlias = Model[list[Doc], list[Floats2d]]


@registry.architectures("spacy_hmm.NeuralCRF.v1")
def make_crf(tok2vec: Model | None = None) -> Model:
    """`spacy_hmm.NeuralCRF.v1`: a CRF whose transitions are learnt together with the network.

    Args:
        tok2vec: Gives each token a vector. Any of spaCy's will do. The default is the BiLSTM.

    Returns:
        A model for `neural_tagger`.
    """
    return neural.build_crf(tok2vec or make_bilstm())


@registry.architectures("spacy_hmm.NeuralHMM.v1")
def make_hmm(tok2vec: Model | None = None, transition_weight: float = 0.25) -> Model:
    """`spacy_hmm.NeuralHMM.v1`: a network that labels each word, and counted transitions.

    Args:
        tok2vec: Gives each token a vector. Any of spaCy's will do. The default is the BiLSTM.
        transition_weight: How much the transitions count. At 0 the model is a plain softmax.

    Returns:
        A model for `neural_tagger`.

    Raises:
        ValueError: The weight is negative.
    """
    check_number("transition_weight", transition_weight, least=0)
    return neural.build_hmm(tok2vec or make_bilstm(), transition_weight)


@registry.architectures("spacy_hmm.BiLSTM.v1")
def make_bilstm(
    width: int = 256, depth: int = 2, embed_width: int = 128, embed_rows: int = 50000
) -> Tok2Vec:
    """`spacy_hmm.BiLSTM.v1`: a bidirectional LSTM over words' spelling, in NumPy or CuPy.

    Args:
        width: The size of a token's vector. It is even, since each direction gives half.
        depth: The number of layers.
        embed_width: The size of the embedding, which sums a word's form, shape and affixes.
        embed_rows: How many forms, shapes and affixes can have a vector.

    Returns:
        A tok2vec.

    Raises:
        ValueError: A size is not a positive whole number, or the width is odd.
    """
    return _recurrent(neural.build_bilstm, width, depth, embed_width, embed_rows)


@registry.architectures("spacy_hmm.BiGRU.v1")
def make_bigru(
    width: int = 256, depth: int = 2, embed_width: int = 128, embed_rows: int = 50000
) -> Tok2Vec:
    """`spacy_hmm.BiGRU.v1`: a bidirectional GRU over words' spelling, in PyTorch.

    Args:
        width: The size of a token's vector. It is even, since each direction gives half.
        depth: The number of layers.
        embed_width: The size of the embedding, which sums a word's form, shape and affixes.
        embed_rows: How many forms, shapes and affixes can have a vector.

    Returns:
        A tok2vec.

    Raises:
        ValueError: A size is not a positive whole number, or the width is odd.
        ImportError: The `torch` extra is not installed.
    """
    build_bigru = _from_extra("pytorch", extra="torch").build_bigru
    return _recurrent(build_bigru, width, depth, embed_width, embed_rows)


@registry.architectures("spacy_hmm.Transformer.v1")
def make_transformer(
    name: str, width: int = 768, depth: int | None = None, mixed_precision: bool = False
) -> Tok2Vec:
    """`spacy_hmm.Transformer.v1`: a pretrained transformer. A word is the mean of its pieces.

    The pretrained model is read when the pipeline is initialised, and is then saved with it.

    Args:
        name: A model's name on the Hugging Face hub, or its folder. It must have safetensors.
        width: The model's hidden size.
        depth: How many of its layers to keep, from the lowest. The default is all.
        mixed_precision: Whether to multiply in bfloat16, where the processor or GPU can. That is
            several times as fast. The weights are kept and saved in float32.

    Returns:
        A tok2vec.

    Raises:
        ValueError: A size is not a positive whole number.
        ImportError: The `transformers` extra is not installed.
    """
    _check_sizes(width=width, depth=1 if depth is None else depth)
    build = _from_extra("transformer", extra="transformers").build_transformer
    return _wrap("over_words", _encode_words, build(name, width, depth, mixed_precision), width)


@registry.architectures("spacy_hmm.BiLSTMEncoder.v1")
def make_bilstm_encoder(width: int, depth: int = 2) -> Model[list[Floats2d], list[Floats2d]]:
    """`spacy_hmm.BiLSTMEncoder.v1`: the LSTM alone, to follow any of spaCy's embeddings.

    Args:
        width: The size of a token's vector, before and after. It is even.
        depth: The number of layers.

    Returns:
        The `encode` part of `spacy.Tok2Vec.v2`.

    Raises:
        ValueError: A size is not a positive whole number, or the width is odd.
    """
    encoder = neural.build_encoder(neural.build_bilstm, width, width, depth)
    return _wrap("over_arrays", _encode_arrays, encoder, width)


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
        check_number(name, size, whole=True)


def _recurrent(
    make_layer: Callable, width: int, depth: int, embed_width: int, embed_rows: int
) -> Tok2Vec:
    _check_sizes(embed_width=embed_width, embed_rows=embed_rows)
    encoder = chain(
        neural.build_embedding(embed_width, embed_rows, word_shape),
        with_array(LayerNorm(embed_width)),
        neural.build_encoder(make_layer, embed_width, width, depth),
    )
    return _wrap("over_words", _encode_words, encoder, width)


def _wrap(name: str, forward: Callable, encoder: Model, width: int) -> Model:
    return Model(name, forward, init=neural.init_layers, layers=[encoder], dims={"nO": width})


def _encode_words(model: Model, docs: list[Doc], is_train: bool) -> tuple[list, Callable]:
    """Whitespace tokens get zeros, and the encoder never sees them."""
    # An encoder may be saved by spaCy, with no format version, so its spelling can never change.
    ops, batch = model.ops, Batch(docs, verbatim=True)
    vectors = ops.alloc2f(batch.n_tokens, model.get_dim("nO"))
    if not len(batch):
        return batch.split(vectors), lambda d_vectors: []
    lengths = np.diff(batch.offsets)
    word_indices = (
        slice(None) if batch.token_indices is None else ops.xp.asarray(batch.token_indices)
    )
    encoded, callback = model.layers[0](neural.WordSequences(*batch.types(), lengths), is_train)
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
