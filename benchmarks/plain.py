"""`HMM` beside hmmlearn, and `CRF` beside CRFsuite. Their results must agree."""

import logging
from collections.abc import Callable, Iterator

import numpy as np
from hmmlearn.hmm import CategoricalHMM

from spacy_hmm import CRF, HMM

from .common import Table, Trial, read, tag_lists, timed, word_lists
from .crfsuite_peer import SETTINGS, CRFsuite, features

N_STATES, N_OBSERVATIONS, N_SYMBOLS, ITERATIONS = 50, 1000, 1_000_000, 2


def row(job: str, peer: str, ours: Callable, theirs: Callable) -> list[str]:
    (found, our_time), (expected, their_time) = timed(ours), timed(theirs)
    np.testing.assert_allclose(found, expected, rtol=1e-6, atol=1e-12, err_msg=job)
    return [job, peer, f"{our_time:.2f} s", f"{their_time:.2f} s"]


def hmm_rows(trial: Trial) -> Iterator[list[str]]:
    size, alphabets = round(N_SYMBOLS * trial.share), (range(N_STATES), range(N_OBSERVATIONS))
    symbols = np.array(HMM.random(*alphabets, seed=0).sample(size, seed=0)[0])
    ends = np.random.default_rng(0).integers(5, 36, size).cumsum()
    sequences = np.split(symbols, ends[ends < size])
    data = symbols[:, None], [len(sequence) for sequence in sequences]

    hmm = HMM.random(*alphabets, seed=1)
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    peer = CategoricalHMM(
        N_STATES,
        n_features=N_OBSERVATIONS,
        n_iter=ITERATIONS,
        tol=-np.inf,
        init_params="",
        implementation="scaling",  # its faster mode
    )
    peer.startprob_, peer.transmat_ = hmm.start_prob.copy(), hmm.trans_prob.copy()
    peer.emissionprob_ = hmm.emit_prob.copy()

    yield row(
        "`HMM`: Viterbi",
        "hmmlearn",
        lambda: np.concatenate([path for path, _ in hmm.viterbi_batch(sequences)]),
        lambda: peer.decode(*data)[1],
    )
    yield row(
        "`HMM`: marginals",
        "hmmlearn",
        lambda: np.concatenate(hmm.marginals_batch(sequences)),
        lambda: peer.predict_proba(*data),
    )
    yield row(
        f"`HMM`: `fit`, {ITERATIONS} iterations",
        "hmmlearn",
        lambda: hmm.fit(sequences, max_iterations=ITERATIONS, tolerance=-np.inf).emit_prob,
        lambda: peer.fit(*data).emissionprob_,
    )


def crf_row(trial: Trial) -> list[str]:
    docs = trial.sample(read("vi_vtb", "train"))
    sentences, labels = word_lists(docs), tag_lists(docs)
    return row(
        "`CRF`: `fit`",
        "CRFsuite",
        lambda: CRF(**SETTINGS).fit(map(features, sentences), labels).objective_,
        lambda: CRFsuite(sentences, labels).objective,
    )


def tables(trial: Trial) -> dict[str, Table]:
    return {"plain": [["Job", "Peer", "Ours", "The peer's"], *hmm_rows(trial), crf_row(trial)]}
