"""What the commands that read a corpus share: their options, and saying what was read."""

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Annotated, Any

import typer

from ..formats import FORMATS, Corpus, Sentence
from .common import progress, say

Encoding = Annotated[str, typer.Option(metavar="NAME", help="Encoding of the input files.")]
InputFormat = Annotated[
    str | None,
    typer.Option(metavar="NAME", help=f"Where the content does not tell: {', '.join(FORMATS)}."),
]
Columns = Annotated[
    str | None,
    typer.Option(metavar="ROLES", help="What each column holds, such as word,tag,_ or word,ent."),
]
Column = Annotated[
    str | None,
    typer.Option(metavar="xpos|upos", help="The tags to use. By default XPOS, if there is any."),
]

_OPTIONS = {"column": Column, "input_format": InputFormat, "columns": Columns, "encoding": Encoding}


def with_reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command a flag for each reading option, in place of its parameter `reading`.

    The command declares `*, reading: ReadingOptions`, and calls `Corpus(path, **reading)`.
    """

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        reading = {name: arguments.pop(name) for name in _OPTIONS}
        command(**arguments, reading=reading)

    # Typer finds a command's flags in its signature and its annotations.
    parameters = dict(inspect.signature(command).parameters)
    template = parameters.pop("reading")
    for name, annotation in _OPTIONS.items():
        default = getattr(Corpus, name)
        parameters[name] = template.replace(name=name, annotation=annotation, default=default)
    run.__signature__ = inspect.Signature(list(parameters.values()))  # type: ignore[attr-defined]
    run.__annotations__ = {name: parameter.annotation for name, parameter in parameters.items()}
    return run


def read_corpus(source: Corpus) -> list[Sentence]:
    """All the sentences, with a message that says what they were taken for."""
    sentences = []
    for sentence in progress(source, "Reading"):
        sentence.conllu = None  # only `tag` needs the rows, and they are most of the memory
        sentences.append(sentence)
    say_read(source, _describe(sentences, source))
    return sentences


def say_read(source: Corpus, contents: str) -> None:
    say(f"Read {source.path} ({', '.join(sorted(source.formats_read))}): {contents}.")


def _describe(sentences: Sequence[Sentence], source: Corpus) -> str:
    tags = [tag for sentence in sentences for tag in sentence.layer("tag")]
    ents = [label for sentence in sentences for label in sentence.layer("ent") if label[:1] == "B"]
    parts = [f"{len(sentences):,} sentences", f"{len(tags):,} words"]
    if any(tags):
        parts.append(f"{len(set(tags) - {''}):,} {'UPOS tags' if source.upos_is_tag else 'tags'}")
        if "" in tags:
            parts.append(f"{tags.count(''):,} words with no tag")
    if ents:
        parts.append(f"{len(ents):,} entities of {len(set(ents)):,} types")
    return ", ".join(parts)
