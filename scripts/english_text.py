"""The raw text that the teachers of the bundled English models label."""

import random
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import spacy

from spacy_hmm.pipeline.tokenizers.rule_based import NAME, Tokenizer
from spacy_hmm.workflows.load.bundled import BUNDLED_TOKENIZER

LIKE_THE_WEB = ("masc", "news", "reddit-comments", "wikipedia")  # these files are sampled more
# A passage that fits one of a transformer's windows is read once, and not again where they overlap.
PASSAGE_CHARACTERS = 300
SURE_SENTENCE_END = re.compile(r"(?<=[a-z]{3}[.!?]) (?=[A-Z])")


def passages(path: Path) -> Iterator[str]:
    """A file's lines, with the long ones cut between sentences."""
    for line in path.read_text("utf-8").splitlines():
        passage, *sentences = SURE_SENTENCE_END.split(line)
        for sentence in sentences:
            if len(passage) + len(sentence) > PASSAGE_CHARACTERS:
                yield passage
                passage = sentence
            else:
                passage += f" {sentence}"
        yield passage


def shuffled(sources: Iterable[tuple[Iterable[str], float]]) -> list[str]:
    """The distinct texts of (texts, weight) pairs, so that any start is a weighted sample."""
    rng = random.Random(0)
    keyed = sorted((rng.random() / weight, text) for texts, weight in sources for text in texts)
    return list(dict.fromkeys(text for _, text in keyed))


def load_teacher(name, exclude=()):
    """With the bundled tokenizer, so that the students learn the words that they will meet."""
    teacher = spacy.load(name, exclude=exclude)
    teacher.tokenizer = Tokenizer(teacher.vocab).from_disk(BUNDLED_TOKENIZER)
    teacher.config["nlp"]["tokenizer"] = {"@tokenizers": NAME}
    return teacher


def texts(folder, web_weight, n, more=()):
    files = sorted(folder.glob("*.txt"))
    sources = [(passages(file), web_weight if file.stem in LIKE_THE_WEB else 1) for file in files]
    return shuffled([*more, *sources])[:n]
