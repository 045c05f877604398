"""The `crf_tagger` component."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.training import Example
from spacy.vocab import Vocab

from ..core.states import State, completed
from ..core.storage import ModelFormat
from ..crf.posteriors import HMMPosteriors
from ..crf.stack import LabelScheme, StackedCRF
from ..crf.training import TrainingSettings
from ..docio.batch import Batch
from ..docio.gold import NO_TAGS, gold_states, training_docs
from ..docio.tagset import Tagset
from ..lattice.sparse import Lattice
from ..lattice.trellis import Scores
from .component import check_flag
from .crf_base import TRAINING_CONFIG, CRFMixin
from .crf_inputs import FeatureFunction
from .rules import Masks
from .tagger import DEFAULT_CONFIG, LatticeTagger, Search

TEMPLATES = [
    "word[0]", "lower[-2]", "lower[-1]", "lower[0]", "lower[1]", "lower[2]",
    "lower[-1] + lower[0]", "lower[0] + lower[1]",
    "short_shape[-2]", "shape[-1]", "shape[0]", "shape[1]", "short_shape[2]",
    "short_shape[-1] + short_shape[0] + short_shape[1]",
    "prefix1[0]", "prefix2[0]", "prefix3[0]", "prefix4[0]",
    "suffix1[0]", "suffix2[0]", "suffix3[0]", "suffix4[0]", "suffix5[0]",
    "suffix3[-1]", "suffix3[1]", "hmm[-2]", "hmm[-1]", "hmm[0]", "hmm[1]", "hmm[2]",
]  # fmt: skip
HMM_WEIGHT = 0.5
MARGIN = 1.0
SHORTEST_POSITIONAL_TAG = 6


@Language.factory(
    "crf_tagger",
    assigns=["token.tag", "token.pos"],
    default_config={
        "templates": TEMPLATES,
        "hmm_weight": HMM_WEIGHT,
        "morph": False,
        **TRAINING_CONFIG,
        **DEFAULT_CONFIG,
    },
    default_score_weights={"tag_acc": 1.0, "pos_acc": None},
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
    beam: float | int | str | None,
    max_states: int | str | None,
    overwrite: bool,
    confidence: bool,
    n_threads: int,
    scorer: Callable | None,
) -> "CRFTagger":
    return CRFTagger(
        nlp.vocab,
        name,
        templates=templates,
        features=features,
        hmm_weight=hmm_weight,
        settings=TrainingSettings(algorithm, c1, c2, max_iterations, min_freq, seed, compress),
        morph=morph,
        beam=beam,
        max_states=max_states,
        overwrite=overwrite,
        confidence=confidence,
        n_threads=n_threads,
        scorer=scorer,
    )


class CRFTagger(CRFMixin, LatticeTagger):
    """A part-of-speech tagger whose CRF chooses among the tags that an HMM finds plausible."""

    kind = "crf_tagger"
    format = ModelFormat(kind, 1)
    sharpness = 0.65
    default_pruning = {"beam": 6.0, "max_states": 64}  # noqa: RUF012

    def __init__(
        self,
        vocab: Vocab,
        name: str = "crf_tagger",
        *,
        templates: Sequence[str] = TEMPLATES,
        features: FeatureFunction | None = None,
        hmm_weight: float = HMM_WEIGHT,
        settings: TrainingSettings | None = None,
        morph: bool = False,
        **options: Any,
    ) -> None:
        super().__init__(vocab, name, **options)
        self.configure(templates, features, hmm_weight, settings or TrainingSettings())
        self.morph = check_flag("morph", morph)

    @property
    def stack(self) -> StackedCRF:
        _ = self.tagset
        return self._stack

    def initialize(
        self, get_examples: Callable[[], Iterable[Example]], *, nlp: Language | None = None
    ) -> None:
        """Train on the examples, in place of any earlier model."""
        if (docs := training_docs(get_examples, nlp)) is None:
            return
        batch = Batch(docs)
        states, labels = gold_states(batch, self.morph)
        if not states:
            raise ValueError(NO_TAGS)
        states, labels = completed(states, labels)
        tagset = Tagset(states)
        self.train_stack(batch, labels, batch.boundaries, _scheme(tagset), nlp)
        self.adopt(tagset)

    def scores(self, batch: Batch, masks: Masks | None) -> Scores:
        """The HMM's. The CRF's depend on the HMM's search, so `lattice` makes them."""
        return self._stack.hmm.scores(batch.keys, batch.boundaries, batch.text)

    def lattice(
        self, batch: Batch, search: Search, beam: float | None, max_states: int | None
    ) -> Lattice:
        hints = HMMPosteriors.of(
            super().lattice(batch, search, beam, max_states), batch.boundaries, beam
        )
        rescored = Search(self._stack.scores(self.read(batch), hints), search.masks)
        return self.lattice_within(hints.boundaries, rescored, beam, max_states)

    def load_model(self, payload: dict[str, Any], tagset: Tagset) -> None:
        self.load_stack(payload, _scheme(tagset))


def _scheme(tagset: Tagset) -> LabelScheme:
    names = ["/".join(filter(None, state)) for state in tagset.states]
    return LabelScheme(tagset.states, names, _parts(tagset.states), np.full(len(names), MARGIN))


def _parts(states: list[State]) -> list[list[str]]:
    """The tag, the UPOS tag, each feature, and each letter of a positional tag such as Czech's."""
    lengths = {len(tag) for tag, _, _ in states}
    is_positional = len(lengths) == 1 and min(lengths) >= SHORTEST_POSITIONAL_TAG
    return [
        [
            tag,
            *([f"pos={pos}"] if pos else []),
            *(features.split("|") if features else []),
            *(
                f"tag[{k}]={letter}"
                for k, letter in enumerate(tag)
                if is_positional and letter != "-"
            ),
        ]
        for tag, pos, features in states
    ]
