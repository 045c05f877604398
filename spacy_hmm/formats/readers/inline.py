"""Running text of word/TAG or word_TAG, or of words alone as in the SIGHAN bakeoffs."""

import re
from collections.abc import Iterator, Sequence

from ..entities import look_like_entities
from ..lines import quote
from ..sentence import Sentence
from . import breaks
from .textfile import TextFile

Tokens = tuple[list[str], list[int]]  # those of a sentence, and the line of each

SEPARATORS = {"slash": "/", "underscore": "_"}

_TOKEN = re.compile("[^ \t]+")
_FEW_LINES = 20
_LINE_ID = re.compile(r"\s*\d{8}-\d\d-\d{3}-\d{3}(?:[/_]m)?(?!\S)")  # of the People's Daily
_CLOSING_BRACKET = re.compile(r"(.+[/_][A-Za-z][^/_]*?)\]/?[A-Za-z]\w*")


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


def read(file: TextFile, separator: str) -> Iterator[Sentence]:
    """Sentences of word/TAG, or with whichever `separator`: one to a line, or a word to a line."""
    layers = _find_layers(file.sample, separator)
    rows = [_tokens(line, separator) for line in file.sample if not _is_comment(line)]
    group = _by_word if _has_word_per_line(file.sample, rows, separator) else _by_line
    for words, numbers in group(file, separator):
        sentence = Sentence(words, {}, file.name, numbers)
        for layer in layers:
            labels = []
            for i, token in enumerate(words):
                pair = _split(token, separator)
                if pair is None:
                    raise sentence.error(
                        i, f"{quote(token)} is not of the form word{separator}TAG."
                    )
                words[i], label = pair
                labels.append(label)
            file.labels.set_layer(sentence, layer, labels)
        yield sentence


def _has_word_per_line(sample: Sequence[str], rows: list[list[str]], separator: str) -> bool:
    """A few lines of one word each, with no punctuation or empty line, may well be sentences."""
    sizes = [sum(separator in token for token in row) for row in rows if row]
    if sizes.count(1) <= 0.95 * len(sizes):
        return False
    has_final = any(breaks.is_final(row[0].rpartition(separator)[0]) for row in rows if row)
    return has_final or len(sizes) > _FEW_LINES or len(breaks.run_lengths(sample)) > 1


def _by_line(file: TextFile, separator: str) -> Iterator[Tokens]:
    for number, line in file.lines:
        if _is_comment(line):
            continue
        if match := _LINE_ID.match(line):
            file.note("Line numbers left out", number)
            line = line[match.end() :]
        tokens = _tokens(line, separator)
        if "]" in line and _remove_brackets(tokens, separator):
            file.note("Lines whose brackets around phrases were left out", number)
        if tokens:
            yield tokens, [number] * len(tokens)


def _remove_brackets(tokens: list[str], separator: str) -> bool:
    """The People's Daily corpus marks a name of several words: [青河/ns 图书馆/n]nt."""
    opened, found = [], False
    for i, token in enumerate(tokens):
        word = token.rpartition(separator)[0]
        opened += [i] * min(len(word) - len(word.lstrip("[")), len(word) - 1)
        while opened and (match := _CLOSING_BRACKET.fullmatch(tokens[i])):
            tokens[i], first, found = match[1], opened.pop(), True
            tokens[first] = tokens[first][1:]
    return found


def _by_word(file: TextFile, separator: str) -> Iterator[Tokens]:
    lengths = breaks.run_lengths(file.sample)
    heeds_empty_lines = max(lengths) > 1 or len(lengths) == 1  # not one after every word
    is_unbroken = len(lengths) == 1 or not heeds_empty_lines or breaks.lacks_breaks(file.sample)
    if is_unbroken:
        file.note(breaks.CUT_AT_PUNCTUATION)
    tokens: list[str] = []
    words: list[str] = []
    numbers: list[int] = []
    for number, line in file.lines:
        if _is_comment(line):
            continue
        found = _tokens(line, separator)
        if not all(separator in token for token in found):
            found = [line.strip()]  # a word with a space in it
        word = found[0].rpartition(separator)[0] if found else ""
        is_end = is_unbroken and breaks.ends_before(words, word) if found else heeds_empty_lines
        if tokens and is_end:
            yield tokens, numbers
            tokens, words, numbers = [], [], []
        tokens += found
        words += [word] * len(found)
        numbers += [number] * len(found)
    if tokens:
        yield tokens, numbers


def read_words(file: TextFile) -> Iterator[Sentence]:
    """Sentences of words alone, one to a line."""
    for number, line in file.lines:
        if words := line.split():
            yield Sentence(words, {}, file.name, [number] * len(words))


def write(sentence: Sentence) -> str:
    """word/TAG, with the entity label after it or in its place. A missing tag is "_"."""
    tags = "pos" if "pos" in sentence.layers and "tag" not in sentence.layers else "tag"
    layers = [layer for layer in (tags, "ent") if layer in sentence.layers] or ["tag"]
    columns = [sentence.words, *map(sentence.layer, layers)]
    line = " ".join(map("/".join, zip(*columns, strict=True)))
    # Nearly always, a look at the whole line shows that nothing in it needs a closer one.
    has_plain_labels = all(all(labels) and "/" not in "".join(labels) for labels in columns[1:])
    if has_plain_labels and line.isprintable() and line.count(" ") == len(sentence.words) - 1:
        return line + "\n"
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
