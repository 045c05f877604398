"""Running the components before another, and what they would predict of its training corpus."""

from collections.abc import Collection, Iterable, Iterator
from itertools import pairwise
from typing import Any, Protocol, runtime_checkable

import numpy as np
from spacy.language import Language
from spacy.strings import get_string_id
from spacy.tokens import Doc

from ..crf import folds
from ..docio.examples import gold_example
from .traits import traits_of

# A tagger that knows this share of a corpus's distinct words has learnt from it. One that has read
# ten times as much may know that many anyway, and must know nearly all.
KNOWN_SHARE, WELL_READ_SHARE = 0.95, 0.999


@runtime_checkable
class _Forgetful(Protocol):
    """A tagger that can make a copy of itself which has not seen some of its corpus."""

    def trained_without(self, unseen: list[Doc], others: list[Doc], nlp: Language) -> Any: ...


def names_before(nlp: Language, name: str) -> list[str]:
    """The names of the enabled components that run before this one."""
    earlier = nlp.component_names[: nlp.component_names.index(name)]
    return [other for other in earlier if other not in nlp.disabled]


def run_components(nlp: Language, names: Iterable[str], docs: Iterable[Doc]) -> list[Doc]:
    """Pass Docs through the named components of a pipeline, even if they are disabled."""
    for component in map(nlp.get_pipe, names):
        docs = component.pipe(docs) if hasattr(component, "pipe") else map(component, docs)
    return list(docs)


def as_at_run_time(
    gold: list[Doc], name: str, nlp: Language | None, needs: Collection[str]
) -> list[Doc]:
    """The gold words, with only what the components before `name` predict of them.

    `needs` lists which of "tag" and "pos" must be among that.
    """
    if needs and nlp is None:
        raise ValueError(
            "A feature template reads an earlier component's tags, so `initialize` needs the "
            "pipeline: call it with `nlp=nlp`."
        )
    docs = [gold_example(doc).predicted for doc in gold]
    for doc, annotated in zip(docs, gold, strict=True):
        doc.user_data.update(annotated.user_data)
    if nlp is None:
        return docs
    # Disabled ones count too: `spacy train` disables sourced components as it initialises the rest.
    for other in nlp.component_names:
        if other == name:
            break
        component: Any = nlp.get_pipe(other)
        if isinstance(component, _Forgetful) and _has_learnt_from(component, docs):
            docs = list(_jackknifed(component, docs, nlp))
        else:
            docs = run_components(nlp, [other], docs)
        if list(map(len, docs)) != list(map(len, gold)):
            raise ValueError(
                f"'{other}' merges or splits tokens, so '{name}' cannot learn after it."
            )
        if getattr(component, "is_trainable", False):
            for layer in traits_of(nlp, other).writes.intersection(needs):
                _check_is_trained(other, component.labels, layer, docs, gold)
    return docs


def _has_learnt_from(tagger: Any, docs: list[Doc]) -> bool:
    words = {token.text for doc in docs for token in doc if not token.is_space}
    is_well_read = tagger.trained.hmm.counts.weights.sum() > 10 * sum(map(len, docs))
    share = WELL_READ_SHARE if is_well_read else KNOWN_SHARE
    return sum(map(tagger.knows, words)) >= share * len(words)


def _jackknifed(tagger: Any, docs: list[Doc], nlp: Language) -> Iterator[Doc]:
    """Each run of Docs, tagged by a copy of the tagger that has not seen it.

    The tags that it learnt may not be at hand, so those that it gives stand in for them.
    """
    recalled = list(tagger.pipe(doc.copy() for doc in docs))
    offsets = np.cumsum([0, *map(len, docs)])
    cuts = [*np.searchsorted(offsets, folds(offsets)[:-1]).tolist(), len(docs)]
    for start, stop in pairwise(cuts):
        unaware = tagger.trained_without(
            recalled[start:stop], recalled[:start] + recalled[stop:], nlp
        )
        yield from unaware.pipe(docs[start:stop])


def _check_is_trained(
    name: str, labels: Iterable[str], layer: str, docs: list[Doc], gold: list[Doc]
) -> None:
    """A network that is trained in the same run has learnt nothing when the CRF is fitted."""
    ours, theirs = (np.concatenate([doc.to_array(layer) for doc in each]) for each in (docs, gold))
    known = np.array([*map(get_string_id, labels)], np.uint64)
    comparable = np.isin(theirs, np.union1d(known, ours))
    is_lost = comparable.mean() > 0.5 and (ours == theirs)[comparable].mean() < 0.5
    if is_lost or len(np.unique(ours)) == 1:
        raise ValueError(
            f"A feature template reads the tags of '{name}', which is not trained yet. Train it "
            "first, then give it to the CRF's pipeline with `source` and in `frozen_components`."
        )
