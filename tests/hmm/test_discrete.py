import itertools
import pickle
from pathlib import Path

import numpy as np
import pytest

from spacy_hmm.core.storage import ModelFileError
from spacy_hmm.hmm.discrete import HMM, ImpossibleSequenceError

CLINIC = {
    "states": ["Healthy", "Fever"],
    "observations": ["Normal", "Cold", "Dizzy"],
    "start_prob": [0.6, 0.4],
    "trans_prob": [[0.7, 0.3], [0.4, 0.6]],
    "emit_prob": [[0.5, 0.4, 0.1], [0.1, 0.3, 0.6]],
}
VISIT = ["Normal", "Cold", "Dizzy"]


def left_to_right():
    moves = {"a": {"a": 0.5, "b": 0.5}, "b": {"b": 1}}
    return HMM("ab", "xyz", {"a": 1}, moves, {"a": {"x": 1}, "b": {"y": 0.5, "z": 0.5}})


def tables(hmm):
    return np.concatenate([hmm.start_prob, hmm.trans_prob.ravel(), hmm.emit_prob.ravel()])


def test_the_textbook_example():
    hmm = HMM(**CLINIC)
    path, log_prob = hmm.viterbi(VISIT)
    assert path == ["Healthy", "Healthy", "Fever"]
    assert np.exp([log_prob, hmm.log_likelihood(VISIT)]) == pytest.approx([0.01512, 0.03628])


@pytest.mark.parametrize("seed", range(5))
def test_everything_equals_listing_every_path(seed):
    hmm = HMM.random(range(3), range(4), seed=seed)
    sequences = [hmm.sample(length, seed=seed + length)[0] for length in (1, 4, 5, 2)]
    start, trans, emit = np.zeros(3), np.zeros((3, 3)), np.zeros((3, 4))
    found = hmm.viterbi_batch(sequences), hmm.log_likelihood_batch(sequences)
    for k, symbols in enumerate(sequences):
        paths = np.array(list(itertools.product(range(3), repeat=len(symbols))))
        joint = hmm.start_prob[paths[:, 0]] * hmm.emit_prob[paths, symbols].prod(1)
        joint *= hmm.trans_prob[paths[:, :-1], paths[:, 1:]].prod(1)
        shares, marginals = joint[:, None] / joint.sum(), np.zeros((len(symbols), 3))
        np.add.at(marginals, (range(len(symbols)), paths), shares)
        assert found[0][k][1] == pytest.approx(np.log(joint.max()))
        assert joint[(paths == found[0][k][0]).all(1)] == pytest.approx(joint.max())
        assert found[1][k] == pytest.approx(np.log(joint.sum()))
        np.testing.assert_allclose(hmm.marginals_batch(sequences)[k], marginals)
        start += marginals[0]
        np.add.at(trans, (paths[:, :-1], paths[:, 1:]), shares)
        np.add.at(emit.T, symbols, marginals)
    expected = [(counts / counts.sum(-1, keepdims=True)).ravel() for counts in (start, trans, emit)]
    hmm.fit(sequences, max_iterations=1)
    np.testing.assert_allclose(tables(hmm), np.concatenate(expected))
    assert hmm.history == pytest.approx([found[1].sum()])


def test_fit_never_loses_likelihood_and_finds_the_source():
    source = HMM("ab", "xy", [0.5, 0.5], [[0.9, 0.1], [0.2, 0.8]], [[0.9, 0.1], [0.1, 0.9]])
    sequences = [source.sample(100, seed=seed)[0] for seed in range(100)]
    hmm = HMM("ab", "xy", [0.5, 0.5], [[0.6, 0.4], [0.4, 0.6]], [[0.6, 0.4], [0.4, 0.6]])
    hmm.fit([[], *sequences])
    assert 5 < len(hmm.history) < 100 and (np.diff(hmm.history) > 0).all()
    np.testing.assert_allclose(tables(hmm)[2:], tables(source)[2:], atol=0.03)


