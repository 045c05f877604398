"""`spacy_hmm.learn`: add a user's corrections to a pipeline, whichever models it holds."""

import hashlib
import zlib
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

from spacy.language import Language
from spacy.parts_of_speech import IDS as UPOS
from spacy.tokens import Doc

from ...core.options import option
from ...core.reporting import logger
from ...formats import LAYERS, Corpus, CorpusSource, Sentence, are_upos, read_layers
from ...pipeline.component import Component
from ...pipeline.contractions import Contractions
from ...pipeline.corrections import Weight, check_weight
from ...pipeline.crf_component import CRFComponent
from ...pipeline.models.model import AUTO
from ...pipeline.traits import Correctable, components_of, tagset_of, traits_of, writers_of
from ..evaluate.mistakes import Passage
from ..lemma_marks import without_lemma_marks
from ..reading import read_corpus
from ..tables import Findings
from ..user_work import checksums_of_0_2
from ..written_text import as_written, contraction_lessons
from .components import WrongWord, fit, labelled_afresh, wrong_words

LEAST_KNOWN_SHARE = 0.5  # of a model's vocabulary, for a corpus to pass for its own

_CORRECTED: list[Any] = ["ORTH", "TAG", "POS", "MORPH", "ENT_IOB", "ENT_TYPE"]


class CorpusNeededError(ValueError):
    """A model must be trained again to learn corrections, and its corpus was not given."""


class StillWrong(Findings):
    """The corrected words that a pipeline still labels otherwise.

    Attributes:
        taught: The names of the components that learnt.
    """

    taught: Sequence[str] = ()
    headings = "Word", "Still wrong"
    columns = "{file}:{line}: {word}", "{predicted}, not {given}"


def learn(
    nlp: Language,
    corrections: CorpusSource,
    *,
    corpus: CorpusSource | None = None,
    weight: float | None = None,
    **reading: Any,
) -> StillWrong:
    """Teach a pipeline corrected sentences: their tags, lemmas, entities and contractions.

    The pipeline is changed, and saves the corrections so that a later training can keep them.

    Args:
        nlp: A pipeline that has some of our components.
        corrections: Annotated Docs, such as the pipeline's own output with a label changed, or a
            file or a folder, or several of those.
        corpus: The corpus that a CRF or a network was trained on, since it is trained again.
        weight: How many times each correction counts. By default, just enough to come right.
        **reading: How to read the files, as for `formats.read_docs`.

    Returns:
        A list of the words that are still wrong, which prints as a table. Each is a dict with the
        keys `file`, `line`, `position`, `word`, `context`, `given` and `predicted`.

    Raises:
        ValueError: The corrections have no labels that the pipeline can learn, or a model must be
            trained again and `corpus` is not the one that it was trained on.
    """
    if not isinstance(nlp, Language):
        raise TypeError(f"learn changes a pipeline, so it takes a Language; got {nlp!r}.")
    if not components_of(nlp, Component):
        raise ValueError("This pipeline has no component of spacy_hmm, and only those can learn.")
    how_much = check_weight(AUTO if weight is None else weight)
    source = Corpus(corrections, tokenizer=nlp.tokenizer, **reading)
    sentences = _read_for(nlp, source)
    splitters = components_of(nlp, Contractions)
    tokenized = [_as_tokenized(nlp, sentence) for sentence in sentences if splitters]
    sentences += contraction_lessons(tokenized)
    names = _components_to_update(nlp, sentences)
    if not names:
        raise ValueError(
            f"There are no labels of a kind that this pipeline learns in {source.name}."
        )

    training: list[Sentence] = []
    for name in (name for name in names if not isinstance(nlp.get_pipe(name), Correctable)):
        if _is_bundled(nlp.get_pipe(name)):
            raise ValueError(
                f"'{name}' holds a bundled model, which cannot learn these: it would have to be "
                "trained again, and its corpus is not bundled. Give it names with `add_names`, "
                "or train a model of your own."
            )
        if corpus is None:
            raise CorpusNeededError(
                f"'{name}' must be trained again to learn these. Give {option('corpus')} the "
                "corpus that it was trained on."
            )
        training = training or read_corpus(replace(source, source=corpus), tagset_of(nlp))
        _check_retraining(nlp, name, [*training, *sentences])
    if any(traits_of(nlp, name).job == "lemma" for name in names):
        sentences = _without_stale_lemmas(nlp, without_lemma_marks(nlp, sentences))

    wrong: list[WrongWord] = []
    for name in names:
        component: Any = nlp.get_pipe(name)
        known = set(component.labels)
        if component.traits.job == "lemma":
            wrong += _teach_lemmas(nlp, component, sentences, wrong)
        else:
            wrong += _teach(nlp, component, sentences, training, how_much)
        new = ", ".join(sorted(set(component.labels) - known))
        logger.info(f"Taught {name}, with the new labels {new}." if new else f"Taught {name}.")
    for component in splitters:
        component.learn(_with_words(nlp, sentence) for sentence in tokenized)

    logger.info(f"Still wrong: {len({each[:2] for each in wrong}):,} words.")
    result = StillWrong(
        Passage(sentences[number], i, i + 1).describe() | {"given": given, "predicted": predicted}
        for number, i, given, predicted in wrong
    )
    result.taught = [*names, *(component.name for component in splitters)]
    return result


