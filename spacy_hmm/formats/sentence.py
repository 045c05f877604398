"""What every reader gives and every writer takes, and its conversion to and from a Doc."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np
from spacy.parts_of_speech import IDS as UPOS
from spacy.tokens import Doc
from spacy.vocab import Vocab

from .chunks import set_chunks
from .entities import spans
from .lines import CorpusError, quote
from .writers.rows import locate

# The annotation layers. Those that label one word are named as spaCy's token attributes are.
WORD_LAYERS = ("tag", "pos", "morph", "lemma")
LAYERS = (*WORD_LAYERS, "ent")
SPAN_LAYERS = ("ent", "chunk")  # whose labels are IOB2

Tagset = Literal["xpos", "upos"]

_IOB_CODES = {"": 0, "I": 1, "O": 2, "B": 3}
_IOB_LETTERS = "BIBB"  # by code, for a token that has a type
_NOT_FEATURES = "is not a list of features such as Case=Nom|Number=Sing."
_NOT_UPOS = (
    "is not a universal part of speech (UPOS). Correct it, or move the tags of another set to the "
    "XPOS column."
)


class Multiword(NamedTuple):
    """One token of the text that stands for the words from `start` up to `end`."""

    start: int
    end: int
    text: str


class Word(NamedTuple):
    """One word of a contraction. Each field is a string, which is empty if nothing set it.

    `tag_`, `pos_` and `lemma_` are the same strings under the names that a `Token` gives them.
    """

    text: str
    tag: str = ""
    pos: str = ""
    morph: str = ""
    lemma: str = ""

    @property
    def tag_(self) -> str:
        return self.tag

    @property
    def pos_(self) -> str:
        return self.pos

    @property
    def lemma_(self) -> str:
        return self.lemma


@dataclass(slots=True)
class Sentence:
    """Words with their annotations, and where they were read.

    `layers` maps any of `LAYERS`, dep and chunk to one string per word, or "" where that is
    missing. `spaces` and `text` are None where the file does not give them.
    """

    words: list[str]
    layers: dict[str, list[str]]
    file: str
    lines: Sequence[int]
    spaces: list[bool] | None = None
    text: str | None = None
    heads: list[int] | None = None
    multiwords: list[Multiword] = field(default_factory=list)
    conllu: list[list[str]] | None = None  # every row as it was read; a comment is a row of one
    unit: str = "line"  # what `lines` counts
    is_single: bool = True  # False for a text whose sentence breaks are unknown
    sentence_starts: list[int] | None = None  # in a text of several, the first word of each
    misc_entity: re.Pattern[str] | None = None  # finds the entity label in a MISC cell of `conllu`
    starts_paragraph: bool = False  # the file says that a paragraph or a document starts here
    typos: tuple[int, ...] = ()  # the words that the file marks as misspelt
    has_gold_words: bool = True  # False where the file gave only a text, which a tokenizer cut
    # Where `words` are a pipeline's tokens: the words of each that is a contraction, by its index.
    contractions: dict[int, tuple[Word, ...]] = field(default_factory=dict)

    def layer(self, name: str) -> list[str]:
        return self.layers.get(name) or [""] * len(self.words)

    def has(self, name: str) -> bool:
        return any(self.layers.get(name, ()))

    def annotated_words(self) -> list[Word]:
        return list(map(Word, self.words, *map(self.layer, WORD_LAYERS)))

    def error(self, i: int, cause: str) -> CorpusError:
        return CorpusError(f"{self.file}, {self.unit} {self.lines[i]}: {cause}")

    def with_tagset(self, tagset: Tagset) -> "Sentence":
        """The sentence itself for "xpos". For "upos", a copy that has its UPOS as its tags too.

        There, a word with no UPOS keeps its tag only if that is a universal one.
        """
        if tagset == "xpos" or not (self.has("pos") or self.has("tag")):
            return self
        pairs = zip(self.layer("pos"), self.layer("tag"), strict=True)
        tags = [upos or (tag if tag in UPOS else "") for upos, tag in pairs]
        return replace(self, layers=self.layers | {"tag": tags})

    def tokens(self) -> list[Multiword]:
        """The tokens as the text has them: multiword tokens, and the words outside those."""
        tokens = [Multiword(i, i + 1, word) for i, word in enumerate(self.words)]
        for token in self.multiwords:
            tokens[token.start : token.end] = [token] * (token.end - token.start)
        return [token for i, token in enumerate(tokens) if token.start == i]

    def spelt_text(self) -> str:
        """A text that consists of the words: the real one, unless it is unknown or contracted."""
        if self.text is not None and not self.multiwords:
            return self.text
        spaces = self.spaces or [True] * len(self.words)
        text = "".join(f"{w} " if space else w for w, space in zip(self.words, spaces, strict=True))
        return text.removesuffix(" ")

    def is_spelt(self, token: Multiword) -> bool:
        """Whether a token is its words joined, like "don't" and unlike "del" for "de el"."""
        return "".join(self.words[token.start : token.end]) == token.text

    def set_text(self, text: str) -> bool:
        """Take the text and the spaces in it, if it consists of this sentence's tokens."""
        text = text.strip()
        written = [token.text for token in self.tokens()] if self.multiwords else self.words
        try:
            starts, _, gaps = locate(written, text)
        except ValueError:
            return False
        if starts[:1] != [0] or "".join(gaps).strip():
            return False
        spaces = list(map(bool, gaps))
        for token in self.multiwords:
            inner = [not self.is_spelt(token)] * (token.end - token.start - 1)
            spaces[token.start : token.start] = inner
        self.text, self.spaces = text, spaces
        return True

    def to_plain_doc(self, vocab: Vocab) -> Doc:
        """The words and the sentence start, with no annotation for a model to copy."""
        doc = Doc(vocab, self.words, self.spaces)
        if self.is_single and self.words:
            starts = np.full(len(doc), -1)
            starts[0] = 1
            doc.from_array(["SENT_START"], starts.astype(np.uint64))
        return doc

    def to_doc(self, vocab: Vocab, only: Collection[str] | None = None) -> Doc:
        """A Doc with every layer, or `only` those named."""
        add = vocab.strings.add
        columns: dict[str, Sequence[int] | np.ndarray] = {}
        for name, values in self.layers.items():
            if name == "chunk" or (only is not None and name not in only):
                continue
            if name == "ent":
                columns["ENT_IOB"] = [_IOB_CODES[label[:1]] for label in values]
                columns["ENT_TYPE"] = [add(label[2:]) for label in values]
            elif name == "morph":
                self._check(values, _is_features, _NOT_FEATURES)
                columns["MORPH"] = [vocab.morphology.add(value) for value in values]
            elif name == "pos":
                self._check(values, UPOS.__contains__, _NOT_UPOS)
                columns["POS"] = [UPOS[value] for value in values]
            elif name != "dep" or self.heads is not None:
                columns[name.upper()] = [add(value) for value in values]
        if "DEP" in columns and self.heads is not None:
            columns["HEAD"] = (np.array(self.heads) - np.arange(len(self.heads))).astype(np.uint64)
        doc = self.to_plain_doc(vocab)
        if columns:
            rows = [np.array(column, np.uint64) for column in columns.values()]
            doc.from_array(list(columns), np.array(rows).T)
        if (only is None or "chunk" in only) and self.has("chunk"):
            set_chunks(doc, [(start, end) for start, end, _ in spans(self.layers["chunk"])])
        return doc

    def _check(self, values: list[str], is_valid: Callable[[str], bool], cause: str) -> None:
        for i, value in enumerate(values):
            if not is_valid(value):
                raise self.error(i, f"{quote(value)} {cause}")


