"""The commands. Each is its flags, one call of a job, and the report of its result."""

import json
import shlex
import sys
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from spacy.language import Language
from spacy.tokens import DocBin
from spacy.vocab import Vocab

import spacy_hmm

from ..core.reporting import logger, progress
from ..formats import STANDARD_INPUT, Corpus, ReadingOptions
from ..pipeline.taggers.hmm_tagger import HMMTagger
from ..pipeline.traits import components_of
from ..pipeline.upstream import names_before, run_components
from ..workflows.distill.distillation import STUDENTS
from ..workflows.download import cache, catalogue
from ..workflows.evaluate.audit import AUDIT_KINDS
from ..workflows.evaluate.report import summary
from ..workflows.load.loading import add_entities
from ..workflows.reading import log_read
from ..workflows.save.files import check_output, write_file
from ..workflows.save.in_place import distill_into, learn_into, train_into
from ..workflows.tables import Table
from ..workflows.tag.streaming import tag_files
from ..workflows.tag.tagging import OUTPUT_FORMATS
from ..workflows.train.corpus import join_docs, tokenizer_for
from ..workflows.train.correcting import CorpusNeededError
from ..workflows.train.training import COMPONENTS
from ..workflows.workers import MAX_WORKERS
from . import options
from .console import GuardedStream, write_data
from .options import import_code, load_pipeline, parse_settings, with_reading_options

_FILES = "Files or folders. By default standard input."
_FORMAT = "By default slash (word/TAG); conllu for CoNLL-U input; jsonl with --text-key."
_MEASURES = {
    "tag_acc": "Tags",
    "pos_acc": "UPOS",
    "morph_acc": "Features",
    "lemma_acc": "Lemmas",
    "sents_f": "Sentences, F1",
    "ents_f": "Entities, F1",
    "chunks_f": "Noun chunks, F1",
}


@with_reading_options
def tag(
    paths: Annotated[
        list[Path] | None, typer.Argument(metavar="[FILE]...", help=_FILES, show_default=False)
    ] = None,
    lang: options.Lang = None,
    model: options.Model = None,
    entities: Annotated[
        bool, typer.Option("--entities", help="Also find entities. English has a model for that.")
    ] = False,
    output_format: Annotated[
        str | None, typer.Option("--format", metavar="|".join(OUTPUT_FORMATS), help=_FORMAT)
    ] = None,
    paragraphs: options.Paragraphs = False,
    text_key: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Tag this field of JSON lines, and keep the others."),
    ] = None,
    workers: Annotated[
        int, typer.Option(min=1, max=MAX_WORKERS, metavar="N", help="Processes to tag with.")
    ] = 1,
    code: options.Code = None,
    *,
    reading: ReadingOptions,
) -> None:
    """Tag raw text, a sentence or a paragraph to a line, or the words of a corpus.

    CoNLL-U and DocBin keep their words, as does any format that --input-format names.
    --input-format text takes any file for raw text.

    \b
    Examples:
      echo "The cat sat on the mat." | spacy-hmm tag
      spacy-hmm tag artikel.txt --lang de
      spacy-hmm tag novels/ --paragraphs --format conllu --workers 4 > novels.conllu
      spacy-hmm tag posts.jsonl --text-key body > tagged.jsonl
      spacy-hmm tag words.conllu --model czech > tagged.conllu
    """
    load = partial(_load_for_tagging, model, lang, entities, code)
    paths = paths or [STANDARD_INPUT]
    texts = tag_files(paths, load, reading, output_format, paragraphs, text_key, workers)
    with closing(texts):
        for text in texts:
            if not write_data(text):
                return


def _load_for_tagging(
    model: str | None, lang: str | None, entities: bool, code: list[Path] | None
) -> Language:
    """Runs in each worker too. One that is not forked has new streams, which need guarding."""
    if not isinstance(sys.stderr, GuardedStream):
        sys.stderr = GuardedStream(sys.stderr)
    import_code(code)
    nlp = load_pipeline(model, lang)
    if entities:
        add_entities(nlp)
    return nlp


