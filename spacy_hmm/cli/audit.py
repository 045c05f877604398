"""`spacy-hmm audit`: list a corpus's likeliest annotation mistakes."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from ..formats import Corpus, ReadingOptions
from ..workflows.audit import find_suspects
from ..workflows.corpus import tokenizer_for
from ..workflows.mistakes import Passage
from .common import Json, progress
from .reading import TextLanguage, read_corpus, with_reading_options
from .report import in_context


@with_reading_options
def audit(
    corpus: Annotated[Path, typer.Argument(metavar="CORPUS", help="A tagged file or folder.")],
    top: Annotated[int, typer.Option(min=0, metavar="N", help="How many to list; 0 for all.")] = 50,
    folds: Annotated[int, typer.Option(min=2, metavar="N", help="For cross-validation.")] = 10,
    as_json: Json = False,
    lang: TextLanguage = "xx",
    *,
    reading: ReadingOptions,
) -> None:
    """List the tags that are likeliest to be mistakes, with file and line.

    \b
    Examples:
      spacy-hmm audit train.conllu
      spacy-hmm audit treebank/ --column upos --top 500 --json
    """
    sentences = read_corpus(Corpus(corpus, tokenizer=tokenizer_for(lang), **reading))
    if not any(sentence.has("tag") for sentence in sentences):
        raise ValueError(f"{corpus} holds no tagged words.")
    suspects = find_suspects(sentences, folds, lambda parts: progress(parts, "Checking", "folds"))
    records: list[dict[str, Any]] = []
    for sentence, i, suggestion, score in suspects[: top or None]:
        before, word, after = in_context(Passage(sentence, i, i + 1))
        records.append(
            {
                "file": sentence.file,
                "line": sentence.lines[i],
                "position": i + 1,
                "word": word,
                "tag": sentence.layers["tag"][i],
                "suggestion": suggestion,
                "score": score,
                "context": f"{before} [{word}] {after}".strip(),
            }
        )
    if as_json:
        print(json.dumps(records, ensure_ascii=False))
        return
    for record in records:
        print(
            "{file}:{line}: {word}\t{tag} -> {suggestion}\t{score:.1f}\t{context}".format(**record)
        )
