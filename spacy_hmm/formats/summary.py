"""What a corpus was found to hold, and what was left out of it or adjusted."""

from collections import Counter
from dataclasses import dataclass, field

from .sentence import Sentence

_MAX_PLACES = 3  # named for each note
_LAYER_NAMES = {"pos": "UPOS", "morph": "features", "lemma": "lemmas", "dep": "syntax"}


@dataclass
class Summary:
    """The tally of one pass over a corpus. `str` gives its contents in a line."""

    formats: set[str] = field(default_factory=set)
    units: Counter[str] = field(default_factory=Counter)  # sentences, and texts of unknown breaks
    words: int = 0
    annotated: Counter[str] = field(default_factory=Counter)  # the words that have each layer
    tags: set[str] = field(default_factory=set)
    tags_are_upos: bool = False
    has_features: bool = False
    entities: Counter[str] = field(default_factory=Counter)
    remarks: list[str] = field(default_factory=list)  # on the corpus as a whole
    _counts: Counter[str] = field(default_factory=Counter)
    _places: dict[str, list[str]] = field(default_factory=dict)

    def restart_count(self) -> None:
        """Forget the sentences but keep the notes, for a second pass over what was read once."""
        self.words = 0
        self.units.clear()
        self.annotated.clear()
        self.entities.clear()

    def add(self, sentence: Sentence) -> None:
        """Count a sentence's words and annotations."""
        unit = "sentence" if sentence.is_single else "text"
        self.units[unit] += len(sentence.sentence_starts or [0])
        self.words += len(sentence.words)
        for name, values in sentence.layers.items():
            # In a sentence with features, a word that has none is annotated all the same.
            self.annotated[name] += len(values) - (0 if name == "morph" else values.count(""))
        self.has_features = self.has_features or sentence.has("morph")
        self.tags.update(sentence.layers.get("tag", ()))
        if labels := sentence.layers.get("ent"):
            self.entities.update(label[2:] for label in labels if label[:1] == "B")

    def note(self, what: str, place: str) -> None:
        """Count one case of something left out or adjusted, such as "Blank words left out"."""
        self._counts[what] += 1
        places = self._places.setdefault(what, [])
        if len(places) <= _MAX_PLACES and place not in places:
            places.append(place)

    @property
    def notes(self) -> list[str]:
        """A line for each kind of note, with its count and its first few places."""
        lines = list(self.remarks)
        for what, places in self._places.items():
            shown = [*places[:_MAX_PLACES], "..."] if len(places) > _MAX_PLACES else places
            lines.append(f"{what}: {self._counts[what]:,} ({'; '.join(shown)}).")
        return lines

    def __str__(self) -> str:
        parts = [_counted(n, unit) for unit, n in [*self.units.items(), ("word", self.words)] if n]
        if tagged := self.annotated["tag"]:
            kind = "UPOS tag" if self.tags_are_upos else "tag"
            parts.append(_counted(len(self.tags - {""}), kind))
            if tagged < self.words:
                parts.append(f"{_counted(self.words - tagged, 'word')} with no tag")
        absent = {"pos": self.tags_are_upos, "morph": not self.has_features}
        for layer, name in _LAYER_NAMES.items():
            if (n := self.annotated[layer]) and not absent.get(layer):
                parts.append(name if n == self.words else f"{name} for {_counted(n, 'word')}")
        if labelled := self.annotated["ent"]:
            entities = _counted(self.entities.total(), "entity", "entities")
            parts.append(f"{entities} of {_counted(len(self.entities), 'type')}")
            if labelled < self.words:
                parts.append(f"{_counted(self.words - labelled, 'word')} with no entity label")
        return ", ".join(parts) or "no words"


def _counted(n: int, one: str, many: str = "") -> str:
    return f"{n:,} {one if n == 1 else many or one + 's'}"
