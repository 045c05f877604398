"""`spacy_hmm.Segmenter.v1`: a trainable tokenizer for text that does not mark its words."""

import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import repeat
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.scorer import Scorer
from spacy.tokenizer import Tokenizer
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import registry
from spacy.vocab import Vocab

from ... import segmenter
from ...core.checks import check_number
from ...docio.examples import training_docs
from ...formats.dictionary import read_dictionary
from ...formats.extensions import register_extensions
from ...formats.languages import UNSPACED_LANGUAGES
from ...formats.lines import error_at
from ...lexicon import Lexicon
from ...segmenter import SegmentationModel, UserWords, WordSplitter
from ..bundled_models import bundled_path, load_bundled
from ..caller import name_in_config
from ..lexicons import credit_lexicons, open_lexicon
from ..migrations import FORMATS
from ..saving import Saved
from .doc_maker import DocMaker
from .lexemes import use_compiled_getters

BUNDLED = bundled_path("zh", "segmenter")
NAME = "spacy_hmm.Segmenter.v1"
LONG_TEXT = 10_000

# No context crosses a line break, so a text can be cut after one with no change to its words.
_SOME_LINES = re.compile(rf".{{{LONG_TEXT}}}[^\n]*\s*|.+", re.DOTALL)


@registry.tokenizers(NAME)
def make_segmenter(n_threads: int = 1) -> Callable[[Language], "Segmenter"]:
    """For a config's `[nlp.tokenizer]`: a function that gives a pipeline its `Segmenter`."""
    return lambda nlp: Segmenter(nlp.vocab, lang=nlp.lang, n_threads=n_threads)


@registry.callbacks("spacy_hmm.segment_if_needed.v1")
def make_segment_if_needed() -> Callable[[Language], Language]:
    """For `[initialize.before_init]`: use a `Segmenter` in a language that does not space words."""

    def segment_if_needed(nlp: Language) -> Language:
        if nlp.lang in UNSPACED_LANGUAGES and isinstance(nlp.tokenizer, Tokenizer):
            use_segmenter(nlp)
        return nlp

    return segment_if_needed


def use_segmenter(nlp: Language) -> None:
    """Make a `Segmenter` the pipeline's tokenizer, unless it has one already."""
    if not isinstance(nlp.tokenizer, Segmenter):
        nlp.config["nlp"]["tokenizer"] = {"@tokenizers": NAME, "n_threads": 1}
        nlp.config["initialize"]["tokenizer"] = {}
        nlp.tokenizer = Segmenter(nlp.vocab, lang=nlp.lang)


