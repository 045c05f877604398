"""What a component can do because it weighs a lexicon: take one for its next training."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from spacy.language import Language
from spacy.training import Example

from ..docio.examples import references
from ..lexicon import Lexicon
from .component import Component
from .lattice_component import LatticeComponent
from .lexicons import credit_lexicons, open_lexicon

Examples = Callable[[], Iterable[Example]]


class LexiconComponent(Component):
    """The methods that `hmm_tagger`, `crf_tagger` and `hmm_lemmatizer` share."""

    @property
    def lexicon(self) -> Lexicon | None:
        """The lexicon that it was given or saved with, which training uses."""
        raise NotImplementedError

    def set_lexicon(self, lexicon: Lexicon | None) -> None:
        """From the next training on, weigh this lexicon for rare and unknown words."""
        raise NotImplementedError

    def initialize(
        self,
        get_examples: Examples,
        *,
        nlp: Language | None = None,
        lexicon: str | Path | None = None,
    ) -> None:
        """Train as any component does. `lexicon`, a file or "simplemma", replaces any earlier."""
        with self._given_lexicon(lexicon, get_examples, nlp):
            super().initialize(get_examples, nlp=nlp)

    @contextmanager
    def _given_lexicon(
        self, source: str | Path | None, get_examples: Examples, nlp: Language | None
    ) -> Iterator[None]:
        """A context in which to train with a lexicon, if there is one. An error undoes that."""
        if not source:
            yield
            return
        earlier = self.lexicon
        words = ((token.text, token.lemma_) for doc in references(get_examples()) for token in doc)
        self.set_lexicon(open_lexicon(source, self.vocab.lang, words))
        try:
            yield
        except BaseException:
            self.set_lexicon(earlier)
            raise
        if nlp:
            credit_lexicons(nlp)


class LexiconTagger(LexiconComponent, LatticeComponent):
    """A tagger's lexicon is part of its model, whose HMM saves it."""

    @property
    def lexicon(self) -> Lexicon | None:
        return self._model.lexicon

    def set_lexicon(self, lexicon: Lexicon | None) -> None:
        with self._replacing_model() as model:
            model.lexicon = lexicon
