"""`spacy-hmm distill`."""

from pathlib import Path
from typing import Annotated

import typer

from ..formats import ReadingOptions
from ..workflows.distill.distillation import STUDENTS
from ..workflows.save.in_place import distill_into
from ..workflows.tables import Table
from .common import Assignments, Code, Fresh, Output, import_code, parse_settings
from .reading import with_reading_options
from .tag import MAX_WORKERS

_MEASURES = {
    "tag_acc": "Tags",
    "pos_acc": "UPOS",
    "morph_acc": "Features",
    "lemma_acc": "Lemmas",
    "sents_f": "Sentences, F1",
    "ents_f": "Entities, F1",
}


@with_reading_options
def distill(
    teacher: Annotated[str, typer.Argument(metavar="TEACHER", help="Any spaCy pipeline.")],
    raw: Annotated[list[Path], typer.Argument(metavar="RAW...", help="Files or folders of text.")],
    output: Output,
    component: Annotated[
        str, typer.Option(metavar="NAME", help=f"One of {', '.join(STUDENTS)}.")
    ] = "hmm_tagger",
    assignments: Assignments = None,
    gold: Annotated[
        Path | None, typer.Option(metavar="FILE", help="An annotated corpus, which weighs more.")
    ] = None,
    paragraphs: Annotated[
        bool, typer.Option("--paragraphs", help="Join hard-wrapped lines, up to an empty line.")
    ] = False,
    workers: Annotated[
        int, typer.Option(min=1, max=MAX_WORKERS, metavar="N", help="Processes for the teacher.")
    ] = 1,
    work_dir: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keep the teacher's labels here for reuse.")
    ] = None,
    fresh: Fresh = False,
    code: Code = None,
    *,
    reading: ReadingOptions,
) -> None:
    """Train a fast pipeline on what a slow one makes of raw text.

    If it is stopped, the same command goes on from where it was.

    \b
    Examples:
      spacy-hmm distill de_core_news_lg reports/ --output german --workers 4
      spacy-hmm distill en_core_web_trf news.txt --component crf_ner --output names
    """
    import_code(code)
    student = distill_into(
        output,
        teacher,
        raw,
        work_dir,
        fresh,
        component=component,
        config=parse_settings(assignments),
        gold=gold,
        paragraphs=paragraphs,
        workers=workers,
        **reading,
    )
    found = student.meta["distillation"]
    rows = [[_MEASURES[key], f"{100 * value:.2f}"] for key, value in found["agreement"].items()]
    print(f"Agreement with the teacher ({found['held_out_words']:,} held-out words)")
    print(Table([*rows, ["Times as fast", f"{found['speed_up']:,.1f}"]]))