class Segmenter(Saved):
    """A tokenizer that learns where words end, for text that does not mark them.

    Args:
        vocab: The pipeline's Vocab.
        lang: The language. For "zh" the bundled model is used until another is trained or loaded.
            For any other, an untrained segmenter warns and makes a token of each character.
        n_threads: Threads for the lines of a long text. The tokens do not depend on it.

    Raises:
        ValueError: `n_threads` is not a positive whole number.
    """

    format = FORMATS["segmenter"]
    _maker: DocMaker | None = None
    _is_training = False

    def __init__(self, vocab: Vocab, *, lang: str | None = "zh", n_threads: int = 1) -> None:
        self.vocab = vocab
        self.lang = lang
        self.n_threads = check_number("n_threads", n_threads, whole=True)
        self._splitter: WordSplitter | None = None
        self._is_bundled = lang == "zh"
        self._user_words = UserWords()
        register_extensions()

    @property
    def is_bundled(self) -> bool:
        """Whether the model is the bundled Chinese one."""
        return self._is_bundled

    @property
    def is_ready(self) -> bool:
        """Whether there is a model."""
        return self._splitter is not None or self._is_bundled

    @property
    def syllables(self) -> bool:
        """Whether the model joins syllables across spaces, as for Vietnamese."""
        return self.is_ready and self._loaded().model.syllables

    @property
    def lexicon(self) -> Lexicon | None:
        """The lexicon that the model was trained with, if any. The bundled one gives None."""
        return self._splitter.model.lexicon if self._splitter else None

    @property
    def user_words(self) -> list[str]:
        """The words that were added, and not withdrawn."""
        return [word for word, wanted in self._user_words.entries.items() if wanted]

    def __call__(self, text: str) -> Doc:
        """Return a Doc of the words of `text`, whose own text is the same. It raises as `split`."""
        if self._maker is None or self._maker.vocab is not self.vocab:
            use_compiled_getters(self.vocab)
            self._maker = DocMaker(self.vocab)
        return self._maker(text, *self.split(text))

    def pipe(self, texts: Iterable[str], batch_size: int = 1000) -> Iterator[Doc]:
        """Yield a Doc for each of `texts`. `batch_size`, which spaCy passes, has no effect."""
        return map(self, texts)

    def split(self, text: str) -> tuple[list[str], list[bool]]:
        """Find the words of a text, without making a Doc.

        Args:
            text: Any text. Each line is segmented by itself.

        Returns:
            The tokens, and whether a space follows each, as `Doc` takes them.

        Raises:
            ValueError: A line has more than 5 million characters.
        """
        splitter, user_words = self._splitter or self._loaded(), self._user_words
        if len(text) < LONG_TEXT:
            return splitter.split(text, user_words)
        words, spaces = [], []
        with ThreadPoolExecutor(self.n_threads) as pool:
            run = pool.map if self.n_threads > 1 else map
            pieces = _SOME_LINES.findall(text)
            for more_words, more_spaces in run(splitter.split, pieces, repeat(user_words)):
                words += more_words
                spaces += more_spaces
        return words, spaces

    def knows(self, word: str) -> bool:
        """Return whether `word` was in the training data, or is a user word."""
        is_added = self._user_words.entries.get(word, False)
        return is_added or (self.is_ready and self._loaded().model.knows(word))

    def add_word(self, word: str) -> None:
        """Make a word one token wherever it occurs, in any letter case and width.

        Args:
            word: The word, which may hold spaces.

        Raises:
            ValueError: It is empty, or has more than 100 characters.
        """
        self._user_words.update([(" ".join(word.split()), True)])

    def remove_word(self, word: str) -> None:
        """Undo `add_word`, and leave `word` to the model again. It raises as `add_word` does."""
        self._user_words.update([(" ".join(word.split()), False)])

    def add_dictionary(self, path: str | Path, encoding: str = "utf-8") -> None:
        """Add the words of a file as `add_word` does: all of them or, on an error, none.

        Args:
            path: A dictionary in jieba's format.
            encoding: The file's encoding.

        Raises:
            ValueError: A line is malformed. The message names the file and the line.
        """
        self._user_words.update(_read_words(path, encoding))

    def train(
        self, sentences: Iterable[Doc | Sequence[str]], lexicon: Lexicon | None = None
    ) -> None:
        """Replace the model with a newly trained one. User words are kept.

        Args:
            sentences: Docs, or lists of words.
            lexicon: Words to weigh as evidence. It is saved with the model.

        Raises:
            TypeError: A sentence is a string.
            ValueError: There are no words, or more than 20 million characters.
        """
        self._splitter = WordSplitter(segmenter.train(_word_lists(sentences), lexicon))
        self._is_bundled = False

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]] | None = None,
        *,
        nlp: Language | None = None,
        train: bool = False,
        dictionary: str | Path | None = None,
        lexicon: str | Path | None = None,
        pkuseg_model: str | None = None,
        pkuseg_user_dict: str | None = None,
    ) -> None:
        """Train if there is no model yet, and add a dictionary. `nlp.initialize` calls this.

        Args:
            get_examples: Gives the examples, whose references are the training data.
            nlp: The pipeline.
            train: Whether to replace a model that is there. Without it, training a tagger leaves
                the segmenter alone.
            dictionary: A UTF-8 file for `add_dictionary`.
            lexicon: A UTF-8 file of words for training to weigh, in the place of any earlier one.
            pkuseg_model: Ignored. spaCy's defaults for Chinese pass it.
            pkuseg_user_dict: Ignored likewise.

        Raises:
            ValueError: As in `train` and `add_dictionary`.
        """
        entries = _read_words(dictionary, "utf-8") if dictionary else []
        if (train or not self.is_ready) and get_examples is not None:
            self._is_training = True  # corpus readers tokenize each text, though to no purpose
            try:
                if (docs := training_docs(get_examples, nlp)) is not None:
                    self._train_with(docs, lexicon, nlp)
            finally:
                self._is_training = False
        self._user_words.update(entries)

    def _train_with(
        self, docs: Iterable[Doc], source: str | Path | None, nlp: Language | None
    ) -> None:
        sentences: Iterable[Sequence[str]] = _word_lists(docs)
        lexicon = self.lexicon
        if source:
            sentences = list(sentences)
            words = ((word, "") for sentence in sentences for word in sentence)
            lexicon = open_lexicon(source, self.lang or "xx", words, unspaced=True)
        self.train(sentences, lexicon)
        if nlp:
            credit_lexicons(nlp)

    def score(self, examples: Iterable[Example]) -> dict[str, Any]:
        """Return spaCy's `token_p`, `token_r`, `token_f` and `token_acc` for the `examples`."""
        return Scorer.score_tokenization(examples)

    def _loaded(self) -> WordSplitter:
        if self._splitter is None and self._is_bundled:
            self._splitter = load_bundled(BUNDLED, _saved_splitter)
        if self._splitter is None and not self._is_training:
            warnings.warn(
                f"The segmenter has no model for the language {self.lang!r}, so it makes a token "
                "of every character or syllable. Train it with `nlp.tokenizer.train(docs)`, or "
                "load a pipeline that has a trained one.",
                stacklevel=4,
            )
        return self._splitter or _untrained_splitter()

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        """Write the model and the user words into a folder, whole or not at all."""
        super().to_disk(path)
        name_in_config(self, NAME)

    def to_payload(self) -> dict[str, Any]:
        return {
            "model": self._loaded().model.to_payload() if self.is_ready else None,
            "is_bundled": self._is_bundled,
            "user_words": list(self._user_words.entries),
            "wanted": bytes(self._user_words.entries.values()),
        }

    def from_payload(self, payload: dict[str, Any]) -> None:
        splitter = None if payload["model"] is None else _saved_splitter(payload)
        is_bundled, user_words = bool(payload["is_bundled"]), UserWords()
        user_words.update(zip(payload["user_words"], payload["wanted"], strict=True))
        self._splitter, self._is_bundled, self._user_words = splitter, is_bundled, user_words

    def __getstate__(self) -> tuple[Vocab, str | None, int, dict[str, Any]]:
        return self.vocab, self.lang, self.n_threads, self.to_payload()

    def __setstate__(self, state: tuple[Vocab, str | None, int, dict[str, Any]]) -> None:
        self.vocab, self.lang, self.n_threads, payload = state
        self.from_payload(payload)


def _read_words(path: str | Path, encoding: str) -> list[tuple[str, bool]]:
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


def _saved_splitter(payload: dict[str, Any]) -> WordSplitter:
    return WordSplitter(SegmentationModel.from_payload(payload["model"]))


@cache
def _untrained_splitter() -> WordSplitter:
    return WordSplitter(SegmentationModel.splitting_everywhere())
