"""Add a user's corrections to a pipeline, whichever models it holds."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from spacy.language import Language
from spacy.tokens import Doc

from ..docio.examples import gold_example
from ..formats import Sentence
from ..formats.sentence import LAYERS, read_layers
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
    for layer in LAYERS:
        writers = [name for name in nlp.pipe_names if layer in traits_of(nlp, name).writes]
        ours = [name for name in writers if isinstance(nlp.get_pipe(name), Declaring)]
        if ours and any(sentence.has(layer) for sentence in corrections):
            found.setdefault(ours[-1], []).append(layer)
    return found


def without_stale_lemmas(nlp: Language, corrections: Sequence[Sentence]) -> list[Sentence]:
    """The corrections, less each lemma that was left as predicted while its word's tags changed.

    Call it before the pipeline learns the new tags.
    """
    fresh = []
    plain = (sentence.to_plain_doc(nlp.vocab) for sentence in corrections)
    for sentence, doc in zip(corrections, nlp.pipe(plain), strict=True):
        found, lemmas = read_layers(doc, LAYERS), list(sentence.layer("lemma"))
        for layer in found.keys() & {"tag", "pos", "morph"} if "lemma" in found else ():
            for i, given in enumerate(sentence.layer(layer)):
                if given not in ("", found[layer][i]) and lemmas[i] == found["lemma"][i]:
                    lemmas[i] = ""
        fresh.append(replace(sentence, layers=sentence.layers | {"lemma": lemmas}))
    return fresh


def correct_lemmas(
    nlp: Language, name: str, corrections: Sequence[Sentence], mistagged: Sequence[Mistake]
) -> list[Mistake]:
    """Teach a lemmatizer the corrections under the tags that it will see, and return its mistakes.

    A word that is still `mistagged` teaches nothing, or its lemma would spread to the wrong tag.
    """
    skipped = {(id(mistake.sentence), mistake.position) for mistake in mistagged}
    docs = list(_labelled(nlp, name, corrections))
    for sentence, doc in zip(corrections, docs, strict=True):
        for token, lemma in zip(doc, sentence.layer("lemma"), strict=True):
            token.lemma_ = "" if (id(sentence), token.i) in skipped else lemma
    if any(doc.has_annotation("LEMMA") for doc in docs if len(doc)):
        lemmatizer: Any = nlp.get_pipe(name)
        lemmatizer.learn(docs)
    given = [sentence.to_doc(nlp.vocab, ["lemma"]) for sentence in corrections]
    return list(_mistakes(nlp, name, corrections, given))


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


def _labelled(nlp: Language, name: str, sentences: Sequence[Sentence]) -> Iterator[Doc]:
    """The words as the pipeline labels them, up to and including one component."""
    later = nlp.pipe_names[nlp.pipe_names.index(name) + 1 :]
    return nlp.pipe((sentence.to_plain_doc(nlp.vocab) for sentence in sentences), disable=later)


def _mistakes(
    nlp: Language, name: str, corrections: Sequence[Sentence], docs: list[Doc]
) -> Iterator[Mistake]:
    layers = [layer for layer in LAYERS if layer in traits_of(nlp, name).writes]
    labelled = _labelled(nlp, name, corrections)
    for sentence, doc, prediction in zip(corrections, docs, labelled, strict=True):
        given, found = read_layers(doc, layers), read_layers(prediction, layers)
        for i in range(len(doc)):
            pairs = [
                (values[i], found[layer][i]) for layer, values in given.items() if layer in found
            ]
            if wrong := [(ours, theirs) for ours, theirs in pairs if ours and ours != theirs]:
                yield Mistake(sentence, i, *("/".join(side) for side in zip(*wrong, strict=True)))
