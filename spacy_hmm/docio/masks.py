"""Limits on the labels that words may take, whether from rules, preset tags or entities."""

from collections.abc import Iterator

import numpy as np

ANY = -1


class Masks:
    """Word i may take the labels flagged in `rows[row_of_word[i]]`, or any label at ANY."""

    def __init__(self, n_words: int) -> None:
        self.row_of_word = np.full(n_words, ANY, np.int32)
        self.rows: list[np.ndarray] = []

    def narrow(self, words: np.ndarray, allowed: np.ndarray) -> list[int]:
        """Allow these words no other labels. Returns those that it spares, since none would do."""
        spared = []
        for earlier, group in grouped(words, self.row_of_word[words]):
            row = allowed if earlier == ANY else allowed & self.rows[earlier]
            if row.any():
                self.row_of_word[group] = len(self.rows)
                self.rows.append(row)
            else:
                spared += group.tolist()
        return spared


def grouped(words: np.ndarray, values: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Each distinct value, with the words that have it."""
    if len(values) and (values == values[0]).all():  # the usual case, and much the quicker
        yield values[0], words
    elif len(values):
        order = np.argsort(values, kind="stable")
        distinct, starts = np.unique(values[order], return_index=True)
        yield from zip(distinct, np.split(words[order], starts[1:]), strict=True)
