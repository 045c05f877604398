"""What taggers and recognisers share: holding a model, and the settings of the search."""

import copy
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc, Span, Token
from spacy.training import Example
from spacy.vocab import Vocab
from thinc.api import Model as Network
from thinc.api import Optimizer

from ..core.checks import check_flag, check_number
from ..core.storage import ModelFormat
from ..crf import STEP, THRESHOLD, UNTYPED, Gazetteer
from ..docio.batch import Batch, plain_spelling
from ..docio.examples import gold_example, listed_docs, training_docs
from ..docio.gold import Gold
from ..docio.masks import Masks
from .bundled_models import find_bundled
from .component import Component, PicklableLock
from .corrections import flagged_tokens, teach
from .models.crf import CRFModel
from .models.crf_names import load_gazetteer
from .models.hmm import HMMModel
from .models.model import AUTO, Model, Name, Search
from .models.network import NetworkModel
from .models.network_training import train_network
from .traits import Ability, Traits
from .upstream import as_at_run_time

Kind = TypeVar("Kind", bound=Model)
Self = TypeVar("Self", bound="LatticeComponent")

SEARCH_CONFIG = {"beam": AUTO, "max_states": AUTO, "confidence": False, "n_threads": 1}
FEW_WORDS = 1000  # `learn` takes so few for corrections, and more for a corpus


def reading_verbatim(payload: dict[str, Any]) -> dict[str, Any]:
    """The migration from the formats of 0.1, whose models keep their way of reading text."""
    return payload | {"verbatim": True}


class Prediction(NamedTuple):
    """The best path through a batch, as indices into `label_set`.

    Attributes:
        confidence: In each word's label, if it was asked for.
        starts: Likewise, whether each word starts a sentence.
    """

    batch: Batch
    label_set: Any
    path: np.ndarray
    confidence: np.ndarray | None = None
    starts: np.ndarray | None = None
    names: Sequence[Name] = ()  # the listed names that the path was held to


