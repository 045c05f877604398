"""`spacy_hmm.Segmenter.v1`: a trainable tokenizer for text that does not mark its words."""

import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.scorer import Scorer
from spacy.tokenizer import Tokenizer
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import registry
from spacy.vocab import Vocab

from ... import segmenter
from ...core import storage
from ...docio.gold import training_docs
from ...formats.dictionary import read_dictionary
from ...formats.lines import error_at
from ...lattice.threads import in_pieces
from ...segmenter import Decoder, Model, UserWords
from ...segmenter.model import strings
from ..saving import Saved

BUNDLED = Path(__file__).parents[2] / "data" / "zh.segmenter"
NAME = "spacy_hmm.Segmenter.v1"
UNSPACED_LANGUAGES = ("bo", "ja", "th", "vi", "zh")
LONG_TEXT = 10_000

# No context crosses a line break, so a text can be cut after one with no change to its words.
_NEW_LINE = re.compile(r"\n\s*")


@registry.tokenizers(NAME)
def make_segmenter(n_threads: int = 1) -> Callable[[Language], "Segmenter"]:
    def create(nlp: Language) -> Segmenter:
        return Segmenter(nlp.vocab, lang=nlp.lang, n_threads=n_threads)

    return create


@registry.callbacks("spacy_hmm.segment_if_needed.v1")
def make_segment_if_needed() -> Callable[[Language], Language]:
    """For `before_init`: rules cannot cut the text of a language whose spaces do not part words."""

    def segment_if_needed(nlp: Language) -> Language:
        if nlp.lang in UNSPACED_LANGUAGES and isinstance(nlp.tokenizer, Tokenizer):
            use_segmenter(nlp)
        return nlp

    return segment_if_needed


def use_segmenter(nlp: Language) -> None:
    """Make it the pipeline's tokenizer, unless it is so already."""
    if not isinstance(nlp.tokenizer, Segmenter):
        nlp.config["nlp"]["tokenizer"] = {"@tokenizers": NAME, "n_threads": 1}
        nlp.config["initialize"]["tokenizer"] = {}
        nlp.tokenizer = make_segmenter()(nlp)


