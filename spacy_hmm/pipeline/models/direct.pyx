"""The plain searches in one call. On a sentence, the Python around them would cost more."""

from libc.stdint cimport int8_t, int32_t, uint64_t
from libcpp.vector cimport vector

from ...crf.features cimport Tokens
from ...crf.scores cimport CRFScores, Scorer
from ...docio.batch cimport Batch, data_of
from ...hmm.search.arcs cimport ArcTables
from ...hmm.search.screen cimport Screen
from ...hmm.search.screened_scores cimport ScreenedScores
from ...hmm.search.word_scores cimport WordScores
from ...lattice.trellis cimport Scores, Trellis, pruning_of

import numpy as np

cdef object empty = np.empty, INT32 = np.dtype(np.int32)


def best_path(
    Batch batch not None, ArcTables arcs not None, Screen screen, int order, beam, max_states,
    starts,
):
    """As `Lattice.best_path` on the model's scores, with no masks and one thread."""
    cdef Py_ssize_t n = len(batch)
    cdef WordScores scores
    if screen is not None and screen.arcs is not arcs:
        raise ValueError("Expected the screen of these tables.")
    if screen is None:
        scores = WordScores.__new__(WordScores)
    else:
        scores = ScreenedScores.__new__(ScreenedScores)
        (<ScreenedScores>scores).screen = screen
    scores.use(arcs, n, order)
    scores.look_up(batch._keys, batch._boundaries, batch._spacing_data(), batch.text, False)
    return _search(scores, batch._boundaries, beam, max_states, starts)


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


cdef _search(Scores scores, const int8_t* boundaries, beam, max_states, starts):
    cdef Py_ssize_t n = scores.n_tokens
    cdef Trellis trellis = Trellis.__new__(Trellis, scores, False, None)
    trellis.boundaries = boundaries
    path = empty(n, INT32)
    cdef int32_t* labels = <int32_t*>data_of(path, 4 * n)
    cdef int8_t* flags = <int8_t*>(NULL if starts is None else data_of(starts, n))
    scores.best_path(trellis, 0, n, pruning_of(beam, max_states), labels, flags)
    return path