class LatticeComponent(Component):
    """A component that holds a `Model`, and labels words by searching the model's lattice.

    The held model is never changed. Training works on a copy and then swaps it in, so a thread
    that is labelling sees the old model or the new one, and a failure changes nothing.

    Args:
        vocab: The pipeline's vocabulary.
        name: The component's name in the pipeline.
        model: The model to hold, untrained.
        format: The kind and version of the saved file.
        default_pruning: The beam and the most states for a new model.
        beam: How far behind the best a path may fall, in nats. None is no limit, and "auto" the
            value saved with the model, so that new defaults cannot change its output.
        max_states: The most paths kept at a word; None or "auto" as for `beam`.
        confidence: Whether to record how sure each label is.
        n_threads: The threads that share a batch.
        scorer: What `score` calls.

    Raises:
        ValueError: A setting is out of range.
    """

    def __init__(
        self,
        vocab: Vocab,
        name: str,
        model: Model,
        format: ModelFormat,
        *,
        default_pruning: tuple[float | None, int | None] = (10.0, 64),
        beam: float | str | None = AUTO,
        max_states: int | str | None = AUTO,
        confidence: bool = False,
        n_threads: int = 1,
        scorer: Callable | None = None,
    ) -> None:
        super().__init__(vocab, name, scorer)
        self.format = format
        self.confidence = check_flag("confidence", confidence)
        self.n_threads = check_number("n_threads", n_threads, whole=True)
        self._given_pruning = beam, max_states
        self.beam, self.max_states = self._resolve_pruning(*default_pruning)
        self._model = model
        self._lock = PicklableLock()

    # What a task adds

    def read_gold(self, batch: Batch, more_labels: Sequence[Any] = ()) -> Gold:
        """The labels that annotated Docs give to their words, among those and `more_labels`."""
        raise NotImplementedError

    def mistakes(self, docs: list[Doc]) -> np.ndarray:
        """A flag for each word of annotated Docs: whether the component labels it otherwise."""
        raise NotImplementedError

    def corrected(self, docs: list[Doc]) -> list[Doc]:
        """Docs that a user has corrected, or copies of them, in the form to learn from."""
        return docs

    def filled_in(self, docs: list[Doc]) -> list[Doc]:
        """Annotated Docs, or copies in which each label that lacks a part has the likeliest one."""
        return docs

    def having_counted(self: Self, batch: Batch, weights: np.ndarray) -> Self:
        """A copy whose HMM has also counted each annotated word i, `weights[i]` times over."""
        raise NotImplementedError

    @property
    def traits(self) -> Traits:
        """What the component reads, writes and can do."""
        model = self._model
        return Traits(model.reads, can=model.abilities, fit_options=model.fit_options)

    # Holding the model

    @property
    def trained(self) -> Model:
        """The held model. It is not called `model`, which spaCy takes for a Thinc network."""
        # A bundled model opens on first use, so that a pipeline with its own never pays for it.
        if path := self._awaited_file():
            with self._lock.held:
                if self._model.label_set is None:  # or another thread got here first
                    self._open_bundled(path)
        if self._model.label_set is None:
            raise ValueError(
                f"'{self.name}' has no model for the language '{self.vocab.lang}'. Train it with "
                "`initialize(lambda: examples, nlp=nlp)`, `spacy train` or `spacy-hmm train`."
            )
        return self._model

    def _awaited_file(self, morph: bool = False) -> Path | None:
        """The bundled model that stands in while the component has none, if there is one."""
        if self._model.label_set is None:
            return find_bundled(self.vocab.lang, self.format.kind, morph)
        return None

    def _open_bundled(self, path: Path) -> None:
        self.format.read(path, self.from_payload)

    @contextmanager
    def _replacing_model(self) -> Iterator[Any]:
        """Yield a copy of the model to change, and hold it afterwards. One thread at a time."""
        with self._lock.held, self._model.restored_on_failure():
            model = copy.copy(self._model)
            yield model
            self._hold(model)

    def _hold(self, model: Model) -> None:
        self._model = model

    def holding(self: Self, model: Model) -> Self:
        """A copy of the component with another model, to try that out without disturbing this."""
        twin = copy.copy(self)
        twin._lock = PicklableLock()
        twin._hold(model)
        return twin

    def _trained_as(self, kind: type[Kind], method: str) -> Kind:
        if not isinstance(self._model, kind):
            raise TypeError(f"'{self.name}' has no `{method}`: it does not hold {kind.described}.")
        return self.trained  # type: ignore[return-value]

    # Searching

    def search(self, boundaries: np.ndarray, masks: Masks | None) -> Search:
        """A search with the component's settings, under these constraints."""
        return Search(boundaries, masks, self.beam, self.max_states, self.n_threads)

    def _resolve_pruning(self, *saved: Any) -> tuple[float | None, int | None]:
        pairs = zip(saved, self._given_pruning, strict=True)
        beam, states = (value if given == AUTO else given for value, given in pairs)
        off = ", or null (None) to turn it off"
        return (
            None if beam in (None, math.inf) else float(check_number("beam", beam, advice=off)),
            None if states is None else check_number("max_states", states, whole=True, advice=off),
        )

    # Training

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        labels: list[Any] | None = None,
        gazetteer: str | Path | None = None,
    ) -> None:
        """Train on the examples' reference Docs, in place of any earlier model.

        A network only gets its labels and random weights: `fit` or `spacy train` then trains it.

        Args:
            get_examples: A function that returns the Examples.
            nlp: The pipeline. It is needed where the component reads what earlier ones write.
            labels: For a network, labels beyond those of the examples, as `spacy init labels`
                writes them.
            gazetteer: For a CRF, a file for `add_gazetteer`, in place of any earlier file.

        Raises:
            ValueError: The examples lack the annotation to learn. The earlier model is kept.
        """
        if gazetteer:
            earlier = self._model
            self.add_gazetteer(gazetteer, replace=True)
            try:
                return self.initialize(get_examples, nlp=nlp, labels=labels)
            except BaseException:
                self._hold(earlier)
                raise
        if not self.is_trainable:
            if labels:
                raise ValueError(f"'{self.name}' takes its labels from its corpus: give it none.")
            return super().initialize(get_examples, nlp=nlp)
        if (docs := training_docs(get_examples, nlp, sample=True)) is not None or labels:
            self.train(docs or iter(()), nlp, labels or ())

    def train(self, docs: Iterator[Doc], nlp: Language | None, labels: Sequence[Any] = ()) -> None:
        """Replace the model by one that is trained on annotated Docs, or fail and keep it."""
        with self._replacing_model() as model:
            model.verbatim = model.distilled = False
            gold = self.read_gold(Batch(docs), labels)
            if model.reads_docs:
                predicted = as_at_run_time(gold.batch.docs, self.name, nlp, model.reads)
                gold = gold._replace(batch=Batch(predicted))
            model.fit(gold, self.name)

    def fit(
        self,
        examples: Iterable[Example],
        *,
        nlp: Language | None = None,
        dev: Iterable[Example] | None = None,
        **options: Any,
    ) -> None:
        """Run a whole training, in place of any earlier model.

        Args:
            examples: The training Examples.
            nlp: The pipeline, as for `initialize`.
            dev: Examples on which a network is scored as it trains. It stops once the score stops
                rising, and keeps its best weights.
            **options: For a network: `max_steps` (3,000), `learn_rate`, `dropout` and `seed`.

        Raises:
            ValueError: The examples lack the annotation to learn, or an option is out of range.
                The earlier model is kept, as it is after an interruption.
        """
        if not self.is_trainable:
            return super().fit(examples, nlp=nlp, **options)
        examples, held_out = list(examples), list(dev or ())
        twin = self.holding(self._model)

        def start() -> NetworkModel:
            twin.initialize(lambda: examples, nlp=nlp)
            return twin._trained_as(NetworkModel, "fit")

        def score() -> float:
            # On the bare words, since the predicted side may carry the answers.
            docs = twin.pipe(gold_example(example.predicted).predicted for example in held_out)
            scores: Any = twin.score([*map(Example, docs, (eg.reference for eg in held_out))])
            return scores.get("tag_acc") or scores.get("ents_f") or 0.0

        with self._lock.held, self._model.restored_on_failure():
            self._hold(train_network(start, examples, score if held_out else None, **options))

    def learn(self, docs: Iterable[Doc], weight: float | str | None = None) -> list[Token]:
        """Add corrected Docs to the counts of `hmm_tagger` or `hmm_ner`, new labels included.

        It is enough to correct one of a word's tag, UPOS and features: the rest follow.

        Args:
            docs: The annotated Docs, which are not changed.
            weight: How many times over they count. At 1, training on one corpus and learning
                another gives the same model as training on both. At "auto", a word that is still
                wrong counts more and more until it comes right. The default is 1, but "auto" where
                a distilled model, such as the bundled English one, gets up to 1,000 words.

        Returns:
            The tokens of these Docs that the component still gets wrong.

        Raises:
            TypeError: The component holds another kind of model, which must be trained again.
            ValueError: The Docs are not annotated, or seem to follow another tag set.
        """
        docs = listed_docs(docs)
        is_distilled = self._trained_as(HMMModel, "learn").distilled
        if weight is None:
            weight = AUTO if is_distilled and sum(map(len, docs)) <= FEW_WORDS else 1
        with self._lock.held:
            taught, wrong = teach(self, self.corrected(docs), weight)
            self._hold(taught.trained)
        return flagged_tokens(docs, wrong)

    # The gazetteer of a CRF

    def add_names(self, names: Iterable[str | Span | Doc], label: str | None = None) -> None:
        """Add names to the gazetteer of `crf_ner` or `crf_tagger`, before training or after.

        A name is evidence, which context can outweigh, if training could weigh the list of its
        label. Otherwise it is labelled wherever it stands, even with a type that the model lacks.

        Args:
            names: The names, as they are written. They match however the text is tokenized.
            label: Their entity type or tag, or any other name for their list.

        Raises:
            TypeError: The component holds no CRF, or a name or the label is not text.
            ValueError: A name has more than 200 characters. None of them is added.
        """
        if not isinstance(label, str | None):
            raise TypeError(f"label must be a string or None; got {label!r}.")
        new = Gazetteer.of(_texts(names), (label or UNTYPED).strip())
        with self._changing_names("add_names") as model:
            model.add_names(new, by_hand=new)

    def add_gazetteer(
        self, path: str | Path, encoding: str = "utf-8", *, replace: bool = False
    ) -> None:
        """Add the names of a file as `add_names` does: all of them or, on an error, none.

        Args:
            path: A file with a name on each line, and perhaps a tab and its label, or a CSV file.
            encoding: The file's encoding.
            replace: Whether to drop the names of earlier files. Those of `add_names` stay.

        Raises:
            TypeError: The component holds no CRF.
            ValueError: A line is malformed. The message names the file and the line.
        """
        with self._changing_names("add_gazetteer") as model:
            new, by_hand = load_gazetteer(Path(path), encoding), Gazetteer()
            if replace:
                by_hand = model.names.by_hand
                model.names = model.names.without(model.names.all)
            model.add_names(new + by_hand, by_hand)

    def remove_names(self, names: Iterable[str | Span | Doc]) -> None:
        """Take `names` off every list of the gazetteer. It raises as `add_names` does."""
        with self._changing_names("remove_names") as model:
            model.names = model.names.without(Gazetteer.of(_texts(names)))

    def list_names(self) -> dict[str | None, list[str]]:
        """Return the gazetteer's names, sorted, under their labels. Some may be under None."""
        lists = self._as_crf("list_names").names.all.lists
        return {label or None: sorted(names) for label, names in lists.items() if names}

    def inherit(self, earlier: Any) -> None:
        """Take over the gazetteer of the component that this one is to replace."""
        if Ability.LIST_NAMES not in earlier.traits.can or not (names := earlier._model.names).all:
            return
        if Ability.LIST_NAMES in self.traits.can:
            with self._changing_names("inherit") as model:
                model.add_names(names.all, names.by_hand)
        else:
            raise ValueError(
                f"Replacing '{earlier.name}' would lose its gazetteer, since '{self.name}' can "
                "have none. Save the new pipeline elsewhere."
            )

    def _as_crf(self, method: str) -> CRFModel:
        if not isinstance(self._model, CRFModel):
            raise TypeError(f"'{self.name}' has no `{method}`: only a CRF has a gazetteer.")
        return self._model

    def _changing_names(self, method: str) -> AbstractContextManager[CRFModel]:
        self._as_crf(method)
        return self._replacing_model()

    # What spaCy asks of a component that holds a network

    @property
    def is_trainable(self) -> bool:
        """Whether the model learns in `update`."""
        return Ability.UPDATE in self._model.abilities

    @property
    def model(self) -> Network:
        """The Thinc network of `neural_tagger`. The other components have no such attribute."""
        if not isinstance(self._model, NetworkModel):
            raise AttributeError(f"'{self.name}' has no Thinc model.")
        return self._model.network

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
        **_: Any,
    ) -> dict[str, float]:
        """Take one step of a network's training. The other models learn in `initialize`.

        Args:
            examples: A batch of Examples.
            drop: The dropout rate.
            sgd: The optimizer. Without one, the gradient waits for `finish_update`.
            losses: A dict in which to add up the loss, under the component's name.

        Returns:
            The losses.

        Raises:
            ValueError: An example has a label that `initialize` did not see.
        """
        if not self.is_trainable:
            return super().update(examples, losses=losses)
        losses = {} if losses is None else losses
        loss = self._trained_as(NetworkModel, "update").backpropagate(list(examples), drop)
        losses[self.name] = losses.get(self.name, 0.0) + loss
        if sgd:
            self.finish_update(sgd)
        return losses

    def finish_update(self, sgd: Optimizer) -> None:
        """Apply the gradient that `update` gathered."""
        self.model.finish_update(sgd)

    def use_params(self, params: dict) -> Iterator[None]:
        """Give the network these parameters, such as averages, until spaCy resumes this."""
        with self.model.use_params(params):
            yield

    # Looking into the model

    def knows(self, word: str) -> bool:
        """Whether an HMM or a CRF met the word, in this letter case, in its training data."""
        model = self.trained
        return model.word_hmm.knows(word if model.verbatim else plain_spelling(word))

    def compress(self, threshold: float = THRESHOLD, step: float = STEP) -> None:
        """Drop a CRF's weights below `threshold`, and round the rest to multiples of `step`."""
        self._trained_as(CRFModel, "compress")
        with self._replacing_model() as model:
            model.compress(threshold, step)

    def top_features(self, n: int = 20) -> list[tuple[str, str, float]]:
        """A CRF's n largest weights of either sign, as (feature, part of a label, weight)."""
        features = self._trained_as(CRFModel, "top_features").features()
        return features[: check_number("n", n, whole=True)]

    def top_transitions(self, n: int = 20) -> list[tuple[str, str, float]]:
        """A CRF's n largest transition weights of either sign, as (label, next label, weight)."""
        transitions = self._trained_as(CRFModel, "top_transitions").transitions()
        return transitions[: check_number("n", n, whole=True)]

    # Saving

    def _model_payload(self, model: Model) -> dict[str, Any]:
        pruning = {"beam": self.beam, "max_states": self.max_states}
        flags = {"verbatim": model.verbatim} | ({"distilled": True} if model.distilled else {})
        return {"pruning": pruning, **flags, "model": model.to_payload()}

    def _load_model(self, payload: dict[str, Any], label_set: Any) -> None:
        """Load the search settings and the model of a payload. No labels means it was untrained."""
        if label_set is None:
            if self._model.label_set:
                raise ValueError("it was saved untrained, and would replace a trained model")
            with self._replacing_model() as model:
                model.load_names(payload, None)
            return
        saved = payload["pruning"]
        pruning = self._resolve_pruning(saved["beam"], saved["max_states"])
        with self._replacing_model() as model:
            model.verbatim = check_flag("verbatim", payload["verbatim"])
            model.distilled = check_flag("distilled", payload.get("distilled", False))
            model.from_payload(payload["model"], label_set)
            self.beam, self.max_states = pruning


def _texts(names: Iterable[str | Span | Doc]) -> Iterator[str]:
    if isinstance(names, Mapping):
        raise TypeError("Give the names of one label at a time: `add_names(names, label=...)`.")
    for name in [names] if isinstance(names, str | Span | Doc) else names:
        if not isinstance(name, str | Span | Doc):
            raise TypeError(f'A name must be a string, such as "New Haven"; got {name!r}.')
        yield name if isinstance(name, str) else name.text
