"""`crf_chunker`: noun chunks with no parser, from the words and an earlier tagger's tags."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from spacy.attrs import DEP
from spacy.language import Language
from spacy.scorer import Scorer
from spacy.tokens import Doc, Span
from spacy.training import Example
from spacy.util import registry
from spacy.vocab import Vocab

from ...crf import Templates, TrainingSettings
from ...docio.batch import Batch
from ...docio.chunks import write_chunks
from ...docio.entities import BEGIN, INSIDE, LAST, UNIT, EntityScheme
from ...docio.examples import gold_example
from ...docio.gold import Gold
from ...docio.roots import add_root_hook
from ...formats.chunks import LABEL, Chunk, stored_chunks
from ...formats.extensions import CHUNK_CONFIDENCE
from ...formats.gold_chunks import gold_chunks, no_chunks_error
from ..crf_component import CRFBase
from ..lattice_component import SEARCH_CONFIG, Prediction
from ..migrations import FORMATS
from ..models.crf import TRAINING_CONFIG, CRFModel
from ..models.crf_inputs import EARLIER_LAYERS
from ..traits import Traits, declare
from ..upstream import as_at_run_time
from .hmm_ner import ENTITY_SETTINGS
from .noun_chunks import attach, register_merging
from .span_labeller import SpanLabeller

# A template that reads one word or one tag is nearly free, as its weights are summed in advance.
TEMPLATES = [
    "lower[-1]", "word[0]", "lower[0]", "lower[1]", "short_shape[-1]", "shape[0]", "short_shape[1]",
    "suffix3[-1]", "suffix2[0]", "suffix3[0]", "suffix3[1]",
    "tag[-2]", "tag[-1]", "tag[0]", "tag[1]", "tag[2]",
    "tag[-2] + tag[-1] + tag[0]", "tag[-1] + tag[0] + tag[1]", "tag[0] + tag[1] + tag[2]",
    "lower[-1] + tag[0]", "lower[0] + tag[1]",
]  # fmt: skip
UNTAGGED_EVERY = 8  # one Doc in so many is learnt without its tags too, in case the tagger is off
SHARPNESS = 1.0


@Language.factory(
    "crf_chunker",
    assigns=["doc.noun_chunks"],
    default_config={
        "templates": TEMPLATES,
        **TRAINING_CONFIG,
        **SEARCH_CONFIG,
        "scorer": {"@scorers": "spacy_hmm.chunk_scorer.v1"},
    },
    default_score_weights={"chunks_f": 1.0, "chunks_p": 0.0, "chunks_r": 0.0},
)
def make_crf_chunker(
    nlp: Language,
    name: str,
    templates: Any,
    features: Any,
    algorithm: str,
    c1: float | int,
    c2: float | int,
    max_iterations: int | None,
    min_freq: int,
    seed: int,
    compress: bool,
    beam: float | int | str | None,
    max_states: int | str | None,
    confidence: bool,
    n_threads: int,
    scorer: Callable | None,
) -> "CRFChunker":
    """Make a `crf_chunker` from its settings."""
    training = TrainingSettings(algorithm, c1, c2, max_iterations, min_freq, seed, compress)
    chunker = CRFChunker(
        nlp.vocab,
        name,
        _ChunkModel(templates, features, 0, training, ENTITY_SETTINGS, 0, SHARPNESS),
        beam=beam,
        max_states=max_states,
        confidence=confidence,
        n_threads=n_threads,
        scorer=scorer,
    )
    declare(nlp, "crf_chunker", chunker.traits)
    register_merging(type(nlp))
    return chunker


def score_chunks(examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
    """`chunks_p`, `chunks_r` and `chunks_f`, over the references that mark chunks or are parsed."""
    examples = list(examples)
    references = [example.reference for example in examples]
    lang = examples[0].predicted.lang_ if examples else ""
    gold = dict(zip(map(id, references), gold_chunks(references, lang), strict=True))

    def chunks_of(doc: Doc) -> list[Chunk] | None:
        return gold[id(doc)] if id(doc) in gold else stored_chunks(doc)

    return Scorer.score_spans(
        examples,
        "chunks",
        getter=lambda doc, _: [Span(doc, *chunk, LABEL) for chunk in chunks_of(doc) or ()],
        has_annotation=lambda doc: chunks_of(doc) is not None,
        labeled=False,
    )


@registry.scorers("spacy_hmm.chunk_scorer.v1")
def make_chunk_scorer() -> Callable:
    """Return the function that gives `chunks_p`, `chunks_r` and `chunks_f`."""
    return score_chunks


class CRFChunker(SpanLabeller, CRFBase):
    """Sets `doc.noun_chunks`. Its arguments are those of `LatticeComponent`."""

    format = FORMATS["crf_chunker"]
    gold_attrs = (DEP,)

    def __init__(self, vocab: Vocab, name: str, model: CRFModel, **settings: Any) -> None:
        super().__init__(vocab, name, model, **settings)
        self._iterator = attach(vocab, self)

    def __setstate__(self, state: Any) -> None:
        super().__setstate__(state)  # type: ignore[misc]
        self._iterator = attach(self.vocab, self)

    @property
    def traits(self) -> Traits:
        """What the component reads and writes."""
        return super().traits._replace(writes=frozenset({"chunk"}))

    def _is_annotated(self, doc: Doc) -> bool:
        return gold_chunks([doc], self.vocab.lang) != [None]

    def train(self, docs: Iterator[Doc], nlp: Language | None, labels: Sequence[Any] = ()) -> None:
        """Replace the model by one that is trained on annotated Docs, or fail and keep it."""
        annotated = list(docs)
        chunks = gold_chunks(annotated, self.vocab.lang)
        if not any(chunks):
            raise no_chunks_error("The training data", self.vocab.lang)
        with self._starting_afresh() as model:
            seen = as_at_run_time(annotated, self.name, nlp, model.reads if nlp else ())
            lessons = []
            for number, (doc, given, own) in enumerate(zip(seen, annotated, chunks, strict=True)):
                if own is not None:
                    lessons.append((doc, given, own))
                    if number % UNTAGGED_EVERY == 1 and _has_tags(doc):
                        lessons.append((gold_example(given).predicted, given, own))
            inputs, references, answers = zip(*lessons, strict=True)
            gold = _labelled(references, answers)
            model.spelling = self._spelling_for(*gold.batch.types(), gold.labels)
            model.fit(gold._replace(batch=Batch(inputs, spelling=model.spelling)), self.name)

    def predict(self, docs: Sequence[Doc]) -> Prediction:
        model = self.trained
        if not model.is_plain or self.confidence or self.n_threads > 1:
            return super().predict(docs)
        batch = model.read(docs)
        path = model.gated_path(batch, self.beam, self.max_states)
        return Prediction(batch, model.label_set, path)

    def set_annotations(self, docs: Sequence[Doc], prediction: Prediction) -> None:
        batch = prediction.batch if list(docs) == prediction.batch.docs else Batch(docs)
        write_chunks(batch, prediction.path)
        add_root_hook(docs)
        for doc in docs:
            doc.noun_chunks_iterator = self._iterator  # type: ignore[attr-defined]
        if prediction.confidence is not None:
            values = iter(prediction.confidence.tolist())
            for doc in docs:
                places = map(CHUNK_CONFIDENCE.locate, CHUNK_CONFIDENCE.items(doc))
                CHUNK_CONFIDENCE.forget(doc)
                CHUNK_CONFIDENCE.record(doc, [(*place, next(values)) for place in places])

    def from_payload(self, payload: dict[str, Any]) -> None:
        if payload["types"] is not None and list(payload["types"]) != [LABEL]:
            raise ValueError("its labels are not those of noun chunks")
        super().from_payload(payload)


class _ChunkModel(CRFModel):
    """A CRF that makes do with the words where there are no tags."""

    needs_tags = False

    def fit(self, gold: Gold, name: str) -> None:
        recipe = self.recipe
        # Weights for "no tag" would act as a bias, which a tagger that is added later would remove.
        if not any(map(_has_tags, gold.batch.docs)):
            names = recipe.templates.names
            kept = [each for each in names if Templates([each]).reads.isdisjoint(EARLIER_LAYERS)]
            self.recipe = recipe._replace(templates=Templates(kept))
        super().fit(gold, name)
        self.recipe = recipe


class _ChunkScheme(EntityScheme):
    def parts(self) -> list[list[str]]:
        """With one type, labels have little to learn from each other, and more parts cost time."""
        return [[name] for name in self.names]


def _has_tags(doc: Doc) -> bool:
    return doc.has_annotation("TAG") or doc.has_annotation("POS")


def _labelled(annotated: Sequence[Doc], chunks: Sequence[list[Chunk]]) -> Gold:
    """The words and sentences of the Docs, with the labels that spell out each one's chunks."""
    batch = Batch(annotated)
    firsts = np.cumsum([0, *map(len, annotated)]).tolist()
    places = [(i + a, i + b) for i, own in zip(firsts, chunks, strict=False) for a, b in own]
    starts, ends = np.array(places).T
    if batch.token_indices is not None:  # a chunk loses any whitespace at its ends
        starts, ends = np.searchsorted(batch.token_indices, (starts, ends))
    labels, boundaries = np.zeros(len(batch), np.int32), batch.boundaries.copy()
    for start, end in zip(starts.tolist(), ends.tolist(), strict=True):
        if end - start == 1:
            labels[start] = UNIT
        elif end > start:
            labels[start:end] = BEGIN, *[INSIDE] * (end - start - 2), LAST
            boundaries[start + 1 : end] = -1
    return Gold(batch, _ChunkScheme([LABEL]), labels, boundaries)