class Segmenter(Saved):
    """Splits text into words. For Chinese it uses the bundled model until it is trained."""

    format = storage.ModelFormat("segmenter", 1)

    def __init__(self, vocab: Vocab, *, lang: str | None = "zh", n_threads: int = 1) -> None:
        if n_threads < 1:
            raise ValueError(f"n_threads must be at least 1, not {n_threads}.")
        self.vocab = vocab
        self.lang = lang
        self.n_threads = n_threads
        self._decoder: Decoder | None = None
        self._is_bundled = lang == "zh"
        self._is_training = False
        self._words: dict[str, bool] = {}  # in the order given; False for one withdrawn
        self._user_words: UserWords | None = None

    @property
    def is_bundled(self) -> bool:
        return self._is_bundled

    @property
    def is_ready(self) -> bool:
        return self._decoder is not None or self._is_bundled

    @property
    def syllables(self) -> bool:
        """Whether the model joins syllables across spaces, as for Vietnamese."""
        return self.is_ready and self._loaded().model.syllables

    def __call__(self, text: str) -> Doc:
        return Doc(self.vocab, *self.split(text))

    def pipe(self, texts: Iterable[str], batch_size: int = 1000) -> Iterator[Doc]:
        return map(self, texts)

    def split(self, text: str) -> tuple[list[str], list[bool]]:
        """The tokens of a text and whether a space follows each, without making a Doc."""
        decoder, user_words = self._decoder or self._loaded(), self._user_words
        if len(text) < LONG_TEXT:
            return decoder.split(text, user_words)
        cuts = np.array([0, *(match.end() for match in _NEW_LINE.finditer(text)), len(text)])

        def split_lines(start: int, stop: int, abandoned: object) -> list[tuple[list, list]]:
            inner = cuts[cuts.searchsorted(start) : cuts.searchsorted(stop, "right")]
            _, firsts = np.unique(inner // LONG_TEXT, return_index=True)
            starts = inner[firsts].tolist()
            spans = zip(starts, [*starts[1:], stop], strict=True)
            return [decoder.split(text[first:end], user_words) for first, end in spans]

        words, spaces = [], []
        for piece in in_pieces(split_lines, cuts, self.n_threads):
            for more_words, more_spaces in piece:
                words += more_words
                spaces += more_spaces
        return words, spaces

    def knows(self, word: str) -> bool:
        """Whether the word was in the training data or was added."""
        return self._words.get(word) or (self.is_ready and word in self._loaded().model.words)

    def add_word(self, word: str) -> None:
        """Make a word one token wherever it occurs."""
        self._set_words([(" ".join(word.split()), True)])

    def remove_word(self, word: str) -> None:
        """Undo `add_word`, and leave the word to the model again."""
        self._set_words([(" ".join(word.split()), False)])

    def add_dictionary(self, path: str | Path, encoding: str = "utf-8") -> None:
        """Add the words of a file in jieba's format: all of them or, on an error, none."""
        self._set_words(_dictionary_entries(path, encoding))

    def _set_words(self, entries: list[tuple[str, bool]]) -> None:
        user_words = self._user_words or UserWords()
        for word, wanted in entries:
            user_words.set(word, wanted)
            self._words.pop(word, None)
            self._words[word] = wanted
        self._user_words = user_words

    def train(self, sentences: Iterable[Doc | Sequence[str]]) -> None:
        """Replace the model with one trained on Docs or lists of words. User words are kept."""
        self._decoder = Decoder(segmenter.train(_word_lists(sentences)))
        self._is_bundled = False

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]] | None = None,
        *,
        nlp: Language | None = None,
        train: bool = False,
        dictionary: str | Path | None = None,
        pkuseg_model: str | None = None,  # spaCy's Chinese defaults pass these two
        pkuseg_user_dict: str | None = None,
    ) -> None:
        """Replaces a model only if `train` is set, so that training a tagger leaves it alone."""
        entries = _dictionary_entries(dictionary, "utf-8") if dictionary else []
        if (train or not self.is_ready) and get_examples is not None:
            self._is_training = True  # corpus readers tokenize each text, though to no purpose
            try:
                if (docs := training_docs(get_examples, nlp)) is not None:
                    self.train(docs)
            finally:
                self._is_training = False
        if entries:
            self._set_words(entries)

    def score(self, examples: Iterable[Example]) -> dict[str, Any]:
        return Scorer.score_tokenization(examples)

    def _loaded(self) -> Decoder:
        if self._decoder is None and self._is_bundled:
            self._decoder = _bundled_decoder()
        if self._decoder is None and not self._is_training:
            warnings.warn(
                f"The segmenter has no model for the language {self.lang!r}, so it makes a token "
                "of every character or syllable. Train it with `nlp.tokenizer.train(docs)` or "
                "`spacy-hmm train --component segmenter`.",
                stacklevel=4,
            )
        return self._decoder or _untrained_decoder()

    def to_payload(self) -> dict[str, Any]:
        return {
            "model": self._loaded().model.to_payload() if self.is_ready else None,
            "is_bundled": self._is_bundled,
            "user_words": list(self._words),
            "wanted": bytes(self._words.values()),
        }

    def from_payload(self, payload: dict[str, Any]) -> None:
        model = payload["model"]
        decoder = None if model is None else Decoder(Model.from_payload(model))
        is_bundled = bool(payload["is_bundled"])
        words = dict(zip(strings(payload["user_words"]), map(bool, payload["wanted"]), strict=True))
        user_words = UserWords()
        for word, wanted in words.items():
            user_words.set(word, wanted)
        self._decoder, self._is_bundled = decoder, is_bundled
        self._words, self._user_words = words, user_words if words else None

    def __getstate__(self) -> tuple[Vocab, str | None, int, dict[str, Any]]:
        return self.vocab, self.lang, self.n_threads, self.to_payload()

    def __setstate__(self, state: tuple[Vocab, str | None, int, dict[str, Any]]) -> None:
        self.vocab, self.lang, self.n_threads, payload = state
        self._is_training = False
        self.from_payload(payload)


def _dictionary_entries(path: str | Path, encoding: str) -> list[tuple[str, bool]]:
    entries = []
    for line, word, wanted in read_dictionary(Path(path), encoding):
        try:
            UserWords.check(word)
        except ValueError as error:
            raise error_at(str(path), line, str(error)) from None
        entries.append((word, wanted))
    return entries


def _word_lists(sentences: Iterable[Doc | Sequence[str]]) -> Iterator[Sequence[str]]:
    for sentence in sentences:
        if isinstance(sentence, str):
            raise TypeError("Each sentence must be a Doc or a list of words: use line.split().")
        spans = [sentence]
        if isinstance(sentence, Doc) and sentence.has_annotation("SENT_START"):
            spans = sentence.sents  # type: ignore[assignment]
        for span in spans:
            yield [word if isinstance(word, str) else word.text for word in span]


@cache
def _bundled_decoder() -> Decoder:
    def build(payload: dict[str, Any]) -> Decoder:
        return Decoder(Model.from_payload(payload["model"]))

    return Segmenter.format.read(BUNDLED, build)


@cache
def _untrained_decoder() -> Decoder:
    return Decoder(Model.splitting_everywhere())
