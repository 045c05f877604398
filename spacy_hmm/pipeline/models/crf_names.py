"""A CRF's gazetteer: which of its names are weighed as evidence, and which are taken as certain.

Training can weigh a list only if the corpus has enough of its names. Any other list would have no
effect as evidence, so its names are labelled wherever they stand, unless the corpus says otherwise.
"""

import warnings
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from spacy.attrs import SPACY

from ...core.states import UNLABELLED
from ...crf import LONGEST_NAME, MAX_LISTS, UNTYPED, Gazetteer, NameMatches, hash_words
from ...docio.batch import Batch
from ...docio.gold import Gold, LabelSet
from ...formats import error_at, read_gazetteer
from .model import Name

LEAST_WORDS = 10  # a list is weighed if it holds this many words of the corpus's names,
LEAST_COVERAGE = 0.1  # and this share of the words of the entities of its type
LEAST_AGREEMENT = 0.8  # otherwise it is certain if the corpus agrees with this share of its matches
WORDS_TO_TRUST = 100  # weights that were learnt from fewer would miss many names that come later
_GAZETTEERS = ("weighed", "certain", "by_hand")


class ListedNames(NamedTuple):
    """All the names of a model.

    Attributes:
        weighed: Those that are features of the CRF.
        certain: Those that are labelled wherever they stand. Before training, all are here.
        learnt: The labels of the lists that training knows well. New names on these are weighed.
        by_hand: Those of either kind that came from no file, and so outlast a new one.
    """

    weighed: Gazetteer = Gazetteer()
    certain: Gazetteer = Gazetteer()
    learnt: frozenset[str] = frozenset()
    by_hand: Gazetteer = Gazetteer()

    @property
    def all(self) -> Gazetteer:
        """Both kinds together."""
        return self.weighed + self.certain

    def with_names(
        self, new: Gazetteer, by_hand: Gazetteer, label_set: LabelSet | None
    ) -> "ListedNames":
        """A copy with the `new` names, of which some came `by_hand`. Warns of any of no use."""
        new = _spelt_as(label_set, new)
        if label_set:
            self._warn_if_unusable(new.labels, label_set)
        lists = new.lists.items()
        weighed = Gazetteer(pair for pair in lists if pair[0] in self.learnt)
        certain = Gazetteer(pair for pair in lists if pair[0] not in self.learnt)
        return ListedNames(
            self.weighed + weighed, self.certain + certain, self.learnt, self.by_hand + by_hand
        )

    def without(self, gone: Gazetteer) -> "ListedNames":
        """A copy that lacks these names, whatever their labels."""
        return self._replace(**{key: getattr(self, key).without(gone) for key in _GAZETTEERS})

    def sorted_by(self, gold: Gold) -> tuple["ListedNames", bool]:
        """The names for a model that is trained on `gold`, and whether any is worth weighing.

        It warns of the names for which that model has no use.
        """
        if not (gazetteer := _spelt_as(gold.label_set, self.all)):
            return ListedNames(), False
        found = find_names(gazetteer, gold.batch, gold.boundaries)
        words, matches = found.words()
        counted = found.look_like_names()[matches] & (gold.labels[words] != UNLABELLED)
        frequency = np.bincount(gold.labels + 1, minlength=len(gold.label_set.names) + 1)[1:]
        is_name, learnt, certain = ~gold.label_set.is_background, set(), set()
        is_worth_weighing = False
        for number, label in enumerate(gazetteer.labels):
            met = gold.labels[np.unique(words[counted & (found.lists[matches] == number)])]
            meant = gold.label_set.labels_for(label)
            # A label that the corpus lacks, such as "surname", may stand for any kind of name.
            n_agreeing = (meant if meant.any() else is_name)[met].sum()
            n_entity_words = 0 if is_name.all() else frequency[meant].sum()
            if n_agreeing >= max(LEAST_WORDS, LEAST_COVERAGE * n_entity_words):
                is_worth_weighing = True
                if n_agreeing >= WORDS_TO_TRUST or not meant.any():
                    learnt.add(label)
            elif meant[met].sum() >= LEAST_AGREEMENT * len(met):
                certain.add(label)
            else:
                warnings.warn(
                    f"The gazetteer's {_described(label)} will count for little or nothing. They "
                    f"match {len(met):,} words of the corpus, which agrees on only {n_agreeing:,}.",
                    stacklevel=2,
                )
        lists = gazetteer.lists.items()
        if certain:
            gazetteer = Gazetteer(pair for pair in lists if pair[0] not in certain)
        sure = Gazetteer(pair for pair in lists if pair[0] in certain)
        names = ListedNames(gazetteer, sure, frozenset(learnt), self.by_hand)
        names._warn_if_unusable(sure.labels, gold.label_set)
        return names, is_worth_weighing

    def find_certain(self, batch: Batch, boundaries: np.ndarray) -> list[Name]:
        """Where the certain names stand. A name with several labels is there once for each."""
        if not self.certain:
            return []
        found = find_names(self.certain, batch, boundaries)
        spans = np.array(found[:3]).T[found.look_like_names()].tolist()
        return [Name(start, stop, self.certain.labels[number]) for start, stop, number in spans]

    def keep_in_one_sentence(self, batch: Batch) -> None:
        """Take away the batch's sentence boundaries within names, other than at an empty line."""
        for names in filter(None, (self.weighed.with_inner_stops, self.certain.with_inner_stops)):
            between_docs = np.zeros_like(batch.boundaries)
            between_docs[batch.offsets] = 1
            found = find_names(names, batch, between_docs)
            for start, stop in np.array(found[:2]).T[found.look_like_names()].tolist():
                first, last = batch.token(start), batch.token(stop - 1)
                if first.doc[first.i : last.i].text.count("\n") < 2:
                    batch.boundaries[start + 1 : stop] = -1

    def _warn_if_unusable(self, labels: list[str], label_set: LabelSet) -> None:
        """A tagger cannot give a name a tag that it lacks, as a recogniser can a new type."""
        for label in () if label_set.is_background.any() else labels:
            if label not in self.learnt and not label_set.labels_for(label).any():
                warnings.warn(
                    f"The gazetteer's {_described(label)} have no effect until the tagger is "
                    "trained on a corpus that has some of them. To tag them as they are, give them "
                    "a label that is one of its tags.",
                    stacklevel=2,
                )

    def to_payload(self) -> dict[str, Any]:
        """The names as plain data."""
        lists = {key: getattr(self, key).to_payload() for key in _GAZETTEERS}
        return {**lists, "learnt": sorted(self.learnt)}

    @classmethod
    def from_payload(cls, payload: dict[str, Any]) -> "ListedNames":
        """Check and rebuild what `to_payload` gave."""
        lists = {key: Gazetteer.from_payload(payload[key]) for key in _GAZETTEERS}
        return cls(**lists, learnt=frozenset(map(str, payload["learnt"])))


