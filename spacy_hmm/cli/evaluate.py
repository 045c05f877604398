"""`spacy-hmm evaluate`: score a pipeline against a corpus."""

import json
from pathlib import Path
from typing import Annotated

import typer
from spacy.language import Language

from ..formats import Corpus, ReadingOptions, Sentence
from ..pipeline.tokenizers.segmenter import Segmenter
from ..workflows.evaluate import evaluation
from ..workflows.evaluate.evaluation import Evaluation, IsKnown
from . import report
from .common import (
    Code,
    Html,
    Json,
    check_output,
    import_code,
    load_pipeline,
    progress,
    say,
    write_file,
)
from .reading import read_corpus, with_reading_options

_FOREIGN_SHARE = 0.2  # of the gold tags that the pipeline may lack before a note is printed


@with_reading_options
def evaluate(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="Any spaCy pipeline.")],
    test: Annotated[Path, typer.Argument(metavar="TEST", help="A corpus file or folder.")],
    as_json: Json = False,
    html: Html = None,
    train: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Its training corpus, to tell which words are known."),
    ] = None,
    code: Code = None,
    *,
    reading: ReadingOptions,
) -> None:
    """Score a pipeline's words, sentences, tags, features, lemmas and entities against a corpus.

    \b
    Examples:
      spacy-hmm evaluate czech cs-test.conllu --html report.html
      spacy-hmm evaluate en_core_web_sm test.conllu --train train.conllu --json
    """
    check_output(html, test, train)
    import_code(code)
    nlp = load_pipeline(model)
    finds_words = not nlp.pipe_names or isinstance(nlp.tokenizer, Segmenter)
    reading |= {"untagged": finds_words, "tokenizer": nlp.tokenizer}
    sentences = read_corpus(Corpus(test, **reading))
    knows = None
    if train:
        seen = read_corpus(Corpus(train, **reading))
        knows = {word for sentence in seen for word in sentence.words}.__contains__
    result = score(nlp, sentences, knows)
    if html:
        page = report.to_html(result, f"{model} on {test}")
        write_file(html, page.encode(errors="replace"))
    print(json.dumps(result.scores, ensure_ascii=False) if as_json else report.to_text(result))


def score(nlp: Language, sentences: list[Sentence], knows: IsKnown | None = None) -> Evaluation:
    """Evaluate with a progress bar, and warn if the corpus seems to have another tag set."""
    result = evaluation.evaluate(
        nlp, sentences, knows=knows, progress=lambda items: progress(items, "Scoring", "texts")
    )
    labels = {label for labels in nlp.pipe_labels.values() for label in labels}
    foreign = sum(n for (gold, _), n in result.tags.counts.items() if gold not in labels)
    share = foreign / (result.tags.counts.total() or 1)
    if labels and result.scores.get("tag_acc") is not None and share > _FOREIGN_SHARE:
        say(f"Note: {share:.0%} of the gold tags are not in the pipeline. Is it another tag set?")
    return result
