"""`spacy-hmm audit`: list a corpus's likeliest annotation mistakes."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import typer

from ..core.checks import check_choice
from ..core.printable import printable
from ..formats import Corpus, ReadingOptions
from ..workflows.evaluate.audit import Suspect, find_suspects
from ..workflows.evaluate.entity_audit import EntitySuspect, find_entity_suspects, has_entities
from ..workflows.evaluate.mistakes import KINDS, Passage
from ..workflows.train.corpus import tokenizer_for
from .common import Json, progress
from .reading import TextLanguage, read_corpus, with_reading_options
from .report import in_context, spell_entities

_CHOICES = ("tags", "entities", *(kind.replace(" ", "-") for kind in KINDS))

Record = dict[str, Any]


@with_reading_options
def audit(
    corpus: Annotated[Path, typer.Argument(metavar="CORPUS", help="An annotated file or folder.")],
    top: Annotated[
        int,
        typer.Option(min=0, metavar="N", help="How many tags, and entities, to list; 0 for all."),
    ] = 50,
    only: Annotated[
        str | None, typer.Option(metavar="KIND", help=f"One of {', '.join(_CHOICES)}.")
    ] = None,
    folds: Annotated[int, typer.Option(min=2, metavar="N", help="For cross-validation.")] = 10,
    as_json: Json = False,
    lang: TextLanguage = None,
    *,
    reading: ReadingOptions,
) -> None:
    """List the tags and entities that are likeliest to be mistakes, with file and line.

    \b
    Examples:
      spacy-hmm audit train.conllu
      spacy-hmm audit treebank/ --column upos --top 500 --json
      spacy-hmm audit train.iob2 --only missed
    """
    if only is not None:
        check_choice("--only", only, _CHOICES)
    sentences = read_corpus(Corpus(corpus, tokenizer=tokenizer_for(lang), **reading))
    audits_tags = only in (None, "tags") and any(sentence.has("tag") for sentence in sentences)
    # Beside tags, a lone entity is no reason to fail.
    audits_entities = only != "tags" and sum(map(has_entities, sentences)) > audits_tags
    if not (audits_tags or audits_entities):
        wanted = {None: "tagged words or entities", "tags": "tagged words"}.get(only, "entities")
        raise ValueError(f"{corpus} holds no {wanted}.")
    records: list[Record] = []
    if audits_tags:
        suspects = find_suspects(sentences, folds, _progress)
        records += map(_tag_record, suspects[: top or None])
    if audits_entities:
        found = find_entity_suspects(sentences, folds, _progress)
        chosen = [s for s in found if only in (None, "entities", s.mistake.kind.replace(" ", "-"))]
        records += map(_entity_record, chosen[: top or None])
    if as_json:
        print(json.dumps(records, ensure_ascii=False))
        return
    for record in records:
        kind = "" if record["kind"] == "tag" else f"{record['kind']}: "
        cells = (
            "{file}:{line}: {word}".format(**record),
            kind + "{tag} -> {suggestion}".format(**record),
            f"{record['score']:.1f}",
            record["context"],
        )
        print("\t".join(map(printable, cells)))


def _progress(folds: range) -> Iterable[int]:
    return progress(folds, "Checking", "folds")


def _record(kind: str, passage: Passage, given: str, suggestion: str, score: float) -> Record:
    before, words, after = in_context(passage)
    return {
        "kind": kind,
        "file": passage.sentence.file,
        "line": passage.sentence.lines[passage.start],
        "position": passage.start + 1,
        "word": words,
        "tag": given,
        "suggestion": suggestion,
        "score": score,
        "context": f"{before} [{words}] {after}".strip(),
    }


def _tag_record(suspect: Suspect) -> Record:
    sentence, i, suggestion, score = suspect
    return _record("tag", Passage(sentence, i, i + 1), sentence.layers["tag"][i], suggestion, score)


def _entity_record(suspect: EntitySuspect) -> Record:
    mistake, score = suspect
    given, suggestion = (
        spell_entities(mistake.sentence, s) for s in (mistake.wrong, mistake.right)
    )
    spans = {"given": mistake.describe(mistake.wrong), "suggested": mistake.describe(mistake.right)}
    return _record(mistake.kind, mistake.passage, given, suggestion, score) | spans
