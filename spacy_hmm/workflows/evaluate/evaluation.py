"""`spacy_hmm.evaluate`."""

import os
from pathlib import Path
from typing import Any

from ...core.reporting import logger
from ...formats import Corpus, CorpusSource
from ...pipeline.tokenizers.segmenter import Segmenter
from ..reading import PipelineSource, open_pipeline, read_corpus
from ..save.files import check_output, write_file
from .report import Evaluation
from .scoring import score

_FOREIGN_SHARE = 0.2  # of the gold tags that the pipeline may lack before there is a warning


def evaluate(
    nlp: PipelineSource,
    corpus: CorpusSource,
    *,
    train: CorpusSource | None = None,
    html: str | os.PathLike | None = None,
    **reading: Any,
) -> Evaluation:
    """Score a pipeline's words, sentences, tags, features, lemmas, entities and noun chunks.

    Args:
        nlp: Any spaCy pipeline, or its name or folder.
        corpus: A file or a folder, several of those, or annotated Docs.
        train: The pipeline's training corpus, to tell which words it knows. Our taggers can tell.
        html: A file to write a web page to, which shows the mistakes in context.
        **reading: How to read the files, as for `formats.read_docs`.

    Returns:
        A dict of scores, such as `scores["pos_acc"]`, which prints as a report.

    Raises:
        ValueError: The corpus cannot be read, or has no layer that the pipeline sets.
    """
    pipeline = open_pipeline(nlp)
    finds_words = not pipeline.pipe_names or isinstance(pipeline.tokenizer, Segmenter)
    reading |= {"untagged": finds_words, "tokenizer": pipeline.tokenizer}
    gold, seen = Corpus(corpus, **reading), None if train is None else Corpus(train, **reading)
    if html is not None:
        check_output(Path(html), *gold.paths, *(seen.paths if seen else ()))
    sentences = read_corpus(gold)
    known = seen and {word for sentence in read_corpus(seen) for word in sentence.words}
    result = score(pipeline, sentences, known.__contains__ if known else None)

    labels = {label for labels in pipeline.pipe_labels.values() for label in labels}
    n_foreign = sum(n for (tag, _), n in result.tags.counts.items() if tag not in labels)
    share = n_foreign / (result.tags.counts.total() or 1)
    if labels and result.get("tag_acc") is not None and share > _FOREIGN_SHARE:
        logger.warning(
            f"Note: {share:.0%} of the gold tags are not in the pipeline. Is it another tag set?"
        )
    if html is not None:
        name = pipeline.meta["name"] if nlp is pipeline else nlp
        write_file(Path(html), result.to_html(f"{name} on {gold.name}").encode(errors="replace"))
    return result
