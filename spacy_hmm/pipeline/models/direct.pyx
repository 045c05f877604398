"""hmm_tagger's plain search in one call. On a sentence, the Python around it would cost more."""

from libc.stdint cimport int32_t

from ...hmm.decoder cimport Decoder
from ...hmm.screen cimport Screen
from ...hmm.survivors cimport ScreenedWords
from ...hmm.words cimport WordScores
from ...lattice.sparse cimport pruning_of, trace
from ...lattice.trellis cimport Trellis
from ...docio.batch cimport Batch, data_of

import numpy as np

cdef object empty = np.empty, INT32 = np.dtype(np.int32)


def best_path(
    Batch batch not None, Decoder decoder not None, Screen screen, int order, beam, max_states
):
    """As `Lattice.best_path` on the model's scores, with no masks and one thread."""
    cdef Py_ssize_t n = len(batch)
    cdef WordScores scores
    if screen is not None and screen.decoder is not decoder:
        raise ValueError("Expected this decoder's screen.")
    if screen is None:
        scores = WordScores.__new__(WordScores)
    else:
        scores = ScreenedWords.__new__(ScreenedWords)
        (<ScreenedWords>scores).screen = screen
    scores.use(decoder, n, order)
    scores.look_up(batch._keys, batch._boundaries, batch.text, False)
    cdef Trellis trellis = Trellis.__new__(Trellis, scores, False, None)
    trellis.boundaries = batch._boundaries
    path = empty(n, INT32)
    trace(trellis, 0, n, pruning_of(beam, max_states), <int32_t*>data_of(path, 4 * n), NULL)
    return path