def test_a_million_symbols_do_not_underflow():
    hmm = HMM("ab", range(2), [0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], [[0.25, 0.75], [0.25, 0.75]])
    sequence = np.arange(1_000_000) % 2
    hmm.fit([sequence], max_iterations=2)
    assert hmm.history == pytest.approx([5e5 * np.log(0.25 * 0.75), 1e6 * np.log(0.5)])


def test_zeros_are_exact_and_stay_so():
    hmm = left_to_right()
    assert hmm.marginals("xxyz").tolist() == [[1, 0], [1, 0], [0, 1], [0, 1]]
    symbols, states = hmm.sample(200, seed=0)
    assert states == sorted(states) == ["a" if symbol == "x" else "b" for symbol in symbols]
    hmm.fit(["xx"])
    assert hmm.trans_prob.tolist() == [[1, 0], [0, 1]]
    assert hmm.emit_prob.tolist() == [[1, 0, 0], [0, 0.5, 0.5]]


@pytest.mark.parametrize(
    "method", ["viterbi_batch", "log_likelihood_batch", "marginals_batch", "fit"]
)
def test_bad_sequences_are_named_and_change_nothing(method):
    hmm = left_to_right()
    with pytest.raises(ImpossibleSequenceError, match=r"Sequence 1 .* position 3 emits 'x'"):
        getattr(hmm, method)(["xy", "xyzxy"])
    with pytest.raises(ValueError, match="Unknown symbol 'q' at position 2 of sequence 1"):
        getattr(hmm, method)(["xy", "xyq"])
    with pytest.raises(TypeError, match="list of sequences"):
        getattr(hmm, method)("xy")
    assert (tables(hmm) == tables(left_to_right())).all()


@pytest.mark.parametrize(
    "method", ["viterbi_batch", "log_likelihood_batch", "marginals_batch", "fit"]
)
def test_one_sequence_is_not_taken_for_many(method):
    numbers, words = (HMM.random("ab", names, seed=0) for names in (range(3), ["1", "0", "10"]))
    with pytest.raises(ValueError, match=r"shape \(4, 1\).*pass \[X\]"):
        getattr(numbers, method)(np.array([[0], [1], [2], [0]]))
    for hmm, flat in [(numbers, [0, 1, 2]), (numbers, np.arange(3)), (words, ["10", "0", "1"])]:
        with pytest.raises(TypeError, match=r"pass \[sequence\]"):
            getattr(hmm, method)(flat)


@pytest.mark.parametrize("sequences", [list("xyx"), [["x"], ["y"], []], [], [[]]])
def test_learning_needs_a_transition(sequences):
    hmm = HMM.random("ab", "xy", seed=0)
    for learn in (hmm.fit, lambda given: HMM.from_labelled(given, given)):
        with pytest.raises(ValueError, match=r"no transition to learn.*pass \[sequence\]"):
            learn(sequences)
    assert len(hmm.viterbi_batch(sequences)) == len(sequences)


def test_the_advised_calls_for_hmmlearns_layout_work():
    column, lengths = np.array([[0], [1], [1], [2], [0]]), [3, 2]
    split, lists = np.split(column, np.cumsum(lengths)[:-1]), [[0, 1, 1], [2, 0]]
    one, other = (HMM.random("ab", range(3), seed=0).fit(given) for given in (split, lists))
    assert (tables(one) == tables(other)).all()
    assert one.viterbi(column[:3]) == one.viterbi(lists[0])
    assert HMM.from_labelled([column], [column]).trans_prob[1].tolist() == [0, 0.5, 0.5]


def test_odd_sequences():
    hmm = left_to_right()
    assert hmm.log_likelihood("yx", strict=False) == -np.inf
    assert (hmm.viterbi([]), hmm.log_likelihood(""), hmm.marginals([]).shape) == (
        ([], 0),
        0,
        (0, 2),
    )
    assert hmm.viterbi_batch([]) == [] and hmm.sample(0) == ([], [])
    assert hmm.viterbi(iter("xy"))[0] == ["a", "b"]
    with pytest.raises(TypeError, match="viterbi_batch"):
        hmm.viterbi([["x"], ["x"]])
    with pytest.raises(ValueError, match="exceeds the limit for 1000 states"):
        HMM.random(range(1000), "x").viterbi("x" * 300_000)


