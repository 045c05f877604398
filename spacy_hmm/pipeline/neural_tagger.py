"""`neural_tagger`: a network supplies the scores, and the lattice picks tags or entities."""

from collections.abc import Callable, Iterator
from typing import Any, ClassVar

import numpy as np
from spacy.attrs import MORPH, POS, TAG
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example, biluo_to_iob
from spacy.util import minibatch
from spacy.vocab import Vocab
from thinc.api import Model

from ..core.states import UNLABELLED, State, check_state_count, completed
from ..core.storage import ModelFormat
from ..docio.batch import Batch
from ..docio.entities import EntityScheme, gold_entities
from ..docio.gold import NO_TAGS, gold_states
from ..docio.tagset import Tagset
from ..lattice.chain import ChainScores
from . import recognizer, tagger
from .component import check_flag
from .models import architectures  # noqa: F401
from .network import NetworkComponent, known_boundaries
from .rules import Masks

DEFAULT_MODEL = {
    "@architectures": "spacy_hmm.NeuralCRF.v1",
    "tok2vec": {"@architectures": "spacy_hmm.BiLSTM.v1"},
}


@Language.factory(
    "neural_tagger",
    assigns=["token.tag", "token.pos"],
    default_config={
        **tagger.DEFAULT_CONFIG,
        "model": DEFAULT_MODEL,
        "morph": False,
        "entities": False,
        "scorer": None,
    },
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
) -> NetworkComponent:
    """With no `scorer`, the one for tags or for entities is used."""
    settings: dict[str, Any] = {"beam": beam, "max_states": max_states, "n_threads": n_threads}
    settings |= {"confidence": confidence} | ({"scorer": scorer} if scorer else {})
    if not check_flag("entities", entities):
        return NeuralTagger(nlp.vocab, model, name, morph=morph, overwrite=overwrite, **settings)
    if morph:
        raise ValueError("Set `morph` or `entities`, not both. Add a second component instead.")
    return NeuralRecognizer(nlp.vocab, model, name, **settings)


class NeuralTagger(NetworkComponent, tagger.LatticeTagger):
    kind = "neural_tagger"
    format = ModelFormat(kind, 1)

    def __init__(
        self, vocab: Vocab, model: Model, name: str, *, morph: bool = False, **settings: Any
    ) -> None:
        super().__init__(vocab, model, name, **settings)
        self.morph = check_flag("morph", morph)

    def scores(self, batch: Batch, masks: Masks | None) -> ChainScores:
        return ChainScores(*self.chain(batch, len(self.tagset.states)))

    def boundaries(self, batch: Batch) -> np.ndarray:
        return known_boundaries(batch.boundaries)

    def load_model(self, payload: Any, tagset: Tagset) -> None:
        self.load_network(payload, len(tagset.states))

    def learn_labels(self, docs: Iterator[Doc]) -> None:
        numbers: dict[State, int] = {}
        pieces, boundaries = [], []
        for batch in map(Batch, minibatch(docs, 1000)):
            states, labels = gold_states(batch, self.morph)
            renumbered = [numbers.setdefault(state, len(numbers)) for state in states]
            pieces.append(np.array([*renumbered, UNLABELLED], np.int32)[labels])
            boundaries.append(batch.boundaries[:-1])
            check_state_count(len(numbers))
        if not numbers:
            raise ValueError(NO_TAGS)
        states, labels = completed(list(numbers), np.concatenate(pieces))
        tagset = Tagset(states)
        self.start_network(labels, np.concatenate(boundaries), len(states))
        self.adopt(tagset)

    def aligned(self, example: Example) -> Doc:
        values = [[key or 0 for key in example.get_aligned(attr)] for attr in (TAG, POS, MORPH)]
        doc = Doc(example.reference.vocab, [token.text for token in example.predicted])
        return doc.from_array([TAG, POS, MORPH], np.array(values, np.uint64).T.copy())

    def allowed_labels(self, gold: Batch) -> np.ndarray:
        ours = np.array(self.tagset.states)
        states, labels = gold_states(gold, MORPH in self.tagset.attrs)
        rows = np.ones((len(states) + 1, len(ours)), bool)  # the last is for UNLABELLED
        for row, state in zip(rows, states, strict=False):
            row &= ours[:, 0] == state[0]
            if not row.any():
                raise _new_label(self.name, state[0])
            for part in (1, 2):  # a missing part, or a new pairing, leaves the choice open
                if state[part] and (narrower := row & (ours[:, part] == state[part])).any():
                    row &= narrower
        return rows[labels]


class NeuralRecognizer(NetworkComponent, recognizer.LatticeRecognizer):
    kind = "neural_tagger (entities)"
    format = ModelFormat(kind, 1)
    default_pruning: ClassVar[dict[str, Any]] = {"beam": None, "max_states": None}

    def scores(
        self, batch: Batch, masks: np.ndarray, boundaries: np.ndarray
    ) -> tuple[ChainScores, np.ndarray]:
        chain = self.chain(batch, len(self.scheme.labels))
        return ChainScores(*chain), known_boundaries(boundaries)

    def constrained(self, transitions: np.ndarray) -> np.ndarray:
        return np.where(self.scheme.forbidden, -np.inf, transitions)

    def load_model(self, payload: Any, scheme: EntityScheme) -> None:
        self.load_network(payload, len(scheme.labels))

    def learn_labels(self, docs: Iterator[Doc]) -> None:
        scheme, labels, boundaries = gold_entities(Batch(docs))
        self.start_network(labels, boundaries[:-1], len(scheme.labels))
        self._scheme = scheme

    def aligned(self, example: Example) -> Doc:
        words = [token.text for token in example.predicted]
        tags: list[Any] = [None if tag == "-" else tag for tag in example.get_aligned_ner()]
        return Doc(example.reference.vocab, words, ents=biluo_to_iob(tags))

    def allowed_labels(self, gold: Batch) -> np.ndarray:
        found = {entity.label_ for doc in gold.docs for entity in doc.ents}
        if new := found.difference(self.scheme.types):
            raise _new_label(self.name, min(new))
        labels = gold_entities(gold, self.scheme)[1][:, None]
        return (labels == UNLABELLED) | (labels == np.arange(len(self.scheme.labels)))


def _new_label(name: str, label: str) -> ValueError:
    return ValueError(
        f"'{name}' has no label {label!r}. Its labels are those of the examples that `initialize` "
        "was given: to add one, initialize it again."
    )
