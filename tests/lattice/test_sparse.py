"""The sparse lattice against listing every path of a first-order chain."""

from collections import defaultdict
from itertools import product

import numpy as np
import pytest
from scipy.special import logsumexp

from spacy_hmm.lattice import NoPathError
from spacy_hmm.lattice.chain import ChainScores
from spacy_hmm.lattice.sparse import Lattice


def random_chain(seed, n_tokens, n_labels):
    rng = np.random.default_rng(seed)
    emissions = rng.normal(0, 2, (n_tokens, n_labels)).astype("f")
    transitions = rng.normal(0, 2, (n_labels + 1, n_labels + 1)).astype("f")
    transitions[rng.random(transitions.shape) < 0.15] = -np.inf
    boundaries = np.r_[1, rng.integers(-1, 2, n_tokens - 1), 1].astype("i1")
    return emissions, transitions, boundaries


def every_path(emissions, transitions, boundaries, options):
    edge = len(transitions) - 1
    choices = [{1: [True], 0: [True, False], -1: [False]}[known] for known in boundaries[:-1]]
    for labels, starts in product(product(*options), product(*choices)):
        score, previous = 0.0, edge
        for i, (label, start) in enumerate(zip(labels, starts, strict=True)):
            if start and i:
                score, previous = score + float(transitions[previous, edge]), edge
            score += float(transitions[previous, label]) + float(emissions[i, label])
            previous = label
        score += float(transitions[previous, edge])
        if score > -np.inf:
            yield labels, starts, score


@pytest.mark.parametrize("seed", range(60))
def test_agrees_with_listing_every_path(seed):
    n_tokens, n_labels = 1 + seed % 5, 2 + seed % 3
    emissions, transitions, boundaries = random_chain(seed, n_tokens, n_labels)
    rng = np.random.default_rng(seed)
    allowed, masks = rng.random((2, n_labels)) < 0.7, rng.integers(-3, 2, n_tokens).clip(-1)
    options = [np.flatnonzero(allowed[m]) if m >= 0 else range(n_labels) for m in masks]
    paths = list(every_path(emissions, transitions, boundaries, options))
    lattice = Lattice(ChainScores(emissions, transitions), boundaries, masks=masks, allowed=allowed)
    if not paths:
        with pytest.raises(NoPathError):
            lattice.best_path()
        return

    total, tag_of = logsumexp([score for *_, score in paths]), np.arange(n_labels, dtype="i") // 2
    expected, ranked = np.zeros((n_tokens, n_labels)), defaultdict(lambda: -np.inf)
    opening = np.zeros(n_tokens)
    for labels, starts, score in paths:
        opening += np.exp(score - total) * np.array(starts)
        expected[np.arange(n_tokens), labels] += np.exp(score - total)
        shown = tuple(tag_of[list(labels)])
        ranked[shown] = max(ranked[shown], score - total)

    starts = np.zeros(n_tokens, "i1")
    path = lattice.best_path(starts)
    assert (tuple(path), tuple(starts)) == max(paths, key=lambda item: item[2])[:2]
    for records, log_total in (lattice.marginals(), lattice.events()):
        found = np.zeros_like(expected)
        np.add.at(found, (records["token"], records["label"]), records["probability"])
        assert found == pytest.approx(expected)
        assert log_total == pytest.approx(total)
    records, _ = lattice.marginals()
    assert np.bincount(records["token"], records["opening"]) == pytest.approx(opening)
    ranking, best = lattice.ranking(tag_of), sorted(ranked.items(), key=lambda item: -item[1])
    fixed = rng.integers(-4, 2, n_tokens, "i4").clip(-1)
    agreeing = [item for item in best if ((fixed < 0) | (fixed == item[0])).all()]
    for n, held, expected in [
        (1, None, best),
        (5, None, best),
        (99, None, best),
        (3, fixed, agreeing),
    ]:
        rows, scores = ranking.best(n, held)
        assert list(map(tuple, rows)) == [shown for shown, _ in expected[:n]]
        assert scores == pytest.approx([score for _, score in expected[:n]], abs=1e-9)