@lru_cache(maxsize=1 << 14)
def _is_features(value: str) -> bool:
    return not value or all(feature.count("=") == 1 for feature in value.split("|"))


def read_layers(doc: Doc, names: Sequence[str]) -> dict[str, list[str]]:
    """Those of the named layers that are set anywhere in the Doc."""
    strings = doc.vocab.strings
    layers = {}
    for name in names:
        keys = doc.to_array("ENT_IOB" if name == "ent" else name.upper()).tolist()
        if not any(keys):
            continue
        if name == "ent":
            kinds = doc.to_array("ENT_TYPE").tolist()
            layers[name] = [
                f"{_IOB_LETTERS[key]}-{strings[kind]}" if kind else "O" if key else ""
                for key, kind in zip(keys, kinds, strict=True)
            ]
        else:
            values = [strings[key] for key in keys]
            layers[name] = read_blanks(map(sort_features, values) if name == "morph" else values)
    return layers


def read_blanks(values: Iterable[str]) -> list[str]:
    """The values, with "" for each "_", by which CoNLL-U and spaCy mean that there is none."""
    return ["" if value == "_" else value for value in values]


def are_upos(tags: Iterable[str]) -> bool:
    """Whether there are some tags, and all are universal ones. Blanks and whitespace aside."""
    given = set(tags) - {"", "_SP"}
    return bool(given) and given <= UPOS.keys()


@lru_cache(maxsize=1 << 14)
def sort_features(features: str) -> str:
    """Features and their values in UD's order, which ignores case. spaCy's order does not."""
    parts = (feature.partition("=") for feature in features.split("|"))
    ordered = [
        name + sign + ",".join(sorted(values.split(","), key=str.lower))
        for name, sign, values in parts
    ]
    return "|".join(sorted(ordered, key=str.lower))
