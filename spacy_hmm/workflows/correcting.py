"""Add a user's corrections to a pipeline, whichever models it holds."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from spacy.language import Language
from spacy.tokens import Doc

from ..docio.examples import gold_example
from ..formats import Sentence
from ..formats.sentence import read_layers
from ..pipeline.traits import Ability, Declaring, traits_of
from .training import examples_of

# A model that is trained anew meets each correction this often, and more while some are wrong.
REPEATS = (3, 20)


class Mistake(NamedTuple):
    """A word of the corrections that the pipeline still labels otherwise."""

    sentence: Sentence
    position: int
    given: str
    predicted: str


def pupils(nlp: Language, corrections: Sequence[Sentence]) -> dict[str, list[str]]:
    """The components that corrections bear on, each with the corrected layers that it writes.

    Of several that write a layer, the last is taken, since its labels are the ones that stand.
    """
    found: dict[str, list[str]] = {}
    for layer in ("tag", "pos", "morph", "ent"):
        writers = [name for name in nlp.pipe_names if layer in traits_of(nlp, name).writes]
        ours = [name for name in writers if isinstance(nlp.get_pipe(name), Declaring)]
        if ours and any(sentence.has(layer) for sentence in corrections):
            found.setdefault(ours[-1], []).append(layer)
    return found


def correct(
    nlp: Language,
    name: str,
    corrections: Sequence[Sentence],
    corpus: Sequence[Sentence],
    weight: float | str,
) -> list[Mistake]:
    """Teach one component the corrections, and return what it still gets wrong.

    An HMM counts them `weight` times. Any other model is trained again, on `corpus` and them.
    """
    component: Any = nlp.get_pipe(name)
    docs = [sentence.to_doc(nlp.vocab, ("tag", "pos", "morph", "ent")) for sentence in corrections]
    docs = component.corrected(docs)
    if Ability.LEARN in component.traits.can:
        component.learn(docs, weight)
    else:
        # Where the corpus has a corrected sentence too, its old annotation must go.
        corrected = {tuple(sentence.words) for sentence in corrections}
        kept = [sentence for sentence in corpus if tuple(sentence.words) not in corrected]
        examples = examples_of(kept, nlp.vocab, component.traits)
        for repeats in REPEATS if isinstance(weight, str) else (max(round(weight), 1),):
            component.fit([*examples, *map(gold_example, docs * repeats)], nlp=nlp)
            if not any(_mistakes(nlp, name, corrections, docs)):
                break
    return list(_mistakes(nlp, name, corrections, docs))


def _mistakes(
    nlp: Language, name: str, corrections: Sequence[Sentence], docs: list[Doc]
) -> Iterator[Mistake]:
    layers = [
        layer for layer in ("tag", "pos", "morph", "ent") if layer in traits_of(nlp, name).writes
    ]
    later = nlp.pipe_names[nlp.pipe_names.index(name) + 1 :]
    labelled = nlp.pipe(
        (sentence.to_plain_doc(nlp.vocab) for sentence in corrections), disable=later
    )
    for sentence, doc, prediction in zip(corrections, docs, labelled, strict=True):
        given, found = read_layers(doc, layers), read_layers(prediction, layers)
        for i in range(len(doc)):
            pairs = [
                (values[i], found[layer][i]) for layer, values in given.items() if layer in found
            ]
            if wrong := [(ours, theirs) for ours, theirs in pairs if ours and ours != theirs]:
                yield Mistake(sentence, i, *("/".join(side) for side in zip(*wrong, strict=True)))
