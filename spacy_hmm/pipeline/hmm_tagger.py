"""The `hmm_tagger` component."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.strings import get_string_id
from spacy.training import Example
from spacy.vocab import Vocab

from .. import storage
from ..hmm.counts import Counts
from ..hmm.decoder import WordScores
from ..hmm.model import Model
from ..hmm.settings import Settings
from .batch import Batch
from .component import check_flag
from .counting import count
from .gold import NO_TAGS, training_docs
from .rules import Masks
from .tagger import DEFAULT_CONFIG, LatticeTagger
from .tagset import Tagset

BUNDLED_ENGLISH = Path(__file__).parent.parent / "data" / "en_ewt.hmm"


@Language.factory(
    "hmm_tagger",
    assigns=["token.tag", "token.pos"],
    default_config={
        "order": 2,
        "lexicalised": True,
        "guesser": True,
        "smoothing": "witten_bell",
        "morph": False,
        **DEFAULT_CONFIG,
    },
    default_score_weights={"tag_acc": 1.0, "pos_acc": None},
)
def make_hmm_tagger(
    nlp: Language,
    name: str,
    order: int,
    lexicalised: bool,
    guesser: bool,
    smoothing: str | dict[str, Any],
    morph: bool,
    beam: float | int | str | None,
    max_states: int | str | None,
    overwrite: bool,
    confidence: bool,
    n_threads: int,
    scorer: Callable | None,
) -> "HMMTagger":
    return HMMTagger(
        nlp.vocab,
        name,
        settings=Settings(order, lexicalised, guesser, smoothing),
        morph=morph,
        beam=beam,
        max_states=max_states,
        overwrite=overwrite,
        confidence=confidence,
        n_threads=n_threads,
        scorer=scorer,
    )


class HMMTagger(LatticeTagger):
    """A part-of-speech tagger that is trained by counting."""

    kind = "hmm_tagger"
    format_version = 1
    default_pruning = {"beam": 8.0, "max_states": 64}  # noqa: RUF012

    def __init__(
        self,
        vocab: Vocab,
        name: str = "hmm_tagger",
        *,
        settings: Settings | None = None,
        morph: bool = False,
        **options: Any,
    ) -> None:
        super().__init__(vocab, name, **options)
        self.settings = settings or Settings()
        self.morph = check_flag("morph", morph)
        self._hmm: Model

    @property
    def hmm(self) -> Model:
        """The trained model. It is not called `model`, which spaCy takes for a Thinc network."""
        _ = self.tagset
        return self._hmm

    def find_tagset(self) -> Tagset | None:
        # Opened on first use, so that a pipeline that trains or loads its own never pays for it.
        if self._tagset is None and self.vocab.lang == "en":
            data = BUNDLED_ENGLISH.read_bytes()
            storage.unpack(data, self.kind, self.format_version, self._use_bundled, BUNDLED_ENGLISH)
        return self._tagset

    def _use_bundled(self, payload: dict[str, Any]) -> None:
        settings = vars(self.settings)
        self._use(Model.from_payload({**payload["model"], "settings": settings}, get_string_id))

    def initialize(  # type: ignore[override]
        self, get_examples: Callable[[], Iterable[Example]], *, nlp: Language | None = None
    ) -> None:
        """Train on the examples, in place of any earlier model."""
        if (docs := training_docs(get_examples, nlp)) is not None:
            self.fit_counts(count(docs, morph=self.morph))

    def fit_counts(self, counts: Counts) -> None:
        """Train on a corpus that is already counted."""
        if not counts.states:
            raise ValueError(NO_TAGS)
        self._use(Model(counts, self.settings, get_string_id))
        self.trained_here = True

    def _use(self, hmm: Model) -> None:
        tagset = Tagset(hmm.states)
        self._hmm = hmm
        self.adopt(tagset)

    def knows(self, word: str) -> bool:
        """Whether the word was in the training data, in this letter case."""
        return self.hmm.knows(word)

    def scores(self, batch: Batch, masks: Masks | None) -> WordScores:
        return self._hmm.scores(batch.keys, batch.boundaries, batch.text)

    def model_payload(self) -> dict[str, Any]:
        return self._hmm.to_payload()

    def load_model(self, payload: dict[str, Any], tagset: Tagset) -> None:
        hmm = Model.from_payload(payload, get_string_id)
        if hmm.states != tagset.states:
            raise ValueError("its counts do not match its tags")
        self._hmm = hmm
