"""hmm_tagger's plain search in one call. On a sentence, the Python around it would cost more."""

from libc.stdint cimport int8_t, int32_t

from ...docio.batch cimport Batch, data_of
from ...hmm.search.arcs cimport ArcTables
from ...hmm.search.screen cimport Screen
from ...hmm.search.screened_scores cimport ScreenedScores
from ...hmm.search.word_scores cimport WordScores
from ...lattice.trellis cimport Trellis, pruning_of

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
    cdef Trellis trellis = Trellis.__new__(Trellis, scores, False, None)
    trellis.boundaries = batch._boundaries
    path = empty(n, INT32)
    cdef int32_t* labels = <int32_t*>data_of(path, 4 * n)
    cdef int8_t* flags = <int8_t*>(NULL if starts is None else data_of(starts, n))
    scores.best_path(trellis, 0, n, pruning_of(beam, max_states), labels, flags)
    return path
