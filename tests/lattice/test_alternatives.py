"""The runners-up of a pruned search, against listing every path."""

from collections import defaultdict
from itertools import product

import numpy as np
import pytest

from spacy_hmm.lattice import ChainScores, Lattice, alternatives


def chain(emissions, transitions):
    scores, boundaries = ChainScores(emissions, transitions), np.full(len(emissions) + 1, -1, "i1")
    boundaries[[0, -1]] = 1
    return lambda beam, max_states: Lattice(scores, boundaries, beam=beam, max_states=max_states)


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("pruning", [(8, 64), (8, None), (None, 4), (None, None)])
def test_the_search_widens_until_it_holds_the_true_list(seed, pruning):
    rng = np.random.default_rng(seed)
    # Multiples of 2^-16 are exact in single precision, and so are their sums.
    emissions, transitions = (
        np.round(rng.normal(0, spread, (size, size)) * 2**16) / 2**16
        for spread, size in [(10, 4), (1, 5)]
    )
    tag_of, ranked = np.int32([0, 1, 2, 2]), defaultdict(lambda: -np.inf)
    for labels in map(list, product(range(4), repeat=4)):
        score = emissions[range(4), labels].sum() + transitions[[4, *labels], [*labels, 4]].sum()
        ranked[tuple(tag_of[labels])] = max(ranked[tuple(tag_of[labels])], score)
    expected, lattice_at = sorted(ranked, key=ranked.get)[::-1], chain(emissions, transitions)
    for n in (1, 4, 40, 10**9):
        rows, _ = alternatives(lattice_at, tag_of, lattice_at(*pruning).best_path(), n, *pruning)
        assert list(map(tuple, rows)) == expected[:n]


def test_a_long_text_is_not_searched_unpruned_to_find_a_poor_path_again():
    rng, asked = np.random.default_rng(0), []
    lattice_at = chain(rng.normal(0, 10, (3000, 20)), rng.normal(0, 10, (21, 21)))
    path = lattice_at(8, 1).best_path()

    def recording(*pruning):
        asked.append(pruning)
        return lattice_at(*pruning)

    rows, scores = alternatives(recording, np.arange(20, dtype="i4"), path, 5, 8, 1)
    assert len(asked) == 1 and asked[0][0] < 16
    assert np.array_equal(rows[0], path) and len(set(map(tuple, rows))) == 5
    assert (np.diff(scores) <= 0).all()


@pytest.mark.parametrize(("n_words", "most"), [(20, 100_000), (5000, 2000)])
def test_too_long_a_list_is_refused_before_any_search(n_words, most):
    with pytest.raises(ValueError, match=f"at most {most:,} for {n_words:,} words"):
        alternatives(None, np.int32([0, 1, 2]), np.zeros(n_words, "i4"), most + 1, 8, 64)