def test_equal_sequences_are_each_listed_once_however_many_paths_spell_them():
    lattice = Lattice(ChainScores(np.zeros((60, 6)), np.zeros((7, 7))), np.int8([1, *[0] * 59, 1]))
    ranking = lattice.ranking(np.int32([0, 0, 0, 1, 1, 1]))
    rows, scores = ranking.best(500)
    assert len(set(map(tuple, rows))) == 500
    assert scores == pytest.approx(-60 * np.log(6) - 59 * np.log(2))
    assert np.array_equal(ranking.best(7)[0], rows[:7])


@pytest.mark.parametrize("seed", range(10))
def test_a_kept_path_outlives_any_pruning(seed):
    emissions, transitions, boundaries = random_chain(seed, 30, 5)
    scores, labels = ChainScores(emissions, transitions.clip(-9)), np.arange(5, dtype="i4")
    path = np.random.default_rng(seed).choice(labels, 30)
    lattice = Lattice(scores, boundaries, beam=1, max_states=1)
    assert not len(lattice.ranking(labels).best(1, path)[0])
    assert lattice.ranking(labels, keeping=path).best(1, path)[0].tolist() == [path.tolist()]


def test_a_beam_that_dies_falls_back_to_the_exact_search():
    transitions = np.array([[0, -np.inf, -np.inf], [-np.inf, 0, 0], [0, 0, 0]])
    scores = ChainScores(np.array([[0, -50]] * 3), transitions)
    assert Lattice(scores, np.int8([1, -1, -1, 1]), beam=1).best_path().tolist() == [1, 1, 1]


def test_max_states_is_a_hard_limit_even_among_ties():
    scores = ChainScores(np.zeros((3, 6)), np.zeros((7, 7)))
    records, _ = Lattice(scores, np.int8([1, -1, -1, 1]), max_states=2).marginals()
    assert np.bincount(records["token"]).tolist() == [2, 2, 2]


def test_threads_change_nothing():
    emissions, transitions, boundaries = random_chain(0, 20_000, 5)
    scores = ChainScores(emissions, transitions.clip(-9))
    one, three = (Lattice(scores, boundaries, beam=4, n_threads=n) for n in (1, 3))
    assert np.array_equal(one.best_path(), three.best_path())
    assert np.array_equal(one.marginals()[0], three.marginals()[0])
    assert one.marginals()[1] == three.marginals()[1]


@pytest.mark.parametrize(
    ("boundaries", "options"),
    [
        ([1, 1], {}),
        ([1, 0, 0], {}),
        ([1, 0, 1], {"beam": float("nan")}),
        ([1, 0, 1], {"masks": np.int32([0, 1]), "allowed": np.ones((1, 2))}),
        ([1, 0, 1], {"masks": np.int32([0, 0]), "allowed": np.ones((1, 3))}),
    ],
)
def test_the_border_refuses_what_would_read_out_of_bounds(boundaries, options):
    with pytest.raises(ValueError, match=r"Expected|above zero"):
        Lattice(ChainScores(np.zeros((2, 2)), np.zeros((3, 3))), np.int8(boundaries), **options)


@pytest.mark.parametrize("seed", range(5))
def test_marginals_are_the_same_without_the_total(seed):
    random = np.random.default_rng(seed)
    scores = ChainScores(random.normal(0, 6, (80, 5)), random.normal(size=(6, 6)))
    lattice = Lattice(scores, np.int8([1, *random.choice([-1, -1, 0, 1], 79), 1]), beam=3)
    full, quick = lattice.marginals()[0], lattice.quick_marginals()
    assert 10 < (full["probability"] > 0.999999).sum() < 70
    assert quick[["token", "label"]].tolist() == full[["token", "label"]].tolist()
    for field in ("probability", "opening"):
        assert quick[field] == pytest.approx(full[field])
