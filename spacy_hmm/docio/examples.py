"""spaCy's Examples, as training takes them."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import dot_to_object, resolve_dot_names

MAX_TRAINING_TOKENS = 100_000_000
SAMPLE_EXAMPLES = 10_000
FILE_READERS = ("spacy.Corpus.v1", "spacy_hmm.Corpus.v1")


def gold_example(reference: Doc) -> Example:
    """An example whose predicted side has the gold words, and nothing else of the reference."""
    words, spaces = reference.to_array(["ORTH", "SPACY"]).T.tolist()
    return Example(Doc(reference.vocab, words, spaces), reference)


def training_docs(
    get_examples: Callable[[], Iterable[Example]], nlp: Language | None, *, sample: bool = False
) -> Iterator[Doc] | None:
    """Every reference Doc once, or None for the dummy that a bare `nlp.initialize()` passes.

    With `sample`, only the start is taken of a corpus that `spacy train` streams and may not end.
    """
    if not callable(get_examples):
        raise TypeError("initialize takes a function that returns Examples: `lambda: examples`.")
    is_shortened = is_from_spacy_train(get_examples)
    docs = references(_configured_corpus(nlp, sample) if nlp and is_shortened else get_examples())
    head = list(islice(docs, 2))
    if len(head) == 1 and head[0].text == "x y z " and not head[0].has_annotation("TAG"):
        return None
    return chain(head, docs)


def is_from_spacy_train(get_examples: Callable[[], Iterable[Example]]) -> bool:
    """spaCy has no other sign to tell its own shortened corpus from a caller's examples."""
    return getattr(get_examples, "__module__", "") == "spacy.training.initialize"


def _configured_corpus(nlp: Language, sample: bool) -> Iterable[Example]:
    """`spacy train` passes only 100 examples if max_epochs is -1, and none over max_length."""
    config = nlp.config.interpolate()
    name = config["training"]["train_corpus"]
    reader = dot_to_object(config, name)
    if "max_length" in reader:  # type: ignore[operator]
        reader["max_length"] = 0  # type: ignore[index]
    (corpus,) = resolve_dot_names(config, [name])
    may_not_end = config["training"]["max_epochs"] == -1 and reader["@readers"] not in FILE_READERS  # type: ignore[index]
    return islice(corpus(nlp), SAMPLE_EXAMPLES if sample and may_not_end else None)


def references(examples: Iterable[Example]) -> Iterator[Doc]:
    """The annotated side of each Example."""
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


def listed_docs(docs: Iterable[Doc]) -> list[Doc]:
    """One Doc or many as a list, or a TypeError if they are something else."""
    docs = [docs] if isinstance(docs, Doc) else list(docs)
    for doc in docs:
        if not isinstance(doc, Doc):
            raise TypeError(f"Expected Docs, got {type(doc).__name__}.")
    return docs
