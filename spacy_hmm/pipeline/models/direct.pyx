"""The plain searches in one call. On a sentence, the Python around them would cost more."""

from libc.stdint cimport int8_t, int32_t, int64_t, uint64_t
from libcpp.vector cimport vector

from ...core.buffer cimport Buffer
from ...crf.features cimport Tokens
from ...crf.pruning cimport Pruned, prune
from ...crf.scores cimport CRFScores, Scorer
from ...docio.batch cimport Batch, data_of
from ...hmm.search.arcs cimport ArcTables
from ...hmm.search.screen cimport Screen
from ...hmm.search.screened_scores cimport ScreenedScores
from ...hmm.search.word_scores cimport WordScores
from ...lattice.forward_backward cimport Posterior, list_quick_posteriors
from ...lattice.trellis cimport Scores, Trellis, pruning_of

import numpy as np

cdef object empty = np.empty, INT32 = np.dtype(np.int32)


def best_path(
    Batch batch not None, ArcTables arcs not None, Screen screen, int order, beam, max_states,
    starts,
):
    """As `Lattice.best_path` on the model's scores, with no masks and one thread."""
    cdef WordScores scores = _looked_up(batch, arcs, screen, order)
    return _search(scores, batch._boundaries, beam, max_states, starts)


def best_stacked_path(
    Batch batch not None, ArcTables arcs not None, Screen screen, int order, hmm_beam, double reach,
    trust, Scorer scorer not None, list names not None, beam, max_states, starts,
):
    """As `best_path`, for a CRF on this HMM, whose templates read the words and the HMM's labels.

    `reach` and `trust` are as in `HMMPosteriors.of`, and `names` are those of the labels.
    """
    cdef Py_ssize_t n = len(batch), n_always = trust.n_always
    if not 0 <= n_always <= arcs.n_states == len(names) == scorer.parts.shape[0]:
        raise ValueError("Expected an HMM and a CRF with the same labels.")
    if len(scorer.hasher.properties) > 2:
        raise ValueError("Expected templates that read only the words and the HMM.")
    cdef WordScores words = _looked_up(batch, arcs, screen, order)
    cdef Trellis trellis = Trellis.__new__(Trellis, words, True, None)
    cdef vector[Posterior] marginals
    trellis.boundaries = batch._boundaries
    list_quick_posteriors(words, trellis, 0, n, pruning_of(hmm_beam, max_states), marginals)

    cdef Buffer[int64_t] label_starts
    cdef Buffer[int32_t] labels
    cdef Buffer[float] priors
    cdef vector[int8_t] boundaries
    cdef Buffer[uint64_t] best
    label_starts.resize(n + 1)
    labels.resize(marginals.size() + n_always * n)
    priors.resize(labels.size())
    best.resize(n)
    boundaries.assign(batch._boundaries, batch._boundaries + n + 1)
    cdef Pruned pruned = Pruned(
        label_starts.data(), labels.data(), priors.data(), best.data(), boundaries.data()
    )
    prune(marginals.data(), marginals.size(), n, reach, trust.weight, n_always, pruned)

    cdef Tokens tokens = Tokens.__new__(Tokens)
    tokens.start(scorer.hasher, scorer.current_memos(), n, pruned.boundaries)
    tokens.read(0, batch._keys, batch.text)
    if len(scorer.hasher.properties) == 2:
        tokens.read(1, pruned.best, lambda i: names[pruned.best[i]])
    cdef CRFScores scores = CRFScores.__new__(CRFScores)
    scores.use(scorer, tokens)
    scores.give(pruned.starts, pruned.labels, pruned.scores)
    return _search(scores, pruned.boundaries, beam, max_states, starts)


def best_gated_path(Batch batch not None, list earlier, Scorer scorer not None, beam, max_states):
    """As `best_path`, for a CRF with a gate. `earlier` has its sources after the words."""
    cdef Py_ssize_t i, n = len(batch)
    cdef vector[int8_t] boundaries = vector[int8_t](n + 1, -1)
    for i in range(n + 1):
        if batch._boundaries[i] > 0:
            boundaries[i] = 1
    if len(scorer.hasher.properties) != 1 + len(earlier):
        raise ValueError("The sources do not fit the templates.")
    cdef Tokens tokens = Tokens.__new__(Tokens)
    tokens.start(scorer.hasher, scorer.current_memos(), n, boundaries.data())
    tokens.read(0, batch._keys, batch.text)
    for i, (keys, spell) in enumerate(earlier, 1):
        tokens.read(i, <uint64_t*>data_of(keys, 8 * n), spell)
    cdef CRFScores scores = CRFScores.__new__(CRFScores)
    scores.use(scorer, tokens)
    scores.open_gate()
    return _search(scores, boundaries.data(), beam, max_states, None)


cdef WordScores _looked_up(Batch batch, ArcTables arcs, Screen screen, int order):
    """As `WordHMM.scores`, given the batch's spacing."""
    cdef WordScores scores
    if screen is not None and screen.arcs is not arcs:
        raise ValueError("Expected the screen of these tables.")
    if screen is None:
        scores = WordScores.__new__(WordScores)
    else:
        scores = ScreenedScores.__new__(ScreenedScores)
        (<ScreenedScores>scores).screen = screen
    scores.use(arcs, len(batch), order)
    scores.look_up(batch._keys, batch._boundaries, batch._spacing_data(), batch.text, False)
    return scores


cdef _search(Scores scores, const int8_t* boundaries, beam, max_states, starts):
    cdef Py_ssize_t n = scores.n_tokens
    cdef Trellis trellis = Trellis.__new__(Trellis, scores, False, None)
    trellis.boundaries = boundaries
    path = empty(n, INT32)
    cdef int32_t* labels = <int32_t*>data_of(path, 4 * n)
    cdef int8_t* flags = <int8_t*>(NULL if starts is None else data_of(starts, n))
    scores.best_path(trellis, 0, n, pruning_of(beam, max_states), labels, flags)
    return path
