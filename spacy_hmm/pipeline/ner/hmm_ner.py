"""`hmm_ner`: a `Recognizer` that is trained by counting."""

from collections.abc import Callable
from dataclasses import replace

from spacy.language import Language

from ...core.storage import ModelFormat
from ...hmm import HMMSettings
from ..lattice_component import reading_verbatim
from ..models.hmm import HMMModel
from .recognizer import ASSIGNS, RECOGNIZER_CONFIG, SCORE_WEIGHTS, Recognizer

FORMAT = ModelFormat("hmm_ner", 2, {1: reading_verbatim})

# Every word counts as rare, and so may take any label. One that had only ever begun an entity
# could otherwise not end a sentence.
ENTITY_SETTINGS = HMMSettings(rare_count=1e8)


@Language.factory(
    "hmm_ner",
    assigns=ASSIGNS,
    default_config={"order": 2, **RECOGNIZER_CONFIG},
    default_score_weights=SCORE_WEIGHTS,
)
def make_hmm_ner(
    nlp: Language,
    name: str,
    order: int,
    beam: float | int | str | None,
    max_states: int | str | None,
    confidence: bool,
    n_threads: int,
    scorer: Callable | None,
) -> Recognizer:
    """Make an `hmm_ner` from its settings."""
    return Recognizer(
        nlp.vocab,
        name,
        HMMModel(replace(ENTITY_SETTINGS, order=order)),
        FORMAT,
        beam=beam,
        max_states=max_states,
        confidence=confidence,
        n_threads=n_threads,
        scorer=scorer,
    )