@with_reading_options
def train(
    corpus: Annotated[Path, typer.Argument(metavar="TRAIN", help="A corpus file or folder.")],
    output: options.Output,
    dev: Annotated[Path | None, typer.Option(metavar="FILE", help="A corpus to score on.")] = None,
    lang: Annotated[
        str | None, typer.Option(metavar="CODE", help="The language. By default, the corpus's.")
    ] = None,
    component: Annotated[
        str, typer.Option(metavar="NAME", help=f"One of {', '.join(COMPONENTS)}.")
    ] = "hmm_tagger",
    base: Annotated[
        str | None, typer.Option(metavar="PIPELINE", help="Add to a copy of this pipeline.")
    ] = None,
    raw: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Untagged text to learn from as well.")
    ] = None,
    gazetteers: Annotated[
        list[Path] | None,
        typer.Option("--gazetteer", metavar="FILE", help="Names for a CRF to weigh. Repeatable."),
    ] = None,
    lexicon: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Forms with their lemmas; or simplemma, or auto."),
    ] = None,
    assignments: options.Assignments = None,
    without: options.Without = None,
    lemma_marks: options.LemmaMarks = False,
    fresh: options.Fresh = False,
    code: options.Code = None,
    *,
    reading: ReadingOptions,
) -> None:
    """Train a pipeline that spacy.load opens, on every layer that the corpus has.

    \b
    Examples:
      spacy-hmm train cs-train.conllu --dev cs-dev.conllu --lang cs --output czech
      spacy-hmm train fi-train.conllu --lang fi --lexicon simplemma --output finnish
      spacy-hmm train train.iob2 --component crf_ner --base czech --output czech-ner
      spacy-hmm train train.iob2 --component crf_ner --gazetteer names.tsv --output ner
      spacy-hmm train tagged.txt --set order=1 --raw untagged.txt --output model
    """
    import_code(code)
    nlp = train_into(
        output,
        corpus,
        component,
        base,
        fresh,
        dev=dev,
        lang=lang,
        config=parse_settings(assignments),
        without=without or (),
        lemma_marks=lemma_marks,
        raw=raw,
        gazetteer=gazetteers or (),
        lexicon=lexicon,
        **reading,
    )
    if dev:
        print(summary(nlp.meta["performance"]))


@with_reading_options
def learn(
    fixes: Annotated[Path, typer.Argument(metavar="FIXES", help="Corrected sentences.")],
    output: options.Output,
    lang: options.Lang = None,
    model: options.Model = None,
    corpus: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="The training corpus, from which a CRF is trained again."
        ),
    ] = None,
    weight: Annotated[
        float | None,
        typer.Option(metavar="N", help="What each correction counts. By default, just enough."),
    ] = None,
    fresh: options.Fresh = False,
    code: options.Code = None,
    *,
    reading: ReadingOptions,
) -> None:
    """Add corrections to a pipeline, and list what it still gets wrong.

    \b
    Examples:
      spacy-hmm learn fixes.conllu --output my-english
      spacy-hmm learn fixes.jsonl --model ner --corpus train.jsonl --output ner
    """
    import_code(code)
    nlp = load_pipeline(model, lang)
    try:
        wrong = learn_into(
            output, nlp, model, fixes, fresh, corpus=corpus, weight=weight, **reading
        )
    except CorpusNeededError as error:
        choice = ["--model", model] if model else ["--lang", lang or "en"]
        words = [fixes, *choice, "--output", output, *(f"--code={file}" for file in code or ())]
        command = f"spacy-hmm learn {shlex.join(map(str, words))} --corpus CORPUS"
        raise ValueError(f"{error}\n  {command}") from error
    if wrong:
        print(wrong)


