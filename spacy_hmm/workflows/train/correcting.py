"""Add a user's corrections to a pipeline, whichever models it holds."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from spacy.language import Language
from spacy.tokens import Doc

from ...docio.examples import gold_example
from ...formats import Sentence
from ...formats.sentence import LAYERS, read_layers
from ...pipeline.component import Component
from ...pipeline.traits import Correctable, KnowsWords, traits_of
from ..written_text import as_written
from .training import examples_of, fit

# A model that is trained anew meets each correction this often, and more while some are wrong.
REPEATS = (3, 20)
LEAST_KNOWN_SHARE = 0.5  # of a model's vocabulary, for a corpus to pass for its own


class Mistake(NamedTuple):
    """A word of the corrections that the pipeline still labels otherwise."""

    sentence: Sentence
    position: int
    given: str
    predicted: str


def pupils(nlp: Language, corrections: Sequence[Sentence]) -> dict[str, list[str]]:
    """The components that corrections bear on, each with the corrected layers that it writes.

    Of several that write a layer, the last is taken, since its labels are the ones that stand.
    One that must be trained again is spared if it gets them right, and others are left to learn.
    """
    found: dict[str, list[str]] = {}
    for layer in LAYERS:
        writers = [name for name in nlp.pipe_names if layer in traits_of(nlp, name).writes]
        ours = [name for name in writers if isinstance(nlp.get_pipe(name), Component)]
        if ours and any(sentence.has(layer) for sentence in corrections):
            found.setdefault(ours[-1], []).append(layer)
    docs = [sentence.to_doc(nlp.vocab, LAYERS) for sentence in corrections]
    return {
        name: layers
        for name, layers in found.items()
        if isinstance(nlp.get_pipe(name), Correctable)
        or any(_mistakes(nlp, name, corrections, docs))
    } or found


def as_tokenized(nlp: Language, corrections: Sequence[Sentence]) -> list[Sentence]:
    """The corrections with those multiword tokens whole that the pipeline's tokenizer leaves so."""
    return [
        as_written(sentence, [t for t in sentence.multiwords if len(nlp.tokenizer(t.text)) == 1])
        for sentence in corrections
    ]


def docs_with_words(nlp: Language, sentences: Sequence[Sentence]) -> list[Doc]:
    """The Docs of sentences `as_tokenized`, with `token._.words`."""
    docs = [sentence.to_doc(nlp.vocab, LAYERS) for sentence in sentences]
    for doc, sentence in zip(docs, sentences, strict=True):
        for i, words in sentence.contractions.items():
            doc[i]._.words = words
    return docs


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
    docs = component.without_stale_labels(docs)
    if isinstance(component, Correctable):
        component.learn(docs, weight)
    else:
        # Where the corpus has a corrected sentence too, its old annotation must go.
        corrected = {tuple(sentence.words) for sentence in corrections}
        kept = [sentence for sentence in corpus if tuple(sentence.words) not in corrected]
        examples = examples_of(kept, nlp.vocab, component.traits)
        for repeats in REPEATS if isinstance(weight, str) else (max(round(weight), 1),):
            fit(nlp, component, [*examples, *map(gold_example, docs * repeats)])
            if not any(_mistakes(nlp, name, corrections, docs)):
                break
        checksums = _remembered(nlp) | {name: " ".join(sorted(_checksums(corrections)))}
        nlp.meta.setdefault("spacy_hmm", {})["corrections"] = checksums
    return list(_mistakes(nlp, name, corrections, docs))


def size(component: Any) -> int:
    """The number of words that a component learnt from, or 0 if it does not record that."""
    return round(counts.weights.sum()) if (counts := _counts(component)) else 0


def loss_in_retraining(nlp: Language, name: str, sentences: Sequence[Sentence]) -> str | None:
    """What a component has learnt that these sentences would not teach it again, in words."""
    known = set(counts.words) if (counts := _counts(nlp.get_pipe(name))) else set()
    layers = traits_of(nlp, name).writes & {*LAYERS}
    labelled = (sentence for sentence in sentences if any(map(sentence.has, layers)))
    n_met = len(known & {word for sentence in labelled for word in sentence.words})
    if n_met < LEAST_KNOWN_SHARE * len(known):
        return (
            f"most of its corpus: these files label {n_met:,} of the {len(known):,} words that it "
            "knows. Name the corpus that it was trained on"
        )
    if lost := set(_remembered(nlp).get(name, "").split()) - _checksums(sentences):
        return (
            f"earlier corrections, which these files lack (sentences: {len(lost):,}). Give a "
            "folder that holds all the corrections so far"
        )
    return None


def forget(nlp: Language, name: str) -> None:
    """Drop the record of a component's corrections, as it starts again from a corpus."""
    _remembered(nlp).pop(name, None)


def _remembered(nlp: Language) -> dict[str, str]:
    """The checksums of each component's corrections. The text itself must not reach a package."""
    return nlp.meta.get("spacy_hmm", {}).get("corrections", {})


def _checksums(sentences: Sequence[Sentence]) -> set[str]:
    return {f"{zlib.crc32(''.join(sentence.words).encode()):x}" for sentence in sentences}


def _counts(component: Any) -> Any:
    is_recorded = component.labels and isinstance(component, KnowsWords)
    return component.trained.hmm.counts if is_recorded else None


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
