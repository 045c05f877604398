"""The `crf_ner` component."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.training import Example
from spacy.vocab import Vocab

from ..core.checks import check_number
from ..core.storage import ModelFormat
from ..crf.posteriors import HMMPosteriors
from ..crf.stack import LabelScheme, StackedCRF
from ..crf.training import TrainingSettings
from ..docio.batch import Batch
from ..docio.entities import EntityScheme, gold_entities
from ..docio.gold import training_docs
from ..lattice.trellis import Scores
from .crf_base import TRAINING_CONFIG, CRFMixin
from .crf_inputs import FeatureFunction
from .hmm_ner import ENTITY_SETTINGS
from .recognizer import ASSIGNS, DEFAULT_CONFIG, SCORE_WEIGHTS, LatticeRecognizer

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
HMM_WEIGHT = 0.4
RECALL_MARGIN = 2.5


@Language.factory(
    "crf_ner",
    assigns=ASSIGNS,
    default_config={
        "templates": TEMPLATES,
        "hmm_weight": HMM_WEIGHT,
        "recall_margin": RECALL_MARGIN,
        **TRAINING_CONFIG,
        **DEFAULT_CONFIG,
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
    return CRFRecognizer(
        nlp.vocab,
        name,
        templates=templates,
        features=features,
        hmm_weight=hmm_weight,
        recall_margin=recall_margin,
        settings=TrainingSettings(algorithm, c1, c2, max_iterations, min_freq, seed, compress),
        beam=beam,
        max_states=max_states,
        confidence=confidence,
        n_threads=n_threads,
        scorer=scorer,
    )


class CRFRecognizer(CRFMixin, LatticeRecognizer):
    """An entity recogniser whose CRF weighs an HMM's opinion with its own features."""

    kind = "crf_ner"
    format = ModelFormat(kind, 1)
    hmm_settings = ENTITY_SETTINGS
    sharpness = 0.5

    def __init__(
        self,
        vocab: Vocab,
        name: str = "crf_ner",
        *,
        templates: Sequence[str] = TEMPLATES,
        features: FeatureFunction | None = None,
        hmm_weight: float = HMM_WEIGHT,
        recall_margin: float = RECALL_MARGIN,
        settings: TrainingSettings | None = None,
        **options: Any,
    ) -> None:
        super().__init__(vocab, name, **options)
        self.configure(templates, features, hmm_weight, settings or TrainingSettings())
        self.recall_margin = check_number("recall_margin", recall_margin, least=0, most=100)

    @property
    def stack(self) -> StackedCRF:
        _ = self.scheme
        return self._stack

    def initialize(
        self, get_examples: Callable[[], Iterable[Example]], *, nlp: Language | None = None
    ) -> None:
        """Train on the examples, in place of any earlier model."""
        if (docs := training_docs(get_examples, nlp)) is None:
            return
        batch = Batch(docs)
        scheme, labels, boundaries = gold_entities(batch)
        self.train_stack(batch, labels, boundaries, self._describe(scheme), nlp)
        self._scheme = scheme

    def scores(
        self, batch: Batch, masks: np.ndarray, boundaries: np.ndarray
    ) -> tuple[Scores, np.ndarray]:
        guesses = self.hmm.scores(batch.keys, boundaries, batch.text)
        hints = HMMPosteriors.of(self.lattice(guesses, boundaries, masks), boundaries, self.beam)
        return self._stack.scores(self.read(batch), hints), hints.boundaries

    def load_model(self, payload: dict[str, Any], scheme: EntityScheme) -> None:
        self.load_stack(payload, self._describe(scheme))

    def _describe(self, scheme: EntityScheme) -> LabelScheme:
        parts = [["O"], *([label, f"{label[0]}-*", f"*{label[1:]}"] for label in scheme.labels[1:])]
        margins = self.recall_margin * (scheme.kinds >= 0)
        return LabelScheme(scheme.states, list(scheme.labels), parts, margins, scheme.forbidden)