def load_gazetteer(path: Path, encoding: str) -> Gazetteer:
    """The names of a file. An error names the file and the line."""
    lists: dict[str, list[str]] = {}
    for line, name, label in read_gazetteer(path, encoding):
        if len(name) > LONGEST_NAME:
            raise error_at(str(path), line, f"a name may have at most {LONGEST_NAME} characters.")
        lists.setdefault(label, []).append(name)
        if len(lists) > MAX_LISTS:
            raise error_at(str(path), line, f"over {MAX_LISTS:,} types. Is this column the type?")
    return sum(map(Gazetteer.of, lists.values(), lists), Gazetteer())


def find_names(gazetteer: Gazetteer, batch: Batch, boundaries: np.ndarray) -> NameMatches:
    """Where the gazetteer's names stand among a batch's words, within these sentences."""
    spellings, words = batch.types()
    spaces = batch.read([SPACY])[:, 0].astype(np.uint8)
    hashed = hash_words(list(map(batch.spelling.plain, spellings)))
    return gazetteer.find(hashed[words], spaces, boundaries, batch.spelling)


def _spelt_as(label_set: LabelSet | None, gazetteer: Gazetteer) -> Gazetteer:
    """A list called "loc" is that of the type LOC."""

    def spelt(label: str) -> str:
        spellings = (label, label.upper(), label.lower(), label.title()) if label_set else ()
        return next((each for each in spellings if label_set.labels_for(each).any()), label)  # type: ignore[union-attr]

    return Gazetteer((spelt(label), names) for label, names in gazetteer.lists.items() if names)


def _described(label: str) -> str:
    return "names with no label" if label == UNTYPED else f"names labelled {label!r}"
