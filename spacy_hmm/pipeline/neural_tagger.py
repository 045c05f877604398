"""`neural_tagger`: a `Tagger`, or a `Recognizer`, that holds a network."""

from collections.abc import Callable
from typing import Any

from spacy.language import Language
from thinc.api import Model

from ..core.checks import check_flag
from ..core.storage import ModelFormat
from .lattice_component import reading_verbatim
from .models import architectures  # noqa: F401 (registers them)
from .models.network import NetworkModel
from .ner.recognizer import Recognizer, score_entities
from .taggers.scoring import score_tags
from .taggers.tagger import ASSIGNS, TAGGER_CONFIG, Tagger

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
    default_score_weights={"tag_acc": 1.0, "ents_f": 1.0},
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
    if not check_flag("entities", entities):
        return Tagger(
            nlp.vocab, name, held, TAGS_FORMAT, morph=morph, overwrite=overwrite, **settings
        )
    if morph:
        raise ValueError("Set `morph` or `entities`, not both. Add a second component instead.")
    return Recognizer(
        nlp.vocab, name, held, ENTITIES_FORMAT, default_pruning=(None, None), **settings
    )
