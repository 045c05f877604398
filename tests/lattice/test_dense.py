import _thread
import itertools
import threading

import numpy as np
import pytest
from scipy.special import logsumexp

from spacy_hmm.lattice import dense

KERNELS = [dense.viterbi, dense.log_partition, dense.forward_backward]


def by_listing_every_path(scores, transitions):
    length, n_labels = scores.shape
    paths = np.array(list(itertools.product(range(n_labels), repeat=length)))
    walks = np.pad(paths, [(0, 0), (1, 1)], constant_values=n_labels)
    totals = scores[range(length), paths].sum(1) + transitions[walks[:, :-1], walks[:, 1:]].sum(1)
    marginals, counts = np.zeros_like(scores), np.zeros_like(transitions)
    if totals.max() == -np.inf:
        return [-1] * length, -np.inf, -np.inf, marginals, counts
    shares = np.exp(totals - logsumexp(totals))[:, None]
    np.add.at(marginals, (range(length), paths), shares)
    np.add.at(counts, (walks[:, :-1], walks[:, 1:]), shares)
    return paths[totals.argmax()], totals.max(), logsumexp(totals), marginals, counts


@pytest.mark.parametrize("spread", [1, 40, 150, 5000])
@pytest.mark.parametrize("forbidden", [0, 0.3])
@pytest.mark.parametrize("n_labels", [1, 3, 4, 9])
def test_kernels_equal_listing_every_path(n_labels, forbidden, spread):
    rng = np.random.default_rng(n_labels)

    def draw(*shape):
        return np.where(rng.random(shape) < forbidden, -np.inf, rng.normal(0, spread, shape))

    for _ in range(5):
        offsets = np.cumsum([0, *rng.integers(1, 5, 15)])
        scores, transitions = draw(offsets[-1], n_labels), draw(n_labels + 1, n_labels + 1)
        listed = [by_listing_every_path(s, transitions) for s in np.split(scores, offsets[1:-1])]
        paths, best, log_z, marginals, counts = zip(*listed, strict=True)

        found_paths, found_best = dense.viterbi(scores, transitions, offsets)
        assert found_paths.tolist() == np.concatenate(paths).tolist()
        assert found_best == pytest.approx(best, rel=1e-12)
        assert dense.log_partition(scores, transitions, offsets) == pytest.approx(log_z, rel=1e-12)
        found = dense.forward_backward(scores, transitions, offsets)
        expected = log_z, np.concatenate(marginals), sum(counts)
        for found_part, expected_part in zip(found, expected, strict=True):
            np.testing.assert_allclose(found_part, expected_part, rtol=1e-9, atol=1e-30)
        assert not found[1][scores == -np.inf].any()
        assert not found[2][transitions == -np.inf].any()


def test_a_path_that_falls_far_behind_at_both_ends_can_still_win():
    stay = np.array([[0, -np.inf, 0], [-np.inf, 0, 0], [0, 0, 0]])
    scores = np.zeros((3000, 2))
    scores[:, 1] = np.repeat([-5, 10.001, -5], 1000)
    log_z, marginals, counts = dense.forward_backward(scores, stay, [0, 3000])
    share = 1 / (1 + np.exp(-1))
    assert log_z == pytest.approx(np.logaddexp(0, 1))
    np.testing.assert_allclose(marginals[:, 1], share)
    assert counts[1, 1] == pytest.approx(2999 * share)


def test_empty_sequences_score_zero_and_count_nothing():
    log_z, marginals, counts = dense.forward_backward(np.zeros((0, 2)), np.ones((3, 3)), [0, 0])
    assert (log_z.tolist(), marginals.shape, counts.sum()) == ([0], (0, 2), 0)
    path, best = dense.viterbi([[0, 1]], np.ones((3, 3)), [0, 0, 1, 1])
    assert (path.tolist(), best.tolist()) == ([1], [0, 3, 0])


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize(
    "change",
    [
        {"scores": np.zeros(2)},
        {"scores": [[0, np.nan], [0, 0]]},
        {"scores": [[0, np.inf], [0, 0]]},
        {"transitions": np.zeros((2, 2))},
        {"transitions": np.full((3, 3), np.nan)},
        *({"offsets": bad} for bad in ([0, 3], [1, 2], [0, 5, 2], [0, -1, 2], [[0, 2]])),
    ],
)
def test_bad_arrays_are_refused(kernel, change):
    good = {"scores": np.zeros((2, 2)), "transitions": np.zeros((3, 3)), "offsets": [0, 2]}
    with pytest.raises(ValueError, match=next(iter(change))):
        kernel(**good | change)


@pytest.mark.parametrize("kernel", KERNELS)
def test_ctrl_c_is_raised_inside_one_long_sequence(kernel):
    arrays = np.zeros((4000, 2000)), np.zeros((2001, 2001)), [0, 4000]
    threading.Timer(0.2, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt) as caught:
        kernel(*arrays)
    assert "dense" in str(caught.traceback[-1].name)
