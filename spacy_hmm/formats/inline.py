"""One sentence per line: word/TAG, word_TAG, or words alone as in the SIGHAN bakeoffs."""

import re
from collections.abc import Iterable, Iterator, Sequence

from .entities import look_like_entities
from .lines import Line, error_at, quote
from .sentence import Sentence

SEPARATORS = {"slash": "/", "underscore": "_"}

_TOKEN = re.compile("[^ \t]+")


def _tokens(line: str, separator: str) -> list[str]:
    """A no-break space is part of a word, as in "10 000/CD", unless it follows a tag."""
    tokens: list[str] = []
    for token in _TOKEN.findall(line):
        parts = token.split()
        tokens += parts if all(separator in part for part in parts) else [token]
    return tokens


def _split(token: str, separator: str) -> tuple[str, str] | None:
    """The word and its label. Either may be the separator itself."""
    if token.endswith(separator * 2):
        word, label = token[:-2], separator
    else:
        word, _, label = token.rpartition(separator)
    return (word, label) if word and label else None


def _is_comment(line: str) -> bool:
    # Here a word "#" has a tag, so it is never followed by a space.
    return line.startswith("# ")


def share_tagged(sample: Sequence[str], separator: str) -> float:
    lines = [line for line in sample if not _is_comment(line)]
    tokens = [token for line in lines for token in _tokens(line, separator)]
    return sum(_split(token, separator) is not None for token in tokens) / max(len(tokens), 1)


def _find_layers(sample: Sequence[str], separator: str) -> list[str]:
    """From the right: word/TAG, word/B-LOC or word/TAG/B-LOC."""
    tokens = (token for line in sample for token in _tokens(line, separator))
    pairs = [pair for token in tokens if (pair := _split(token, separator))]
    if not look_like_entities(label for _, label in pairs):
        return ["tag"]
    tagged = sum(_split(rest, separator) is not None for rest, _ in pairs)
    return ["ent", "tag"] if tagged > 0.8 * len(pairs) else ["ent"]


def read(
    lines: Iterable[Line], name: str, sample: Sequence[str], separator: str
) -> Iterator[Sentence]:
    layers = _find_layers(sample, separator)
    for number, line in lines:
        words = _tokens(line, separator)
        if not words or _is_comment(line):
            continue
        sentence = Sentence(words, {}, name, [number] * len(words))
        for layer in layers:
            labels = []
            for i, token in enumerate(words):
                pair = _split(token, separator)
                if pair is None:
                    raise error_at(
                        name, number, f"{quote(token)} is not of the form word{separator}TAG."
                    )
                words[i], label = pair
                labels.append("" if label == "_" else label)
            if layer == "ent":
                sentence.set_entities(labels)
            else:
                sentence.layers[layer] = labels
        yield sentence


def read_words(lines: Iterable[Line], name: str) -> Iterator[Sentence]:
    for number, line in lines:
        if words := line.split():
            yield Sentence(words, {}, name, [number] * len(words))


def write(sentence: Sentence) -> str:
    """word/TAG, with the entity label after it or in its place. A missing tag is "_"."""
    tags = "pos" if "pos" in sentence.layers and "tag" not in sentence.layers else "tag"
    layers = [layer for layer in (tags, "ent") if layer in sentence.layers] or ["tag"]
    tokens = list(sentence.words)
    for layer in layers:
        for i, label in enumerate(sentence.layer(layer)):
            token = f"{tokens[i]}/{label or '_'}"
            is_simple = "/" not in label and len(token.split()) == 1 and token[0].strip()
            if not is_simple and (
                _tokens(token, "/") != [token]
                or _split(token, "/") != (tokens[i], label or "_")
                or len(token.splitlines()) > 1
            ):
                raise sentence.error(
                    i,
                    f"word/TAG cannot hold the word {quote(sentence.words[i])} with the label "
                    f"{quote(label)}. Write it as conllu or jsonl.",
                )
            tokens[i] = token
    return " ".join(tokens) + "\n"


def write_words(sentence: Sentence) -> str:
    for i, word in enumerate(sentence.words):
        if word.split() != [word]:
            raise sentence.error(
                i,
                f"words parted by spaces cannot hold the word {quote(word)}. "
                "Write it as conllu or jsonl.",
            )
    return " ".join(sentence.words) + "\n"