@with_reading_options
def distill(
    teacher: Annotated[str, typer.Argument(metavar="TEACHER", help="Any spaCy pipeline.")],
    raw: Annotated[list[Path], typer.Argument(metavar="RAW...", help="Files or folders of text.")],
    output: options.Output,
    component: Annotated[
        str, typer.Option(metavar="NAME", help=f"One of {', '.join(STUDENTS)}.")
    ] = "hmm_tagger",
    assignments: options.Assignments = None,
    gold: Annotated[
        Path | None, typer.Option(metavar="FILE", help="An annotated corpus, which weighs more.")
    ] = None,
    chunks: Annotated[
        bool, typer.Option("--chunks", help="Learn the teacher's noun chunks too.")
    ] = False,
    paragraphs: options.Paragraphs = False,
    workers: Annotated[
        int, typer.Option(min=1, max=MAX_WORKERS, metavar="N", help="Processes for the teacher.")
    ] = 1,
    work_dir: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keep the teacher's labels here for reuse.")
    ] = None,
    fresh: options.Fresh = False,
    code: options.Code = None,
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
        chunks=chunks,
        paragraphs=paragraphs,
        workers=workers,
        **reading,
    )
    found = student.meta["distillation"]
    rows = [[_MEASURES[key], f"{100 * value:.2f}"] for key, value in found["agreement"].items()]
    print(f"Agreement with the teacher ({found['held_out_words']:,} held-out words)")
    print(Table([*rows, ["Times as fast", f"{found['speed_up']:,.1f}"]]))


@with_reading_options
def evaluate(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="Any spaCy pipeline.")],
    test: Annotated[Path, typer.Argument(metavar="TEST", help="A corpus file or folder.")],
    as_json: options.Json = False,
    html: options.Html = None,
    train: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Its training corpus, to tell which words are known."),
    ] = None,
    code: options.Code = None,
    *,
    reading: ReadingOptions,
) -> None:
    """Score a pipeline's words, sentences, tags, features, lemmas and entities against a corpus.

    \b
    Examples:
      spacy-hmm evaluate czech cs-test.conllu --html report.html
      spacy-hmm evaluate en_core_web_sm test.conllu --train train.conllu --json
    """
    import_code(code)
    scores = spacy_hmm.evaluate(model, test, train=train, html=html, **reading)
    print(json.dumps(scores, ensure_ascii=False) if as_json else scores)


@with_reading_options
def convert(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A corpus file or folder.")],
    output: Annotated[Path, typer.Argument(metavar="OUT.spacy", help="The DocBin to write.")],
    sentences_per_doc: Annotated[int, typer.Option(min=1, metavar="N", help="To join.")] = 1,
    lang: options.TextLanguage = None,
    *,
    reading: ReadingOptions,
) -> None:
    """Convert a corpus to spaCy's DocBin format.

    \b
    Examples:
      spacy-hmm convert train.conllu train.spacy
      spacy-hmm convert words.tsv words.spacy --columns word,_,tag
    """
    if output.suffix != ".spacy":
        raise ValueError(f"{output} must end in .spacy, or spaCy will not read it.")
    check_output(output, file)
    if output.resolve().is_relative_to(file.resolve()):
        raise ValueError(f"{output} is inside {file}, and would be read as part of it next time.")
    source = Corpus(file, tokenizer=tokenizer_for(lang), **reading)
    docs = join_docs(source.docs(Vocab()), sentences_per_doc)
    converted = DocBin(docs=progress(docs, "Converting", "docs"), store_user_data=True)
    log_read(source)
    write_file(output, converted.to_bytes())


