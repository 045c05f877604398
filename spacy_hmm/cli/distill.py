"""`spacy-hmm distill`."""

import shutil
from pathlib import Path
from typing import Annotated

import typer

from ..core.checks import check_choice
from ..formats import Corpus, ReadingOptions
from ..formats.text import TextLine
from ..workflows.distill import distillation
from ..workflows.save.folder import save_pipeline
from ..workflows.save.overwriting import EarlierPipeline
from ..workflows.tag.tagging import read_items
from ..workflows.train import training
from . import report
from .common import Assignments, Code, import_code, load_pipeline, parse_setting, say
from .reading import find_files, read_corpus, with_reading_options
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
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="Where to save.")],
    component: Annotated[
        str, typer.Option(metavar="NAME", help=f"One of {', '.join(distillation.STUDENTS)}.")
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
    check_choice("--component", component, distillation.STUDENTS)
    settings = dict(map(parse_setting, assignments or ()))
    files = find_files(raw)
    writes = training.traits_with(component, {}).writes
    earlier = EarlierPipeline(output)
    if output.exists() and output.resolve() == Path(teacher).resolve():
        raise ValueError(f"{output} is the teacher, so it is not overwritten.")
    earlier.plan(None, writes if "ent" in writes else writes | {"lemma"})
    nlp = load_pipeline(teacher)
    annotated = read_corpus(Corpus(gold, tokenizer=nlp.tokenizer, **reading)) if gold else []

    folder = work_dir or output.resolve().with_name(f".{output.resolve().name}.labelled")
    if any(folder.glob("*.spacy")):
        say(f"The teacher's labels in {folder} are used again wherever they are for this text.")
    sources = [Corpus(file, encoding=reading["encoding"]) for file in files]
    contents = (item.content for item in read_items(sources, paragraphs=paragraphs))
    student = distillation.distill(
        nlp,
        (c.text if isinstance(c, TextLine) else c.text or " ".join(c.words) for c in contents),
        component=component,
        config=settings,
        gold=[sentence.to_doc(nlp.vocab) for sentence in annotated],
        workers=workers,
        work_dir=folder,
    )
    earlier.hand_on(student)
    for _, added in student.components:
        earlier.hand_on_to(added)
    earlier.hand_on_recognisers(student)
    save_pipeline(student, output)
    if not work_dir:
        shutil.rmtree(folder)

    found = student.meta["distillation"]
    say(f"Trained {' and '.join(student.pipe_names)} on {found['words']:,} model-labelled words.")
    say(f"Saved the pipeline to {output}.")
    rows = [[_MEASURES[key], f"{100 * value:.2f}"] for key, value in found["agreement"].items()]
    print(f"Agreement with the teacher ({found['held_out_words']:,} held-out words)")
    print(report.align([*rows, ["Times as fast", f"{found['speed_up']:,.1f}"]]))
