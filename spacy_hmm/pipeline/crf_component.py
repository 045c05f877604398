"""What a tagger or a recogniser can do because it holds a CRF: weigh features and listed names."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.training import Example

from ..core.checks import check_number
from ..crf import STEP, THRESHOLD, UNTYPED, Gazetteer
from .lattice_component import LatticeComponent
from .models.crf import CRFModel
from .models.crf_names import ListedNames, load_gazetteer


class CRFBase(LatticeComponent):
    """The methods of every component that holds a CRF."""

    _model: CRFModel

    def knows(self, word: str) -> bool:
        """Whether the model met the word, in this letter case, in its training data."""
        model = self.trained
        return model.crf.knows(model.spelling(word))

    def compress(self, threshold: float = THRESHOLD, step: float = STEP) -> None:
        """Drop the weights below `threshold`, and round the rest to multiples of `step`."""
        with self._lock.held:
            self._hold(self.trained.compressed(threshold, step))

    def top_features(self, n: int = 20) -> list[tuple[str, str, float]]:
        """The n largest weights of either sign, as (feature, part of a label, weight)."""
        return self.trained.features()[: check_number("n", n, whole=True)]

    def top_transitions(self, n: int = 20) -> list[tuple[str, str, float]]:
        """The n largest transition weights of either sign, as (label, next label, weight)."""
        return self.trained.transitions()[: check_number("n", n, whole=True)]


class CRFComponent(CRFBase):
    """The methods that `crf_tagger` and `crf_ner` share, for their gazetteers."""

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        gazetteer: str | Path | None = None,
    ) -> None:
        """Train as any component does. `gazetteer` is a file that replaces any earlier one."""
        earlier = self._model
        try:
            if gazetteer:
                self.add_gazetteer(gazetteer, replace=True)
            super().initialize(get_examples, nlp=nlp)
        except BaseException:
            self._hold(earlier)
            raise

    @property
    def names(self) -> ListedNames:
        """The gazetteer, with the record of which names came from no file."""
        return self._model.names

    def adopt_names(self, names: ListedNames) -> None:
        """Add the `names` of another component."""
        with self._replacing_model() as model:
            model.add_names(names.all, names.by_hand)

    def add_names(self, names: Iterable[str | Span | Doc], label: str | None = None) -> None:
        """Add names to the gazetteer of `crf_ner` or `crf_tagger`, before training or after.

        A name is evidence, which context can outweigh, if training could weigh the list of its
        label. Otherwise it is labelled wherever it stands, even with a type that the model lacks.

        Args:
            names: The names, as they are written. They match however the text is tokenized.
            label: Their entity type or tag, or any other name for their list.

        Raises:
            TypeError: A name or the label is not text.
            ValueError: A name has more than 200 characters. None of them is added.
        """
        if not isinstance(label, str | None):
            raise TypeError(f"label must be a string or None; got {label!r}.")
        new = Gazetteer.of(_texts(names), (label or UNTYPED).strip())
        with self._replacing_model() as model:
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
            ValueError: A line is malformed. The message names the file and the line.
        """
        with self._replacing_model() as model:
            new, by_hand = load_gazetteer(Path(path), encoding), Gazetteer()
            if replace:
                by_hand = model.names.by_hand
                model.names = model.names.without(model.names.all)
            model.add_names(new + by_hand, by_hand)

    def remove_names(self, names: Iterable[str | Span | Doc]) -> None:
        """Take `names` off every list of the gazetteer. It raises as `add_names` does."""
        with self._replacing_model() as model:
            model.names = model.names.without(Gazetteer.of(_texts(names)))

    def list_names(self) -> dict[str | None, list[str]]:
        """Return the gazetteer's names, sorted, under their labels. Some may be under None."""
        lists = self._model.names.all.lists
        return {label or None: sorted(names) for label, names in lists.items() if names}


def _texts(names: Iterable[str | Span | Doc]) -> Iterator[str]:
    if isinstance(names, Mapping):
        raise TypeError("Give the names of one label at a time: `add_names(names, label=...)`.")
    for name in [names] if isinstance(names, str | Span | Doc) else names:
        if not isinstance(name, str | Span | Doc):
            raise TypeError(f'A name must be a string, such as "New Haven"; got {name!r}.')
        yield name if isinstance(name, str) else name.text