def _read_for(nlp: Language, source: Corpus) -> list[Sentence]:
    """The corrections, with UPOS as their tags only if that is what the pipeline's are."""
    sentences = read_corpus(source, "upos" if source.column == "upos" else "xpos")
    tagset, known = tagset_of(nlp), set(chain.from_iterable(nlp.pipe_labels.values()))
    if tagset == "upos":
        return [each.with_tagset("upos") if _tags_are_xpos(each) else each for each in sentences]
    given = {tag for sentence in sentences for tag in sentence.layer("tag") if tag}
    if tagset and are_upos(given) and (source.column == "upos" or len(given - known) > 1):
        for sentence in (sentence for sentence in sentences if "tag" in sentence.layers):
            sentence.layers.setdefault("pos", sentence.layers.pop("tag"))
    return sentences


def _tags_are_xpos(sentence: Sentence) -> bool:
    """If most tags are universal ones, they are the pipeline's own and may hold the correction."""
    tags = sentence.layer("tag")
    return sentence.has("pos") and 2 * sum(are_upos([tag]) for tag in tags) <= len(tags)


def _components_to_update(nlp: Language, corrections: Sequence[Sentence]) -> list[str]:
    """The components that the corrections bear on.

    Of several that write a layer, the last is taken, since its labels are the ones that stand.
    One that must be trained again is spared if it gets them right, and others are left to learn.
    """
    found = []
    for layer in LAYERS:
        ours = [n for n in writers_of(nlp, layer) if isinstance(nlp.get_pipe(n), Component)]
        if ours and ours[-1] not in found and any(each.has(layer) for each in corrections):
            found.append(ours[-1])
    docs = [sentence.to_doc(nlp.vocab, LAYERS) for sentence in corrections]
    return [
        name
        for name in found
        if isinstance(nlp.get_pipe(name), Correctable) or any(wrong_words(nlp, name, docs))
    ] or found


def _teach(
    nlp: Language,
    component: Any,
    corrections: Sequence[Sentence],
    corpus: Sequence[Sentence],
    weight: Weight,
) -> list[WrongWord]:
    """An HMM counts the corrections. Any other model is trained again, with its earlier ones."""
    docs = [sentence.to_doc(nlp.vocab, ("tag", "pos", "morph", "ent")) for sentence in corrections]
    docs = _as_meant(component, docs)
    if isinstance(component, Correctable):
        component.learn(docs, weight)
    else:
        fit(nlp, component, corpus, corrections=component.corrections.with_added(docs, weight))
        checksums_of_0_2(nlp).pop(component.name, None)
    return list(wrong_words(nlp, component.name, docs))


