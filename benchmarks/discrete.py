"""spacy_hmm.HMM beside hmmlearn's CategoricalHMM: python -m benchmarks.discrete"""

import logging

import numpy as np
from hmmlearn.hmm import CategoricalHMM

from spacy_hmm.hmm.discrete import HMM

from .common import machine, print_table, seconds

N_STATES, N_OBSERVATIONS, N_SYMBOLS, ITERATIONS = 50, 1000, 1_000_000, 2


def peer_of(hmm, implementation):
    peer = CategoricalHMM(
        N_STATES,
        n_features=N_OBSERVATIONS,
        n_iter=ITERATIONS,
        tol=-np.inf,
        init_params="",
        implementation=implementation,
    )
    peer.startprob_, peer.transmat_ = hmm.start_prob.copy(), hmm.trans_prob.copy()
    peer.emissionprob_ = hmm.emit_prob.copy()
    return peer


def timed(job):
    results = []
    return seconds(lambda: results.append(job())), results[0]


def main():
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    print(machine(), end="\n\n")
    symbols = np.array(
        HMM.random(range(N_STATES), range(N_OBSERVATIONS), seed=0).sample(N_SYMBOLS, seed=0)[0]
    )
    ends = np.random.default_rng(0).integers(5, 36, N_SYMBOLS).cumsum()
    sequences = np.split(symbols, ends[ends < N_SYMBOLS])
    data = symbols[:, None], [len(sequence) for sequence in sequences]
    hmm = HMM.random(range(N_STATES), range(N_OBSERVATIONS), seed=1)
    # Its "log" mode decodes with the same code, and takes several times as long for the rest.
    peer = peer_of(hmm, "scaling")
    rows = []

    def compare(name, ours, theirs, difference):
        (our_time, found), (their_time, expected) = timed(ours), timed(theirs)
        times = f"{our_time:.2f} s", f"{their_time:.2f} s", f"{their_time / our_time:.1f}"
        rows.append([name, *times, difference(found, expected)])

    def paths_differ(found, expected):
        differing = (np.concatenate([path for path, _ in found]) != expected[1]).sum()
        gap = abs(sum(score for _, score in found) / expected[0] - 1)
        return f"{differing} states; {gap:.0e} of the log probability"

    def tables_differ(found, expected):
        pairs = zip(
            (found.start_prob, found.trans_prob, found.emit_prob),
            (expected.startprob_, expected.transmat_, expected.emissionprob_),
            strict=True,
        )
        return f"{max(abs(a - b).max() for a, b in pairs):.0e}"

    compare(
        "Viterbi", lambda: hmm.viterbi_batch(sequences), lambda: peer.decode(*data), paths_differ
    )
    compare(
        "Log likelihood",
        lambda: hmm.log_likelihood_batch(sequences).sum(),
        lambda: peer.score(*data),
        lambda found, expected: f"{abs(found / expected - 1):.0e} of it",
    )
    compare(
        "Marginals",
        lambda: hmm.marginals_batch(sequences),
        lambda: peer.predict_proba(*data),
        lambda found, expected: f"{abs(np.concatenate(found) - expected).max():.0e}",
    )
    compare(
        f"`fit`, {ITERATIONS} iterations",
        lambda: hmm.fit(sequences, max_iterations=ITERATIONS, tolerance=-np.inf),
        lambda: peer.fit(*data),
        tables_differ,
    )
    print_table(["Job", "spacy_hmm", "hmmlearn", "Ratio", "Largest difference"], rows)

    few = symbols[:20_000, None], [20] * 1000
    modes = [(m, seconds(lambda m=m: peer_of(hmm, m).fit(*few))) for m in ("scaling", "log")]
    print_table(
        ["hmmlearn's mode", "`fit` on 20,000 symbols"], [(m, f"{t:.2f} s") for m, t in modes]
    )


if __name__ == "__main__":
    main()
