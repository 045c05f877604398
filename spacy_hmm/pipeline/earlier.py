"""What earlier components predict of a training corpus, as if it were new to them."""

import copy
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from spacy.attrs import MORPH
from spacy.language import Language
from spacy.strings import get_string_id
from spacy.tokens import Doc
from spacy.training import Example

from ..crf.posteriors import folds
from ..crf.ragged import starts_of
from .counting import count

KNOWN_SHARE = 0.95  # of the distinct words


def as_at_run_time(gold: list[Doc], name: str, nlp: Language | None, needs: list[str]) -> list[Doc]:
    """The gold words, with only what the components before `name` predict of them.

    `needs` lists which of "tag" and "pos" must be among that.
    """
    if needs and nlp is None:
        raise ValueError(
            "A feature template reads an earlier component's tags, so `initialize` needs the "
            "pipeline: call it with `nlp=nlp`."
        )
    docs = [
        Doc(
            doc.vocab,
            words=[token.text for token in doc],
            spaces=[bool(token.whitespace_) for token in doc],
            user_data=dict(doc.user_data),
        )
        for doc in gold
    ]
    for other, component in _components_before(name, nlp) if nlp else ():
        if _learnt_from(component, docs):
            docs = list(_jackknifed(component, docs, nlp))
        else:
            docs = list(_run(component, docs))
        if list(map(len, docs)) != list(map(len, gold)):
            raise ValueError(
                f"'{other}' merges or splits tokens, so '{name}' cannot learn after it."
            )
        for attr in needs if getattr(component, "is_trainable", False) else ():
            if nlp and f"token.{attr}" in nlp.get_pipe_meta(other).assigns:
                _check_is_trained(other, component.labels, attr, docs, gold)
    return docs


def _components_before(name: str, nlp: Language) -> list[tuple[str, Any]]:
    """Disabled ones too: `spacy train` disables sourced components as it initialises the rest."""
    names = nlp.component_names
    return nlp.components[: names.index(name) if name in names else None]


def _run(component: Any, docs: list[Doc]) -> Iterable[Doc]:
    return component.pipe(docs) if hasattr(component, "pipe") else map(component, docs)


def _learnt_from(component: Any, docs: list[Doc]) -> bool:
    """Whether it is an HMM or CRF tagger that has seen this text. New text has many new words."""
    if getattr(component, "kind", None) not in ("hmm_tagger", "crf_tagger"):
        return False
    words = {token.text for doc in docs for token in doc if not token.is_space}
    return sum(map(component.knows, words)) >= KNOWN_SHARE * len(words)


def _jackknifed(tagger: Any, docs: list[Doc], nlp: Language | None) -> Iterator[Doc]:
    """Each run of Docs, tagged by a copy of the tagger that has not seen it.

    The tags that it learnt may not be at hand, so those that it gives stand in for them.
    """
    recalled = list(tagger.pipe(doc.copy() for doc in docs))
    offsets = starts_of([len(doc) for doc in docs])
    cuts = [*np.searchsorted(offsets, folds(offsets)[:-1]).tolist(), len(docs)]
    for start, stop in pairwise(cuts):
        twin = copy.copy(tagger)
        if tagger.kind == "hmm_tagger":  # which can forget a run, and keep all else that it knows
            morph = MORPH in tagger.tagset.attrs
            counts = tagger.hmm.counts.completed().without(count(recalled[start:stop], morph=morph))
            if counts.words:
                twin.fit_counts(counts)
        elif others := recalled[:start] + recalled[stop:]:
            twin.initialize([Example(doc, doc) for doc in others].copy, nlp=nlp)
        yield from twin.pipe(docs[start:stop])


def _check_is_trained(
    name: str, labels: Iterable[str], attr: str, docs: list[Doc], gold: list[Doc]
) -> None:
    """A network that is trained in the same run has learnt nothing when the CRF is fitted."""
    ours, theirs = (np.concatenate([doc.to_array(attr) for doc in each]) for each in (docs, gold))
    known = np.array([*map(get_string_id, labels)], np.uint64)
    comparable = np.isin(theirs, np.union1d(known, ours))
    is_lost = comparable.mean() > 0.5 and (ours == theirs)[comparable].mean() < 0.5
    if is_lost or len(np.unique(ours)) == 1:
        raise ValueError(
            f"A feature template reads the tags of '{name}', which is not trained yet. Train it "
            "first, then give it to the CRF's pipeline with `source` and in `frozen_components`."
        )