def _as_meant(component: Any, docs: list[Doc]) -> list[Doc]:
    """Corrected Docs without the labels that were only left as they had been predicted.

    Once a correction is learnt, the prediction no longer shows which those are. So each is saved
    with a checksum of its labels as given, in `cats`, and is read the same way if it comes again.
    """
    saved = chain.from_iterable(component.corrections.by_weight(component.vocab).values())
    earlier = {checksum: doc for doc in saved for checksum in doc.cats}
    checksums = [hashlib.sha256(doc.to_array(_CORRECTED).tobytes()).hexdigest() for doc in docs]
    has_upos_tags = component.traits.job == "tag" and are_upos(component.labels)
    for doc, checksum in zip(docs, checksums, strict=True):
        doc.cats = {checksum: 1.0}
        for token in doc if has_upos_tags else ():
            # A new UPOS goes into both, as the tagger cannot know that they are to agree.
            if new := {token.tag_, token.pos_}.intersection(UPOS) - {"", *component.labels}:
                token.tag_ = token.pos_ = min(new)
    meant = component.without_stale_labels(docs)
    return [earlier.get(checksum, doc) for checksum, doc in zip(checksums, meant, strict=True)]


def _is_bundled(component: Any) -> bool:
    return (
        isinstance(component, CRFComponent) and bool(component.labels) and component.trained.bundled
    )


def _check_retraining(nlp: Language, name: str, sentences: Sequence[Sentence]) -> None:
    """Refuse to train a component again on sentences that would not teach it all that it knows."""
    component, layers = nlp.get_pipe(name), traits_of(nlp, name).writes & {*LAYERS}
    if isinstance(component, CRFComponent) and component.labels:
        labelled = (sentence for sentence in sentences if any(map(sentence.has, layers)))
        n_met = sum(map(component.knows, {word for each in labelled for word in each.words}))
        if n_met < LEAST_KNOWN_SHARE * (n_known := component.trained.crf.n_words):
            raise ValueError(
                f"'{name}' would forget most of its corpus: these files label {n_met:,} of the "
                f"{n_known:,} words that it knows. Name the corpus that it was trained on."
            )
    checksums = {f"{zlib.crc32(''.join(each.words).encode()):x}" for each in sentences}
    if lost := set(checksums_of_0_2(nlp).get(name, "").split()) - checksums:
        raise ValueError(
            f"'{name}' would forget earlier corrections, which these files lack (sentences: "
            f"{len(lost):,}). Give all the corrections so far. From then on it keeps them."
        )


# Lemmas


def _without_stale_lemmas(nlp: Language, corrections: Sequence[Sentence]) -> list[Sentence]:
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


def _teach_lemmas(
    nlp: Language, lemmatizer: Any, corrections: Sequence[Sentence], mistagged: list[WrongWord]
) -> list[WrongWord]:
    """Teach a lemmatizer the corrections under the tags that it will see.

    A word that is still `mistagged` teaches nothing, or its lemma would spread to the wrong tag.
    """
    skipped = {each[:2] for each in mistagged}
    given = [sentence.to_doc(nlp.vocab, ["lemma"]) for sentence in corrections]
    docs = list(labelled_afresh(nlp, lemmatizer.name, given))
    for number, (doc, corrected) in enumerate(zip(docs, given, strict=True)):
        for token in doc:
            token.lemma = 0 if (number, token.i) in skipped else corrected[token.i].lemma
    if any(doc.has_annotation("LEMMA") for doc in docs if len(doc)):
        lemmatizer.learn(docs)
    return list(wrong_words(nlp, lemmatizer.name, given))


# Contractions


def _as_tokenized(nlp: Language, sentence: Sentence) -> Sentence:
    """The sentence with those multiword tokens whole that the pipeline's tokenizer leaves so."""
    return as_written(sentence, [t for t in sentence.multiwords if len(nlp.tokenizer(t.text)) == 1])


def _with_words(nlp: Language, tokenized: Sentence) -> Doc:
    doc = tokenized.to_doc(nlp.vocab, LAYERS)
    for i, words in tokenized.contractions.items():
        doc[i]._.words = words
    return doc
