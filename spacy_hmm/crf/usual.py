"""The label that each word usually has in the training corpus, for templates to read.

A CRF's own weights for a rare word stay small wherever the context explains its label. What it
learns of all the words that are usually places holds for each of them, however rare.
"""

from itertools import pairwise
from typing import Annotated, Any, NamedTuple

import numpy as np

from ..core.states import UNLABELLED
from ..core.storage import Items, pack_record, unpack_record
from .keys import hash_names
from .posteriors import folds
from .properties import PROPERTIES, property_values
from .templates import LOOKED_UP, Strings

N_FOLDS = 10
UNSEEN = "unseen"
NEARLY_ALWAYS = 0.8  # of a word's occurrences
SELDOM = 2  # occurrences
NOTES = ("", " (mostly)", " (seldom seen)", " (mostly, seldom seen)")


class Table(NamedTuple):
    """The sorted key of each word, as it is written and again in lower case, and its value's id."""

    keys: Annotated[np.ndarray, Items(np.uint64)]
    ids: Annotated[np.ndarray, Items(np.int32)]


class UsualLabels:
    """From words to their usual labels. Raises a ValueError if the arguments do not fit together.

    Attributes:
        values: What a template sees: UNSEEN, and then each label with each of NOTES.
        n_words: How many words the table has as they are written.
    """

    def __init__(self, table: Table, values: list[str], n_words: int) -> None:
        self.keys, self.ids = keys, ids = table
        if len(keys) != len(ids) or not 0 <= ids.min(initial=0) <= ids.max(initial=0) < len(values):
            raise ValueError("its words do not fit their usual labels")
        self.values, self.n_words = values, n_words

    def knows(self, word: str) -> bool:
        """Whether the word had a label in the corpus, in this letter case."""
        (key,) = _keys([word], "word")
        at = np.searchsorted(self.keys, key)
        return bool(at < len(self.keys) and self.keys[at] == key)

    def to_payload(self) -> dict[str, Any]:
        """The labels as plain data."""
        table = pack_record(Table(self.keys, self.ids))
        return {"table": table, "values": self.values, "n_words": self.n_words}

    @classmethod
    def from_payload(cls, payload: dict[str, Any]) -> "UsualLabels":
        """Check and rebuild what `to_payload` gave."""
        table = unpack_record(payload["table"], Table)
        return cls(table, [*map(str, payload["values"])], int(payload["n_words"]))


def fit_usual_labels(
    text: Strings, labels: np.ndarray, names: list[str], offsets: np.ndarray
) -> tuple[UsualLabels, dict[str, Strings]]:
    """Return the table of a corpus, and as sources what the other folds say of each fold's words.

    `names` has a name for each label, which several may share, and `offsets` are the sentences'.
    """
    kinds, kind_of = np.unique(names, return_inverse=True)
    values = [UNSEEN, *(kind + note for kind in kinds.tolist() for note in NOTES)]
    words, word_ids = text.distinct()
    is_labelled, token_kinds = labels != UNLABELLED, kind_of[labels]
    keys, ids, sources = [], [], {}
    for source, spelling in LOOKED_UP.items():
        distinct, forms = np.unique(_keys(words, spelling), return_inverse=True)
        forms, unaware = forms[word_ids], np.empty(len(labels), np.uint64)
        for start, stop in pairwise(folds(offsets, N_FOLDS)):
            others = is_labelled.copy()
            others[start:stop] = False
            usual = _usual(forms[others], token_kinds[others], len(distinct), len(kinds))
            unaware[start:stop] = usual[forms[start:stop]]
        sources[source] = Strings.of(unaware, values)
        usual = _usual(forms[is_labelled], token_kinds[is_labelled], len(distinct), len(kinds))
        keys.append(distinct[usual > 0])
        ids.append(usual[usual > 0])
    order = np.argsort(all_keys := np.concatenate(keys))
    table = Table(all_keys[order], np.concatenate(ids)[order])
    return UsualLabels(table, values, len(keys[0])), sources


def _keys(words: list[str], spelling: str) -> np.ndarray:
    """The keys under which `Memo.hash` looks the words up."""
    kind = PROPERTIES.index(spelling)
    return hash_names(property_values(words, kind, 0)) + np.uint64(kind)


def _usual(forms: np.ndarray, kinds: np.ndarray, n_forms: int, n_kinds: int) -> np.ndarray:
    """Each form's position in `values`, given the form and the kind of label of some tokens."""
    pairs, counts = np.unique(forms.astype(np.int64) * n_kinds + kinds, return_counts=True)
    order = np.argsort(-counts, kind="stable")
    seen, first = np.unique(pairs[order] // n_kinds, return_index=True)
    best, totals = order[first], np.bincount(forms, minlength=n_forms)[seen]
    notes = np.where(counts[best] > NEARLY_ALWAYS * totals, 0, 1) + np.where(totals > SELDOM, 0, 2)
    usual = np.zeros(n_forms, np.int32)
    usual[seen] = 1 + len(NOTES) * (pairs[best] % n_kinds) + notes
    return usual
