"""What a CRF's features read from Docs: the words, earlier tags, and the user's own function."""

import copy
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import pairwise
from typing import Any

import numpy as np
from spacy.attrs import POS, TAG
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example

from ..crf.attributes import Attributes
from ..crf.guide import folds
from ..crf.ragged import starts_of
from ..crf.stack import Text
from ..crf.templates import Strings, Templates
from .batch import Batch
from .gold import is_placeholder

FeatureFunction = Callable[[Doc, int], Mapping[str, Any]]

EARLIER = {"tag": TAG, "pos": POS}


def read_text(batch: Batch, templates: Templates, function: FeatureFunction | None) -> Text:
    annotations = {name: _read(batch, name) for name in EARLIER if name in templates.sources}
    return Text(batch.keys, batch.text, annotations, _call(function, batch) if function else None)


def _read(batch: Batch, name: str) -> Strings:
    values = batch.read([EARLIER[name]])[:, 0]
    distinct, first, ids = np.unique(values, return_index=True, return_inverse=True)
    if len(distinct) and not distinct[0]:
        token = batch.token(first[0])
        raise ValueError(
            f"A feature template reads token.{name}_, but no earlier component has set it for "
            f"{token.text!r} (token {token.i}). Put a tagger before the CRF, and keep it enabled."
        )
    return Strings([getattr(batch.token(word), f"{name}_") for word in first.tolist()], ids)


def _call(function: FeatureFunction, batch: Batch) -> Attributes:
    attributes = Attributes()
    is_word = batch.split(batch.spread(np.ones(len(batch), bool), False))
    for doc, words in zip(batch.docs, is_word, strict=True):
        for i in np.flatnonzero(words).tolist():
            try:
                attributes.add(function(doc, i))
            except Exception as error:
                raise ValueError(
                    f"The feature function {name_of(function)!r} failed at {doc[i].text!r} "
                    f"(token {i}): {type(error).__name__}: {error}"
                ) from error
    return attributes


def name_of(function: Callable) -> str:
    return getattr(function, "__name__", type(function).__name__)


def as_at_run_time(gold: list[Doc], name: str, nlp: Language | None, needs_tags: bool) -> list[Doc]:
    """The gold words, with only what the components before `name` predict of them."""
    if needs_tags and nlp is None:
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
        if _learnt_from(component, gold):
            docs = list(_jackknifed(component, docs, gold, nlp))
        else:
            docs = list(_run(component, docs))
        if list(map(len, docs)) != list(map(len, gold)):
            raise ValueError(
                f"'{other}' merges or splits tokens, so '{name}' cannot learn after it."
            )
        if needs_tags and nlp and "token.tag" in nlp.get_pipe_meta(other).assigns:
            _check_is_trained(other, component, docs, gold)
    return docs


def _components_before(name: str, nlp: Language) -> list[tuple[str, Any]]:
    """Disabled ones too: `spacy train` disables sourced components as it initialises the rest."""
    names = nlp.component_names
    return nlp.components[: names.index(name) if name in names else None]


def _run(component: Any, docs: list[Doc]) -> Iterable[Doc]:
    return component.pipe(docs) if hasattr(component, "pipe") else map(component, docs)


def _tagged(gold: list[Doc]) -> list[tuple[str, str]]:
    pairs = ((token.text, token.tag_) for doc in gold for token in doc if not token.is_space)
    return [(word, tag) for word, tag in pairs if not is_placeholder(tag, word)]


def _learnt_from(component: Any, gold: list[Doc]) -> bool:
    """Whether it is an HMM or CRF tagger, and this corpus is most of what it was trained on."""
    if getattr(component, "kind", None) not in ("hmm_tagger", "crf_tagger"):
        return False
    words = [word for word, _ in _tagged(gold)]
    is_most = 2 * len(words) > component.hmm.counts.weights.sum()
    return is_most and all(map(component.knows, set(words)))


def _jackknifed(
    tagger: Any, docs: list[Doc], gold: list[Doc], nlp: Language | None
) -> Iterator[Doc]:
    """Each run of Docs, tagged by a copy of the tagger that is trained on the others."""
    offsets = starts_of([len(doc) for doc in gold])
    cuts = [*np.searchsorted(offsets, folds(offsets)[:-1]).tolist(), len(gold)]
    for start, stop in pairwise(cuts):
        others, twin = gold[:start] + gold[stop:], copy.copy(tagger)
        if _tagged(others):
            twin.initialize([Example(doc, doc) for doc in others].copy, nlp=nlp)
        yield from twin.pipe(docs[start:stop])


def _check_is_trained(name: str, tagger: Any, docs: list[Doc], gold: list[Doc]) -> None:
    """A network that is trained in the same run has learnt nothing when the CRF is fitted."""
    if not getattr(tagger, "is_trainable", False):
        return
    pairs = [
        (ours.tag_, theirs.tag_)
        for doc, reference in zip(docs, gold, strict=True)
        for ours, theirs in zip(doc, reference, strict=True)
    ]
    labels = set(tagger.labels)
    right = [ours == theirs for ours, theirs in pairs if theirs in labels]
    comparable = 2 * len(right) > len(pairs)
    if len({ours for ours, _ in pairs}) == 1 or (comparable and 2 * sum(right) < len(right)):
        raise ValueError(
            f"A feature template reads the tags of '{name}', which is not trained yet. Train it "
            "first, then give it to the CRF's pipeline with `source` and in `frozen_components`."
        )
