"""`neural_tagger`: a `Tagger`, or a `Recognizer`, that holds a network."""

from collections.abc import Callable
from typing import Any

from spacy.language import Language
from thinc.api import Model

from ..core.checks import check_flag
from ..core.states import State
from .migrations import FORMATS
from .models import architectures  # noqa: F401 (registers them)
from .models.network import NetworkModel
from .ner import recognizer
from .ner.recognizer import Recognizer, score_entities
from .neural_component import NeuralComponent
from .taggers import tagger
from .taggers.scoring import score_tags
from .taggers.tagger import ASSIGNS, TAGGER_CONFIG, Tagger
from .traits import declare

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
) -> NeuralComponent:
    """Make a `neural_tagger` from its settings. With no `scorer`, that of its task is used."""
    held = NetworkModel(model, nlp.vocab)
    settings: dict[str, Any] = {
        "beam": beam,
        "max_states": max_states,
        "n_threads": n_threads,
        "confidence": confidence,
        "scorer": scorer or (score_entities if entities else score_tags),
    }
    component: NeuralComponent
    if not check_flag("entities", entities):
        settings |= {"morph": morph, "overwrite": overwrite, "nlp": nlp}
        component, weights = NeuralTagger(nlp.vocab, name, held, **settings), tagger.SCORE_WEIGHTS
    elif morph:
        raise ValueError("Set `morph` or `entities`, not both. Add a second component instead.")
    else:
        component = NeuralRecognizer(nlp.vocab, name, held, **settings)
        weights = recognizer.SCORE_WEIGHTS
    scores = {"scores": list(weights), "default_score_weights": weights}
    declare(nlp, "neural_tagger", component.traits, **scores)
    return component


class NeuralTagger(Tagger, NeuralComponent):
    """A `Tagger` that holds a network."""

    format = FORMATS["neural_tagger"]

    @property
    def label_data(self) -> list[State] | None:
        """What `spacy init labels` writes: each tag with its UPOS and features."""
        return self.tagset.states if self.labels else None


class NeuralRecognizer(Recognizer, NeuralComponent):
    """A `Recognizer` that holds a network."""

    format = FORMATS["neural_tagger (entities)"]
    default_pruning = (None, None)

    @property
    def label_data(self) -> list[str]:
        """What `spacy init labels` writes: the entity types."""
        return list(self.labels)
