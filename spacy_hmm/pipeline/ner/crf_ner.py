"""`crf_ner`: a `Recognizer` whose CRF weighs an HMM's opinion with features of its own."""

from collections.abc import Callable, Sequence
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc

from ...core.checks import check_number
from ...crf import TrainingSettings
from ..crf_component import CRFComponent
from ..lattice_component import Prediction
from ..migrations import FORMATS
from ..models.crf import TRAINING_CONFIG, CRFModel
from ..traits import declare
from .hmm_ner import ENTITY_SETTINGS
from .names import join_sentences
from .recognizer import ASSIGNS, RECOGNIZER_CONFIG, SCORE_WEIGHTS, Recognizer

TEMPLATES = [
    "word[0]", "lower[-2]", "lower[-1]", "lower[0]", "lower[1]", "lower[2]",
    "lower[-2] + lower[-1]", "lower[-1] + lower[0]", "lower[0] + lower[1]", "lower[1] + lower[2]",
    "short_shape[-2]", "shape[-1]", "shape[0]", "shape[1]", "short_shape[2]",
    "short_shape[-1] + short_shape[0] + short_shape[1]",
    "lower[-1] + short_shape[0]", "short_shape[0] + lower[1]",
    "prefix1[0]", "prefix2[0]", "prefix3[0]", "prefix4[0]", "prefix5[0]",
    "suffix1[0]", "suffix2[0]", "suffix3[0]", "suffix4[0]",
    "prefix1[-1]", "suffix1[-1]", "suffix3[-1]",
    "prefix1[1]", "suffix1[1]", "suffix2[1]", "suffix3[1]", "suffix1[2]",
    "hmm[-2]", "hmm[-1]", "hmm[0]", "hmm[1]", "hmm[2]",
]  # fmt: skip


@Language.factory(
    "crf_ner",
    assigns=ASSIGNS,
    default_config={
        "templates": TEMPLATES,
        "hmm_weight": 0.4,
        "recall_margin": 2.5,
        **TRAINING_CONFIG,
        **RECOGNIZER_CONFIG,
    },
    default_score_weights=SCORE_WEIGHTS,
)
def make_crf_ner(
    nlp: Language,
    name: str,
    templates: Any,
    features: Any,
    hmm_weight: float | int,
    recall_margin: float | int,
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
) -> "CRFRecognizer":
    """Make a `crf_ner` from its settings."""
    training = TrainingSettings(algorithm, c1, c2, max_iterations, min_freq, seed, compress)
    margin = check_number("recall_margin", recall_margin, least=0, most=100)
    recognizer = CRFRecognizer(
        nlp.vocab,
        name,
        CRFModel(templates, features, hmm_weight, training, ENTITY_SETTINGS, margin, sharpness=0.5),
        beam=beam,
        max_states=max_states,
        confidence=confidence,
        n_threads=n_threads,
        scorer=scorer,
    )
    declare(nlp, "crf_ner", recognizer.traits)
    return recognizer


class CRFRecognizer(Recognizer, CRFComponent):
    """A `Recognizer` that holds a CRF."""

    format = FORMATS["crf_ner"]

    def predict(self, docs: Sequence[Doc]) -> Prediction:
        model = self.trained
        if model.is_plain and not self.confidence and self.n_threads == 1:
            batch = model.read(docs)
            if not batch.has_entities:
                path = model.gated_path(batch, self.beam, self.max_states)
                return Prediction(batch, model.label_set, path)
        return super().predict(docs)

    def set_annotations(self, docs: Sequence[Doc], prediction: Prediction) -> None:
        super().set_annotations(docs, prediction)
        if self.names.weighed.with_inner_stops or self.names.certain.with_inner_stops:
            join_sentences(prediction.batch)
