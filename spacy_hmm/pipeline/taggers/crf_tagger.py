"""`crf_tagger`: a `Tagger` whose CRF chooses among the tags that an HMM finds plausible."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc

from ...crf import TrainingSettings
from ...docio.gold import Gold
from ...docio.tagset import Tagset
from ...hmm import Counts, HMMSettings, renumber
from ..bundled_models import bundled_path, load_bundled, with_bundled_boundaries
from ..crf_component import CRFComponent
from ..lexicon_component import Examples, LexiconTagger
from ..migrations import FORMATS
from ..models.boundaries import Sample, with_fitted_boundaries
from ..models.crf import TRAINING_CONFIG, CRFModel
from .stale import without_stale_parts
from .tagger import ASSIGNS, SCORE_WEIGHTS, TAGGER_CONFIG, Tagger

TEMPLATES = [
    "word[0]", "lower[-2]", "lower[-1]", "lower[0]", "lower[1]", "lower[2]",
    "lower[-1] + lower[0]", "lower[0] + lower[1]",
    "short_shape[-2]", "shape[-1]", "shape[0]", "shape[1]", "short_shape[2]",
    "short_shape[-1] + short_shape[0] + short_shape[1]",
    "prefix1[0]", "prefix2[0]", "prefix3[0]", "prefix4[0]",
    "suffix1[0]", "suffix2[0]", "suffix3[0]", "suffix4[0]", "suffix5[0]",
    "suffix3[-1]", "suffix3[1]", "hmm[-2]", "hmm[-1]", "hmm[0]", "hmm[1]", "hmm[2]",
]  # fmt: skip


@Language.factory(
    "crf_tagger",
    assigns=ASSIGNS,
    default_config={
        "templates": TEMPLATES,
        "hmm_weight": 0.5,
        **TRAINING_CONFIG,
        "sentences": False,
        **TAGGER_CONFIG,
    },
    default_score_weights=SCORE_WEIGHTS,
)
def make_crf_tagger(
    nlp: Language,
    name: str,
    templates: Any,
    features: Any,
    hmm_weight: float | int,
    algorithm: str,
    c1: float | int,
    c2: float | int,
    max_iterations: int | None,
    min_freq: int,
    seed: int,
    compress: bool,
    morph: bool,
    sentences: bool,
    beam: float | int | str | None,
    max_states: int | str | None,
    overwrite: bool,
    confidence: bool,
    n_threads: int,
    scorer: Callable | None,
) -> "CRFTagger":
    """Make a `crf_tagger` from its settings."""
    training = TrainingSettings(algorithm, c1, c2, max_iterations, min_freq, seed, compress)
    return CRFTagger(
        nlp.vocab,
        name,
        CRFModel(
            templates,
            features,
            hmm_weight,
            training,
            HMMSettings(widest_screen=1.0),
            margin=1.0,
            sharpness=0.65,
            reads_spacing=True,
        ),
        morph=morph,
        sentences=sentences,
        beam=beam,
        max_states=max_states,
        overwrite=overwrite,
        nlp=nlp,
        confidence=confidence,
        n_threads=n_threads,
        scorer=scorer,
    )


class CRFTagger(Tagger, CRFComponent, LexiconTagger):
    """A `Tagger` that holds a CRF."""

    format = FORMATS["crf_tagger"]
    default_pruning = (6.0, 64)

    def initialize(
        self,
        get_examples: Examples,
        *,
        nlp: Language | None = None,
        gazetteer: str | Path | None = None,
        lexicon: str | Path | None = None,
    ) -> None:
        """Train as any component does. A `gazetteer` or a `lexicon` replaces any earlier one."""
        with self._given_lexicon(lexicon, get_examples, nlp):
            super().initialize(get_examples, nlp=nlp, gazetteer=gazetteer)

    def _open_bundled(self, path: Path) -> None:
        """Its file holds only weights. The HMM beneath them is the bundled one with features."""
        lang = self.vocab.lang
        hmm = load_bundled(bundled_path(lang, "hmm_tagger", morph=True), dict)["model"]
        payload = load_bundled(path, dict)
        model = payload["model"] | {"hmm": with_bundled_boundaries(hmm, lang)}
        self.from_payload(payload | {"model": model, "hides_features": not self.morph})

    def train(self, docs: Iterator[Doc], nlp: Language | None, labels: Sequence[Any] = ()) -> None:
        """With `sentences`, it also fits the boundary model of the HMM beneath the CRF."""
        sample = Sample()
        super().train(sample.noting(docs) if self.sentences else docs, nlp, labels)
        if sample.runs:
            with self._replacing_model() as model:
                hmm = with_fitted_boundaries(model.hmm, sample, self.morph, model.spelling)
                model.crf = replace(model.crf, hmm=hmm)

    def _fit(self, model: CRFModel, gold: Gold) -> None:
        """The CRF shares any state that its HMM gains for punctuation or for digits."""
        states = gold.label_set.states
        counts = Counts.of_sequence(*gold.batch.types(), states, gold.labels, gold.boundaries)
        counts, settings = self._provided_for(counts, model.recipe.hmm_settings)
        model.recipe = model.recipe._replace(hmm_settings=settings)
        numbers = np.array([counts.states.index(state) for state in states])
        labels = renumber(gold.labels, numbers).astype(np.int32)
        super()._fit(model, gold._replace(label_set=Tagset(counts.states), labels=labels))

    def without_stale_labels(self, docs: list[Doc]) -> list[Doc]:
        return without_stale_parts(*self._predict_afresh(docs), self.trained.hmm.counts)

    def trained_without(self, unseen: list[Doc], others: list[Doc], nlp: Language) -> "CRFTagger":
        """A copy that has learnt from the tagged Docs `others`, but not from `unseen`."""
        other = self.with_model(self.trained)
        if others:
            other.train(iter(others), nlp)
        return other
