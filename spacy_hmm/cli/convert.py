from pathlib import Path
from typing import Annotated

import typer
from spacy.tokens import DocBin
from spacy.vocab import Vocab

from ..core.reporting import progress
from ..formats import Corpus, ReadingOptions
from ..workflows.reading import log_read
from ..workflows.save.files import check_output, write_file
from ..workflows.train.corpus import join_docs, tokenizer_for
from .reading import TextLanguage, with_reading_options


@with_reading_options
def convert(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A corpus file or folder.")],
    output: Annotated[Path, typer.Argument(metavar="OUT.spacy", help="The DocBin to write.")],
    sentences_per_doc: Annotated[int, typer.Option(min=1, metavar="N", help="To join.")] = 1,
    lang: TextLanguage = None,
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