@pytest.mark.parametrize(
    "change, cause",
    [
        ({"start_prob": [0.6, 0.3]}, "start_prob must sum to 1, but sums to 0.9"),
        ({"trans_prob": [[0.7, 0.3], [0.4, 0.7]]}, r"trans_prob\['Fever'\] must sum to 1"),
        ({"trans_prob": [[0.7, 0.3], [1.0]]}, "table of numbers"),
        ({"emit_prob": np.ones((3, 2)) / 2}, r"shape \(2, 3\), not \(3, 2\)"),
        ({"emit_prob": [[1, 0, 0], [1, np.nan, 0]]}, r"emit_prob\['Fever'\]\['Cold'\] is nan"),
        ({"start_prob": [-0.5, 1.5]}, "-0.5, which is not a probability"),
        ({"start_prob": {"healthy": 1}}, "the key 'healthy'"),
        ({"states": ["Fever", "Fever"]}, "'Fever' twice"),
        ({"states": {"Healthy", "Fever"}}, "in the order"),
        ({"observations": []}, "empty"),
        ({"states": range(10_000)}, "beyond the limit"),
    ],
)
def test_bad_tables_are_refused(change, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        HMM(**CLINIC | change)


def test_counting_labelled_sequences():
    hmm = HMM.from_labelled(["xyx", "", "yy"], ["aba", "", "ac"])
    assert (hmm.states, hmm.observations) == (tuple("abc"), tuple("xy"))
    expected = [1, 0, 0, 0, 0.5, 0.5, 1, 0, 0, *[1 / 3] * 3, 2 / 3, 1 / 3, 0, 1, 0, 1]
    assert tables(hmm) == pytest.approx(expected)
    assert HMM.from_labelled(["xy"], ["ab"], smoothing=1).start_prob == pytest.approx(
        [2 / 3, 1 / 3]
    )
    with pytest.raises(ValueError, match="one state for each symbol"):
        HMM.from_labelled(["xy"], ["a"])


def test_threads_change_no_bit():
    sequences = np.random.default_rng(0).integers(9, size=(600, 20))
    one, three = (HMM.random(range(30), range(9), seed=0) for _ in range(2))
    three.n_threads = 3
    assert one.viterbi_batch(sequences) == three.viterbi_batch(sequences)
    assert one.viterbi_batch(sequences)[-1] == one.viterbi(sequences[-1])
    fitted = [hmm.fit(sequences, max_iterations=2).to_bytes() for hmm in (one, three)]
    assert fitted[0] == fitted[1]


def test_saving(tmp_path):
    hmm = HMM.random([("B", 1), None, "é"], np.arange(4), seed=0)
    hmm.to_disk(tmp_path / "hmm")
    for copy in HMM.from_disk(tmp_path / "hmm"), pickle.loads(pickle.dumps(hmm)):
        assert (copy.states, copy.observations) == (hmm.states, hmm.observations)
        assert (tables(copy) == tables(hmm)).all()
    with pytest.raises(ModelFileError, match="truncated"):
        HMM.from_bytes(hmm.to_bytes()[:-1])
    with pytest.raises(TypeError, match="can be saved"):
        HMM.random([object()], "x").to_disk(tmp_path / "hmm")
    assert HMM.from_disk(tmp_path / "hmm").states == hmm.states


def test_the_saved_model_of_format_1_still_opens():
    hmm = HMM.from_disk(Path(__file__).parents[1] / "saved" / "discrete-1.hmm")
    assert hmm.viterbi(VISIT) == (["Healthy", "Healthy", "Fever"], pytest.approx(np.log(0.01512)))