def explain(
    text: Annotated[str, typer.Argument(metavar="TEXT", help="A sentence or a short text.")],
    lang: options.Lang = None,
    model: options.Model = None,
    html: options.Html = None,
    code: options.Code = None,
) -> None:
    """Show each word's candidate tags, and the evidence for the one chosen.

    \b
    Examples:
      spacy-hmm explain "Time flies like an arrow."
      spacy-hmm explain "Ženu holí stroj." --model czech --html trellis.html
    """
    # Outside a UTF-8 locale, Python hands over the bytes of other scripts as surrogates.
    text = text.encode(errors="surrogateescape").decode()
    if not text.strip():
        raise ValueError("the text has no words.")
    check_output(html)
    import_code(code)
    nlp = load_pipeline(model, lang)
    if not (taggers := components_of(nlp, HMMTagger)):
        raise ValueError(f"{model} has no hmm_tagger, the one component that explains itself.")
    name = nlp.pipe_names[[component for _, component in nlp.pipeline].index(taggers[0])]
    [doc] = run_components(nlp, names_before(nlp, name), [nlp.make_doc(text)])
    explanation = taggers[0].explain(doc)
    if html:
        write_file(html, explanation.to_html().encode())
    print(explanation)


@with_reading_options
def audit(
    corpus: Annotated[Path, typer.Argument(metavar="CORPUS", help="An annotated file or folder.")],
    top: Annotated[
        int,
        typer.Option(min=0, metavar="N", help="How many tags, and entities, to list; 0 for all."),
    ] = 50,
    only: Annotated[
        str | None, typer.Option(metavar="KIND", help=f"One of {', '.join(AUDIT_KINDS)}.")
    ] = None,
    folds: Annotated[int, typer.Option(min=2, metavar="N", help="For cross-validation.")] = 10,
    as_json: options.Json = False,
    lang: options.TextLanguage = None,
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
    suspects = spacy_hmm.audit(corpus, top, only=only, folds=folds, lang=lang, **reading)
    if as_json or suspects:
        print(json.dumps(suspects, ensure_ascii=False) if as_json else suspects)


def download(
    lang: Annotated[
        str | None,
        typer.Argument(metavar="[LANG]", help="A language's code. With none, list them all."),
    ] = None,
    mirror: Annotated[
        str | None,
        typer.Option(metavar="URL", help="Fetch URL/REPOSITORY/COMMIT/FILE in place of GitHub's."),
    ] = None,
    treebank: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Learn this in place of the default. Repeatable."),
    ] = None,
    chunks: Annotated[bool, typer.Option("--chunks", help="Learn noun chunks too.")] = False,
    without: options.Without = None,
    lemma_marks: options.LemmaMarks = False,
    force: Annotated[
        bool, typer.Option("--force", help="Replace a pipeline that is already downloaded.")
    ] = False,
) -> None:
    """Fetch a language's treebank, train a pipeline on it, and keep that for --lang.

    SPACY_HMM_HOME names the folder, which is by default in the user's cache.

    \b
    Examples:
      spacy-hmm download
      spacy-hmm download de
      spacy-hmm download ru --treebank GSD
    """
    if lang is None:
        print(_languages())
        logger.info(f"Downloaded pipelines are kept in {cache.cache_folder()}.")
    elif path := spacy_hmm.download(
        lang,
        mirror,
        treebank=treebank or (),
        chunks=chunks,
        without=without or (),
        lemma_marks=lemma_marks,
        force=force,
    ):
        meta = cache.cached_meta(path.name)
        if "scored_words" in meta.get("performance", {}):
            logger.info("Its scores on the test set:")
            print(summary(meta["performance"]))


def _languages() -> Table:
    rows = [["Code", "Treebank", "Licence", "Status", "Words"]]
    for lang, listing in catalogue.languages().items():
        learnt = cache.treebanks_learnt(lang)
        for each in listing.treebanks:
            status = "default" if each.name in listing.defaults else ""
            if lang in catalogue.BUNDLED or each in learnt:
                status = "bundled" if lang in catalogue.BUNDLED else "downloaded"
            rows.append([lang, each.repository, each.licence, status, f"{each.train_words:,}"])
    return Table(rows, n_left=4)
