"""The layers and losses against finite differences, listed paths and a textbook LSTM."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, logsumexp
from thinc.api import Model, Ragged, fix_random_seed, noop

from spacy_hmm.neural import heads, windows
from spacy_hmm.neural.heads import Chain
from spacy_hmm.neural.recurrent import build_bilstm, build_encoder
from spacy_hmm.neural.words import WordSequences, build_embedding

LOSSES = [heads.sequence_loss, heads.token_loss]


def normal(*shape):
    return np.random.normal(size=shape).astype(np.float32)


def assert_gradient(loss, array, gradient, step=1e-2, tolerance=5e-3):
    """Along random directions, so that every entry takes part."""
    start = array.copy()
    for _ in range(3):
        direction = np.random.normal(size=array.shape)
        direction /= np.linalg.norm(direction)
        array[...] = start + step * direction
        above = loss()
        array[...] = start - step * direction
        slope = (above - loss()) / (2 * step)
        array[...] = start
        assert (gradient * direction).sum() == pytest.approx(slope, rel=tolerance, abs=tolerance)


@pytest.fixture(autouse=True)
def seeded():
    fix_random_seed(0)


def test_lstm_matches_the_textbook_recurrence():
    encoder = build_encoder(build_bilstm, 3, 4, 1).initialize()
    left, right = (node for node in encoder.walk() if node.name.startswith("lstm_"))
    left.set_param("b", normal(8))

    def read(layer, inputs):
        W, U, b = map(layer.get_param, "WUb")
        h = c = np.zeros(2)
        for x in inputs:
            i, f, o, g = np.split(x @ W + h @ U + b, 4)
            c = expit(f) * c + expit(i) * np.tanh(g)
            h = expit(o) * np.tanh(c)
            yield h

    sequences = [normal(n, 3) for n in (2, 7, 1, 7, 4)]
    expected = [np.hstack([[*read(left, x)], [*read(right, x[::-1])][::-1]]) for x in sequences]
    found = encoder.predict(Ragged(np.vstack(sequences), np.array([2, 7, 1, 7, 4])))
    np.testing.assert_allclose(found.data, np.vstack(expected), atol=1e-5)


@pytest.mark.parametrize("lengths", [[1], [3, 0, 6, 1], [2, 2 * windows.WINDOW + 3]])
def test_encoder_gradients_agree_with_finite_differences(lengths):
    encoder = build_encoder(build_bilstm, 3, 4, 2).initialize()
    X, weights = Ragged(normal(sum(lengths), 3), np.array(lengths)), normal(sum(lengths), 4)

    def forward():
        state = np.random.get_state()  # the same sequences must be joined each time
        np.random.seed(1)
        Y, backprop = encoder.begin_update(X)
        np.random.set_state(state)
        return (Y.data * weights).sum(dtype=float), backprop

    dX = forward()[1](Ragged(weights, X.lengths))
    pairs = [(X.data, dX.data), *encoder.get_gradients().values()]
    assert len(pairs) == 1 + 2 * 2 * 3
    for array, gradient in pairs:
        assert_gradient(lambda: forward()[0], array, gradient)


def test_embedding_gradient_agrees_with_finite_differences():
    layer = build_embedding(4, 30, str.upper).initialize()
    words, weights = (
        WordSequences(["a", "Unheard"], np.array([0, 1, 1]), np.array([3])),
        normal(3, 4),
    )

    def forward():
        state = np.random.get_state()
        np.random.seed(1)
        layer.get_param("counts")[:] = 0
        Y, backprop = layer.begin_update(words)
        np.random.set_state(state)
        return (Y.data * weights).sum(dtype=float), backprop

    forward()[1](Ragged(weights, words.lengths))
    assert_gradient(lambda: forward()[0], layer.get_param("E"), layer.get_grad("E"))


def test_only_features_met_in_training_have_vectors_of_their_own():
    layer = build_embedding(4, 300, lambda word: "").initialize()
    words = WordSequences(["abcde", "fghij", "klmno", "pqrst"], np.arange(4), np.array([4]))
    vectors, backprop = layer.begin_update(
        WordSequences(words.spellings[:2], np.arange(2), np.array([2]))
    )
    backprop(vectors)
    first, second, new, other = layer.predict(words).data.tolist()
    assert new == other and len({*map(tuple, (first, second, new))}) == 3


@given(st.lists(st.integers(0, 3 * windows.WINDOW), max_size=5).filter(any), st.integers(1, 4))
def test_windows_return_each_word_once_and_in_order(lengths, group_size):
    def spy(model, X, is_train):
        assert len(X.lengths) <= group_size
        assert X.lengths.max() <= windows.LONGEST
        return X, None

    data = np.arange(sum(lengths), dtype=np.float32)[:, None] + 1
    model = windows.with_windows(Model("spy", spy), 1, group_size=group_size)
    np.testing.assert_array_equal(model.predict(Ragged(data, np.array(lengths))).data, data)


def annotated_chain():
    allowed = np.array([[1, 0, 0], [1, 1, 1], [0, 1, 1], [0, 0, 1], [0, 1, 0]], bool)
    chain = Chain(np.random.normal(size=(5, 3)), np.random.normal(size=(4, 4)))
    return chain, allowed, np.array([0, 4, 4, 5])


@pytest.mark.parametrize("loss", LOSSES)
def test_loss_is_the_log_share_of_the_paths_that_agree(loss):
    chain, allowed, offsets = annotated_chain()
    transitions = chain.transitions * (loss is heads.sequence_loss)
    expected = 0
    for tokens in (range(4), range(4, 5)):
        paths = list(itertools.product(range(3), repeat=len(tokens)))
        scores = np.array(
            [chain.emissions[tokens, p].sum() + transitions[(3, *p), (*p, 3)].sum() for p in paths]
        )
        agrees = [allowed[tokens, path].all() for path in paths]
        expected += logsumexp(scores) - logsumexp(scores[agrees])
    assert loss(chain, allowed, offsets)[0] == pytest.approx(expected)


@pytest.mark.parametrize("loss", LOSSES)
def test_loss_gradients_agree_with_finite_differences(loss):
    chain, allowed, offsets = annotated_chain()
    chain.transitions[1, 0] = -np.inf
    for array, gradient in zip(chain, loss(chain, allowed, offsets)[1], strict=True):
        assert_gradient(lambda: loss(chain, allowed, offsets)[0], array, gradient, 1e-5, 1e-6)


def test_crf_layer_gradients_agree_with_finite_differences():
    _, allowed, offsets = annotated_chain()
    vectors = [normal(4, 6), normal(0, 6), normal(1, 6)]
    crf = heads.build_crf(noop()).initialize(vectors, np.ones((4, 4)))
    crf.set_param("transitions", normal(4, 4))
    chain, backprop = crf.begin_update(vectors)
    d_vectors = backprop(heads.sequence_loss(chain, allowed, offsets)[1])
    pairs = [(vectors[0], d_vectors[0]), (vectors[2], d_vectors[2]), *crf.get_gradients().values()]
    assert len(pairs) == 5
    for array, gradient in pairs:
        assert_gradient(
            lambda: heads.sequence_loss(crf.predict(vectors), allowed, offsets)[0], array, gradient
        )


def test_counted_transitions_are_distributions_over_the_prior():
    counts = np.array([[900, 100, 0], [0, 0, 0], [100, 900, 0]])
    prior = (counts.sum(axis=0) + 1) / (counts.sum() + 3)
    probabilities = np.exp(heads.counted_transitions(counts)) * prior
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    np.testing.assert_allclose(probabilities, [[0.9, 0.1, 0], prior, [0.1, 0.9, 0]], atol=2e-3)
    assert probabilities.min() > 0
