"""The annotated Docs that a component trains on, and their gold states."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice

import numpy as np
from spacy.attrs import MORPH, POS, TAG
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import dot_to_object, resolve_dot_names

from ..core.states import UNLABELLED, State
from .batch import Batch

MAX_TRAINING_TOKENS = 100_000_000
NO_TAGS = (
    "The training data holds no tagged words: token.tag_ is empty throughout. If it has only "
    "UPOS, or is not a DocBin, read it with spacy_hmm.Corpus.v1 or `spacy-hmm train`. To keep the "
    "tagger as it is and train the rest, use `nlp.select_pipes`, or source and freeze it."
)


def training_docs(
    get_examples: Callable[[], Iterable[Example]], nlp: Language | None
) -> Iterator[Doc] | None:
    """Every reference Doc once, or None for the dummy that a bare `nlp.initialize()` passes."""
    if not callable(get_examples):
        raise TypeError("initialize takes a function that returns Examples: `lambda: examples`.")
    from_spacy_train = getattr(get_examples, "__module__", "") == "spacy.training.initialize"
    docs = _references(_whole_corpus(nlp) if nlp and from_spacy_train else get_examples())
    head = list(islice(docs, 2))
    if len(head) == 1 and head[0].text == "x y z " and not head[0].has_annotation("TAG"):
        return None
    return chain(head, docs)


def _whole_corpus(nlp: Language) -> Iterable[Example]:
    """`spacy train` passes only 100 examples if max_epochs is -1, and none over max_length."""
    config = nlp.config.interpolate()
    name = config["training"]["train_corpus"]
    reader = dot_to_object(config, name)
    if "max_length" in reader:  # type: ignore[operator]
        reader["max_length"] = 0  # type: ignore[index]
    (corpus,) = resolve_dot_names(config, [name])
    return corpus(nlp)


def _references(examples: Iterable[Example]) -> Iterator[Doc]:
    n_tokens = 0
    for example in examples:
        if not isinstance(example, Example):
            raise TypeError(
                f"Expected spaCy Examples, got {type(example).__name__}. "
                "Wrap an annotated Doc as Example(doc, doc)."
            )
        n_tokens += len(example.reference)
        if n_tokens > MAX_TRAINING_TOKENS:
            raise ValueError(f"The corpus exceeds the limit of {MAX_TRAINING_TOKENS:,} tokens.")
        yield example.reference


def is_placeholder(tag: str, word: str) -> bool:
    """Corpora write `_` or `-` for a missing tag, but some tag each punctuation mark as itself."""
    return tag in ("", "_", "-") and tag != word


def gold_states(batch: Batch, morph: bool) -> tuple[list[State], np.ndarray]:
    """(The sorted (tag, UPOS, features) states, each word's index among them or UNLABELLED).

    Features are "" where missing or not wanted, and "_" where a word is known to have none.
    """
    rows = batch.read([TAG, POS, MORPH] if morph else [TAG, POS])
    tags = rows[:, 0]
    codes = (tags == batch.keys).astype(np.int64)
    for column in rows.T:
        values, indices = np.unique(column, return_inverse=True)
        codes = codes * len(values) + indices
    _, first, kinds = np.unique(codes, return_index=True, return_inverse=True)

    found: list[State | None] = []
    for word, doc in zip(first, np.searchsorted(batch.offsets, first, "right") - 1, strict=True):
        tag, pos, *features = (batch.docs[doc].vocab.strings[key] for key in rows[word].tolist())
        missing = is_placeholder(tag, batch.text(word))
        found.append(None if missing else (tag, pos, "".join(features)))
    states = sorted({state for state in found if state})
    index = {state: number for number, state in enumerate(states)}
    numbers = [index[state] if state else UNLABELLED for state in found]
    return states, np.array(numbers, np.int32)[kinds]
