"""`neural_tagger`: a `Tagger`, or a `Recognizer`, that holds a network."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from types import ModuleType
from typing import Any

from spacy.language import Language
from thinc.api import Model

from ..core.checks import check_flag
from ..core.storage import ModelFormat
from .lattice_component import reading_verbatim
from .models import architectures  # noqa: F401 (registers them)
from .models.network import NetworkModel
from .ner import recognizer
from .ner.recognizer import Recognizer, score_entities
from .taggers import tagger
from .taggers.scoring import score_tags
from .taggers.tagger import ASSIGNS, TAGGER_CONFIG, Tagger
from .tokenizers.whole_words import keep_whole

TAGS_FORMAT = ModelFormat("neural_tagger", 2, {1: reading_verbatim})
ENTITIES_FORMAT = ModelFormat("neural_tagger (entities)", 2, {1: reading_verbatim})
DEFAULT_MODEL = {
    "@architectures": "spacy_hmm.NeuralCRF.v1",
    "tok2vec": {"@architectures": "spacy_hmm.BiLSTM.v1"},
}


@Language.factory(
    "neural_tagger",
    assigns=ASSIGNS,
    default_config={**TAGGER_CONFIG, "model": DEFAULT_MODEL, "entities": False, "scorer": None},
    default_score_weights=tagger.SCORE_WEIGHTS,
)
def make_neural_tagger(
    nlp: Language,
    name: str,
    model: Model,
    morph: bool,
    entities: bool,
    overwrite: bool,
    confidence: bool,
    beam: float | str | None,
    max_states: int | str | None,
    n_threads: int,
    scorer: Callable | None,
) -> Tagger | Recognizer:
    """Make a `neural_tagger` from its settings. With no `scorer`, that of its task is used."""
    held = NetworkModel(model, nlp.vocab)
    settings: dict[str, Any] = {"beam": beam, "max_states": max_states, "n_threads": n_threads}
    settings |= {
        "confidence": confidence,
        "scorer": scorer or (score_entities if entities else score_tags),
    }
    _declare(nlp, recognizer if check_flag("entities", entities) else tagger)
    if not entities:
        settings |= {"morph": morph, "overwrite": overwrite, "keep_whole": partial(keep_whole, nlp)}
        return Tagger(nlp.vocab, name, held, TAGS_FORMAT, **settings)
    if morph:
        raise ValueError("Set `morph` or `entities`, not both. Add a second component instead.")
    return Recognizer(
        nlp.vocab, name, held, ENTITIES_FORMAT, default_pruning=(None, None), **settings
    )


def _declare(nlp: Language, task: ModuleType) -> None:
    """Say what the component being made assigns, which depends on its settings.

    spaCy knows that only of a factory, and copies it to the component just after making it.
    """
    meta = nlp.get_factory_meta("neural_tagger")
    weights = task.SCORE_WEIGHTS
    declared = replace(meta, assigns=task.ASSIGNS, scores=[*weights], default_score_weights=weights)
    nlp.set_factory_meta("neural_tagger", declared)
